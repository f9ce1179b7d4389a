#include "event_files/unweight.hpp"

#include "cli/command.hpp"
#include "cli/progress.hpp"

namespace isokern::cli {
namespace {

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
  summary["written_cross_section"] = report.from_written;
}

class Unweight : public Command {
  void declare(Options& options) override {
    options.name("unweight", "Unweight Les Houches event files, exactly and without bias");
    options.inputs("IN", request_.inputs, "Runs of one process, plain or gzip").required();
    options.value("--seed", request_.seed, "Of the random numbers (default: 0)").shown_as("S");
    options.value("--events", request_.events, "Keep exactly this many; some may be overweights")
        .shown_as("N");
    options
        .value("--max-overweight", request_.max_overweight,
               "Let this fraction of the sum of |w| lie above the threshold (default: 0)")
        .shown_as("EPS");
    options.choice<Norm>("--norm", request_.norm,
                         {{"average", Norm::average}, {"sum", Norm::sum}, {"unit", Norm::unit}},
                         "How the output's weights give the cross section (default: average)");
    options.choice<std::optional<Norm>>("--input-norm", request_.input_norm,
                                        {{"auto", std::nullopt},
                                         {"average", Norm::average},
                                         {"sum", Norm::sum},
                                         {"unit", Norm::unit},
                                         {"trials", Norm::trials}},
                                        "The same for the inputs (default: auto)");
    options.flag("--allow-truncated", request_.allow_truncated,
                 "Use the whole events of a file that is cut off");
    options.value("--batch", request_.batch, "Weights in each batch; no result depends on it")
        .shown_as("N");
  }

  Status run(Invocation& invocation) override {
    ProgressBar bar("unweight");
    event_files::Request request = request_;
    request.backend = invocation.backend();
    request.ranks = &invocation.ranks();
    request.warn = [&](const std::string& message) { invocation.warn(message); };
    request.progress = [&](double done) { bar.update(done); };
    invocation.summary()["seed"] = request.seed;
    invocation.summary()["norm"] = name(request.norm);
    summarise(event_files::unweight_files(request, invocation.output()), invocation.summary());
    return Status::done;
  }

  event_files::Request request_;
};

}  // namespace

std::unique_ptr<Command> unweight() { return std::make_unique<Unweight>(); }

}  // namespace isokern::cli
