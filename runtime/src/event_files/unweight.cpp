#include "unweight.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <isokern/core/error.hpp>

#include "copy.hpp"
#include "description.hpp"
#include "io/formats.hpp"

namespace isokern::event_files {
namespace {

namespace lhe = io::lhe;
using detail::require;

void check(const Request& request) {
  constexpr std::int64_t largest_batch = 1 << 26;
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
}

Report report_on(const Survey& survey, const Selection& selection, const Scale& scale) {
  Report report;
  for (const Input& input : survey.inputs) {
    const unweight::Statistics& own = input.scan.weights;
    report.inputs.push_back({input.path, input.norm, own.trials, own.negative, own.sum.value(),
                             own.sum_abs.value(), own.largest, input.from_events.value});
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
  report.from_written = {scale.cross_section(),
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
    const double tolerance =
        3 * std::hypot(found.error, stated->error) + 1e-3 * std::abs(found.value);
    if (std::abs(found.value - stated->value) > tolerance) {
      request.warn(
          fmt::format("the cross sections disagree: the events give {:.6g} +- {:.2g} pb, "
                      "XSECUP {:.6g} +- {:.2g} pb; check --input-norm",
                      found.value, found.error, stated->value, stated->error));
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
  if (!survey.inputs.front().header.has_init) {
    request.warn("the input has no <init>, so the output's gives the beams as 0");
  }
}

}  // namespace

Report unweight_files(const Request& request, io::Output& output) {
  check(request);
  const Survey inputs = survey(request);
  const Selection selection = select(request, inputs);
  require(request.norm != Norm::unit || selection.overweights == 0, "--norm unit cannot hold the ",
          selection.overweights,
          " overweights; use --norm average, or leave out --events and --max-overweight");
  require(request.norm != Norm::unit || selection.input.sum.value() != 0,
          "--norm unit cannot hold the size of weights that sum to 0; use --norm average");
  const Scale scale(request, inputs, selection);
  const lhe::Restated header =
      lhe::restate(inputs.prologue, describe(request, inputs, selection, scale));
  if (!header.outdated.empty()) {
    request.warn(fmt::format("copied as they are, though they describe the input: {}",
                             fmt::join(header.outdated, ", ")));
  }
  output.write(header.prologue);
  copy_events(request, inputs, selection.records, scale, output);
  output.write(inputs.epilogue);
  Report report = report_on(inputs, selection, scale);
  advise(request, inputs, selection, report);
  return report;
}

Report unweight_files(const Request& request, const std::string& path) {
  for (const std::string& input : request.inputs) {
    std::error_code missing;
    require(!std::filesystem::equivalent(input, path, missing), "the output ", path,
            " would replace an input; choose another name");
  }
  io::require_fitting_name(path, std::array<std::string_view, 2>{"lhe", "xml"});
  io::Output output(path);
  Report report = unweight_files(request, output);
  output.close();
  request.progress(1);
  output.commit();
  return report;
}

}  // namespace isokern::event_files
