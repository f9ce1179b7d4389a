#pragma once

// A bank behind host vectors, so that each test is compiled once and run on every schedule.

#include <gtest/gtest.h>

#include <cmath>
#include <cstring>
#include <functional>
#include <isokern/gp/bank.hpp>
#include <memory>
#include <ostream>
#include <random>
#include <string>
#include <vector>

#include "support/knobs.hpp"
#include "validation/reference/gp.hpp"

namespace isokern::gp {

inline std::ostream& operator<<(std::ostream& out, const Prediction& p) {
  return out << p.mean << " +- " << p.variance << " from " << p.fit.readings << " readings, lml "
             << p.fit.log_likelihood << ", " << name(p.fit.status);
}

/// Readings or, without values, queries.
struct Items {
  std::vector<std::int64_t> sensors;
  std::vector<double> inputs;
  std::vector<double> values = {};
  std::vector<double> noise = {};

  [[nodiscard]] std::size_t size() const { return sensors.size(); }

  void add(const Items& more) {
    sensors.insert(sensors.end(), more.sensors.begin(), more.sensors.end());
    inputs.insert(inputs.end(), more.inputs.begin(), more.inputs.end());
    values.insert(values.end(), more.values.begin(), more.values.end());
  }

  [[nodiscard]] Items where(const std::function<bool(std::size_t)>& keep) const {
    Items kept;
    for (std::size_t k = 0; k < size(); ++k) {
      if (!keep(k)) continue;
      const std::size_t dimensions = inputs.size() / size();
      kept.sensors.push_back(sensors[k]);
      for (std::size_t d = 0; d < dimensions; ++d)
        kept.inputs.push_back(inputs[k * dimensions + d]);
      if (!values.empty()) kept.values.push_back(values[k]);
      if (!noise.empty()) kept.noise.push_back(noise[k]);
    }
    return kept;
  }
  [[nodiscard]] Items slice(std::size_t begin, std::size_t end) const {
    return where([=](std::size_t k) { return k >= begin && k < end; });
  }
  [[nodiscard]] Items of(std::int64_t sensor) const {
    return where([&](std::size_t k) { return sensors[k] == sensor; });
  }
};

/// `counts[s]` readings for sensor s, shuffled together, with inputs in [0, extent).
inline Items random_items(const std::vector<int>& counts, int dimensions, double extent, int seed) {
  std::mt19937_64 engine(seed);
  std::uniform_real_distribution<double> uniform;
  Items items;
  for (std::size_t s = 0; s < counts.size(); ++s) {
    items.sensors.insert(items.sensors.end(), counts[s], static_cast<std::int64_t>(s));
  }
  std::shuffle(items.sensors.begin(), items.sensors.end(), engine);
  for (std::size_t k = 0; k < items.size(); ++k) {
    for (int d = 0; d < dimensions; ++d) items.inputs.push_back(extent * uniform(engine));
    items.values.push_back(std::sin(items.inputs.back()) + 0.1 * uniform(engine));
  }
  return items;
}

inline reference::Posterior refit(const Model& model, int dimensions, const Items& readings,
                                  const Items& queries) {
  const int smoothness = model.kernel == Kernel::rbf ? 0 : 2 * static_cast<int>(model.kernel) - 1;
  return reference::posterior({smoothness, model.variance, model.length, model.noise, model.mean},
                              dimensions, readings.inputs, readings.values, queries.inputs);
}

template <class T>
bool same_bits(const std::vector<T>& a, const std::vector<T>& b) {
  return a.size() == b.size() &&
         (a.empty() || std::memcmp(static_cast<const void*>(a.data()),
                                   static_cast<const void*>(b.data()), a.size() * sizeof(T)) == 0);
}

class Driver {
 public:
  virtual ~Driver() = default;
  /// Returns the forecasts.
  std::vector<Prediction> append(const Items& readings) { return append_if(readings, {}); }
  virtual std::vector<Prediction> append_if(const Items& readings, const Confirm& confirm) = 0;
  virtual std::vector<Prediction> predict(const Items& queries) = 0;
  virtual void add(const Items& readings) = 0;
  virtual std::vector<double> means(const Items& queries) = 0;
  virtual BankState state() = 0;
  virtual std::vector<Fit> fits() = 0;
  virtual void clear(const std::vector<std::int64_t>& sensors) = 0;
  [[nodiscard]] virtual std::int64_t readings(std::int64_t sensor) const = 0;
  [[nodiscard]] virtual std::size_t bytes() const = 0;
};

template <class Exec, Schedule Chosen, int TeamThreads>
class DriverOn final : public Driver {
 public:
  DriverOn(const Models& models, const Options& options) : bank_(exec_, models, options) {}
  explicit DriverOn(const BankState& state) : bank_(exec_, state, workspace_) {}

  std::vector<Prediction> append_if(const Items& readings, const Confirm& confirm) override {
    const auto forecasts = allocate<Prediction>(exec_, "forecasts", readings.size());
    const auto inputs = to_device(exec_, readings.inputs);
    const auto values = to_device(exec_, readings.values);
    const test::Knobs knobs({TeamThreads});
    bank_.append(exec_, readings.sensors, inputs, values, to_device(exec_, readings.noise),
                 forecasts, workspace_, confirm);
    return to_host(exec_, forecasts);
  }
  void add(const Items& readings) override {
    const test::Knobs knobs({TeamThreads});
    bank_.append(exec_, readings.sensors, to_device(exec_, readings.inputs),
                 to_device(exec_, readings.values), to_device(exec_, readings.noise), {},
                 workspace_);
    isokern::detail::fence("isokern::test", exec_);
  }
  std::vector<double> means(const Items& queries) override {
    const auto means = allocate<double>(exec_, "means", queries.size());
    const auto inputs = to_device(exec_, queries.inputs);
    const test::Knobs knobs({TeamThreads});
    bank_.predict_means(exec_, queries.sensors, inputs, means, workspace_);
    return to_host(exec_, means);
  }
  BankState state() override {
    const test::Knobs knobs({TeamThreads});
    return bank_.state(exec_, workspace_);
  }
  std::vector<Prediction> predict(const Items& queries) override {
    const auto predictions = allocate<Prediction>(exec_, "predictions", queries.size());
    const auto inputs = to_device(exec_, queries.inputs);
    const test::Knobs knobs({TeamThreads});
    bank_.predict(exec_, queries.sensors, inputs, predictions, workspace_);
    return to_host(exec_, predictions);
  }
  std::vector<Fit> fits() override {
    const auto fits = allocate<Fit>(exec_, "fits", bank_.size());
    bank_.summarize(exec_, fits);
    return to_host(exec_, fits);
  }
  void clear(const std::vector<std::int64_t>& sensors) override {
    bank_.clear(exec_, sensors, workspace_);
  }
  [[nodiscard]] std::int64_t readings(std::int64_t sensor) const override {
    return bank_.readings(sensor);
  }
  [[nodiscard]] std::size_t bytes() const override { return bank_.bytes(); }

 private:
  Exec exec_;
  Workspace<Exec> workspace_{Chosen};
  Bank<Exec> bank_;
};

struct Route {
  std::string name;
  std::unique_ptr<Driver> (*make)(const Models&, const Options&);
  std::unique_ptr<Driver> (*restore)(const BankState&);
  /// Two host threads that meet at a barrier for every panel; slow on a busy machine.
  bool paired = false;
  Method method = Method::automatic;  ///< For the tests that run on both.

  friend std::ostream& operator<<(std::ostream& out, const Route& s) { return out << s.name; }
};

template <class Exec, Schedule Chosen = Schedule::tuned, int TeamThreads = 1>
Route route(const std::string& name) {
  using On = DriverOn<Exec, Chosen, TeamThreads>;
  return {name,
          [](const Models& models, const Options& options) -> std::unique_ptr<Driver> {
            return std::make_unique<On>(models, options);
          },
          [](const BankState& state) -> std::unique_ptr<Driver> {
            const test::Knobs knobs({TeamThreads});
            return std::make_unique<On>(state);
          },
          TeamThreads > 1};
}

inline std::vector<Route> routes() {
  std::vector<Route> all;
#define ISOKERN_ADD(Exec)                   \
  all.push_back(route<Exec>(Exec::name())); \
  all.push_back(route<Exec, Schedule::plain>(std::string(Exec::name()) + "Plain"));
  ISOKERN_FOR_EACH_BACKEND(ISOKERN_ADD)
#undef ISOKERN_ADD
#ifdef KOKKOS_ENABLE_OPENMP
  all.push_back(route<Kokkos::OpenMP, Schedule::plain, 2>("TeamsOfTwo"));
#endif
  return all;
}

class OnEachRoute : public testing::TestWithParam<Route> {
 public:
  void SetUp() override {
    if (GetParam().paired && Kokkos::DefaultHostExecutionSpace().concurrency() < 2) {
      GTEST_SKIP() << "needs two threads";
    }
  }
  /// A size, cut down where barriers are dear.
  static int scaled(int size, int paired_size) { return GetParam().paired ? paired_size : size; }
};

inline void expect_near(const std::vector<Prediction>& actual, const reference::Posterior& expected,
                        double tolerance) {
  ASSERT_EQ(actual.size(), expected.means.size());
  for (std::size_t q = 0; q < actual.size(); ++q) {
    EXPECT_EQ(actual[q].fit.status, Status::ok);
    EXPECT_NEAR(actual[q].mean, expected.means[q], tolerance);
    EXPECT_NEAR(actual[q].variance, expected.variances[q], tolerance);
    EXPECT_NEAR(actual[q].fit.log_likelihood, expected.log_likelihood,
                tolerance * (1 + std::abs(expected.log_likelihood)));
  }
}

}  // namespace isokern::gp
