#include <cmath>
#include <isokern/core/detail/floating_point.hpp>
#include <isokern/core/error.hpp>
#include <isokern/gp/model.hpp>

namespace isokern::gp {

void validate(const Model& model) {
  using isokern::detail::require;
  const isokern::detail::DefaultFloatingPoint mode;
  require(model.kernel >= Kernel::rbf && model.kernel <= Kernel::matern52, "kernel is ",
          static_cast<int>(model.kernel), ", which names no kernel that a Model can have");
  require(model.variance >= 1e-100 && model.variance <= 1e100, "variance is ", model.variance,
          ", expected a positive number from 1e-100 to 1e100");
  require(model.length >= 1e-100 && model.length <= 1e100, "length is ", model.length,
          ", expected a positive number from 1e-100 to 1e100");
  require(model.noise >= 0 && model.noise <= 1e100, "noise is ", model.noise,
          ", expected a variance from 0 to 1e100");
  require(std::isfinite(model.mean), "mean is ", model.mean, ", expected a finite number");
}

void validate_options(const Options& options) {
  using isokern::detail::require;
  require(options.dimensions >= 1 && options.dimensions <= max_dimensions, "dimensions is ",
          options.dimensions, ", expected 1 to ", max_dimensions);
  require(options.window >= 0 && options.window <= max_filtered_readings, "window is ",
          options.window, ", expected 0 (none) to ", max_filtered_readings);
  require(options.reserve >= 0 && options.reserve <= max_filtered_readings, "reserve is ",
          options.reserve, ", expected 0 to ", max_filtered_readings);
  require(options.method == Method::automatic || options.method == Method::dense, "method is ",
          static_cast<int>(options.method), ", which names no method");
}

std::string_view name(Kernel kernel) {
  switch (kernel) {
    case Kernel::rbf: return "rbf";
    case Kernel::matern12: return "matern12";
    case Kernel::matern32: return "matern32";
    case Kernel::matern52: return "matern52";
    case Kernel::periodic: return "periodic";
    case Kernel::rational_quadratic: return "rational_quadratic";
    case Kernel::linear: return "linear";
    case Kernel::constant: return "constant";
  }
  return "unknown";
}

std::string_view name(Status status) {
  switch (status) {
    case Status::ok: return "ok";
    case Status::not_positive_definite: return "not_positive_definite";
    case Status::not_finite: return "not_finite";
  }
  return "unknown";
}

}  // namespace isokern::gp
