#pragma once

// Where a fit starts, and how far it may go, from the spread of one sensor's readings.

#include "problems.hpp"
#include "settings.hpp"

namespace isokern::gp::detail {

/// How the search sees one parameter of one sensor: as its logarithm, or in steps of `unit`.
struct Range {
  double low;  ///< Equal to `high` for a fixed one.
  double high;
  double unit;  ///< 0 for the logarithm.

  [[nodiscard]] ISOKERN_INLINE double position(double value) const {
    return unit != 0 ? value / unit : core::log(value);
  }
  /// A bound is met exactly.
  [[nodiscard]] ISOKERN_INLINE double value(double x) const {
    if (x <= position(low)) return low;
    if (x >= position(high)) return high;
    return unit != 0 ? x * unit : core::exp(x);
  }
};

/// The sizes of a sensor's values and inputs; 1 where they do not vary.
class Spread {
 public:
  double mean = 0;
  double variance = 0;
  /// The least of that and the mean square of the steps between neighbours, which is far less for
  /// values that mostly rise, as a meter's do.
  double roughness = 0;
  bool varies = false;

  ISOKERN_INLINE Spread(const Problems& problems, const Stretch& readings) {
    const int count = readings.is_finite ? readings.count : 0;
    const int dimensions = problems.form->dimensions;
    const double* values = problems.values + readings.first;
    for (int i = 0; i < count; ++i) mean += values[i];
    mean /= core::max(count, 1);
    for (int i = 0; i < count; ++i)
      variance = core::fma(values[i] - mean, values[i] - mean, variance);
    double log_gaps = 0;
    int gaps = 0;
    for (int i = 1; i < count; ++i) {
      const double step = values[i] - values[i - 1];
      varies |= step != 0;
      roughness = core::fma(step, step, roughness);
      const double gap = core::abs(problems.input(readings.first + i).x[0] -
                                   problems.input(readings.first + i - 1).x[0]);
      if (dimensions > 1 || !(gap > 0 && core::is_finite(gap))) continue;
      log_gaps += core::log(gap);
      ++gaps;
    }
    variance = usable(varies ? variance / count : 0.0);
    roughness = core::min(variance, usable(roughness / core::max(count - 1, 1)));
    for (int axis = 0; axis < dimensions; ++axis) {
      double least = count > 0 ? problems.input(readings.first).x[axis] : 0.0;
      double most = least;
      for (int i = 0; i < count; ++i) {
        least = core::min(least, problems.input(readings.first + i).x[axis]);
        most = core::max(most, problems.input(readings.first + i).x[axis]);
      }
      middle_[axis] = 0.5 * least + 0.5 * most;
      extent_[axis] = most - least;
    }
    log_steps_ = core::log(static_cast<double>(core::max(count, 2))) / dimensions;
    // A long pause, or one stray time, stretches the extent but not the typical gap.
    if (gaps > 0) log_steps_ = core::max(log_steps_, core::log(extent(0)) - log_gaps / gaps);
  }

  /// An axis of -1 stands for all.
  [[nodiscard]] ISOKERN_INLINE double extent(int axis) const {
    return usable(axis >= 0 ? extent_[axis]
                            : core::max(extent_[0], core::max(extent_[1], extent_[2])));
  }
  [[nodiscard]] ISOKERN_INLINE double middle(int axis) const { return middle_[core::max(axis, 0)]; }
  /// From the typical spacing, at a `reach` of 0, to the extent, at 1.
  [[nodiscard]] ISOKERN_INLINE double length(int axis, double reach) const {
    return extent(axis) * core::exp((reach - 1) * log_steps_);
  }

 private:
  ISOKERN_INLINE static double usable(double size) { return size > 0 && size < 1e300 ? size : 1.0; }

  double middle_[max_dimensions] = {};
  double extent_[max_dimensions] = {};
  double log_steps_;
};

/// A parameter's start, and its usual bounds.
struct Guess {
  double value;
  Range range;
};

/// The starts differ in their lengths and in the noise's share of the variance. The kernels of an
/// expression take the lengths in turn, so that two alike do not start alike.
ISOKERN_INLINE Guess guess_for(const Form& form, int parameter, const Setting& setting,
                               const Spread& spread, int start, double given) {
  constexpr double reaches[max_starts] = {0.2, 0.6, 0, 0.9, 0.4, 0.1, 0.75, 0.3};
  constexpr double noise_shares[max_starts] = {0.1, 0.5, 0.01, 0.2, 0.02, 0.8, 0.001, 0.3};
  const auto around = [](double value, double size, double below, double above) {
    return Guess{value, {size * below, size * above, 0}};
  };
  const auto unbounded = [](double value, double unit) {
    return Guess{value, {-core::infinity<double>(), core::infinity<double>(), unit}};
  };
  const double extent = spread.extent(setting.axis);
  const double least = 1e-8 * spread.roughness / spread.variance;
  switch (form.role[parameter]) {
    case Role::variance: {
      double size = setting.is_relative ? 1.0 : spread.variance;
      for (int f = 0; f < form.factors; ++f) {
        bool multiplies = false;
        for (int t = 0; t < form.terms; ++t)
          multiplies |= has_factor(form.term[t], f) && has_factor(form.term[t], setting.factor);
        // A slope has the unit of the values over that of the inputs.
        if (multiplies && form.factor[f].kernel == Kernel::linear && form.factor[f].length < 0)
          size /= extent * extent;
      }
      return around(size * (1 - noise_shares[start]) / form.terms, size, least, 1e6);
    }
    case Role::length:
      return {spread.length(setting.axis, reaches[(start + setting.factor) % max_starts]),
              {spread.length(setting.axis, 0) / 1000, 1000 * extent, 0}};
    case Role::periodic_length: return around(1, 1, 0.01, 100);
    case Role::period: return around(given, given, 0.5, 2);
    case Role::alpha: return around(1, 1, 1e-3, 1e4);
    case Role::origin: return unbounded(spread.middle(setting.axis), extent);
    case Role::noise:
      return around(spread.roughness * noise_shares[start], spread.variance, least, 100);
    case Role::mean: break;
  }
  return unbounded(spread.mean, core::sqrt(spread.variance));
}

/// `given` is the user's start, or NaN. Usual bounds make room for it; the user's own move it.
ISOKERN_INLINE Guess start_of(const Form& form, int parameter, const Setting& setting,
                              const Spread& spread, int start, double given) {
  auto [value, range] = guess_for(form, parameter, setting, spread, start, given);
  if (setting.is_fixed) return {given, {given, given, 1}};
  if (range.unit == 0) {
    if (given > 0) range = {core::min(range.low, given), core::max(range.high, given), 0};
    range = {core::max(1e-100, core::min(range.low, 1e99)),
             core::max(1e-99, core::min(range.high, 1e100)), 0};
  }
  if (!core::is_nan(setting.low))
    range = {setting.low, core::max(range.high, setting.low), range.unit};
  if (!core::is_nan(setting.high))
    range = {core::min(range.low, setting.high), setting.high, range.unit};
  if (start == 0 && !core::is_nan(given)) value = given;
  return {core::max(range.low, core::min(value, range.high)), range};
}

}  // namespace isokern::gp::detail
