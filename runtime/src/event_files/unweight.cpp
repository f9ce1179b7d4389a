#include "unweight.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <isokern/core/detail/floating_point.hpp>
#include <isokern/core/error.hpp>

#include "description.hpp"
#include "io/formats.hpp"
#include "names.hpp"
#include "writing.hpp"

namespace isokern::event_files {
namespace {

using detail::require;

void check(const Request& request) {
  constexpr std::int64_t largest_batch = 1 << 26;
  constexpr std::int64_t largest_piece = 1 << 30;
  const double fraction = request.max_overweight.value_or(0);
  require(!request.inputs.empty(), "name at least one input");
  require(!request.events || !request.max_overweight,
          "--events and --max-overweight each set the threshold; give only one");
  require(request.events.value_or(1) > 0, "--events is ", request.events.value_or(1),
          ", expected at least 1");
  require(fraction >= 0 && fraction < 1, "--max-overweight is ", fraction,
          ", expected a fraction from 0 to below 1, such as 0.01");
  require(request.batch > 0 && request.batch <= largest_batch, "--batch is ", request.batch,
          ", expected 1 to ", largest_batch);
  require(request.norm != Norm::trials && request.norm != Norm::process_average, "--norm is ",
          name(request.norm), ", which is for inputs only");
  require(request.split.value_or(1) > 0, "--split is ", request.split.value_or(1),
          ", expected at least 1");
  require(request.piece_bytes > 0 && request.piece_bytes <= largest_piece, "piece_bytes is ",
          request.piece_bytes, ", expected 1 to ", largest_piece);
  require(request.threads >= 0, "threads is ", request.threads, ", expected 0 or more");
}

int threads_of(const Request& request) {
  return request.threads > 0 ? request.threads : io::usable_cores();
}

Job job_of(const Request& request, const std::string& path, const io::Output& output,
           io::Workers& workers) {
  check(request);
  Job job{request, path, names_tables(path), &workers};
  const bool is_file = request.ranks->rank() != 0 || !output.temporary_name().empty();
  require(is_file || !job.split, "--split numbers the name of a file; give one with -o");
  require(is_file || !job.writes_tables,
          "LHEH5 cannot be written to a pipe or device; name a file");
  require(!job.writes_tables || !path.ends_with(".gz"),
          "no reader of LHEH5 takes gzip; leave .gz out of the name ", path);
  require(!job.writes_tables || job.norm == Norm::average,
          "in LHEH5 the cross section is always the sum of the weights over that of the trials; "
          "leave out --norm, or write Les Houches text");
  job.inputs = with_folders_listed(request.inputs);
  require_apart({&path, 1}, job.files_read());
  return job;
}

std::optional<CrossSection> stated_by(const io::lhe::Header& header) {
  if (!header.states_cross_section()) return std::nullopt;
  return CrossSection{header.cross_section(), header.error()};
}

/// The mean of what the files give, by their trials.
double written_cross_section(const Placement& placement) {
  ExactSum mean;
  for (std::size_t k = 0; k < placement.files.size(); ++k) {
    mean += placement.scales[k].cross_section() *
            (placement.files[k].trials.value() / placement.trials);
  }
  return mean.value();
}

Report report_on(const Survey& survey, const Selection& selection, const Placement& placement) {
  Report report;
  for (const Input& input : survey.inputs) {
    const unweight::Statistics& own = input.scan.weights;
    report.inputs.push_back({input.path, input.norm, own.trials, own.negative, own.sum.value(),
                             own.sum_abs.value(), own.largest, input.from_events.value,
                             stated_by(input.header)});
  }
  report.events_read = survey.events;
  report.events_written = selection.kept.trials;
  report.negative_written = selection.kept.negative;
  report.effective_size = selection.input.effective_size();
  report.threshold = selection.threshold * survey.factor();
  report.overweights = selection.overweights;
  report.overweight_fraction = selection.excess_fraction;
  report.from_events = found_cross_section(survey, selection);
  report.from_header = stated_cross_section(survey);
  if (!report.from_header && survey.has_banner) report.from_header = stated_by(survey.header);
  report.from_written = {written_cross_section(placement),
                         selection.scatter * survey.factor() / static_cast<double>(survey.events)};
  if (survey.factors.list) report.factors.emplace_back("<weights>");
  for (const std::string& name : survey.factors.names) report.factors.push_back(name);
  report.seed = survey.seed;
  return report;
}

void advise(const Request& request, const Survey& survey, const Selection& selection,
            const Report& report) {
  const CrossSection& found = report.from_events;
  if (const auto& stated = report.from_header) {
    // The equal weights of earlier outputs no longer show the error of the events that they stand
    // for.
    const bool were_thinned = std::ranges::all_of(
        survey.inputs, [](const Input& input) { return input.header.origin.kept > 0; });
    const double hidden =
        were_thinned ? found.value / std::sqrt(static_cast<double>(survey.events)) : 0;
    const double tolerance =
        3 * std::hypot(found.error, stated->error, hidden) + 1e-3 * std::abs(found.value);
    if (std::abs(found.value - stated->value) > tolerance) {
      request.warn(fmt::format(
          "the cross sections disagree: the events give {:.6g} +- {:.2g} pb, "
          "XSECUP {:.6g} +- {:.2g} pb; check --input-norm{}",
          found.value, found.error, stated->value, stated->error,
          survey.has_banner ? ", and that no channel of the banner's run is missing" : ""));
    }
  }
  constexpr std::int64_t handful = 20;
  const std::int64_t written = report.events_written;
  if (!request.events && written <= handful && 5 * written <= selection.input.nonzero) {
    request.warn(fmt::format(
        "only {} of {} events are kept, since the largest weight alone is {:.0f}% of the total; "
        "--events N or a larger --max-overweight keeps more, some as overweights",
        written, report.events_read,
        100 * selection.input.largest / selection.input.sum_abs.value()));
  }
  if (!survey.header.has_init) {
    request.warn(
        "the input has no <init>, so the output's gives the beams as 0; a shower needs them, and "
        "--banner gives them");
  }
}

}  // namespace

Report unweight_files(const Request& request, const std::string& path,
                      std::list<io::Output>& outputs) {
  const detail::DefaultFloatingPoint mode;
  io::Workers workers(threads_of(request));
  const Job job = job_of(request, path, outputs.front(), workers);
  const Survey inputs = survey(job);
  const Selection selection = select(job, inputs);
  require(request.norm != Norm::unit || selection.overweights == 0, "--norm unit cannot hold the ",
          selection.overweights,
          " overweights; use --norm average, or leave out --events and --max-overweight");
  require(request.norm != Norm::unit || selection.input.sum.value() != 0,
          "--norm unit cannot hold the size of weights that sum to 0; use --norm average");
  const Placement placement = place(job, inputs, selection);
  Report report = report_on(inputs, selection, placement);
  report.outputs = write_files(job, inputs, selection, placement, outputs);
  advise(job, inputs, selection, report);
  return report;
}

Report unweight_files(const Request& request, const std::string& path) {
  io::require_fitting_name(path, extensions);
  std::list<io::Output> outputs;
  Report report = request.ranks->together([&] {
    request.ranks->rank() == 0 ? outputs.emplace_back(path, threads_of(request))
                               : outputs.emplace_back();
    return unweight_files(request, path, outputs);
  });
  request.progress(1);
  io::commit_all(outputs);
  return report;
}

}  // namespace isokern::event_files
