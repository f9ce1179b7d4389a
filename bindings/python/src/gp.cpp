#include <isokern/runtime/bank.hpp>
#include <isokern/runtime/gp.hpp>

#include "calls.hpp"
#include "io/readings/dates.hpp"
#include "options.hpp"

namespace isokern::python {
namespace {

using runtime::SensorBank;
using Bank = Resident<SensorBank>;
using Numbers = const Buffer<const double>&;
using Sensors = const Buffer<const std::int64_t>&;
using Records = const Buffer<double>&;

/// `parameters` has a row of variance, length, noise and mean for each sensor. `kernels` has a name
/// for each, or one for all.
std::unique_ptr<Bank> make_bank(runtime::Backend backend, const std::vector<std::string>& kernels,
                                Numbers parameters, int dimensions, std::int64_t window,
                                bool own_noise) {
  std::vector<gp::Kernel> chosen(kernels.size());
  for (std::size_t k = 0; k < kernels.size(); ++k)
    runtime::choose(chosen[k], {"kernel", ""}, kernels[k]);
  std::vector<gp::Model> models;
  for (std::size_t sensor = 0; sensor < parameters.shape(0); ++sensor) {
    const double* row = parameters.data() + 4 * sensor;
    models.push_back({chosen.at(chosen.size() > 1 ? sensor : 0), row[0], row[1], row[2], row[3]});
  }
  return Bank::made_by(
      [&] { return runtime::sensor_bank(backend, models, {dimensions, window, 0, own_noise}); });
}

void append(Bank& bank, Stream stream, Sensors sensors, Numbers inputs, Numbers values,
            Records forecasts, nb::handle noise) {
  std::optional<Buffer<const double>> own_noise;
  if (!noise.is_none()) own_noise = buffer<const double>(noise);
  bank.change(stream, [&](SensorBank& own, const Confirm& confirm) {
    own.append(view(sensors), view(inputs), view(values),
               own_noise ? view(*own_noise) : std::span<const double>(),
               records<gp::Prediction>(forecasts), confirm);
  });
}

void predict(Bank& bank, Stream stream, Sensors sensors, Numbers inputs, Records predictions) {
  bank.use(stream, [&](SensorBank& own) {
    own.predict(view(sensors), view(inputs), records<gp::Prediction>(predictions));
  });
}

void summarize(Bank& bank, Records fits) {
  bank.use({}, [&](SensorBank& own) { own.summarize(records<gp::Fit>(fits)); });
}

void clear(Bank& bank, Sensors sensors) {
  bank.change({},
              [&](SensorBank& own, const Confirm& confirm) { own.clear(view(sensors), confirm); });
}

}  // namespace

void bind_gp(nb::module_& core, BackendClass& backend) {
  core.attr("options")["model"] = describe_options<runtime::ModelOptions>();
  core.def("parse_duration", [](const std::string& text) {
    const detail::DefaultFloatingPoint mode;
    return io::parse_duration(text);
  });
  nb::class_<Bank>(core, "Bank")
      .def("append", append, nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg().none())
      .def("predict", predict, nb::arg().none(), nb::arg(), nb::arg(), nb::arg())
      .def("summarize", summarize)
      .def("clear", clear);
  backend.def("make_bank", make_bank);
}

}  // namespace isokern::python
