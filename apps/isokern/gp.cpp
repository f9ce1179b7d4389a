#include <algorithm>
#include <isokern/core/error.hpp>
#include <isokern/runtime/gp.hpp>
#include <map>

#include "command.hpp"
#include "gp_models.hpp"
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

void warn_of_overlaps(const AllReadings& all, Invocation& invocation) {
  if (all.beside_saved != 0) {
    invocation.warn(fmt::format(
        "{} readings have the sensor and the time of a saved one, but another value; both are used",
        all.beside_saved));
  }
  if (all.late_in_window != 0) {
    invocation.warn(fmt::format(
        "{} readings are no later than some in their saved window, which their forecasts use too",
        all.late_in_window));
  }
}

class Gp : public Command {
  std::vector<std::string> paths_;
  TableArguments tables_;
  io::ReadingsOptions selection_;
  ModelArguments models_;
  std::optional<std::string> at_;
  std::optional<std::int64_t> memory_;
  std::string parameters_path_;
  std::string save_path_;
  std::string resume_path_;
  bool one_step_ = false;
  bool means_only_ = false;
  bool gradient_ = false;

  void declare(Options& options) override {
    options.name("gp",
                 "Model each sensor's readings with a Gaussian process: fit it, predict, and score "
                 "new readings");
    options.inputs("READINGS", paths_,
                   "Read these tables of sensor, time and value, whose rows may be in any order; - "
                   "is standard input");
    models_.declare(options);
    options.output("--parameters", parameters_path_,
                   "Write each sensor's parameters, likelihood and scores to this file");
    options.flag("--gradient", gradient_,
                 "Add the derivatives of the log likelihood to the table of parameters");
    options.output("--save", save_path_,
                   "Save the sensors' models and readings to this HDF5 file, for a later --resume",
                   {"h5", "hdf5", "hdf"});
    options.input("--resume", resume_path_,
                  "Start from the models and readings in this file, which --save wrote");
    options.may_replace("--save", "--resume");
    options
        .value("--at", at_,
               "Predict each sensor's value at these times, on this grid of times, or at the times "
               "in this table")
        .shown_as("T0,T1,...|FROM:TO:STEP|FILE");
    options.further_inputs([this] {
      return at_ && !io::states_times(*at_) ? std::vector{*at_} : std::vector<std::string>();
    });
    options.flag("--means-only", means_only_,
                 "With --at, write the means without their variances, which is faster");
    options.flag("--one-step", one_step_,
                 "Predict each reading from its sensor's earlier ones, and write z, its distance "
                 "from that prediction in standard deviations");
    options.value("--from", selection_.from, "Use only readings at or after this time")
        .shown_as("T");
    options.value("--to", selection_.to, "Use only readings before this time").shown_as("T");
    options
        .value("--memory", memory_,
               "Process the sensors in groups that take at most this much memory; no result "
               "depends on it (default: 1024; 4096 on a GPU)")
        .shown_as("MIB");
    declare_reading(options);
  }

  void declare_reading(Options& options) {
    options
        .parsed("--time-unit",
                "Read times that are plain numbers in this unit: ns, us, ms, s, min, h, d, w or y "
                "(default: from the column's name, or from their size if they count from 1970)",
                [this](const std::string& text) {
                  selection_.times.unit = io::parse_time_unit(text);
                  require(selection_.times.unit.has_value(), "--time-unit is '", text,
                          "', expected ns, us, ms, s, min, h, d, w or y");
                })
        .shown_as("UNIT");
    options
        .parsed("--zone", "Take times that name no time zone to be in this one (default: UTC)",
                [this](const std::string& text) {
                  selection_.times.zone = io::parse_zone(text);
                  require(selection_.times.zone.has_value(), "--zone is '", text,
                          "', expected UTC or an offset such as +09:00");
                })
        .shown_as("+HH:MM|UTC");
    options.flag("--sensor-per-file", selection_.sensor_per_file,
                 "Put the file's name before each sensor's name, so that sensors of different "
                 "files stay apart");
    io::ColumnChoices& columns = selection_.columns;
    declare_role(options, columns, "sensor",
                 "Read the sensor's name from this column; several columns are joined, and none "
                 "makes the table a single series");
    declare_role(options, columns, "time",
                 "Read the time from this column; or from two, a date and a time of day; or from "
                 "those of the year, month, day, hour, minute and second");
    declare_role(options, columns, "value",
                 "Read the values from this column; if several are named, each is a sensor");
    declare_role(options, columns, "noise",
                 "Read each reading's own error variance from this column, and add it to --noise");
    declare_role(options, columns, "sigma",
                 "Read each reading's own error from this column, as a standard deviation");
    declare_role(options, columns, "x",
                 "Read a reading's x from this column; the model is then over the places (x, y), "
                 "and not over time");
    declare_role(options, columns, "y",
                 "Read a reading's y from this column; the model is then over the places (x, y), "
                 "and not over time");
    tables_.declare(options);
    tables_.declare_date_format(options);
  }

  Status run(Invocation& invocation) override {
    check_request();
    std::optional<bank_files::SavedBank> saved;
    if (!resume_path_.empty()) saved = load_bank(resume_path_);
    models_.prepare(saved ? &*saved : nullptr, tables_, invocation);
    selection_.noise = models_.noise_column();
    io::Output* parameters = open_parameters(invocation);
    io::Output* bank = save_path_.empty() ? nullptr : &invocation.open(save_path_);

    AllReadings all = saved ? join(*saved, read(invocation), selection_, bank != nullptr)
                            : AllReadings{read(invocation)};
    const io::Readings& readings = all.readings;
    check_readings(readings, invocation);
    warn_of_overlaps(all, invocation);
    invocation.note_end_of_reading();
    std::optional<io::Queries> queries;
    if (at_) queries = read_queries(*at_, readings, invocation);
    require(!all.windows || (parameters == nullptr && !models_.fits),
            "--fit and --parameters need a sensor's earlier readings, which the saved windows "
            "have dropped; run them on the files of readings");

    runtime::GpOptions job{.window = models_.model.window.value_or(0),
                           .memory_bytes = memory_.value_or(0) << 20,
                           .ranks = &invocation.ranks(),
                           .method = models_.model.method};
    const runtime::ScoredSensors scored = score(all, job, parameters != nullptr, invocation);
    job.models = &scored.models;
    if (all.windows) {
      all.windows->models = scored.models;
      job.resume = &*all.windows;
    }
    const bool saves = bank != nullptr && invocation.leads();
    gp::BankState state;
    const std::vector<gp::Prediction> predictions =
        predict(invocation, all, job, queries, saves ? &state : nullptr);
    if (!invocation.leads()) return Status::done;

    std::int64_t failed = std::ranges::count_if(scored.reports, &gp::FitReport::has_failed);
    if (parameters != nullptr) write_parameters(*parameters, readings, scored);
    if (predicts()) {
      failed += write_predictions(invocation, scored.models, all, queries ? &*queries : nullptr,
                                  predictions, means_only_);
    }
    if (saves) {
      if (!one_step_) state = runtime::bank_after(invocation.backend(), all.series(), job);
      bank_files::SavedBank after = bank_to_save(all, std::move(state));
      after.unfitted = models_.unfitted(readings, scored.reports);
      bank->write(bank_files::image(after));
    }
    summarise(all, scored, invocation.summary());
    invocation.summary()["failed"] = failed;
    return failed == 0 ? Status::done : Status::items_failed;
  }

  [[nodiscard]] bool predicts() const { return at_ || one_step_; }
  /// Whether it is asked for what only the table of parameters shows.
  [[nodiscard]] bool scores() const { return gradient_ || models_.fitting.hold_out > 0; }

  /// Without predictions, the table of parameters is the command's output. Null if none is wanted.
  io::Output* open_parameters(Invocation& invocation) const {
    const bool is_output =
        !predicts() && (parameters_path_.empty()
                            ? models_.fits || scores()
                            : parameters_path_ == "-" && invocation.arguments().output.empty());
    if (is_output) return &invocation.output();
    return parameters_path_.empty() ? nullptr : &invocation.open(parameters_path_);
  }

  void check_request() const {
    require(!paths_.empty() || !resume_path_.empty(), "READINGS is required");
    const bool has_task =
        predicts() || models_.fits || scores() || !parameters_path_.empty() || !save_path_.empty();
    require(has_task && !(at_ && one_step_), "give either --at T0,T1,... or --one-step",
            has_task ? "" : "; or --fit, --parameters or --save");
    require(!means_only_ || at_, "--means-only needs --at");
    require(!scores() || !predicts() || !parameters_path_.empty(),
            "--gradient and --hold-out need --parameters, beside the predictions");
    require(!save_path_.ends_with(".gz"),
            "--save writes HDF5, which cannot be opened as gzip; end the name in .h5");
    require(memory_.value_or(1) >= 1 && memory_.value_or(1) <= 1 << 30, "--memory is ",
            memory_.value_or(1), ", expected 1 to ", 1 << 30, " MiB");
  }

  io::Readings read(Invocation& invocation) const {
    io::Readings readings;
    readings.starts = {0};
    if (!paths_.empty())
      readings = io::read_readings(tables_.files(paths_, invocation), selection_);
    summarise_files(readings.files, "readings", invocation);
    // With no rows, any time will do.
    if (readings.names.empty())
      readings.scale = {
          .unit = io::seconds_a_day, .from_1970 = true, .zone = selection_.times.zone};
    return readings;
  }

  void check_readings(const io::Readings& readings, Invocation& invocation) const {
    const std::optional<std::int64_t>& window = models_.model.window;
    require(readings.has_times || !(one_step_ || window || selection_.from || selection_.to),
            "--one-step, --window, --from and --to need a column of times");
    require(readings.has_times || models_.fitting.hold_out == 0,
            "--hold-out needs a column of times");
    warn_of_day_counts("--from", selection_.from, readings, invocation);
    warn_of_day_counts("--to", selection_.to, readings, invocation);
    warn_of_alike_names(readings.names, invocation);
    const gp::Options layout{.dimensions = readings.has_places ? 2 : 1,
                             .method = models_.model.method};
    if (gp::filter_states(models_.kernel(), layout) != 0) return;
    for (std::size_t s = 0; s < readings.names.size(); ++s) {
      const std::int64_t count = readings.starts[s + 1] - readings.starts[s];
      require(std::min(count, window.value_or(count)) <= gp::max_readings, "sensor '",
              readings.names[s], "' has ", count, " readings, and the limit is ", gp::max_readings,
              " at a time, but for Matern kernels over time; use --window, or --from and --to");
    }
  }

  /// The models: fitted, or as they are given; those only with their scores if `is_wanted`.
  runtime::ScoredSensors score(const AllReadings& all, runtime::GpOptions job, bool is_wanted,
                               Invocation& invocation) const {
    const runtime::ScoringOptions scoring{models_.fitting.hold_out, gradient_};
    if (models_.fits) {
      ProgressBar bar("gp --fit");
      job.progress = [&](double done) { bar.update(done); };
      return runtime::fit_sensors(invocation.backend(), all.series(), models_.kernel(),
                                  models_.fit_options(all.readings, invocation), scoring, job);
    }
    gp::Models models = models_.models(all.readings, invocation);
    if (!is_wanted) return {std::move(models), {}, {}, {}};
    job.models = &models;
    return runtime::score_sensors(invocation.backend(), all.series(), scoring, job);
  }

  void summarise(const AllReadings& all, const runtime::ScoredSensors& scored,
                 Json& summary) const {
    const io::Readings& readings = all.readings;
    if (models_.kernel().is_simple() && !readings.names.empty() && readings.scale.unit &&
        !readings.has_places && models_.are_all_alike()) {
      summary["length_seconds"] = scored.models.row(0)[1] * *readings.scale.unit;
    }
    summary["sensors"] = readings.names.size();
    summary["readings"] = all.new_rows ? all.new_rows->size() : readings.times.size();
    if (all.new_rows) summary["already_saved"] = all.already_saved;
    if (all.windows) summary["before_window"] = all.before_window;
    summary["missing"] = readings.missing;
    summary["outside_range"] = readings.excluded;
    summary["simultaneous"] = readings.simultaneous + all.beside_saved;
    if (!models_.fits) return;
    const auto count = [&](gp::FitStatus status) {
      return std::ranges::count(scored.reports, status, &gp::FitReport::status);
    };
    summary["fits"] = {{"ok", count(gp::FitStatus::ok)},
                       {"at_bound", count(gp::FitStatus::at_bound)}};
    for (const auto status : {gp::FitStatus::not_converged, gp::FitStatus::too_few_readings,
                              gp::FitStatus::no_variation, gp::FitStatus::failed}) {
      if (count(status) != 0) summary["fits"][name(status)] = count(status);
    }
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

  /// With --one-step, `after` gets the bank, unless it is null.
  [[nodiscard]] std::vector<gp::Prediction> predict(const Invocation& invocation,
                                                    const AllReadings& all, runtime::GpOptions job,
                                                    const std::optional<io::Queries>& queries,
                                                    gp::BankState* after) const {
    if (!predicts()) return {};
    ProgressBar bar("gp");
    job.progress = [&](double done) { bar.update(done); };
    if (!queries) return runtime::predict_one_step(invocation.backend(), all.series(), job, after);
    return (means_only_ ? runtime::predict_means_at : runtime::predict_at)(
        invocation.backend(), all.series(), queries->at, job, queries->starts);
  }
};

}  // namespace

std::unique_ptr<Command> gp_predict() { return std::make_unique<Gp>(); }

}  // namespace isokern::cli
