#include <isokern/runtime/bank.hpp>

#include "binding.hpp"

namespace isokern::python {
namespace {

using runtime::SensorBank;
using Numbers = const Buffer<const double>&;
using Sensors = const Buffer<const std::int64_t>&;
using Bytes = const Buffer<std::uint8_t>&;

/// `parameters` has a row of variance, length, noise and mean for each of `kernels`.
std::unique_ptr<SensorBank> make_bank(const std::string& backend, const std::vector<int>& kernels,
                                      Numbers parameters, int dimensions, std::int64_t window) {
  std::vector<gp::Model> models;
  const double* row = parameters.data();
  for (const int kernel : kernels) {
    models.push_back({static_cast<gp::Kernel>(kernel), row[0], row[1], row[2], row[3]});
    row += 4;
  }
  return runtime::sensor_bank(runtime::parse_backend(backend), models, {dimensions, window});
}

void append(SensorBank& bank, Sensors sensors, Numbers inputs, Numbers values, Bytes forecasts,
            const Confirm& confirm) {
  bank.append(view(sensors), view(inputs), view(values), records<gp::Prediction>(forecasts),
              confirm);
}

void predict(SensorBank& bank, Sensors sensors, Numbers inputs, Bytes predictions) {
  bank.predict(view(sensors), view(inputs), records<gp::Prediction>(predictions));
}

}  // namespace

void bind_gp(nb::module_& core) {
  nb::class_<SensorBank>(core, "Bank")
      .def("append", append, WithoutGil())
      .def("predict", predict, WithoutGil())
      .def(
          "summarize", [](SensorBank& bank, Bytes fits) { bank.summarize(records<gp::Fit>(fits)); },
          WithoutGil())
      .def(
          "clear",
          [](SensorBank& bank, Sensors sensors, const Confirm& confirm) {
            bank.clear(view(sensors), confirm);
          },
          WithoutGil());
  core.def("make_bank", make_bank, WithoutGil());
}

}  // namespace isokern::python
