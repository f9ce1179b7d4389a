#include "description.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <isokern/core/detail/hash.hpp>
#include <set>

namespace isokern::event_files {
namespace {

namespace lhe = io::lhe;

double square(double x) { return x * x; }

bool all_state_cross_sections(const Survey& survey) {
  return std::ranges::all_of(
      survey.inputs, [](const Input& input) { return input.header.states_cross_section(); });
}

/// The inputs' own figures for `process`, where an input that does not list it counts 0. Those of
/// averaged inputs stand as they are if they agree, since they come from one integration.
void combine_stated(const Survey& survey, lhe::Process& process) {
  ExactSum total;
  ExactSum variance;
  bool agree = !survey.added || survey.inputs.size() == 1;
  for (const Input& input : survey.inputs) {
    const lhe::Process* own = input.header.find(process.id);
    agree = agree && own != nullptr && own->cross_section == process.cross_section &&
            own->error == process.error;
    if (own == nullptr) continue;
    total += input.share * own->cross_section;
    variance += square(input.share * own->error);
  }
  if (agree) return;
  process.cross_section = total.value();
  process.error = std::sqrt(variance.value());
}

/// The processes of the banner and of all inputs, in order of appearance, with the figures that
/// the inputs state.
lhe::Header united_header(const Survey& survey) {
  if (survey.inputs.size() == 1 && !survey.has_banner) return survey.header;
  lhe::Header united;
  united.processes = survey.header.processes;
  for (lhe::Process& process : united.processes) process = {0, 0, 0, process.id};
  std::set<std::int64_t> stated;
  for (const Input& input : survey.inputs) {
    for (const lhe::Process& process : input.header.processes) {
      if (!stated.insert(process.id).second) continue;
      const auto listed = std::ranges::find(united.processes, process.id, &lhe::Process::id);
      (listed != united.processes.end() ? *listed : united.processes.emplace_back()) = process;
    }
  }
  for (lhe::Process& process : united.processes) combine_stated(survey, process);
  return united;
}

/// Whether the numbers of events of its parts are set by the user, and so add no error.
bool is_stratified(const Survey& survey) {
  return survey.added || std::ranges::any_of(survey.inputs, [](const Input& input) {
           return !input.process_scales.empty();
         });
}

/// From some of the weights, whose trials are all events.
CrossSection from_weights(const Survey& survey, const unweight::Statistics& weights) {
  const double value = weights.cross_section() * survey.factor();
  const double by_weights = weights.error() * survey.factor();
  double by_trials = 0;
  for (const Input& input : survey.inputs)
    by_trials += square(input.share * input.factor_error * value);
  return {value, by_trials == 0 ? by_weights : std::sqrt(square(by_weights) + by_trials)};
}

void take_from_events(const Survey& survey, const Selection& selection, lhe::Header& header) {
  for (lhe::Process& process : header.processes) process = {0, 0, 0, process.id};
  for (const auto& [id, totals] : selection.processes) {
    if (header.find(id) == nullptr) header.processes.push_back({0, 0, 0, id});
    const CrossSection own = from_weights(survey, totals.input);
    *std::ranges::find(header.processes, id, &lhe::Process::id) = {own.value, own.error, 0, id};
  }
  if (!is_stratified(survey) || header.error() == 0) return;
  const double shrinkage = found_cross_section(survey, selection).error / header.error();
  for (lhe::Process& process : header.processes) process.error *= shrinkage;
}

/// Makes XSECUP add up to `found`, in the proportions stated, if that can be done.
bool scale_to(const CrossSection& found, lhe::Header& header) {
  const double ratio = found.value / header.cross_section();
  if (!(ratio > 0 && std::isfinite(ratio))) return false;
  if (std::abs(ratio - 1) < 1e-12) return true;
  for (lhe::Process& process : header.processes) {
    process.cross_section *= ratio;
    const double by_events = found.error / found.value * process.cross_section;
    process.error = std::sqrt(square(process.error * ratio) + square(by_events));
  }
  return true;
}

/// Under 4 a shower takes the mean weight. Under 3 it takes XSECUP and ignores the magnitudes of
/// the weights, and Pythia then multiplies by their mean sign. Under 2 it takes XSECUP as it
/// stands, and keeps each event with probability |XWGTUP| / XMAXUP.
int strategy_for(Norm norm, const Selection& selection) {
  if (norm == Norm::average) return 4;
  return selection.input.negative > 0 || selection.overweights > 0 ? 2 : 3;
}

void set_largest(const Job& job, const Selection& selection, const FileTotals& file,
                 const Scale& scale, std::vector<lhe::Process>& processes) {
  // A shower that reads a file cannot pick the process, so all must be thinned alike.
  const bool one_for_all = strategy_for(job.norm, selection) == 2;
  for (lhe::Process& process : processes)
    process.largest = one_for_all ? scale(file.kept.largest) : 0;
  for (const auto& [id, totals] : selection.processes) {
    auto process = std::ranges::find(processes, id, &lhe::Process::id);
    if (process == processes.end()) process = processes.begin();
    process->largest =
        std::max(process->largest, scale(std::min(totals.largest_kept, file.kept.largest)));
  }
}

lhe::Origin origin_of(const Job& job, const Survey& survey, const Placement& placement,
                      const FileTotals& file) {
  lhe::Origin origin;
  const bool trials_tell = job.writes_tables && placement.trials == survey.attempts;
  if (!job.events && !trials_tell) {
    origin = {static_cast<double>(file.kept.trials),
              survey.attempts * (file.trials.value() / placement.trials)};
  }
  if (placement.files.size() > 1) {
    const auto sum =
        std::bit_cast<std::uint64_t>(placement.files.front().kept.sum.value() * survey.factor());
    const auto events = static_cast<std::uint64_t>(survey.events);
    origin.split =
        fmt::format("{:016x}", detail::hashed(detail::hashed(survey.content, sum), events));
  }
  // Beside weights of 1, factors look like weights.
  const std::size_t columns = job.norm == Norm::unit ? survey.inputs.front().meanings.size() : 0;
  for (std::size_t k = 0; k < columns; ++k) {
    const auto shows_factors = [&](const Input& input) {
      return input.meanings[k] == Meaning::factors;
    };
    if (std::ranges::any_of(survey.inputs, shows_factors)) origin.factors.push_back(k);
  }
  return origin;
}

}  // namespace

CrossSection found_cross_section(const Survey& survey, const Selection& selection) {
  const CrossSection pooled = from_weights(survey, selection.input);
  if (!is_stratified(survey)) return pooled;
  double variance = 0;
  for (const Input& input : survey.inputs)
    variance += square(input.share * input.from_events.error);
  return {pooled.value, std::sqrt(variance)};
}

std::optional<CrossSection> stated_cross_section(const Survey& survey) {
  if (!all_state_cross_sections(survey)) return std::nullopt;
  const lhe::Header united = united_header(survey);
  return CrossSection{united.cross_section(), united.error()};
}

std::vector<lhe::Process> written_processes(const Job& job, const Survey& survey,
                                            const Selection& selection) {
  lhe::Header header = united_header(survey);
  const bool shower_takes_header = job.norm != Norm::average;
  if (!all_state_cross_sections(survey) ||
      (shower_takes_header && !scale_to(found_cross_section(survey, selection), header))) {
    take_from_events(survey, selection, header);
  }
  for (const auto& [id, totals] : selection.processes) {
    if (header.find(id) != nullptr) continue;
    job.warn(fmt::format("events have IDPRUP {}, which <init> does not list", id));
    // In LHEH5 an event names a row of the processes.
    if (job.writes_tables) header.processes.push_back({0, 0, 0, id});
  }
  return header.processes;
}

lhe::Description describe(const Job& job, const Survey& survey, const Selection& selection,
                          const Placement& placement, std::size_t number,
                          std::vector<lhe::Process> processes) {
  const FileTotals& file = placement.files[number];
  const Scale& scale = placement.scales[number];
  set_largest(job, selection, file, scale, processes);
  const unweight::Statistics& kept = file.kept;
  const bool may_be_negative =
      selection.input.negative > 0 || survey.header.strategy < 0 ||
      std::ranges::any_of(processes, [](const lhe::Process& own) { return own.cross_section < 0; });
  const bool unit = job.norm == Norm::unit;
  return {.strategy = strategy_for(job.norm, selection) * (may_be_negative ? -1 : 1),
          .processes = std::move(processes),
          .event_norm = unit ? "unity" : name(job.norm),
          .events = kept.trials,
          .smallest = scale(selection.threshold),
          .largest = scale(kept.largest),
          .mean = unit ? kept.cross_section() / kept.largest : scale(kept.cross_section()),
          .negative = kept.negative > 0,
          .origin = origin_of(job, survey, placement, file)};
}

}  // namespace isokern::event_files
