#pragma once

// Likelihoods and fits of many sensors at once. A sensor's results depend only on its own readings
// and parameters: not on the other sensors, or on the backend. Both calls wait for `exec` on
// the way, but may return before it is done.

#include <cstdint>
#include <functional>
#include <isokern/core/workspace.hpp>
#include <isokern/gp/fit_options.hpp>
#include <span>

namespace isokern::gp {

/// A View of rank 2 with a row for each item, or of rank 1 with those rows one after another.
template <class T, class Exec>
using Rows = isokern::detail::ViewArgument<T, typename Exec::memory_space, 1, 2>;

/// The readings of many sensors, each one's in any order. A value of NaN is a missing reading.
template <class Exec>
struct Series {
  /// On the host: sensor s has the readings [starts[s], starts[s + 1]).
  std::span<const std::int64_t> starts;
  Rows<const double, Exec> inputs;  ///< `dimensions` for each reading.
  StridedArray<const double, Exec> values;
  /// If given, each reading's own noise, which is added to the model's.
  StridedArray<const double, Exec> noise = {};
  int dimensions = 1;
};

/// Scores each sensor's row of `parameters`, which has a value for each of `kernel.parameters()`.
/// A row that is outside their limits has the status `not_finite`.
///
/// `gradient`, which may be `{}`, gets the exact derivatives of the log likelihood: by the mean and
/// an origin themselves, and by the logarithm of every other parameter.
/// A filter takes O(n) for a sensor of n readings, and the dense form O(n^3).
template <class Exec>
void log_likelihood(const Exec& exec, const Expression& kernel, const Series<Exec>& series,
                    const Rows<const double, Exec>& parameters,
                    const StridedArray<Score, Exec>& scores, const Rows<double, Exec>& gradient,
                    Workspace<Exec>& workspace, Method method = Method::automatic);

/// Writes the row of `parameters` that makes each sensor's readings most likely, by a bounded
/// quasi-Newton search from several starts. `progress` is told what share of the searches is done,
/// and may throw.
template <class Exec>
void fit(const Exec& exec, const Expression& kernel, const Series<Exec>& series,
         const FitOptions& options, const Rows<double, Exec>& parameters,
         const StridedArray<FitReport, Exec>& reports, Workspace<Exec>& workspace,
         const std::function<void(double)>& progress = {});

}  // namespace isokern::gp
