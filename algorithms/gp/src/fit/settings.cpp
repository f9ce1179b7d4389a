#include "settings.hpp"

#include <cmath>
#include <isokern/core/error.hpp>

#include "../terms.hpp"

namespace isokern::gp {

std::string_view name(FitStatus status) {
  switch (status) {
    case FitStatus::ok: return "ok";
    case FitStatus::at_bound: return "at_bound";
    case FitStatus::not_converged: return "not_converged";
    case FitStatus::too_few_readings: return "too_few_readings";
    case FitStatus::no_variation: return "no_variation";
    case FitStatus::failed: return "failed";
  }
  return "unknown";
}

namespace detail {
namespace {

using core::require;

void check_bounds(const Parameter& parameter, double low, double high) {
  for (const double bound : {low, high}) {
    require(
        std::isnan(bound) || !is_positive(parameter.role) || (bound >= 1e-100 && bound <= 1e100),
        "a bound of ", parameter.name, " is ", bound,
        ", expected a positive number from 1e-100 to 1e100");
    require(!std::isinf(bound), "a bound of ", parameter.name, " is infinite; leave it out");
  }
  require(!(low > high), "the bounds of ", parameter.name, " are ", low, " and ", high,
          ", expected the lower first");
}

void check_start(const Expression& kernel, const std::vector<Setting>& settings,
                 std::span<const double> given) {
  std::vector<double> row(given.begin(), given.end());
  for (int k = 0; k < kernel.size(); ++k) {
    if (!std::isnan(row[k])) continue;
    const Parameter& parameter = kernel.parameters()[k];
    require(!settings[k].is_fixed, parameter.name, " is fixed, but has no value");
    require(parameter.role != Role::period, parameter.name,
            " has no value, and a fit cannot search for a period; state it, as in "
            "periodic(period=1d)");
    row[k] = 1;
  }
  kernel.validate(row);
}

}  // namespace

FitSettings settings_of(const Expression& kernel, const FitOptions& options, std::int64_t sensors) {
  require(options.starts >= 0 && options.starts <= max_starts, "starts is ", options.starts,
          ", expected 1 to ", max_starts);
  require(options.most_evaluations >= 1 && options.most_evaluations <= max_evaluations,
          "most_evaluations is ", options.most_evaluations, ", expected 1 to ", max_evaluations);
  FitSettings made{{}, options.start.empty() ? kernel.stated() : options.start};
  for (const Parameter& parameter : kernel.parameters()) {
    made.settings.push_back(
        {NAN, NAN, parameter.axis, parameter.factor, false, parameter.is_relative});
  }
  for (const std::string& name : options.fixed) {
    for (const int k : kernel.find(name)) made.settings[k].is_fixed = true;
  }
  for (const auto& [name, low, high] : options.bounds) {
    for (const int k : kernel.find(name)) {
      check_bounds(kernel.parameters()[k], low, high);
      made.settings[k].low = low;
      made.settings[k].high = high;
    }
  }
  const std::int64_t size = kernel.size();
  require(std::ssize(made.start) == size || std::ssize(made.start) == size * sensors, "start has ",
          made.start.size(), " values, expected ", size, ", or that many for each sensor");
  for (std::size_t first = 0; first < made.start.size(); first += size)
    check_start(kernel, made.settings, std::span(made.start).subspan(first, size));
  return made;
}

}  // namespace detail
}  // namespace isokern::gp
