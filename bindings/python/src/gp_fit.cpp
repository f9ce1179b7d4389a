#include <isokern/runtime/gp_fit.hpp>

#include "calls.hpp"
#include "options.hpp"

namespace isokern::python {
namespace {

using Numbers = const Buffer<const double>&;
using Starts = const Buffer<const std::int64_t>&;

gp::Method method_named(std::string_view word) {
  gp::Method method{};
  runtime::choose(method, {"method", ""}, word);
  return method;
}

void log_likelihood(runtime::Backend backend, Stream stream, const std::string& kernel,
                    std::string_view method, Starts starts, int dimensions, Numbers parameters,
                    const Buffer<double>& scores, const Buffer<double>& gradient, Numbers inputs,
                    Numbers values, nb::handle noise) {
  const auto own_noise = buffer<const double>(noise);
  run(stream, [&] {
    runtime::log_likelihood(backend, gp::Expression(kernel),
                            {view(starts), view(inputs), view(values), view(own_noise), dimensions},
                            view(parameters), records<gp::Score>(scores), view(gradient),
                            method_named(method));
  });
}

/// `places` is None for inputs that are times. Returns the parameters, the reports and the held-out
/// scores, each as a flat array.
nb::tuple fit_sensors(runtime::Backend backend, const std::string& kernel, std::string_view method,
                      Starts starts, Numbers times, Numbers values, nb::handle noise,
                      nb::handle places, Numbers start, std::vector<std::string> fixed,
                      const std::vector<std::tuple<std::string, double, double>>& bounds,
                      const nb::dict& given) {
  const auto own_noise = buffer<const double>(noise);
  const auto coordinates = buffer<const double>(places);
  const runtime::SensorSeries series{view(starts),
                                     view(times),
                                     view(values),
                                     view(own_noise),
                                     view(coordinates),
                                     !places.is_none(),
                                     places.is_none() ? 1 : static_cast<int>(coordinates.shape(1))};
  gp::FitOptions options{{view(start).begin(), view(start).end()}, std::move(fixed)};
  for (const auto& [name, low, high] : bounds) options.bounds.push_back({name, low, high});
  const auto fitting = options_from<runtime::FittingOptions>(given);
  fitting.apply_to(options);
  const runtime::GpOptions job{.progress = signal_check(), .method = method_named(method)};
  runtime::ScoredSensors fitted = run([&] {
    return runtime::fit_sensors(backend, series, gp::Expression(kernel), options,
                                {fitting.hold_out}, job);
  });
  return nb::make_tuple(to_numpy(std::move(fitted.models.parameters)),
                        to_numpy<double>(std::move(fitted.reports)),
                        to_numpy<double>(std::move(fitted.held_out)));
}

}  // namespace

void bind_gp_fit(nb::module_& core, BackendClass& backend) {
  core.attr("options")["fitting"] = describe_options<runtime::FittingOptions>();
  const auto any = nb::arg();
  const auto optional = nb::arg().none();
  backend
      .def("log_likelihood", log_likelihood, optional, any, any, any, any, any, any, any, any, any,
           optional)
      .def("fit_sensors", fit_sensors, any, any, any, any, any, optional, optional, any, any, any,
           any);
}

}  // namespace isokern::python
