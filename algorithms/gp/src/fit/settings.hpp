#pragma once

// FitOptions as the kernels take them.

#include <isokern/gp/fit_options.hpp>
#include <vector>

namespace isokern::gp::detail {

/// What the user has said of one parameter, for all sensors.
struct Setting {
  double low;  ///< These two may be NaN.
  double high;
  int axis;
  int factor;
  bool is_fixed;
  bool is_relative;
};

struct FitSettings {
  std::vector<Setting> settings;
  std::vector<double> start;  ///< One row, or one for each sensor.
};

/// Throws InvalidArgument, naming the parameter, unless `options` suit the kernel.
FitSettings settings_of(const Expression& kernel, const FitOptions& options, std::int64_t sensors);

}  // namespace isokern::gp::detail
