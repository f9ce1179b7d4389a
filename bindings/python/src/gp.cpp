#include <isokern/runtime/bank.hpp>
#include <isokern/runtime/bank_files.hpp>
#include <isokern/runtime/gp.hpp>

#include "calls.hpp"
#include "io/readings/dates.hpp"
#include "io/table/cells.hpp"
#include "options.hpp"

namespace isokern::python {
namespace {

using bank_files::SavedBank;
using runtime::SensorBank;
using Bank = Resident<SensorBank>;
using Numbers = const Buffer<const double>&;
using Records = const Buffer<double>&;
using Texts = std::vector<std::string>;

/// An array of the sensors' numbers, or the number of items that every sensor has.
class Owners {
 public:
  explicit Owners(nb::handle given) {
    if (nb::isinstance<nb::int_>(given)) {
      sensors = gp::EverySensor{nb::cast<std::int64_t>(given)};
    } else {
      list_ = buffer<const std::int64_t>(given);
      sensors = view(list_);
    }
  }

  SensorBank::Sensors sensors;

 private:
  Buffer<const std::int64_t> list_;
};

/// `parameters` has a row for each sensor, and `kernel_of` is empty or has each one's kernel.
std::unique_ptr<Bank> make_bank(runtime::Backend backend, const Texts& kernels,
                                const Buffer<const std::int32_t>& kernel_of, Numbers parameters,
                                int dimensions, std::int64_t window, bool own_noise,
                                std::string_view method) {
  gp::Models models;
  for (const std::string& text : kernels) models.kernels.emplace_back(text);
  models.kernel_of.assign(view(kernel_of).begin(), view(kernel_of).end());
  models.parameters.assign(view(parameters).begin(), view(parameters).end());
  gp::Options options{dimensions, window, 0, own_noise};
  runtime::choose(options.method, {"method", ""}, method);
  return Bank::made_by([&] { return runtime::sensor_bank(backend, models, options); });
}

void append(Bank& bank, Stream stream, nb::handle sensors, Numbers inputs, Numbers values,
            nb::handle forecasts, nb::handle noise) {
  const Owners owners(sensors);
  const auto own_noise = buffer<const double>(noise);
  const auto room = buffer<double>(forecasts);
  bank.change(stream, [&](SensorBank& own, const Confirm& confirm) {
    own.append(owners.sensors, view(inputs), view(values), view(own_noise),
               room.is_valid() ? records<gp::Prediction>(room) : std::span<gp::Prediction>(),
               confirm);
  });
}

void predict(Bank& bank, Stream stream, nb::handle sensors, Numbers inputs, Records predictions) {
  const Owners owners(sensors);
  bank.use(stream, [&](SensorBank& own) {
    own.predict(owners.sensors, view(inputs), records<gp::Prediction>(predictions));
  });
}

void predict_means(Bank& bank, Stream stream, nb::handle sensors, Numbers inputs, Records means) {
  const Owners owners(sensors);
  bank.use(stream,
           [&](SensorBank& own) { own.predict_means(owners.sensors, view(inputs), view(means)); });
}

void summarize(Bank& bank, Records fits) {
  bank.use({}, [&](SensorBank& own) { own.summarize(records<gp::Fit>(fits)); });
}

void clear(Bank& bank, const Buffer<const std::int64_t>& sensors) {
  bank.change({},
              [&](SensorBank& own, const Confirm& confirm) { own.clear(view(sensors), confirm); });
}

/// Saves it at `path`, or without one returns the bytes of that file.
nb::bytes store(Bank& bank, const std::optional<std::string>& path, Texts names,
                std::string_view time_kind, double time_unit, std::vector<std::int64_t> unfitted) {
  SavedBank saved{{}, std::move(names), {}, time_unit, {}, std::move(unfitted)};
  runtime::choose(saved.time_kind, {"time_kind", ""}, time_kind);
  const std::string image = bank.use({}, [&](SensorBank& own) {
    saved.state = own.state();
    if (!path) return bank_files::image(saved);
    bank_files::save(saved, *path);
    return std::string();
  });
  return nb::bytes(image.data(), image.size());
}

/// From a path, or the bytes of a file. Returns the bank, and what describes it.
nb::tuple restore_bank(runtime::Backend backend, const std::variant<nb::bytes, std::string>& from) {
  const auto* image = std::get_if<nb::bytes>(&from);
  const std::string_view bytes =
      image != nullptr ? std::string_view(image->c_str(), image->size()) : "";
  SavedBank saved;
  auto bank = Bank::made_by([&] {
    saved = image != nullptr ? bank_files::from_image(bytes)
                             : bank_files::load(std::get<std::string>(from));
    return runtime::sensor_bank(backend, saved.state);
  });
  const gp::BankState& state = saved.state;
  nb::dict facts;
  facts["names"] = saved.names;
  facts["unfitted"] = saved.unfitted;
  facts["kernel"] = state.models.kernels.front().text();
  facts["parameters"] = to_numpy(state.models.parameters);
  facts["dimensions"] = state.options.dimensions;
  facts["own_noise"] = state.options.own_noise;
  facts["time_kind"] = runtime::word_for(saved.time_kind);
  facts["time_unit"] = saved.time_unit;
  return nb::make_tuple(std::move(bank), facts);
}

/// The values that the text states, in days where they have a unit; and whether any has.
std::tuple<std::vector<double>, bool> stated_values(const gp::Expression& kernel) {
  bool has_unit = false;
  std::vector<double> values = kernel.stated([&](const gp::Parameter& parameter) {
    const std::string& text = parameter.stated;
    if (const auto number = io::parse_number(text)) return *number;
    has_unit = true;
    const auto date = parameter.role == gp::Role::origin ? io::parse_date(text) : std::nullopt;
    if (date && date->day_first && date->day_first == date->month_first)
      return date->days(*date->day_first, 0);
    const auto seconds = io::parse_duration(text);
    detail::require(seconds.has_value(), parameter.name, " is '", text,
                    "', expected a number, perhaps with a unit: ns, us, ms, s, min, h, d, w or y");
    return seconds.value_or(0) / io::seconds_a_day;
  });
  return {std::move(values), has_unit};
}

std::string role_name(gp::Role role) {
  switch (role) {
    case gp::Role::variance: return "variance";
    case gp::Role::length: return "length";
    case gp::Role::periodic_length: return "periodic_length";
    case gp::Role::period: return "period";
    case gp::Role::alpha: return "alpha";
    case gp::Role::origin: return "origin";
    case gp::Role::noise: return "noise";
    case gp::Role::mean: break;
  }
  return "mean";
}

void bind_kernel(nb::module_& core) {
  const auto each = [](auto of) {
    return [of](const gp::Expression& kernel) {
      std::vector<decltype(of(kernel.parameters().front()))> all;
      for (const gp::Parameter& parameter : kernel.parameters()) all.push_back(of(parameter));
      return all;
    };
  };
  nb::class_<gp::Expression>(core, "Kernel")
      .def(nb::init<std::string_view>())
      .def_prop_ro("text", &gp::Expression::text)
      .def_prop_ro("names", each([](const gp::Parameter& one) { return one.name; }))
      .def_prop_ro("roles", each([](const gp::Parameter& one) { return role_name(one.role); }))
      .def("find", &gp::Expression::find)
      .def("stated", stated_values);
}

}  // namespace

void bind_gp(nb::module_& core, BackendClass& backend) {
  core.attr("options")["model"] = describe_options<runtime::ModelOptions>();
  core.def("parse_duration", [](const std::string& text) {
    const detail::DefaultFloatingPoint mode;
    return io::parse_duration(text);
  });
  bind_kernel(core);
  nb::class_<Bank>(core, "Bank")
      .def("append", append, nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none(),
           nb::arg().none())
      .def("predict", predict, nb::arg().none(), nb::arg(), nb::arg(), nb::arg())
      .def("predict_means", predict_means, nb::arg().none(), nb::arg(), nb::arg(), nb::arg())
      .def("summarize", summarize)
      .def("clear", clear)
      .def("store", store, nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg());
  backend.def("make_bank", make_bank).def("restore_bank", restore_bank);
}

}  // namespace isokern::python
