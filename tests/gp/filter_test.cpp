// What is particular to sensors that a filter runs.

#include <gmock/gmock.h>

#include <numeric>

#include "gp/kernels.hpp"
#include "support/backends.hpp"

namespace isokern::gp {
namespace {

class GpFilter : public OnEachRoute {};
INSTANTIATE_TEST_SUITE_P(, GpFilter, testing::ValuesIn(routes()),
                         testing::PrintToStringParamName());

Items shuffled(const Items& items, int seed) {
  std::vector<std::size_t> order(items.size());
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), std::mt19937(seed));
  Items mixed;
  for (const std::size_t k : order) {
    mixed.add({{items.sensors[k]}, {items.inputs[k]}, {items.values[k]}});
    if (!items.noise.empty()) mixed.noise.push_back(items.noise[k]);
  }
  return mixed;
}

TEST_P(GpFilter, EachForecastIsARefitOfTheReadingsThatCameBefore) {
  const Items readings = noisy_items({50}, 1, 1);
  for (const KernelCase& each : markov_cases()) {
    const auto forecasts = GetParam().make(each.models(1), {.own_noise = true})->append(readings);
    for (std::size_t k = 0; k < readings.size(); k += 3)
      expect_near({forecasts[k]}, each.refit(readings.slice(0, k), readings.slice(k, k + 1)),
                  1e-12);
  }
}

TEST_P(GpFilter, NeitherTheOrderNorTheSplitLeavesATrace) {
  const Items readings = noisy_items({120, 30}, 1, 2);
  const Items queries = random_items({6, 6}, 1, 10, 3);
  for (const KernelCase& each : markov_cases()) {
    const auto first = routes()[0].make(each.models(2), {.own_noise = true});
    first->append(readings);
    for (const std::size_t step : {1, 45, 150}) {
      const auto bank = GetParam().make(each.models(2), {.own_noise = true});
      const Items other = shuffled(readings, static_cast<int>(step));
      for (std::size_t k = 0; k < other.size(); k += step) bank->add(other.slice(k, k + step));
      EXPECT_TRUE(same_bits(bank->predict(queries), first->predict(queries))) << each.text << step;
    }
  }
}

TEST_P(GpFilter, AWindowHasTheBitsOfARefitOfTheReadingsThatCameLast) {
  const Items readings = noisy_items({410}, 1, 4);
  const Items queries = random_items({4}, 1, 10, 5);
  for (const auto& [each, window] :
       {std::pair(markov_cases()[1], 37), std::pair(markov_cases()[4], 384)}) {
    const Options options{.window = window, .own_noise = true};
    ASSERT_GT(filter_states(Expression(each.text), options), 0);
    const auto fresh = GetParam().make(each.models(1), {.own_noise = true});
    fresh->add(readings.slice(readings.size() - window, readings.size()));
    const auto forecasting = GetParam().make(each.models(1), options);
    const auto silent = GetParam().make(each.models(1), options);
    forecasting->append(readings);
    silent->add(readings);
    EXPECT_TRUE(same_bits(forecasting->predict(queries), fresh->predict(queries)));
    EXPECT_TRUE(same_bits(silent->predict(queries), fresh->predict(queries)));
  }
}

TEST_P(GpFilter, ABadReadingFailsItsSensorUntilItLeavesTheWindow) {
  const KernelCase each = markov_cases()[2];
  for (const auto member : {&Items::inputs, &Items::values, &Items::noise}) {
    Items readings = noisy_items({70}, 1, 7);
    (readings.*member)[20] = member == &Items::values ? INFINITY : NAN;
    const auto forecasts =
        GetParam().make(each.models(1), {.window = 33, .own_noise = true})->append(readings);
    for (std::size_t k = 21; k <= 53; ++k)
      EXPECT_EQ(forecasts[k].fit.status, Status::not_finite) << k;
    expect_near({forecasts[54]}, each.refit(readings.slice(21, 54), readings.slice(54, 55)), 1e-12);
  }
}

TEST_P(GpFilter, ARefusedAppendLeavesNoTraceInAWindow) {
  Items readings = random_items({90, 40}, 1, 20, 8);
  readings.values[50] = NAN;
  const Items refused = random_items({20, 5}, 1, 20, 9);
  for (const std::size_t step : {1, 25}) {
    const auto bank = GetParam().make(markov_cases()[1].models(2), {.window = 33});
    const auto plain = GetParam().make(markov_cases()[1].models(2), {.window = 33});
    for (std::size_t k = 0; k < readings.size(); k += step) {
      EXPECT_THROW(bank->append_if(refused.slice(0, step), [] { throw std::runtime_error("no"); }),
                   std::runtime_error);
      const Items next = readings.slice(k, k + step);
      EXPECT_TRUE(same_bits(bank->append_if(next, [] {}), plain->append(next))) << k;
    }
  }
}

TEST_P(GpFilter, TakesMoreReadingsThanTheDenseFormCan) {
  const int count = 3 * max_readings;
  Items readings = random_items({count}, 1, 6, 6);
  for (int k = 0; k < count; ++k) readings.inputs[k] = k;
  const KernelCase each = markov_cases()[1];
  const auto bank = GetParam().make(each.models(1), {});
  const Prediction last = bank->append(readings).back();
  EXPECT_EQ(last.fit.readings, count - 1);
  // Readings 40 lengths away add nothing.
  EXPECT_NEAR(
      last.mean,
      each.refit(readings.slice(count - 61, count - 1), readings.slice(count - 1, count)).means[0],
      1e-13);
  const Items query{{0}, {count - 1000.5}};
  const reference::Posterior near = each.refit(readings.slice(count - 1060, count - 940), query);
  EXPECT_NEAR(bank->predict(query)[0].mean, near.means[0], 1e-13);
  EXPECT_NEAR(bank->predict(query)[0].variance, near.variances[0], 1e-13);
}

struct Errors {
  double mean = 0;
  double variance = 0;
  double log_likelihood = 0;
};

// The lengths reach 10,000 spacings, and the noise 1e-10 of the variance. There the reference's own
// error is 1/2000 of the dense form's.
TEST(GpFilterAccuracy, IsNoWorseThanTheDenseFormsEvenForStiffModels) {
  for (KernelCase each : markov_cases()) {
    for (const auto& [stretch, noise] : {std::pair(1.0, 0.1), std::pair(30.0, 1e-4),
                                         std::pair(300.0, 1e-8), std::pair(1000.0, 1e-10)}) {
      each.parameters.rbegin()[1] = noise;
      Errors largest[2];
      for (int seed = 0; seed < 6; ++seed) {
        Items readings = random_items({60}, 1, 9, seed);
        Items queries = random_items({12}, 1, 11, seed + 10);
        for (double& input : readings.inputs) input /= stretch;
        for (double& input : queries.inputs) input = (input - 1) / stretch;
        if (seed % 2 == 1) {
          // A gap of about a length, with queries in it.
          for (std::size_t k = 0; k < readings.size(); k += 2) readings.inputs[k] += 1;
          for (int q = 0; q < 5; ++q) queries.inputs[q] = 0.2 * q + 0.19;
        }
        for (std::size_t k = 0; k < readings.size(); ++k)
          readings.values[k] = std::cos(readings.inputs[k]) + std::sqrt(noise) * readings.values[k];
        const reference::Posterior expected = each.refit(readings, queries);
        for (const Method method : {Method::automatic, Method::dense}) {
          const auto bank = routes()[0].make(each.models(1), {.method = method});
          bank->add(readings);
          const std::vector<Prediction> found = bank->predict(queries);
          Errors& errors = largest[static_cast<int>(method)];
          for (std::size_t q = 0; q < found.size(); ++q) {
            ASSERT_EQ(found[q].fit.status, Status::ok);
            errors = {
                std::max(errors.mean, std::abs(found[q].mean - expected.means[q])),
                std::max(errors.variance, std::abs(found[q].variance - expected.variances[q])),
                std::max(errors.log_likelihood,
                         std::abs(found[q].fit.log_likelihood - expected.log_likelihood))};
          }
        }
      }
      SCOPED_TRACE(testing::Message() << each.text << " with noise " << noise);
      const auto& [filter, dense] = largest;
      // Rounding errors scatter, so two equally good methods differ by a factor of 2, or a last
      // bit.
      constexpr double last_bit = 0x1p-52;
      EXPECT_LE(filter.mean, 2 * dense.mean + last_bit);
      EXPECT_LE(filter.variance, 2 * dense.variance + last_bit);
      EXPECT_LE(filter.log_likelihood, 2 * dense.log_likelihood);
      if (Expression(each.text).is_simple() && noise < 1e-6) {
        EXPECT_LE(filter.log_likelihood, dense.log_likelihood / 10);
      }
    }
  }
}

ISOKERN_BACKEND_SUITE(GpEverySensor);

TYPED_TEST(GpEverySensor, StandsForItsListWithInputsForEachOrForAll) {
  const TypeParam exec;
  Workspace<TypeParam> workspace;
  const Models models(std::vector<Model>{{Kernel::matern32, 1, 2, 0.1, 0},
                                         {Kernel::rbf, 1, 2, 0.1, 0},
                                         {Kernel::matern12, 1, 2, 0.1, 0}});
  Bank<TypeParam> bank(exec, models);
  const auto listed = routes()[0].make(models, {});
  for (const int items : {20, 1, 1, 0}) {
    Items all = random_items({3 * items}, 1, 9, items);
    const std::vector<double> shared(all.inputs.begin(), all.inputs.begin() + items);
    for (int k = 0; k < 3 * items; ++k) all.sensors[k] = k / items;
    const auto answers = allocate<Prediction>(exec, "answers", all.size());
    bank.predict(exec, EverySensor{items}, to_device(exec, all.inputs), answers, workspace);
    EXPECT_TRUE(same_bits(to_host(exec, answers), listed->predict(all)));

    // The values are the transpose of a table with a row for each time.
    std::vector<double> by_time(all.size());
    for (int k = 0; k < 3 * items; ++k) {
      all.inputs[k] = shared[k % items];
      by_time[k % items * 3 + k / items] = all.values[k];
    }
    const auto table = to_device(exec, by_time);
    const Kokkos::View<const double**, Kokkos::LayoutLeft, typename TypeParam::memory_space> values(
        table.data(), 3, items);
    bank.append(exec, EverySensor{items}, to_device(exec, shared), values, answers, workspace);
    EXPECT_TRUE(same_bits(to_host(exec, answers), listed->append(all)));
  }
  bank.clear(exec, EverySensor{}, workspace);
  EXPECT_EQ(bank.readings(0) + bank.readings(2), 0);
}

}  // namespace
}  // namespace isokern::gp
