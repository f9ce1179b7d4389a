#include <gmock/gmock.h>

#include <algorithm>
#include <limits>
#include <numeric>

#include "gp/driver.hpp"

namespace isokern::gp {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();
constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr Model smooth{Kernel::matern32, 2, 1.5, 0.1, 0.25};

/// Every route in the dense form, and the tuned ones with filters where the kernel allows.
std::vector<Route> routes_and_methods() {
  std::vector<Route> all;
  for (Route route : routes()) {
    if (!route.name.ends_with("Plain")) all.push_back(route);
    route.name += "Dense";
    route.method = Method::dense;
    all.push_back(route);
  }
  return all;
}

class GpBank : public OnEachRoute {
 public:
  static std::unique_ptr<Driver> make(const std::vector<Model>& models, Options options = {},
                                      const Route& route = GetParam()) {
    options.method = GetParam().method;
    return route.make(Models(models), options);
  }
  /// The memory that a sensor with the model `smooth` fills.
  static std::int64_t smooth_bytes(std::int64_t readings) {
    return GetParam().method == Method::dense ? sensor_bytes(readings)
                                              : filter_bytes(readings, 2, {});
  }
};
INSTANTIATE_TEST_SUITE_P(, GpBank, testing::ValuesIn(routes_and_methods()),
                         testing::PrintToStringParamName());

std::vector<Model> varied_models(int count) {
  std::vector<Model> models(count);
  for (int s = 0; s < count; ++s) {
    models[s] = {static_cast<Kernel>(s % 4), 1 + 0.5 * s, 0.7 + 0.1 * s, 0.05 * (1 + s % 3),
                 0.1 * s};
  }
  return models;
}

TEST_P(GpBank, MatchesTheReferenceForEveryKernelAndDimension) {
  const std::vector<int> counts{0, 1, 2, 7, 8, 9, 15, 16, 17, 31, 33, 64, 71};
  const auto models = varied_models(std::ssize(counts));
  for (int dimensions = 1; dimensions <= max_dimensions; ++dimensions) {
    const Items readings = random_items(counts, dimensions, 6, dimensions);
    const Items queries = random_items(std::vector(counts.size(), 2), dimensions, 7, 9);
    const auto bank = make(models, {.dimensions = dimensions});
    bank->append(readings);
    const auto fits = bank->fits();
    for (int s = 0; s < std::ssize(counts); ++s) {
      SCOPED_TRACE(testing::Message() << "sensor " << s << " in " << dimensions << " dimensions");
      const auto predictions = bank->predict(queries.of(s));
      expect_near(predictions, refit(models[s], dimensions, readings.of(s), queries.of(s)), 1e-11);
      EXPECT_EQ(fits[s], predictions[0].fit);
      EXPECT_EQ(fits[s].readings, counts[s]);
      EXPECT_EQ(bank->readings(s), counts[s]);
    }
  }
}

TEST_P(GpBank, GivesThePriorWithoutReadingsAndUsesBothOfTwoAtOneTime) {
  const auto bank = make({{Kernel::rbf, 3, 1, 2, 18}, {Kernel::rbf, 3, 1, 2, 0}});
  bank->append({});
  bank->append({{1, 1}, {5, 5}, {1, 3}});
  const auto predictions = bank->predict({{0, 1}, {5, 5}});
  EXPECT_EQ(predictions[0], (Prediction{18, 3, {0, 0, Status::ok}}));
  EXPECT_FALSE(std::signbit(predictions[0].fit.log_likelihood));
  EXPECT_NEAR(predictions[1].mean, 1.5, 1e-15);
  EXPECT_NEAR(predictions[1].variance, 0.75, 1e-15);
  EXPECT_TRUE(make({})->fits().empty());
}

TEST_P(GpBank, OneByOneGivesTheBitsOfOneFit) {
  const int count = scaled(1000, 60);
  const Items readings = random_items({count}, 1, 300, 1);
  const Items queries = random_items({3}, 1, 300, 2);
  const auto whole = make({smooth});
  const auto stepped = make({smooth});
  std::vector<Prediction> forecasts(count);
  for (int k = 0; k < count; ++k) {
    forecasts[k] = stepped->append({{0}, {readings.inputs[k]}, {readings.values[k]}})[0];
  }
  EXPECT_TRUE(same_bits(whole->append(readings), forecasts));
  EXPECT_TRUE(same_bits(whole->predict(queries), stepped->predict(queries)));
}

TEST_P(GpBank, AnySplitOnAnyBackendGivesTheSameBits) {
  const auto models = varied_models(6);
  const Items readings = random_items({3, scaled(300, 90), 40, 0, 70, 25}, 2, 9, 3);
  const Items queries = random_items(std::vector(6, 2), 2, 9, 4);
  std::mt19937 engine(5);
  for (const std::int64_t window : {0, 37}) {
    const auto first_backend = make(models, {.dimensions = 2, .window = window}, routes()[0]);
    const auto bank = make(models, {.dimensions = 2, .window = window, .reserve = 10});
    std::vector<Prediction> forecasts;
    for (std::size_t begin = 0, end = 0; begin < readings.size(); begin = end) {
      end = begin + 1 + engine() % 100;
      for (const auto& forecast : bank->append(readings.slice(begin, end))) {
        forecasts.push_back(forecast);
      }
    }
    EXPECT_TRUE(same_bits(first_backend->append(readings), forecasts)) << window;
    EXPECT_TRUE(same_bits(first_backend->predict(queries), bank->predict(queries))) << window;
  }
}

// With many sensors a GPU gives each a few lanes of a warp, where neighbours differ in length.
TEST_P(GpBank, StepsOfManySensorsGiveTheBitsOfOneCall) {
  const int sensors =
      GetParam().name == "Cuda" || GetParam().name == "CudaDense" ? 20'000 : scaled(200, 6);
  std::vector<int> counts(sensors);
  for (int s = 0; s < sensors; ++s) counts[s] = s * 7 % 23;
  const Items history = random_items(counts, 1, 9, 16);
  Items step = random_items(std::vector(sensors - 2, 1), 1, 9, 17);
  for (const std::int64_t window : {0, 19}) {
    const auto whole = make(std::vector(sensors, smooth), {.window = window}, routes()[0]);
    const auto bank = make(std::vector(sensors, smooth), {.window = window, .reserve = 24});
    ASSERT_TRUE(same_bits(whole->append(history), bank->append(history)));
    std::iota(step.sensors.begin(), step.sensors.end(), 1);
    Items steps;
    std::vector<Prediction> forecasts;
    for (int k = 0; k < 4; ++k) {
      if (k == 1) std::swap(step.sensors[1], step.sensors[2]);
      steps.add(step);
      std::ranges::copy(bank->append(step), std::back_inserter(forecasts));
    }
    EXPECT_TRUE(same_bits(whole->append(steps), forecasts)) << window;
    EXPECT_TRUE(same_bits(whole->predict(step), bank->predict(step))) << window;
    EXPECT_TRUE(same_bits(whole->fits(), bank->fits())) << window;
    for (int s = 0; s < sensors; ++s) ASSERT_EQ(bank->readings(s), whole->readings(s));
  }
}

TEST_P(GpBank, AForecastIsThePredictionJustBefore) {
  const Items readings = random_items({30}, 1, 10, 6);
  const auto bank = make({smooth}, {.window = 12});
  for (std::size_t k = 0; k < readings.size(); ++k) {
    const auto before = bank->predict(readings.slice(k, k + 1));
    ASSERT_EQ(bank->append(readings.slice(k, k + 1)), before);
  }
}

// Under Matern 1/2 without noise, readings before the nearest one add nothing.
TEST_P(GpBank, ALongSeriesFollowsTheMarkovFormula) {
  const int count = scaled(2100, 100);
  Items readings = random_items({count}, 1, 6, 7);
  for (int k = 0; k < count; ++k) readings.inputs[k] = k;
  const auto bank = make({{Kernel::matern12, 1, 2, 0, 0}});
  const auto forecasts = bank->append(readings);
  for (int k = 1; k < count; ++k) {
    ASSERT_NEAR(forecasts[k].mean, std::exp(-0.5) * readings.values[k - 1], 1e-13) << k;
    ASSERT_NEAR(forecasts[k].variance, 1 - std::exp(-1.0), 1e-13) << k;
  }
  EXPECT_NEAR(bank->predict({{0}, {count / 2.0}})[0].mean, readings.values[count / 2], 1e-13);
}

TEST_P(GpBank, AWindowStaysNearARefitHoweverLongItRuns) {
  const int count = scaled(20'000, 120);
  Items readings = random_items({count}, 1, 6, 8);
  for (int k = 0; k < count; ++k) readings.inputs[k] = k;
  const Items queries{{0, 0}, {count - 7.5, count + 1.0}};
  const Model stiff{Kernel::rbf, 100, 30, 0.01, 0};
  for (const auto& [model, tolerance] : {std::pair(smooth, 1e-13), std::pair(stiff, 1e-9)}) {
    for (const int window : {1, 40}) {
      const auto bank = make({model}, {.window = window});
      bank->append(readings);
      EXPECT_EQ(bank->readings(0), window);
      expect_near(bank->predict(queries),
                  refit(model, 1, readings.slice(count - window, count), queries), tolerance);
    }
  }
}

TEST_P(GpBank, ASensorFailsAlone) {
  const Model exact{Kernel::matern12, 3, 1, 0, 0};
  for (const int at : {0, 5, 21, 38}) {
    const Items good = random_items({40}, 1, 50, 10);
    std::vector<Items> series(4, good);
    series[1].values[at] = -infinity;
    series[2].inputs[at] = infinity;
    series[3].inputs[at + 1] = good.inputs[at];
    const auto bank = make(std::vector(4, exact));
    const auto expected = bank->append(good);
    for (int s = 1; s < 4; ++s) {
      series[s].sensors.assign(40, s);
      const auto forecasts = bank->append(series[s]);
      const Status status = s == 3 ? Status::not_positive_definite : Status::not_finite;
      const int failed = s == 3 ? at + 1 : at;
      for (int k = 0; k < at; ++k) EXPECT_EQ(forecasts[k], expected[k]);
      for (int k = failed + 1; k < 40; ++k) {
        EXPECT_TRUE(same_bits<Prediction>(
            {forecasts[k]}, {{not_a_number, not_a_number, {not_a_number, k, status}}}));
      }
      EXPECT_EQ(bank->fits()[s].status, status);
      EXPECT_TRUE(std::isnan(bank->predict({{s}, {1}})[0].mean));
    }
    const Items query{{0}, {1}};
    expect_near(bank->predict(query), refit(exact, 1, good, query), 1e-11);
    EXPECT_EQ(bank->predict({{0}, {not_a_number}})[0].fit.status, Status::not_finite);

    bank->clear({3, 3});
    series[0].sensors.assign(40, 3);
    EXPECT_EQ(bank->append(series[0]), expected);
  }
}

TEST_P(GpBank, ASensorRecoversWhenTheBadReadingLeavesItsWindow) {
  Items readings = random_items({45}, 1, 20, 11);
  readings.values[20] = infinity;
  const auto forecasts = make({smooth}, {.window = 11})->append(readings);
  for (std::size_t k = 11; k < readings.size(); ++k) {
    if (k > 20 && k <= 31) {
      EXPECT_EQ(forecasts[k].fit.status, Status::not_finite) << k;
    } else {
      expect_near({forecasts[k]},
                  refit(smooth, 1, readings.slice(k - 11, k), readings.slice(k, k + 1)), 1e-12);
    }
  }
}

TEST_P(GpBank, AMissingReadingGetsItsForecastAndLeavesNoTrace) {
  Items readings = random_items({90, 40, 1}, 2, 20, 12);
  const auto present = [&](std::size_t k) {
    return readings.sensors[k] == 0 ? k % 50 != 3 : readings.sensors[k] == 1 && k % 3 != 0;
  };
  for (std::size_t k = 0; k < readings.size(); ++k) {
    if (!present(k)) readings.values[k] = not_a_number;
  }
  for (const int window : {0, 11}) {
    const auto plain = make(varied_models(3), {2, window});
    std::vector<Prediction> expected;
    for (std::size_t k = 0; k < readings.size(); ++k) {
      const Items one = readings.slice(k, k + 1);
      expected.push_back((present(k) ? plain->append(one) : plain->predict(one)).front());
    }
    for (const std::size_t step : {1, 7, 200}) {
      const auto bank = make(varied_models(3), {2, window});
      std::vector<Prediction> forecasts;
      for (std::size_t k = 0; k < readings.size(); k += step) {
        std::ranges::copy(bank->append(readings.slice(k, k + step)), back_inserter(forecasts));
      }
      EXPECT_EQ(forecasts, expected) << window << ' ' << step;
      EXPECT_EQ(bank->fits(), plain->fits());
      for (int s = 0; s < 3; ++s) EXPECT_EQ(bank->readings(s), plain->fits()[s].readings);
    }
  }
}

TEST_P(GpBank, MissingReadingsTakeNoRoom) {
  Items gaps = random_items({max_readings + 1}, 1, 20, 13);
  std::fill(gaps.values.begin() + 1, gaps.values.end(), not_a_number);
  const auto bank = make({smooth});
  bank->append(gaps);
  for (int k = 0; k < 100; ++k) bank->append({{0}, {1}, {not_a_number}});
  EXPECT_EQ(bank->readings(0), 1);
  EXPECT_LE(bank->bytes(), 2 * smooth_bytes(1));
}

TEST_P(GpBank, ARefusedAppendLeavesNoTraceAndAConfirmedOneHasThePlainBits) {
  Items readings = random_items({70, 30, 5}, 1, 20, 14);
  readings.values[60] = not_a_number;
  readings.values[70] = infinity;
  const Items refused = random_items({20, 1, 1}, 1, 20, 15);
  const auto refuse = [] { throw std::runtime_error("refused"); };
  for (const int window : {0, 11}) {
    for (const std::size_t step : {1, 25}) {
      const auto bank = make(varied_models(3), {.window = window});
      const auto plain = make(varied_models(3), {.window = window});
      for (std::size_t k = 0; k < readings.size(); k += step) {
        EXPECT_THROW(bank->append_if(refused.slice(0, step), refuse), std::runtime_error);
        const Items next = readings.slice(k, k + step);
        EXPECT_TRUE(same_bits(bank->append_if(next, [] {}), plain->append(next))) << k;
      }
      EXPECT_TRUE(same_bits(bank->fits(), plain->fits()));
    }
  }
}

TEST_P(GpBank, AHugeValueLeavesNoTraceOnceOutOfTheWindow) {
  Items readings = random_items({45}, 1, 20, 11);
  readings.values[20] = 9.96921e36;  // NetCDF's fill value.
  const auto forecasts = make({smooth}, {.window = 11})->append(readings);
  for (std::size_t k = 32; k < readings.size(); ++k) {
    expect_near({forecasts[k]},
                refit(smooth, 1, readings.slice(k - 11, k), readings.slice(k, k + 1)), 1e-12);
  }
}

TEST_P(GpBank, TinyNoiseGivesNoNegativeVarianceAndNoNoiseGivesAStatus) {
  Items readings = random_items({50}, 1, 1, 12);
  for (int k = 0; k < 50; ++k) readings.inputs[k] = k / 49.0;
  const auto bank = make({{Kernel::rbf, 1, 1, 1e-10, 0}});
  bank->append(readings);
  for (const Prediction& prediction : bank->predict(readings)) {
    EXPECT_EQ(prediction.fit.status, Status::ok);
    EXPECT_GE(prediction.variance, 0);
    EXPECT_LT(prediction.variance, 1e-10);
    EXPECT_TRUE(std::isfinite(prediction.mean));
  }
  EXPECT_EQ(make({{Kernel::rbf, 1, 1, 0, 0}})->append(readings).back().fit.status,
            Status::not_positive_definite);
}

TEST_P(GpBank, ANumericallySingularSystemIsNotOk) {
  const Model exact{Kernel::rbf, 1, 1, 0, 0};
  const auto status = [&](const Items& readings) {
    const auto bank = make({exact});
    bank->append(readings);
    return bank->fits()[0].status;
  };
  // The second pivot is 1e-14, which rounding leaves with two digits.
  EXPECT_EQ(status({{0, 0}, {0, 1e-7}, {1, 2}}), Status::not_positive_definite);
  EXPECT_EQ(status({{0, 0}, {0, 1e-4}, {1, 2}}), Status::ok);
  // No pivot is below 1e-7, but the least eigenvalue is lost in rounding.
  Items rough = random_items({40}, 1, 1, 12);
  for (int k = 0; k < 40; ++k) rough.inputs[k] = 0.3 * k;
  EXPECT_EQ(status(rough), Status::not_positive_definite);
  for (int k = 0; k < 40; ++k) rough.inputs[k] = 0.6 * k;
  EXPECT_EQ(status(rough), Status::ok);
}

TEST_P(GpBank, StorageStaysWithinTwiceWhatIsHeld) {
  const int sensors = 8;
  const auto bank = make(std::vector(sensors, smooth));
  const auto expect_bounded = [&] {
    std::int64_t held = 0;
    for (int s = 0; s < sensors; ++s) held += smooth_bytes(bank->readings(s));
    ASSERT_GE(bank->bytes(), held);
    ASSERT_LE(bank->bytes(), 2 * held);
  };
  const Items readings = random_items({1, 2, scaled(200, 50), 30, 0, 9, 60, 5}, 1, 50, 13);
  for (std::size_t k = 0; k < readings.size(); k += 3) {
    expect_bounded();
    bank->append(readings.slice(k, k + 3));
  }
  const auto before = bank->predict(readings.of(5));
  bank->clear({2, 6});
  expect_bounded();
  EXPECT_EQ(bank->predict(readings.of(5)), before);

  const auto reserved = make({smooth}, {.window = 20, .reserve = 20});
  const std::size_t bytes = reserved->bytes();
  reserved->append(random_items({50}, 1, 50, 14));
  EXPECT_EQ(reserved->bytes(), bytes);
}

TEST_P(GpBank, RefusesBadArgumentsAndChangesNothing) {
  const auto refuses = [](const std::function<void()>& call, const char* message) {
    EXPECT_THAT(call, ThrowsMessage<InvalidArgument>(HasSubstr(message)));
  };
  refuses([] { make({smooth, {Kernel::rbf, 1, 0, 0, 0}}); }, "sensor 1: length is 0");
  refuses([] { make({{Kernel::rbf, 1, 1, -1, 0}}); }, "noise is -1");
  refuses([] { make({{Kernel::rbf, not_a_number, 1, 1, 0}}); }, "variance is nan");
  refuses([] { make({smooth}, {.dimensions = 4}); }, "dimensions is 4");
  refuses([] { make({smooth}, {.window = -1}); }, "window is -1");
  const auto bank = make({smooth, {Kernel::rbf, 1, 1, 1, 0}});
  refuses([&] { bank->append({{0, 2}, {1, 1}, {1, 1}}); }, "sensors[1] is 2");
  refuses([&] { bank->predict({{-1}, {1}}); }, "sensors[0] is -1");
  refuses([&] { bank->append({{0, 1}, {1, 1}, {1}}); }, "values has 1 entries, expected 2");
  refuses([&] { bank->append(random_items({1, max_readings + 1}, 1, 1, 15)); },
          "sensor 1 would hold 32769 readings");
  EXPECT_EQ(bank->readings(0), 0);
  EXPECT_EQ(bank->append({{1, 0, 1}, {1, 1, 2}, {1, 1, 1}})[2].fit.readings, 1);
}

}  // namespace
}  // namespace isokern::gp
