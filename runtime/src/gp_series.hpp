#pragma once

// What the jobs on a SensorSeries share.

#include <isokern/distributed/shares.hpp>
#include <isokern/runtime/gp.hpp>
#include <numeric>

namespace isokern::runtime {

/// Throws InvalidArgument unless the arrays of `series` fit each other, and the window is valid.
void check_series(const SensorSeries& series, const GpOptions& options);

/// Those of `options`, one for each sensor. Throws InvalidArgument unless they suit the series.
gp::Models models_for(const SensorSeries& series, const GpOptions& options);

inline std::vector<std::int64_t> listed(distributed::ItemRange range) {
  std::vector<std::int64_t> sensors(range.size());
  std::iota(sensors.begin(), sensors.end(), range.begin);
  return sensors;
}

/// The results of all ranks, in their order.
template <class T>
std::vector<T> joined(const GpOptions& job, std::vector<T> own) {
  if (job.ranks->size() > 1) own = job.ranks->join(own);
  return own;
}

/// Readings that are copied out of a series, one sensor after another.
struct CopiedReadings {
  std::vector<std::int64_t> starts{0};
  std::vector<double> inputs;
  std::vector<double> values;
  std::vector<double> noise;

  /// Adds the readings [begin, end) of these arrays to the present sensor.
  void add(std::span<const double> from_inputs, std::span<const double> from_values,
           std::span<const double> from_noise, int dimensions, std::int64_t begin,
           std::int64_t end) {
    const auto take = [&](std::vector<double>& to, std::span<const double> from, int each) {
      if (!from.empty())
        to.insert(to.end(), from.begin() + begin * each, from.begin() + end * each);
    };
    take(inputs, from_inputs, dimensions);
    take(values, from_values, 1);
    take(noise, from_noise, 1);
  }
  void add(const SensorSeries& series, std::int64_t begin, std::int64_t end) {
    add(series.inputs(), series.values, series.noise, series.dimensions(), begin, end);
  }
  void end_sensor() { starts.push_back(std::ssize(values)); }
};

}  // namespace isokern::runtime
