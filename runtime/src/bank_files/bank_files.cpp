#include <algorithm>
#include <cmath>
#include <isokern/core/detail/floating_point.hpp>
#include <isokern/core/detail/math.hpp>
#include <isokern/runtime/bank_files.hpp>
#include <isokern/runtime/gp.hpp>
#include <set>

#include "io/error.hpp"
#include "io/hdf5/stored_file.hpp"
#include "io/output.hpp"

namespace isokern::bank_files {
namespace {

using detail::require;
using io::hdf5::Group;
using Texts = std::vector<std::string>;

Texts parameter_names(const gp::Expression& kernel) {
  Texts names;
  for (const gp::Parameter& parameter : kernel.parameters()) names.push_back(parameter.name);
  return names;
}

void validate(const SavedBank& bank) {
  const detail::DefaultFloatingPoint mode;
  bank.state.validate();
  if (!bank.names.empty())
    detail::require_size("names", bank.names.size(), bank.state.models.size());
  require(std::set(bank.names.begin(), bank.names.end()).size() == bank.names.size(),
          "two sensors have one name");
  for (const std::string& name : bank.names)
    require(name.find('\0') == std::string::npos, "a sensor's name holds a NUL character");
  if (!bank.times.empty())
    detail::require_size("times", bank.times.size(), bank.state.values.size());
  require(std::ranges::all_of(bank.times, [](double time) { return std::isfinite(time); }),
          "a time is not finite");
  for (const std::int64_t sensor : bank.unfitted)
    require(sensor >= 0 && sensor < bank.state.models.size(), "there is no sensor ", sensor);
  require(bank.time_unit >= 0 && std::isfinite(bank.time_unit), "time_unit is ", bank.time_unit);
}

void write_bank(const Group& root, const SavedBank& bank) {
  const gp::BankState& state = bank.state;
  const gp::Models& models = state.models;
  const auto sensors = static_cast<std::size_t>(models.size());
  const auto add_list = [&]<class T>(const std::string& name, const std::vector<T>& values) {
    root.add_array<T>(name, values, {values.size()});
  };
  root.add_attribute<std::int64_t>("dimensions", state.options.dimensions);
  root.add_attribute<std::int64_t>("window", state.options.window);
  root.add_attribute<std::int64_t>("own_noise", state.options.own_noise ? 1 : 0);
  root.add_attribute("method", std::string(runtime::word_for(state.options.method)));
  root.add_attribute("time_kind", std::string(runtime::word_for(bank.time_kind)));
  root.add_attribute("time_unit", bank.time_unit);

  Texts kernels;
  for (const gp::Expression& kernel : models.kernels) kernels.push_back(kernel.text());
  const Texts names = parameter_names(models.kernels.front());
  add_list("names", bank.names);
  add_list("kernels", kernels);
  add_list("kernel_of",
           std::vector<std::int64_t>(models.kernel_of.begin(), models.kernel_of.end()));
  add_list("parameter_names", names);
  root.add_array<double>("parameters", models.parameters, {sensors, names.size()});

  add_list("unfitted", bank.unfitted);
  add_list("starts", state.starts);
  root.add_array<double>("inputs", state.inputs,
                         {state.values.size(), static_cast<std::size_t>(state.options.dimensions)});
  add_list("values", state.values);
  add_list("noise", state.noise);
  add_list("times", bank.times);
  add_list("factor_rows", state.factor_rows);
  // Processors differ in the NaN that an overflow gives.
  std::vector<double> factors = state.factors;
  for (double& number : factors) number = detail::canonical(number);
  add_list("factors", factors);
}

template <class T>
std::vector<T> list(const Group& root, const std::string& name) {
  return root.array<T>(name, {root.length(name)});
}

template <class Enum>
Enum word(const Group& root, const char* name) {
  Enum value{};
  runtime::choose(value, {name, ""}, root.attribute<std::string>(name));
  return value;
}

/// A number that is too large for its member stays too large.
std::int32_t narrowed(std::int64_t number) {
  return static_cast<std::int32_t>(std::clamp<std::int64_t>(number, -1, 0x7fffffff));
}

SavedBank read_bank(const Group& root) {
  SavedBank bank;
  gp::BankState& state = bank.state;
  state.options = {.dimensions = narrowed(root.attribute<std::int64_t>("dimensions")),
                   .window = root.attribute<std::int64_t>("window"),
                   .own_noise = root.attribute<std::int64_t>("own_noise") != 0,
                   .method = word<gp::Method>(root, "method")};
  gp::validate_options(state.options);
  bank.time_kind = word<TimeKind>(root, "time_kind");
  bank.time_unit = root.attribute<double>("time_unit");

  gp::Models& models = state.models;
  for (const std::string& text : list<std::string>(root, "kernels"))
    models.kernels.emplace_back(text);
  if (models.kernels.empty()) root.refuse("kernels", "is missing");
  const Texts names = list<std::string>(root, "parameter_names");
  if (names != parameter_names(models.kernels.front()))
    root.refuse("parameter_names", "are not those of the kernel");
  for (const std::int64_t place : list<std::int64_t>(root, "kernel_of"))
    models.kernel_of.push_back(narrowed(place));
  if (models.kernels.size() > 1 && models.kernel_of.empty()) root.refuse("kernel_of", "is missing");
  state.starts = list<std::int64_t>(root, "starts");
  if (state.starts.empty()) root.refuse("starts", "is missing");
  models.parameters = root.array<double>("parameters", {state.starts.size() - 1, names.size()});
  bank.names = list<std::string>(root, "names");
  bank.unfitted = list<std::int64_t>(root, "unfitted");

  state.values = list<double>(root, "values");
  state.inputs = root.array<double>(
      "inputs", {state.values.size(), static_cast<std::size_t>(state.options.dimensions)});
  state.noise = list<double>(root, "noise");
  bank.times = list<double>(root, "times");
  state.factor_rows = list<std::int64_t>(root, "factor_rows");
  state.factors = list<double>(root, "factors");
  validate(bank);
  return bank;
}

/// `open(read)` has `read` read the root of the file that is called `name`.
SavedBank read_with(const std::string& name, const auto& open) {
  SavedBank bank;
  try {
    open([&](const Group& root) { bank = read_bank(root); });
  } catch (const io::InputError&) {
    throw;
  } catch (const InvalidArgument& fault) {
    throw io::InputError(name, std::string("the file is damaged: ") + fault.what());
  }
  return bank;
}

}  // namespace

std::string image(const SavedBank& bank) {
  validate(bank);
  return io::hdf5::stored_image({format, version},
                                [&](const Group& root) { write_bank(root, bank); });
}

void save(const SavedBank& bank, const std::string& path) {
  require(!path.empty(), "the file to save has no name");
  io::Output output(path);
  output.write(image(bank));
  output.commit();
}

SavedBank load(const std::string& path) {
  return read_with(path,
                   [&](const auto& read) { io::hdf5::read_stored(path, {format, version}, read); });
}

SavedBank from_image(std::string_view bytes) {
  const std::string name = "the saved bank";
  return read_with(name, [&](const auto& read) {
    io::hdf5::read_stored_image(name, bytes, {format, version}, read);
  });
}

}  // namespace isokern::bank_files
