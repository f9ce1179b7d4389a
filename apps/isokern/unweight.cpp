#include "runtime/src/event_files/unweight.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "command.hpp"
#include "io/source.hpp"
#include "io/temporary.hpp"
#include "progress.hpp"
#include "runtime/src/event_files/names.hpp"

namespace isokern::cli {
namespace {

void summarise(const event_files::Report& report, Json& summary) {
  summary["inputs"] = Json::array();
  for (const event_files::InputReport& input : report.inputs) {
    summary["inputs"].push_back(
        {{"path", input.path},
         {"norm", name(input.norm)},
         {"events", input.events},
         {"negative", input.negative},
         {"sum", input.sum},
         {"sum_abs", input.sum_abs},
         {"largest", input.largest},
         {"cross_section", input.cross_section},
         {"header_cross_section", input.from_header ? Json(input.from_header->value) : Json()}});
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
    options.name("unweight",
                 "Unweight, merge, shuffle, split and convert files of Monte Carlo events, keeping "
                 "their cross section");
    options
        .inputs("IN", request_.inputs,
                "Read these Les Houches files, plain or gzip, LHEH5 files, or folders of such "
                "files; - is standard input")
        .required();
    options.of_job(request_);
    options.further_inputs([this] { return listing().further; });
    options
        .value("--batch", request_.batch,
               "Process this many weights at a time; no result depends on it")
        .shown_as("N");
  }

  [[nodiscard]] Options::Formats formats() const override {
    return {std::begin(event_files::extensions), std::end(event_files::extensions)};
  }

  Status run(Invocation& invocation) override {
    ProgressBar bar("unweight");
    event_files::Request request = request_;
    request.inputs = listing().inputs;
    if (const auto piped = std::ranges::find(request.inputs, "-"); piped != request.inputs.end()) {
      // An input is read twice, so a copy takes the place of the pipe.
      io::Source source(*piped);
      dup2(io::TemporaryFile(source).descriptor(), STDIN_FILENO);
      *piped = "/dev/stdin";
    }

    request.backend = invocation.backend();
    request.threads = invocation.workers().threads();
    request.ranks = &invocation.ranks();
    request.warn = [&](const std::string& message) { invocation.warn(message); };
    request.progress = [&](double done) { bar.update(done); };
    const event_files::Report report =
        event_files::unweight_files(request, invocation.arguments().output, invocation.outputs());
    Json& summary = invocation.summary();
    summary["seed"] = report.seed;
    summary["norm"] = name(request.norm);
    summary["combine"] = runtime::word_for(request.combine.value_or(event_files::Combine::average));
    summary["rescaled"] = request.rescale;
    summary["shuffled"] = request.shuffle || request.split;
    summarise(report, summary);
    if (request.split) {
      summary["files_written"] = report.outputs.size();
      invocation.stored_summary()["outputs"] = report.outputs;
    }
    return Status::done;
  }

  struct Listing {
    std::vector<std::string> inputs;   ///< With each folder replaced by what it holds.
    std::vector<std::string> further;  ///< What the folders hold, and the banner.
  };

  /// Made once, since it opens the files in a folder that have no telling name.
  const Listing& listing() {
    if (listing_) return *listing_;
    Listing made;
    for (const std::string& input : request_.inputs) {
      if (std::error_code unknown; input == "-" || !std::filesystem::is_directory(input, unknown)) {
        made.inputs.push_back(input);
        continue;
      }
      for (const std::string& file : event_files::with_folders_listed({&input, 1})) {
        made.inputs.push_back(file);
        made.further.push_back(file);
      }
    }
    if (request_.banner) made.further.push_back(*request_.banner);
    return listing_.emplace(std::move(made));
  }

  event_files::Request request_;
  std::optional<Listing> listing_;
};

}  // namespace

std::unique_ptr<Command> unweight() { return std::make_unique<Unweight>(); }

}  // namespace isokern::cli
