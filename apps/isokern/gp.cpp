#include <algorithm>
#include <cmath>
#include <isokern/core/error.hpp>
#include <isokern/runtime/gp.hpp>
#include <map>

#include "command.hpp"
#include "io/table/cells.hpp"
#include "io/table/csv.hpp"
#include "io/table/dates.hpp"
#include "io/table/readings.hpp"
#include "progress.hpp"

namespace isokern::cli {
namespace {

using detail::require;

/// Times, and whether they are written as dates.
class Times {
 public:
  Times(std::span<const double> values, bool dated)
      : values_(values),
        dated_(dated),
        with_time_(std::ranges::any_of(values, [](double t) { return t != std::floor(t); })) {}

  void write(io::CsvWriter& csv, std::size_t k) const {
    if (dated_) return csv.add(io::format_date(values_[k], with_time_));
    csv.add(values_[k]);
  }

 private:
  std::span<const double> values_;
  bool dated_;
  bool with_time_;
};

/// Reads the times on a command line, and remembers which kinds it met.
struct TimeParser {
  std::string a_date;
  std::string a_number;
  std::string no_count_of_days;  ///< Such as 2024 or 20240301.

  double operator()(const std::string& option, const std::string& text) {
    const auto date = io::parse_date(text);
    const double time = date ? *date : io::parse_number(text).value_or(NAN);
    require(std::isfinite(time), option, " has '", text,
            "', expected a finite number or a date such as 2024-03-01");
    (date ? a_date : a_number) = option + " " + text;
    if (!date && (time < 1e4 || time >= 1e7)) no_count_of_days = a_number;
    return time;
  }
};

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

class Gp : public Command {
  std::string path_;
  io::ReadingsOptions selection_;
  runtime::ModelOptions options_;
  gp::Model model_;
  std::vector<std::string> at_;
  std::optional<std::string> from_;
  std::optional<std::string> to_;

  std::optional<std::int64_t> memory_;
  bool one_step_ = false;

  void declare(Options& options) override {
    options.name("gp", "Fit a Gaussian process to each sensor's readings, and predict");
    options.input("READINGS", path_, "A table of sensor, time and value, in any order").required();
    options.of_job(options_);
    for (const char* name : {"--kernel", "--variance", "--length", "--noise"}) {
      options.named(name).required();
    }
    options.value("--at", at_, "Predict at these times, numbers or ISO dates")
        .shown_as("T0,T1,...");
    options.flag("--one-step", one_step_, "Predict each reading from strictly earlier ones");
    options.value("--from", from_, "Use only readings at or after this time").shown_as("T");
    options.value("--to", to_, "Use only readings before this time").shown_as("T");

    options
        .value("--sensor-column", selection_.sensor_column,
               "The column of sensors: a name, or a number from 1")
        .shown_as("COL");
    options
        .value("--time-column", selection_.time_column,
               "The column of times: a name, or a number from 1")
        .shown_as("COL");
    options
        .value("--value-column", selection_.value_column,
               "The column of values: a name, or a number from 1")
        .shown_as("COL");
    options
        .value("--memory", memory_,
               "The memory for the sensors that are fitted at once (default: 1024; 4096 on a GPU)")
        .shown_as("MIB");
  }

  Status run(Invocation& invocation) override {
    require(at_.empty() == one_step_, "give either --at T0,T1,... or --one-step");
    require(options_.window.value_or(1) >= 1, "--window is ", options_.window.value_or(1),
            ", expected 1 or more");
    require(memory_.value_or(1) >= 1 && memory_.value_or(1) <= 1 << 30, "--memory is ",
            memory_.value_or(1), ", expected 1 to ", 1 << 30, " MiB");
    model_ = options_.model();
    gp::validate(model_);
    TimeParser parse;
    std::vector<double> at;
    at.reserve(at_.size());
    for (const std::string& text : at_) at.push_back(parse("--at", text));
    const Times queries(at, parse.a_number.empty());
    if (from_) selection_.from = parse("--from", *from_);
    if (to_) selection_.to = parse("--to", *to_);
    require(selection_.from <= selection_.to, "--from ", from_.value_or(""), " is after --to ",
            to_.value_or(""));

    const io::Readings readings = io::read_readings(path_, selection_);
    check(readings, parse, invocation);
    const std::vector<gp::Prediction> predictions = predict(invocation, readings, at);
    if (!invocation.leads()) return Status::done;
    const std::int64_t failed = write(invocation.output(), readings, predictions,
                                      one_step_ ? Times(readings.times, readings.dated) : queries);
    Json& summary = invocation.summary();
    summary["sensors"] = readings.names.size();
    summary["readings"] = readings.times.size();
    summary["missing"] = readings.missing;
    summary["outside_range"] = readings.excluded;
    summary["failed"] = failed;
    return failed == 0 ? Status::done : Status::items_failed;
  }

  void check(const io::Readings& readings, const TimeParser& given, Invocation& invocation) const {
    require(readings.dated || readings.names.empty() || given.a_date.empty(), given.a_date,
            " is a date, but the times in ", path_, " are plain numbers");
    require(!readings.dated || given.no_count_of_days.empty(), "the readings have dates, so write ",
            given.no_count_of_days, " as a date such as 2024-03-01");
    if (readings.dated && !given.a_number.empty()) {
      invocation.warn("the readings have dates, so " + given.a_number +
                      " counts days from 1970-01-01");
    }
    for (const std::string& doubt : readings.doubts) invocation.warn(doubt);
    warn_of_alike_names(readings.names, invocation);
    for (std::size_t s = 0; s < readings.names.size(); ++s) {
      const std::int64_t count = readings.starts[s + 1] - readings.starts[s];
      require(std::min(count, options_.window.value_or(count)) <= gp::max_readings, "sensor '",
              readings.names[s], "' has ", count, " readings, and the limit is ", gp::max_readings,
              " at a time; use --window, or --from and --to");
    }
  }

  [[nodiscard]] std::vector<gp::Prediction> predict(const Invocation& invocation,
                                                    const io::Readings& readings,
                                                    std::span<const double> at) const {
    ProgressBar bar("gp");
    const runtime::SensorSeries series{readings.starts, readings.times, readings.values};
    const runtime::GpOptions options{model_, options_.window.value_or(0), memory_.value_or(0) << 20,
                                     [&](double done) { bar.update(done); }, &invocation.ranks()};
    return one_step_ ? runtime::predict_one_step(invocation.backend(), series, options)
                     : runtime::predict_at(invocation.backend(), series, at, options);
  }

  /// Returns how many rows failed.
  std::int64_t write(io::Output& output, const io::Readings& readings,
                     const std::vector<gp::Prediction>& predictions, const Times& times) const {
    io::CsvWriter csv(output);
    csv.add("sensor", "t", "n", "mean", "variance", "lml", "status");
    if (one_step_) csv.add("value", "z");
    csv.row();
    std::int64_t failed = 0;
    for (std::size_t s = 0, k = 0; s < readings.names.size(); ++s) {
      for (const std::size_t end = one_step_ ? readings.starts[s + 1] : k + at_.size(); k < end;
           ++k) {
        const auto& [mean, variance, fit] = predictions[k];
        const double z =
            one_step_ ? runtime::z_score(model_, predictions[k], readings.values[k]) : 0;
        const bool no_score = fit.status == gp::Status::ok && !std::isfinite(z);
        const gp::Status status = no_score ? gp::Status::not_finite : fit.status;
        if (status != gp::Status::ok) ++failed;
        csv.add(io::UserText{readings.names[s]});
        times.write(csv, one_step_ ? k : k % at_.size());
        csv.add(fit.readings, mean, variance, fit.log_likelihood, name(status));
        if (one_step_) csv.add(readings.values[k], z);
        csv.row();
      }
    }
    return failed;
  }
};

}  // namespace

std::unique_ptr<Command> gp_predict() { return std::make_unique<Gp>(); }

}  // namespace isokern::cli
