#pragma once

// A bank behind host vectors, so that each test is compiled once and run on every schedule.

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
  virtual std::vector<Fit> fits() = 0;
  virtual void clear(const std::vector<std::int64_t>& sensors) = 0;
  [[nodiscard]] virtual std::int64_t readings(std::int64_t sensor) const = 0;
  [[nodiscard]] virtual std::size_t bytes() const = 0;
};

template <class Exec, Schedule Chosen, int TeamThreads>
class DriverOn final : public Driver {
 public:
  DriverOn(const std::vector<Model>& models, const Options& options)
      : bank_(exec_, models, options) {}

  std::vector<Prediction> append_if(const Items& readings, const Confirm& confirm) override {
    const auto forecasts = allocate<Prediction>(exec_, "forecasts", readings.size());
    const auto inputs = to_device(exec_, readings.inputs);
    const auto values = to_device(exec_, readings.values);
    const test::Knobs knobs({TeamThreads});
    bank_.append(exec_, readings.sensors, inputs, values, forecasts, workspace_, confirm);
    return to_host(exec_, forecasts);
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

template <class Exec, Schedule Chosen = Schedule::tuned, int TeamThreads = 1>
std::unique_ptr<Driver> drive(const std::vector<Model>& models, const Options& options) {
  return std::make_unique<DriverOn<Exec, Chosen, TeamThreads>>(models, options);
}

struct Route {
  std::string name;
  std::unique_ptr<Driver> (*make)(const std::vector<Model>&, const Options&);
  /// Two host threads that meet at a barrier for every panel; slow on a busy machine.
  bool paired = false;

  friend std::ostream& operator<<(std::ostream& out, const Route& s) { return out << s.name; }
};

inline std::vector<Route> routes() {
  std::vector<Route> all;
#define ISOKERN_ADD(Exec)                     \
  all.push_back({Exec::name(), drive<Exec>}); \
  all.push_back({std::string(Exec::name()) + "Plain", drive<Exec, Schedule::plain>});
  ISOKERN_FOR_EACH_BACKEND(ISOKERN_ADD)
#undef ISOKERN_ADD
#ifdef KOKKOS_ENABLE_OPENMP
  all.push_back({"TeamsOfTwo", drive<Kokkos::OpenMP, Schedule::plain, 2>, true});
#endif
  return all;
}

}  // namespace isokern::gp
