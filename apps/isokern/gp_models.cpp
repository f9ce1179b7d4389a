#include "gp_models.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "io/table/cells.hpp"

namespace isokern::cli {
namespace {

using detail::require;
using gp::Role;

/// The number that `text` means as a value of `parameter`; `what` names where it was given.
double value_of(const std::string& what, const std::string& text, const gp::Parameter& parameter,
                const io::TimeScale& scale, bool has_places) {
  const std::optional<double> bare = io::parse_number(text);
  require(bare || parameter.has_unit(), what, " has '", text, "', expected a plain number");
  require(bare || !has_places, what, " ", text,
          " is a time, but the inputs are x and y; give a plain number in their unit");
  return parameter.role == Role::origin && !bare ? scale.time_of(what, text)
                                                 : scale.length_of(what, text);
}

/// Times that take any text, to check a command before its readings are known.
const io::TimeScale any_scale{.unit = 1, .from_1970 = true, .zone = 0};

gp::FitOptions::Bounds parse_bounds(const std::string& text, const gp::Expression& kernel,
                                    const io::TimeScale& scale, bool has_places) {
  const std::size_t equals = text.find('=');
  const std::size_t colon = text.find(':', equals);
  require(colon != std::string::npos, "--bounds is '", text,
          "', expected NAME=LOW:HIGH, where either bound may be left out");
  const std::string name(io::trim(text.substr(0, equals)));
  const gp::Parameter& parameter = kernel.parameters()[kernel.find(name).front()];
  const auto bound = [&](const std::string& part) {
    const std::string own(io::trim(part));
    return own.empty() ? NAN : value_of("--bounds", own, parameter, scale, has_places);
  };
  return {name, bound(text.substr(equals + 1, colon - equals - 1)), bound(text.substr(colon + 1))};
}

double least_spacing(const io::Readings& readings) {
  double spacing = INFINITY;
  for (std::size_t s = 0; s < readings.names.size(); ++s) {
    for (std::int64_t k = readings.starts[s] + 1; k < readings.starts[s + 1]; ++k) {
      if (readings.times[k] > readings.times[k - 1])
        spacing = std::min(spacing, readings.times[k] - readings.times[k - 1]);
    }
  }
  return spacing;
}

/// For each parameter, the sensors' median; or unless `may_differ`, NaN if they do.
std::vector<double> typical_values(const bank_files::SavedBank& bank, bool may_differ) {
  const gp::Models& models = bank.state.models;
  std::vector<double> typical(models.kernels.front().size(), NAN);
  for (std::size_t k = 0; k < typical.size(); ++k) {
    std::vector<double> all;
    for (std::int64_t s = 0; s < models.size(); ++s) {
      if (!std::ranges::binary_search(bank.unfitted, s)) all.push_back(models.row(s)[k]);
    }
    std::ranges::sort(all);
    if (!all.empty() && (may_differ || all.front() == all.back())) typical[k] = all[all.size() / 2];
  }
  return typical;
}

/// Puts the saved values in `row`. Those that it has must agree to the digits that a spreadsheet
/// keeps.
void take_saved(const std::string& sensor, const gp::Expression& kernel,
                std::span<const double> saved, std::span<double> row) {
  for (int k = 0; k < kernel.size(); ++k) {
    require(!(std::abs(row[k] - saved[k]) > 1e-14 * std::abs(saved[k])),
            kernel.parameters()[k].name, " is given as ", row[k], ", but sensor '", sensor,
            "' was saved with ", saved[k], "; leave the value out to go on with the saved one");
    row[k] = saved[k];
  }
}

void fill_gaps(std::span<double> row, std::span<const double> others) {
  for (std::size_t k = 0; k < row.size(); ++k) row[k] = std::isnan(row[k]) ? others[k] : row[k];
}

}  // namespace

void ModelArguments::declare(Options& options) {
  model.each_option([&](auto& member, const runtime::Option& option) {
    if (std::string_view(option.name) == "method") return options.add(method_, option);
    if (std::string_view(option.name) != "length") return options.add(member, option);
    options.value("--length", length_, option.help).shown_as(option.placeholder);
  });
  options.input(
      "--parameters-from", table_path_,
      "Take each sensor's parameters from this table, in the form that --parameters writes");
  options.flag("--median-for-new", takes_medians_,
               "With --resume, give a new sensor the median of the saved sensors' parameters");
  options.flag("--fit", fits,
               "Find the parameters that make each sensor's readings most likely; values that are "
               "given are only the starting point");
  options
      .value("--fix", fixed_,
             "With --fit, hold these parameters, such as period, at their given values")
      .shown_as("NAME,...");
  options
      .repeated("--bounds", bounds_,
                "With --fit, keep this parameter within these bounds (default: wide ones, derived "
                "from the readings)")
      .shown_as("NAME=LOW:HIGH");
  options.of_job(fitting);
}

void ModelArguments::prepare(const bank_files::SavedBank* saved, const TableArguments& tables,
                             Invocation& invocation) {
  saved_ = saved;
  if (table_path_.empty()) {
    choose_kernel(std::nullopt);
  } else {
    table_ = io::read_parameters(tables.file(table_path_, invocation), [&](const auto& of_table) {
      choose_kernel(of_table);
      std::vector<std::string> names;
      for (const gp::Parameter& parameter : kernel().parameters()) names.push_back(parameter.name);
      return names;
    });
    summarise_files({&table_->report, 1}, "parameters", invocation);
  }
  require(model.window.value_or(1) >= 1, "--window is ", model.window.value_or(1),
          ", expected 1 or more");
  model.method = method_.value_or(model.method);
  if (saved != nullptr) {
    const gp::Options& options = saved->state.options;
    require(model.window.value_or(options.window) == options.window, "--window is ",
            model.window.value_or(0), ", but the saved bank has ",
            options.window > 0 ? std::to_string(options.window) : "none");
    require(method_.value_or(options.method) == options.method, "the saved bank has --method ",
            runtime::word_for(options.method));
    if (options.window > 0) model.window = options.window;
    model.method = options.method;
  }
  check_options();
}

void ModelArguments::choose_kernel(const std::optional<std::string>& of_table) {
  if (model.kernel) kernels_.emplace_back(*model.kernel);
  if (of_table) {
    const gp::Expression other(*of_table);
    if (kernels_.empty()) kernels_.push_back(other);
    require(kernel() == other, "--kernel is ", kernel().text(), ", but ", table_path_,
            " has the parameters of ", other.text());
  }
  if (saved_ != nullptr) {
    const std::vector<gp::Expression>& saved = saved_->state.models.kernels;
    if (kernels_.empty()) kernels_ = saved;
    require(kernels_ == saved, "the kernel is ", kernel().text(), ", but the saved bank has ",
            saved.size() == 1 ? saved.front().text() : "several",
            "; leave it out to go on with that");
  }
  require(!kernels_.empty(), "--kernel is required");
}

void ModelArguments::check_options() const {
  std::vector<double> row = stated(any_scale, false);
  if (are_all_alike()) complete("", row, true);
  fill_gaps(row, std::vector<double>(row.size(), 1));
  kernel().validate(row);
  require(fits || (fixed_.empty() && bounds_.empty()), "--fix and --bounds need --fit");
  require(!takes_medians_ || saved_ != nullptr, "--median-for-new needs --resume");
  require(!fits || kernels_.size() == 1, "--fit needs one kernel, but the saved bank has several");
  for (const std::string& name : fixed_) static_cast<void>(kernel().find(name));
  for (const std::string& text : bounds_) parse_bounds(text, kernel(), any_scale, false);
  gp::FitOptions unused;
  fitting.apply_to(unused);
}

io::NoiseColumn ModelArguments::noise_column() const {
  using enum io::NoiseColumn;
  if (saved_ != nullptr) return saved_->state.options.own_noise ? needed : if_chosen;
  if (table_ && table_->own_noise) return needed;
  if (model.noise) return if_chosen;
  if (table_ && !std::isnan(table_->rows.begin()->second[kernel().noise()])) return if_chosen;
  return fits ? if_named : needed;
}

std::vector<double> ModelArguments::stated(const io::TimeScale& scale, bool has_places) const {
  std::vector<double> row = kernel().stated([&](const gp::Parameter& parameter) {
    return value_of(parameter.name, parameter.stated, parameter, scale, has_places);
  });
  const auto fill = [&](const char* option, Role role, const auto& value) {
    bool is_used = false;
    for (int k = 0; k < kernel().size(); ++k) {
      if (kernel().parameters()[k].role != role || !std::isnan(row[k])) continue;
      row[k] = value(kernel().parameters()[k]);
      is_used = true;
    }
    require(is_used, option, " is given, but the kernel leaves none out");
  };
  if (model.variance)
    fill("--variance", Role::variance, [&](const gp::Parameter&) { return *model.variance; });
  if (!length_.empty()) {
    fill("--length", Role::length, [&](const gp::Parameter& parameter) {
      return value_of("--length", length_, parameter, scale, has_places);
    });
  }
  row[kernel().noise()] = model.noise.value_or(NAN);
  row[kernel().mean()] = model.mean.value_or(NAN);
  return row;
}

std::vector<double> ModelArguments::given_rows(const io::Readings& readings) const {
  const std::vector<double> general = stated(readings.scale, readings.has_places);
  std::vector<double> rows;
  for (const std::string& sensor : readings.names) {
    const std::vector<double>* own = table_ ? table_->row_of(sensor) : nullptr;
    std::ranges::copy(own != nullptr ? *own : general, std::back_inserter(rows));
    fill_gaps(std::span(rows).last(general.size()), general);
  }
  return rows;
}

void ModelArguments::complete(const std::string& sensor, std::span<double> row,
                              bool has_own_noise) const {
  // A default must not stand in for what the other sensors have of their own.
  const bool has_defaults = saved_ == nullptr && (!table_ || table_->row_of(sensor) != nullptr);
  std::vector<std::string> lacking;
  for (int k = 0; k < kernel().size(); ++k) {
    const gp::Parameter& parameter = kernel().parameters()[k];
    const bool may_be_zero = parameter.role == Role::mean || parameter.role == Role::origin ||
                             (parameter.role == Role::noise && has_own_noise);
    if (std::isnan(row[k]) && may_be_zero && has_defaults) row[k] = 0;
    if (std::isnan(row[k])) lacking.push_back(parameter.name);
  }
  if (lacking.empty()) return;
  require(!sensor.empty() || !kernel().is_simple(), "--", lacking.front(),
          " is required, unless --fit is to find it");
  const std::string names = fmt::format("{}", fmt::join(lacking, ", "));
  require(!sensor.empty(), "the kernel has no value for ", names, "; state them, or give --fit");
  require(false, "sensor '", sensor, "' has no value for ", names,
          saved_ != nullptr ? ", and is not in the saved bank" : "",
          "; give it a row in a table for --parameters-from, or give --fit",
          saved_ != nullptr ? " or --median-for-new" : "");
}

/// A bare length that is far below every spacing was meant in another unit, and would make each
/// answer the prior.
void ModelArguments::check_bare_lengths(const io::Readings& readings) const {
  const double spacing = least_spacing(readings);
  const bool counts_seconds = readings.scale.from_1970 && !readings.scale.dated;
  for (const gp::Parameter& parameter : kernel().parameters()) {
    const bool is_stated = !parameter.stated.empty();
    const auto length = io::parse_number(is_stated ? parameter.stated : length_);
    if (parameter.role != Role::length || !length || std::isinf(spacing)) continue;
    if (kernel().factors()[parameter.factor].kernel == gp::Kernel::linear) continue;
    require(*length * (counts_seconds ? 2 : 50) >= spacing, is_stated ? parameter.name : "--length",
            " ", *length, " is in the unit of the times, which are at least ", spacing,
            " apart, so no reading would bear on another; write it with its unit, as in 6h",
            readings.scale.unit ? "" : ", and give --time-unit");
  }
}

/// A bare period that the readings cannot show was meant in another unit.
void ModelArguments::check_bare_periods(const io::Readings& readings) const {
  const double spacing = least_spacing(readings);
  if (readings.has_places || std::isinf(spacing) || !readings.scale.from_1970) return;
  const auto [first, last] = std::ranges::minmax(readings.times);
  for (const gp::Parameter& parameter : kernel().parameters()) {
    const auto period = io::parse_number(parameter.stated);
    if (parameter.role != Role::period || !period) continue;
    require(*period >= 2 * spacing && *period <= std::max(last - first, 1.0), parameter.name, " ",
            *period, " is in the unit of the times, which are at least ", spacing,
            " apart and span ", last - first,
            ", so they cannot show that cycle; write it with its unit, as in 24h");
  }
}

void ModelArguments::check_table(const io::Readings& readings, Invocation& invocation) const {
  if (!table_ || readings.names.empty()) return;
  const std::optional<double> unit = readings.scale.unit;
  require(!table_->time_unit || readings.has_places || unit == table_->time_unit, table_path_,
          " is for times in units of ", table_->time_unit.value_or(0), " s, but ",
          unit ? fmt::format("the readings count in {} s", *unit)
               : "the unit of the readings is not known; give --time-unit");
  require(table_->time_unit || !table_->has_plain_times || !readings.scale.dated, table_path_,
          " is for times that are numbers in an unknown unit, but the readings have dates");
  std::vector<std::string> absent;
  for (const std::string& sensor : readings.names) {
    const bool is_saved = saved_ != nullptr && std::ranges::binary_search(saved_->names, sensor);
    if (table_->row_of(sensor) == nullptr && !is_saved) absent.push_back(sensor);
  }
  require(absent.size() < readings.names.size(), table_path_,
          " has a row for none of the sensors: they are '", readings.names.front(),
          "' and so on, and its first is '", table_->rows.begin()->first, "'");
  if (!absent.empty()) {
    invocation.warn(fmt::format("{} has no row for {} sensors, such as '{}'", table_path_,
                                absent.size(), absent.front()));
  }
  if (!table_->lacking.empty() && !fits)
    invocation.warn(
        fmt::format("{} has no column for {}", table_path_, fmt::join(table_->lacking, ", ")));
}

std::vector<std::int64_t> ModelArguments::unfitted(const io::Readings& readings,
                                                   std::span<const gp::FitReport> reports) const {
  std::set<std::string> earlier;
  if (table_) earlier.insert(table_->unfitted.begin(), table_->unfitted.end());
  for (std::size_t k = 0; saved_ != nullptr && k < saved_->unfitted.size(); ++k)
    earlier.insert(saved_->names[saved_->unfitted[k]]);
  std::vector<std::int64_t> sensors;
  for (std::int64_t s = 0; s < std::ssize(readings.names); ++s) {
    if (fits ? reports[s].has_failed() : earlier.contains(readings.names[s])) sensors.push_back(s);
  }
  return sensors;
}

gp::Models ModelArguments::models(const io::Readings& readings, Invocation& invocation) const {
  check_table(readings, invocation);
  gp::Models models(kernel(), given_rows(readings));
  models.kernels = kernels_;
  if (!readings.has_places && are_all_alike()) check_bare_lengths(readings);
  if (are_all_alike()) check_bare_periods(readings);
  if (const std::vector<std::int64_t> failed = unfitted(readings, {}); !failed.empty()) {
    invocation.warn(fmt::format(
        "the fit of {} sensors had failed, such as '{}', so their models are only a guess",
        failed.size(), readings.names[failed.front()]));
  }
  const std::vector<double> typical = saved_ != nullptr ? typical_values(*saved_, takes_medians_)
                                                        : std::vector<double>(kernel().size(), NAN);
  for (std::int64_t s = 0, next = 0; s < std::ssize(readings.names); ++s) {
    const std::string& sensor = readings.names[s];
    const auto row = std::span(models.parameters).subspan(s * kernel().size(), kernel().size());
    if (saved_ != nullptr && next < std::ssize(saved_->names) && saved_->names[next] == sensor) {
      const gp::Models& saved = saved_->state.models;
      if (kernels_.size() > 1) models.kernel_of.push_back(saved.kernel_of[next]);
      take_saved(sensor, kernel(), saved.row(next++), row);
      continue;
    }
    require(kernels_.size() == 1, "sensor '", sensor,
            "' is new, and the saved bank has several kernels");
    fill_gaps(row, typical);
    complete(sensor, row, !readings.noise.empty() || readings.times.empty());
    try {
      kernel().validate(row);
    } catch (const InvalidArgument& fault) {
      require(false, "sensor '", sensor, "': ", fault.what());
    }
  }
  return models;
}

gp::FitOptions ModelArguments::fit_options(const io::Readings& readings,
                                           Invocation& invocation) const {
  check_table(readings, invocation);
  check_bare_periods(readings);
  gp::FitOptions options{.start = given_rows(readings), .fixed = fixed_, .method = model.method};
  if (model.mean) {
    options.fixed.emplace_back("mean");
    const std::size_t width = kernel().size();
    for (std::size_t k = width - 1; k < options.start.size(); k += width)
      options.start[k] = *model.mean;
  }
  for (const std::string& text : bounds_)
    options.bounds.push_back(parse_bounds(text, kernel(), readings.scale, readings.has_places));
  fitting.apply_to(options);
  return options;
}

}  // namespace isokern::cli
