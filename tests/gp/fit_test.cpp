#include <gmock/gmock.h>

#include <isokern/gp/fit.hpp>

#include "gp/kernels.hpp"
#include "support/backends.hpp"

namespace isokern::gp {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// Readings grouped by sensor, on one backend.
template <class Exec>
class OnBackend {
 public:
  OnBackend(const Items& items, int sensors, int dimensions, Schedule schedule = Schedule::tuned)
      : workspace_(schedule), dimensions_(dimensions) {
    Items grouped;
    for (int s = 0; s < sensors; ++s) {
      const Items own = items.of(s);
      grouped.add(own);
      std::ranges::copy(own.noise, std::back_inserter(grouped.noise));
      starts_.push_back(std::ssize(grouped.sensors));
    }
    inputs_ = to_device(exec_, grouped.inputs);
    values_ = to_device(exec_, grouped.values);
    noise_ = to_device(exec_, grouped.noise);
  }

  std::pair<std::vector<Score>, std::vector<double>> scores(const Models& models,
                                                            Method method = Method::automatic) {
    const auto scores = allocate<Score>(exec_, "scores", models.size());
    const auto gradient = allocate<double>(exec_, "gradient", models.parameters.size());
    const auto parameters = to_device(exec_, models.parameters);
    log_likelihood(exec_, models.kernels[0], series(), parameters, scores, gradient, workspace_,
                   method);
    return {to_host(exec_, scores), to_host(exec_, gradient)};
  }

  std::pair<std::vector<FitReport>, Models> fitted(const std::string& text,
                                                   const FitOptions& options = {}) {
    const Expression kernel(text);
    const auto reports = allocate<FitReport>(exec_, "reports", starts_.size() - 1);
    const auto parameters = allocate<double>(exec_, "parameters", reports.size() * kernel.size());
    fit(exec_, kernel, series(), options, parameters, reports, workspace_);
    return {to_host(exec_, reports), Models(kernel, to_host(exec_, parameters))};
  }

 private:
  [[nodiscard]] Series<Exec> series() const {
    return {starts_, inputs_, values_, noise_, dimensions_};
  }

  Exec exec_;
  Workspace<Exec> workspace_;
  int dimensions_;
  std::vector<std::int64_t> starts_{0};
  Array<double, Exec> inputs_, values_, noise_;
};

using OnFirst = OnBackend<Kokkos::DefaultHostExecutionSpace>;

/// By central differences in long double, by what `log_likelihood` takes them by.
std::vector<double> differences(const KernelCase& each, const Items& readings) {
  const Expression kernel(each.text);
  std::vector<double> gradient;
  for (int k = 0; k < kernel.size(); ++k) {
    const Role role = kernel.parameters()[k].role;
    const auto moved = [&](Wide step) {
      std::vector<Wide> at(each.parameters.begin(), each.parameters.end());
      at[k] = role == Role::mean || role == Role::origin ? at[k] + step : at[k] * std::exp(step);
      return each.refit(readings, {}, at).wide_log_likelihood;
    };
    gradient.push_back(static_cast<double>((moved(1e-7L) - moved(-1e-7L)) / 2e-7L));
  }
  return gradient;
}

/// A slow wave for each sensor, with errors of this size.
Items waves(const std::vector<int>& counts, double error, int seed) {
  Items items = random_items(counts, 1, 30, seed);
  std::mt19937_64 engine(seed);
  for (std::size_t k = 0; k < items.size(); ++k) {
    const double uniform = static_cast<double>(engine() >> 11) * 0x1p-53;
    items.values[k] =
        5 + std::sin(items.inputs[k] / double(1 + items.sensors[k] % 3)) + error * (uniform - 0.5);
  }
  return items;
}

ISOKERN_BACKEND_SUITE(GpFit);

TYPED_TEST(GpFit, ScoresAndGradientsMatchTheReferenceInBothForms) {
  for (const KernelCase& each : all_cases()) {
    SCOPED_TRACE(each.text);
    Items items = noisy_items({23, 1, 0}, each.dimensions, 1);
    const Items readings = items.of(0).where([](std::size_t k) { return k != 4; });
    *std::ranges::find(items.values, items.of(0).values[4]) = NAN;
    double squares = 0;
    double log_densities = 0;
    for (std::size_t k = 0; k < readings.size(); ++k) {
      const auto others = each.refit(readings.where([=](std::size_t i) { return i != k; }),
                                     readings.slice(k, k + 1));
      const double error = readings.values[k] - others.means[0];
      const double variance = others.variances[0] + each.parameters.rbegin()[1] + readings.noise[k];
      squares += error * error;
      log_densities -= (error * error / variance + std::log(2 * std::numbers::pi * variance)) / 2;
    }
    const std::vector<double> expected = differences(each, readings);
    for (const Method method : {Method::automatic, Method::dense}) {
      const auto [scores, gradient] =
          OnBackend<TypeParam>(items, 3, each.dimensions).scores(each.models(3), method);
      EXPECT_EQ(scores[0].fit.readings, 22);
      EXPECT_NEAR(scores[0].fit.log_likelihood, each.refit(readings, {}).log_likelihood, 1e-11);
      EXPECT_NEAR(scores[0].left_out_rmse, std::sqrt(squares / 22), 1e-11);
      EXPECT_NEAR(scores[0].left_out_log_density, log_densities / 22, 1e-11);
      EXPECT_THAT(std::span(gradient).first(expected.size()),
                  testing::Pointwise(testing::DoubleNear(1e-8), expected));
      EXPECT_NEAR(scores[1].fit.log_likelihood, each.refit(items.of(1), {}).log_likelihood, 1e-13);
      EXPECT_EQ(scores[2].fit, (Fit{0, 0, Status::ok}));
      const auto first =
          OnFirst(items, 3, each.dimensions, Schedule::plain).scores(each.models(3), method);
      EXPECT_TRUE(same_bits(scores, first.first) && same_bits(gradient, first.second));
    }
  }
}

TYPED_TEST(GpFit, ABadSensorFailsAlone) {
  for (const KernelCase& each : {markov_cases()[1], dense_cases()[0]}) {
    Items items{{0, 0, 1, 1, 2, 2, 3, 3}, {1, 2, 1, 1, 1, NAN, 1, 2}, {1, 2, 1, 2, 1, 2, 1, 2}};
    Models models = each.models(4);
    models.parameters[4 + 2] = 0;
    models.parameters[12 + 1] = -1;
    const auto [scores, gradient] = OnBackend<TypeParam>(items, 4, 1).scores(models);
    EXPECT_NEAR(scores[0].fit.log_likelihood, each.refit(items.of(0), {}).log_likelihood, 1e-13);
    EXPECT_EQ(scores[1].fit.status, Status::not_positive_definite);
    EXPECT_EQ(scores[2].fit.status, Status::not_finite);
    EXPECT_EQ(scores[3].fit.status, Status::not_finite);
    EXPECT_TRUE(std::isnan(gradient[4]) && std::isnan(scores[3].fit.log_likelihood));
  }
}

TYPED_TEST(GpFit, EndsWhereTheReferenceIsFlatWhateverTheOtherSensors) {
  const Items items = waves({45, 30, 38}, 0.5, 2);
  for (KernelCase each : {markov_cases()[2], dense_cases()[0]}) {
    const auto [reports, models] = OnBackend<TypeParam>(items, 3, 1).fitted(each.text);
    for (int s = 0; s < 3; ++s) {
      EXPECT_EQ(reports[s].status, FitStatus::ok);
      each.parameters.assign(models.row(s).begin(), models.row(s).end());
      EXPECT_THAT(differences(each, items.of(s)), testing::Each(testing::DoubleNear(0, 2e-3)));
      EXPECT_NEAR(reports[s].score.fit.log_likelihood, each.refit(items.of(s), {}).log_likelihood,
                  1e-9);
      EXPECT_NEAR(models.noise(s), 0.25 / 12, 0.012);

      Items alone = items.of(s);
      alone.sensors.assign(alone.size(), 0);
      const auto first = OnFirst(alone, 1, 1).fitted(each.text);
      EXPECT_TRUE(same_bits(first.first, {reports[s]}) &&
                  same_bits(first.second.parameters, each.parameters));
    }
  }
}

TYPED_TEST(GpFit, KeepsToFixedValuesAndBoundsAndSaysHowItEnded) {
  Items items = waves({40, 3, 20}, 0.5, 3);
  items.inputs[std::ranges::find(items.sensors, 2) - items.sensors.begin()] = INFINITY;
  OnBackend<TypeParam> on(items, 3, 1);
  const auto [reports, models] = on.fitted(
      "matern32",
      {.start = {0.7, NAN, NAN, NAN}, .fixed = {"variance"}, .bounds = {{"length", NAN, 0.3}}});
  EXPECT_EQ(reports[0].status, FitStatus::at_bound);
  EXPECT_EQ(reports[0].at_upper, 2);
  EXPECT_EQ(models.row(0)[0], 0.7);
  EXPECT_EQ(models.row(0)[1], 0.3);
  EXPECT_EQ(reports[1].status, FitStatus::too_few_readings);
  EXPECT_EQ(reports[2].status, FitStatus::failed);
  EXPECT_EQ(reports[2].score.fit.status, Status::not_finite);
  EXPECT_EQ(on.fitted("matern32", {.most_evaluations = 3}).first[0].status,
            FitStatus::not_converged);

  const Items stuck{{0, 0, 0, 0, 0, 0}, {1, 2, 3, 4, 5, 6}, std::vector(6, 21.3)};
  EXPECT_EQ(OnBackend<TypeParam>(stuck, 1, 1).fitted("rbf").first[0].status,
            FitStatus::no_variation);

  const FitReport exact = OnBackend<TypeParam>(waves({40}, 0, 4), 1, 1).fitted("matern32").first[0];
  EXPECT_EQ(exact.status, FitStatus::at_bound);
  EXPECT_EQ(exact.at_lower, 4);

  const auto refuses = [&](const char* text, const FitOptions& options, const char* message) {
    EXPECT_THAT([&] { on.fitted(text, options); },
                ThrowsMessage<InvalidArgument>(HasSubstr(message)));
  };
  refuses("periodic", {}, "period has no value");
  refuses("rbf", {.fixed = {"noise"}}, "noise is fixed, but has no value");
  refuses("rbf", {.fixed = {"alpha"}}, "no parameter 'alpha'");
  refuses("rbf", {.bounds = {{"noise", 0, 1}}}, "a bound of noise is 0");
  refuses("rbf", {.start = {1, 2}}, "start has 2 values");
  refuses("rbf(length=[1,1])", {}, "lists of 2");
}

}  // namespace
}  // namespace isokern::gp
