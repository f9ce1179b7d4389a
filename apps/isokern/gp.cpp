#include <algorithm>
#include <cmath>
#include <isokern/core/error.hpp>
#include <isokern/runtime/gp.hpp>
#include <map>

#include "command.hpp"
#include "gp_writer.hpp"
#include "io/readings/dates.hpp"
#include "io/table/cells.hpp"
#include "progress.hpp"
#include "table_arguments.hpp"

namespace isokern::cli {
namespace {

using detail::require;

constexpr std::int64_t max_predictions = 2'000'000'000;

/// Names the first two sensors that differ only in case or punctuation.
void warn_of_alike_names(std::span<const std::string> names, Invocation& invocation) {
  std::map<std::string, std::string> by_key;
  for (const std::string& name : names) {
    const auto [alike, is_new] = by_key.try_emplace(io::name_key(name), name);
    if (is_new) continue;
    invocation.warn("'" + alike->second + "' and '" + name +
                    "' are read as two sensors; if they are one, spell them alike");
    return;
  }
}

/// A bare length that is far below every spacing was meant in another unit, and would make each
/// answer the prior.
void check_bare_length(double length, const io::Readings& readings) {
  double spacing = INFINITY;
  for (std::size_t s = 0; s < readings.names.size(); ++s) {
    for (std::int64_t k = readings.starts[s] + 1; k < readings.starts[s + 1]; ++k) {
      if (readings.times[k] > readings.times[k - 1])
        spacing = std::min(spacing, readings.times[k] - readings.times[k - 1]);
    }
  }
  const bool counts_seconds = readings.scale.from_1970 && !readings.scale.dated;
  require(std::isinf(spacing) || length * (counts_seconds ? 2 : 50) >= spacing, "--length ", length,
          " is in the unit of the times, which are at least ", spacing,
          " apart, so no reading would bear on another; write it with its unit, as in 6h",
          readings.scale.unit ? "" : ", and give --time-unit");
}

class Gp : public Command {
  std::vector<std::string> paths_;
  TableArguments tables_;
  io::ReadingsOptions selection_;
  runtime::ModelOptions options_;
  std::string length_;
  std::optional<std::string> at_;
  std::optional<std::int64_t> memory_;
  bool one_step_ = false;

  void declare(Options& options) override {
    options.name("gp", "Fit a Gaussian process to each sensor's readings, and predict");
    options
        .inputs("READINGS", paths_,
                "Tables of sensor, time and value, in any order; - is standard input")
        .required();
    options_.each_option([&](auto& member, const runtime::Option& option) {
      if (std::string_view(option.name) != "length") return options.add(member, option);
      options.value("--length", length_, option.help).shown_as(option.placeholder);
    });
    for (const char* name : {"--kernel", "--variance", "--length"}) options.named(name).required();
    options.value("--at", at_, "Predict at these times, on this grid, or at those of a file")
        .shown_as("T0,T1,...|FROM:TO:STEP|FILE");
    options.further_inputs([this] {
      return at_ && !io::states_times(*at_) ? std::vector{*at_} : std::vector<std::string>();
    });
    options.flag("--one-step", one_step_, "Predict each reading from strictly earlier ones");
    options.value("--from", selection_.from, "Use only readings at or after this time")
        .shown_as("T");
    options.value("--to", selection_.to, "Use only readings before this time").shown_as("T");
    options
        .value("--memory", memory_,
               "The memory for the sensors that are fitted at once (default: 1024; 4096 on a GPU)")
        .shown_as("MIB");
    declare_reading(options);
  }

  void declare_reading(Options& options) {
    options
        .parsed("--time-unit",
                "The unit of times that are plain numbers (default: by the column's name, or that "
                "of times since 1970)",
                [this](const std::string& text) {
                  selection_.times.unit = io::parse_time_unit(text);
                  require(selection_.times.unit.has_value(), "--time-unit is '", text,
                          "', expected ns, us, ms, s, min, h, d, w or y");
                })
        .shown_as("UNIT");
    options
        .parsed("--zone", "The zone of all times that name none (default: UTC)",
                [this](const std::string& text) {
                  selection_.times.zone = io::parse_zone(text);
                  require(selection_.times.zone.has_value(), "--zone is '", text,
                          "', expected UTC or an offset such as +09:00");
                })
        .shown_as("+HH:MM|UTC");
    options.flag("--sensor-per-file", selection_.sensor_per_file,
                 "Start each sensor's name with that of its file");
    io::ColumnChoices& columns = selection_.columns;
    declare_role(options, columns, "sensor",
                 "The sensor's name; several columns are joined, and none makes a single series");
    declare_role(
        options, columns, "time",
        "The time; or a date and a time of day; or the year, month, day, hour, minute and second");
    declare_role(options, columns, "value", "The values; each of several columns is a sensor");
    declare_role(options, columns, "noise",
                 "Each reading's own noise, as a variance, which is added to --noise");
    declare_role(options, columns, "sigma", "Each reading's own noise, as a standard deviation");
    declare_role(options, columns, "x",
                 "With y, the place of a reading, which is then its input in place of the time");
    declare_role(options, columns, "y", "With x, the place of a reading");
    tables_.declare(options);
    tables_.declare_date_format(options);
  }

  Status run(Invocation& invocation) override {
    require(at_.has_value() != one_step_, "give either --at T0,T1,... or --one-step");
    require(options_.window.value_or(1) >= 1, "--window is ", options_.window.value_or(1),
            ", expected 1 or more");
    require(memory_.value_or(1) >= 1 && memory_.value_or(1) <= 1 << 30, "--memory is ",
            memory_.value_or(1), ", expected 1 to ", 1 << 30, " MiB");
    selection_.needs_noise = !options_.noise;
    options_.noise = options_.noise.value_or(0);
    options_.length = io::TimeScale{.unit = 1}.length_of("--length", length_);
    gp::validate(options_.model());

    const io::Readings readings = read(invocation);
    invocation.note_end_of_reading();
    std::optional<io::Queries> queries;
    if (at_) queries = read_queries(*at_, readings, invocation);
    const gp::Model model = model_for(readings);
    const std::vector<gp::Prediction> predictions = predict(invocation, model, readings, queries);
    if (!invocation.leads()) return Status::done;
    const std::int64_t failed =
        write_predictions(invocation, model, readings, queries ? &*queries : nullptr, predictions);
    Json& summary = invocation.summary();
    if (readings.scale.unit && !readings.has_places)
      summary["length_seconds"] = model.length * *readings.scale.unit;
    summary["sensors"] = readings.names.size();
    summary["readings"] = readings.times.size();
    summary["missing"] = readings.missing;
    summary["outside_range"] = readings.excluded;
    summary["simultaneous"] = readings.simultaneous;
    summary["failed"] = failed;
    return failed == 0 ? Status::done : Status::items_failed;
  }

  io::Readings read(Invocation& invocation) const {
    io::Readings readings = io::read_readings(tables_.files(paths_, invocation), selection_);
    summarise_files(readings.files, "readings", invocation);
    // With no rows, any time will do.
    if (readings.names.empty()) readings.scale = {.unit = io::seconds_a_day, .from_1970 = true};
    require(
        readings.has_times || !(one_step_ || options_.window || selection_.from || selection_.to),
        "--one-step, --window, --from and --to need a column of times");
    warn_of_day_counts("--from", selection_.from, readings, invocation);
    warn_of_day_counts("--to", selection_.to, readings, invocation);
    warn_of_alike_names(readings.names, invocation);
    for (std::size_t s = 0; s < readings.names.size(); ++s) {
      const std::int64_t count = readings.starts[s + 1] - readings.starts[s];
      require(std::min(count, options_.window.value_or(count)) <= gp::max_readings, "sensor '",
              readings.names[s], "' has ", count, " readings, and the limit is ", gp::max_readings,
              " at a time; use --window, or --from and --to");
    }
    return readings;
  }

  static void warn_of_day_counts(const std::string& option, const std::optional<std::string>& text,
                                 const io::Readings& readings, Invocation& invocation) {
    if (!readings.scale.dated || !text ||
        !io::parse_number(text->substr(0, text->find_first_of(",:"))))
      return;
    invocation.warn("the readings have dates, so " + option + " " + *text +
                    " counts days from 1970-01-01");
  }

  io::Queries read_queries(const std::string& at, const io::Readings& readings,
                           Invocation& invocation) const {
    const bool is_stated = io::states_times(at);
    io::Queries queries =
        is_stated ? io::parse_queries(at, readings)
                  : io::read_queries(tables_.file(at, invocation), selection_, readings);
    if (is_stated) warn_of_day_counts("--at", at, readings, invocation);
    summarise_files(queries.files, "queries", invocation);
    require(!queries.starts.empty() ||
                std::ssize(queries.at) * std::ssize(readings.names) <= max_predictions,
            "--at asks for more predictions than the limit of ", max_predictions);
    return queries;
  }

  gp::Model model_for(const io::Readings& readings) {
    const bool is_bare = io::parse_number(length_).has_value();
    require(is_bare || !readings.has_places, "--length ", length_,
            " is a time, but the inputs are x and y; give a plain number in their unit");
    options_.length = readings.scale.length_of("--length", length_);
    const gp::Model model = options_.model();
    if (is_bare && !readings.has_places) check_bare_length(model.length, readings);
    return model;
  }

  [[nodiscard]] std::vector<gp::Prediction> predict(
      const Invocation& invocation, const gp::Model& model, const io::Readings& readings,
      const std::optional<io::Queries>& queries) const {
    ProgressBar bar("gp");
    const runtime::SensorSeries series{readings.starts, readings.times,  readings.values,
                                       readings.noise,  readings.places, readings.has_places};
    const runtime::GpOptions options{model, options_.window.value_or(0), memory_.value_or(0) << 20,
                                     [&](double done) { bar.update(done); }, &invocation.ranks()};
    return queries ? runtime::predict_at(invocation.backend(), series, queries->at, options,
                                         queries->starts)
                   : runtime::predict_one_step(invocation.backend(), series, options);
  }
};

}  // namespace

std::unique_ptr<Command> gp_predict() { return std::make_unique<Gp>(); }

}  // namespace isokern::cli
