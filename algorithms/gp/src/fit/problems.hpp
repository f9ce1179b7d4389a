#pragma once

// What the two forms of the likelihood share. A problem is one sensor with one row of parameters.

#include <cstdint>
#include <isokern/gp/fit_options.hpp>

#include "../arithmetic.hpp"

namespace isokern::gp::detail {

/// The readings of a sensor that are not missing; for a filter, in order of time.
struct Stretch {
  std::int64_t first;
  std::int32_t count;
  bool is_finite;  ///< If not, the sensor fails.
};

/// The sums behind the scores with each reading left out.
struct LeftOut {
  Evidence evidence;

  /// Takes a reading's entry of (K + noise)^-1 (values - mean), and its diagonal entry of that
  /// inverse, which is the precision of its prediction from the others.
  ISOKERN_INLINE void add(double weight, double precision) {
    const double reciprocal = core::sqrt(precision);
    evidence.add(reciprocal, weight / reciprocal, weight / precision);
  }
};

struct Problems {
  const Stretch* stretches;
  const double* inputs;
  const double* values;
  const double* noise;  ///< Null if no reading has its own.
  const Form* form;
  int each;  ///< Problem k is of sensor k / each.

  const double* parameters;
  Score* scores;
  double* gradients;
  bool leaves_out;  ///< Whether the scores with each reading left out are wanted.

  [[nodiscard]] ISOKERN_INLINE Stretch stretch(int problem) const {
    return stretches[problem / each];
  }
  [[nodiscard]] ISOKERN_INLINE const double* row(int problem) const {
    return parameters + std::int64_t{problem} * form->parameters;
  }
  [[nodiscard]] ISOKERN_INLINE double* gradient(int problem) const {
    return gradients + std::int64_t{problem} * form->parameters;
  }
  [[nodiscard]] ISOKERN_INLINE Point input(std::int64_t reading) const {
    return load_point(inputs + reading * form->dimensions, form->dimensions);
  }
  [[nodiscard]] ISOKERN_INLINE double own_noise(std::int64_t reading) const {
    return noise != nullptr ? noise[reading] : 0.0;
  }
  [[nodiscard]] ISOKERN_INLINE bool is_valid(int problem) const {
    return stretch(problem).is_finite && form->allows(row(problem));
  }

  ISOKERN_INLINE void fail(int problem, Status status) const {
    const auto nan = core::canonical_nan<double>();
    scores[problem] = {{nan, stretch(problem).count, status}, nan, nan};
    for (int k = 0; k < form->parameters; ++k) gradient(problem)[k] = nan;
  }

  /// Writes the score of a problem whose gradient is complete.
  ISOKERN_INLINE void finish(int problem, double log_likelihood, const LeftOut& left_out) const {
    bool is_finite = core::is_finite(log_likelihood);
    for (int k = 0; k < form->parameters; ++k) is_finite &= core::is_finite(gradient(problem)[k]);
    if (!is_finite) return fail(problem, Status::not_finite);
    const int count = stretch(problem).count;
    // Tested before its root is taken, since Clang drops `canonical` from around one.
    const double mean_square = left_out.evidence.deviations / count;
    scores[problem] = {
        {log_likelihood, count, Status::ok},
        core::is_nan(mean_square) ? core::canonical_nan<double>() : core::sqrt(mean_square),
        core::canonical(left_out.evidence.log_likelihood(count) / count)};
  }
};

}  // namespace isokern::gp::detail
