#pragma once

// What a fit is told, and what it reports. This header does not need Kokkos.

#include <cstdint>
#include <isokern/gp/expression.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace isokern::gp {

/// How well a model explains one sensor's readings. The numbers are NaN unless the status is ok.
struct Score {
  Fit fit;
  /// With each reading left out in turn, and predicted from all the others: the root mean square of
  /// the errors, and the mean of the log densities. NaN without readings.
  double left_out_rmse;
  double left_out_log_density;
};

/// How a sensor's fit ended.
enum class FitStatus : std::int32_t {
  ok,
  /// An optimum, with some parameters on a bound. It is no failure.
  at_bound,
  /// The parameters are the best that were found.
  not_converged,
  /// The sensor has no more readings than free parameters. These are the first start.
  too_few_readings,
  /// All its values are equal, as those of a stuck sensor are. The parameters are the first start.
  no_variation,
  /// No start has a likelihood, and Score says why. The parameters are the first start.
  failed,
};

/// The enumerator's name.
std::string_view name(FitStatus status);

/// What became of one sensor's fit.
struct FitReport {
  Score score;  ///< At the parameters that were found.
  FitStatus status;
  std::int32_t evaluations;  ///< Of the likelihood and its gradient, over all starts.
  /// A bit for each free parameter that ended on its lower bound, and on its upper one.
  std::uint32_t at_lower;
  std::uint32_t at_upper;

  [[nodiscard]] bool has_failed() const { return status > FitStatus::at_bound; }
};

/// The most starting points of a search.
inline constexpr int max_starts = 8;
/// The highest value of FitOptions::most_evaluations.
inline constexpr int max_evaluations = 1'000'000;

/// Names of parameters are those that Expression::find takes.
struct FitOptions {
  /// The range within which a fit keeps the parameters that `name` stands for.
  struct Bounds {
    std::string name;
    double low;  ///< Either may be NaN, which leaves that bound to the data.
    double high;
  };

  /// The first start: a row of parameters for all sensors, or one for each. A value of NaN comes
  /// from the data, but a period must be given. Empty for the values that the kernel's text states.
  std::vector<double> start = {};
  /// These keep their value in `start`.
  std::vector<std::string> fixed = {};
  std::vector<Bounds> bounds = {};
  /// From 1 to `max_starts`. After the first, only periods and fixed values come from `start`.
  /// 0 takes them all for a sum that a filter runs, which is cheap and has many optima, and else 3.
  int starts = 0;
  /// From each start.
  int most_evaluations = 1000;
  Method method = Method::automatic;
};

}  // namespace isokern::gp
