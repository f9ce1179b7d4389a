#include "runtime/src/event_files/unweight.hpp"

#include "command.hpp"
#include "progress.hpp"

namespace isokern::cli {
namespace {

using event_files::Combine;
using event_files::Norm;

void summarise(const event_files::Report& report, Json& summary) {
  summary["inputs"] = Json::array();
  for (const event_files::InputReport& input : report.inputs) {
    summary["inputs"].push_back({{"path", input.path},
                                 {"norm", name(input.norm)},
                                 {"events", input.events},
                                 {"negative", input.negative},
                                 {"sum", input.sum},
                                 {"sum_abs", input.sum_abs},
                                 {"largest", input.largest},
                                 {"cross_section", input.cross_section}});
  }
  summary["events_read"] = report.events_read;
  summary["effective_size"] = report.effective_size;
  summary["threshold"] = report.threshold;
  summary["events_written"] = report.events_written;
  summary["negative_written"] = report.negative_written;
  summary["efficiency"] =
      static_cast<double>(report.events_written) / static_cast<double>(report.events_read);
  summary["overweights"] = report.overweights;
  summary["overweight_fraction"] = report.overweight_fraction;
  summary["cross_section"] = report.from_events.value;
  summary["cross_section_error"] = report.from_events.error;
  const auto& header = report.from_header;
  summary["header_cross_section"] = header ? Json(header->value) : Json();
  summary["header_cross_section_error"] = header ? Json(header->error) : Json();
  summary["written_cross_section"] = report.from_written.value;
  summary["written_cross_section_error"] = report.from_written.error;
  summary["relative_variations"] = report.factors;
}

class Unweight : public Command {
  void declare(Options& options) override {
    options.name("unweight", "Unweight Les Houches event files, keeping their cross section");
    options.inputs("IN", request_.inputs, "Les Houches files, plain or gzip").required();
    options
        .value("--seed", request_.seed,
               "The seed of the random numbers (default: derived from the inputs' content)")
        .shown_as("S");
    options
        .value("--events", request_.events,
               "Keep exactly this many events; some may be overweights")
        .shown_as("N");
    options
        .value("--max-overweight", request_.max_overweight,
               "Let this fraction of the sum of |w| lie above the threshold (default: 0)")
        .shown_as("EPS");
    options.choice<Norm>("--norm", request_.norm,
                         {{"average", Norm::average}, {"sum", Norm::sum}, {"unit", Norm::unit}},
                         "How the output's weights give the cross section (default: average)");
    options.choice<std::optional<Norm>>(
        "--input-norm", request_.input_norm,
        {{"auto", std::nullopt},
         {"average", Norm::average},
         {"sum", Norm::sum},
         {"unit", Norm::unit},
         {"trials", Norm::trials},
         {"process-average", Norm::process_average}},
        "How the inputs' weights give the cross section (default: auto)");
    options.choice<Combine>(
        "--combine", request_.combine, {{"average", Combine::average}, {"add", Combine::add}},
        "Average the inputs as runs of one process, or add them as channels or different processes "
        "(default: average, and refuse inputs that are plainly not one process)");
    options.flag("--no-rescale", no_rescale_,
                 "Do not scale the kept weights to the inputs' mean |w|; they then give the cross "
                 "section only in expectation");
    options.flag("--allow-truncated", request_.allow_truncated,
                 "Use the whole events of a file that is cut off");
    options.flag("--allow-zero-nominal", request_.allow_zero_nominal,
                 "Drop events of weight 0 even if their variations are not 0; those variations "
                 "then lack their share");
    options
        .value("--batch", request_.batch,
               "Take this many weights at a time; no result depends on it")
        .shown_as("N");
  }

  Status run(Invocation& invocation) override {
    ProgressBar bar("unweight");
    event_files::Request request = request_;
    request.rescale = !no_rescale_;
    request.backend = invocation.backend();
    request.ranks = &invocation.ranks();
    request.warn = [&](const std::string& message) { invocation.warn(message); };
    request.progress = [&](double done) { bar.update(done); };
    const event_files::Report report = event_files::unweight_files(request, invocation.output());
    Json& summary = invocation.summary();
    summary["seed"] = report.seed;
    summary["norm"] = name(request.norm);
    summary["combine"] = request.combine == Combine::add ? "add" : "average";
    summary["rescaled"] = request.rescale;
    summarise(report, summary);
    return Status::done;
  }

  event_files::Request request_;
  bool no_rescale_ = false;
};

}  // namespace

std::unique_ptr<Command> unweight() { return std::make_unique<Unweight>(); }

}  // namespace isokern::cli
