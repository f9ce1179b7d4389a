#include "survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "convention.hpp"
#include "merging.hpp"
#include "one_process.hpp"
#include "opening.hpp"
#include "scan.hpp"
#include "variations.hpp"

namespace isokern::event_files {
namespace {

namespace lhe = io::lhe;

void add_findings(const Piece& piece, const Findings& found, Survey& all, RepeatFinder& repeats) {
  Input& input = all.inputs[piece.input];
  input.scan += found.scan;
  for (const auto& [id, weights] : found.processes) input.processes[id] += weights;
  for (const auto& [id, rows] : found.particle_rows)
    all.particle_rows[id] = std::max(all.particle_rows[id], rows);
  repeats.add(piece.input, found.seen);
  all.records.append_all(found.records);
  if (piece.input == 0 && found.epilogue) all.epilogue = *found.epilogue;
}

/// Up to the first piece that has a fault or is misaligned, whose findings it returns.
std::optional<Findings> scan_own_pieces(const Job& job, Survey& all, RepeatFinder& repeats) {
  Progress progress(job, all.pieces, 0);
  const Scanner scanner{job, all, repeats, progress};
  for (std::span<Piece> left = all.pieces; !left.empty();) {
    std::vector<Findings> round(std::min(job.round(), left.size()));
    job.workers->for_each(round.size(), [&](std::size_t k) {
      // Only here is it known how many events come before, and so what the draws are.
      const bool knows_indices = k == 0 && job.ranks->rank() == 0;
      round[k] = scanner.scan(left[k], knows_indices ? &all.shortlists : nullptr);
    });
    for (Findings& found : round) {
      if (found.fault || found.misaligned) return std::move(found);
      add_findings(left.front(), found, all, repeats);
      left = left.subspan(1);
    }
  }
  return std::nullopt;
}

/// Returns false, on every rank, if a text was cut where no event ends, or beyond its last.
bool scan_pieces(const Job& job, Survey& all, RepeatFinder& repeats) {
  enum Outcome { read, faulty, misaligned };
  const std::optional<Findings> stop = scan_own_pieces(job, all, repeats);
  const std::vector<std::int64_t> outcomes = job.ranks->each(!stop         ? read
                                                             : stop->fault ? faulty
                                                                           : misaligned);
  const auto first = std::ranges::find_if(outcomes, [](std::int64_t own) { return own != read; });
  if (first != outcomes.end() && *first == misaligned) return false;
  job.ranks->together([&] {
    if (stop && first - outcomes.begin() == job.ranks->rank()) std::rethrow_exception(stop->fault);
  });
  return true;
}

void forget_scans(Survey& all) {
  for (Input& input : all.inputs) {
    input.scan = {};
    input.processes.clear();
  }
  all.records = {};
  all.shortlists = {};
  all.particle_rows.clear();
  all.epilogue.clear();
}

/// Gives every rank what the others have read.
void exchange(const distributed::Communicator& ranks, Survey& all) {
  struct InputScan {
    std::int64_t input = 0;
    Scan scan;
  };
  struct ProcessWeights {
    std::int64_t input = 0;
    std::int64_t id = 0;
    unweight::Statistics weights;
  };
  std::vector<InputScan> scans;
  std::vector<ProcessWeights> processes;
  for (const Piece& piece : all.pieces) {
    if (!scans.empty() && scans.back().input == piece.input) continue;
    Input& input = all.inputs[piece.input];
    scans.push_back({piece.input, std::exchange(input.scan, {})});
    for (const auto& [id, weights] : std::exchange(input.processes, {}))
      processes.push_back({piece.input, id, weights});
  }
  for (const auto& [input, scan] : ranks.join(scans)) all.inputs[input].scan += scan;
  for (const auto& [input, id, weights] : ranks.join(processes))
    all.inputs[input].processes[id] += weights;

  std::vector<std::array<std::int64_t, 2>> own_rows;
  own_rows.reserve(all.particle_rows.size());
  for (const auto& [id, rows] : all.particle_rows) own_rows.push_back({id, rows});
  for (const auto& [id, rows] : ranks.join(own_rows))
    all.particle_rows[id] = std::max(all.particle_rows[id], rows);

  const std::vector<char> epilogue = ranks.join(all.epilogue);
  all.epilogue.assign(epilogue.begin(), epilogue.end());
  if (epilogue.empty()) all.epilogue.append(lhe::closing_tag).append("\n");
  const std::vector<std::int64_t> events =
      ranks.each(static_cast<std::int64_t>(all.records.size()));
  all.first_event = std::reduce(events.begin(), events.begin() + ranks.rank());
}

void warn_of_ending(const Request& request, const Input& input) {
  if (input.scan.ending == lhe::Ending::cut) {
    request.warn(fmt::format("{} is cut off; its {} whole events are used", input.path,
                             input.scan.events()));
  } else if (input.scan.ending == lhe::Ending::unclosed && input.header.has_init) {
    request.warn(fmt::format("{} has no closing tag {}; events may be missing after its {}",
                             input.path, lhe::closing_tag, input.scan.events()));
  }
}

/// Of thousands of inputs, each may have the same thing to say.
void normalise_all(const Job& job, Survey& all) {
  constexpr int most_warnings = 20;
  int warnings = 0;
  Job quieter = job;
  quieter.warn = [&](const std::string& message) {
    if (++warnings <= most_warnings) job.warn(message);
  };
  for (Input& input : all.inputs) {
    Scan& scan = input.scan;
    while (scan.states_trials && scan.trials.trials < scan.events()) scan.trials += 1;
    warn_of_ending(quieter, input);
    normalise(quieter, input);
    all.events += scan.events();
    all.attempts += input.attempts;
  }
  if (warnings > most_warnings)
    job.warn(fmt::format("{} more warnings about single inputs are not shown",
                         warnings - most_warnings));
}

}  // namespace

Survey survey(const Job& job) {
  Survey all = read_openings(job);
  require_one_header(job, all.inputs);
  if (job.combine == Combine::add) require_addable(all.inputs);
  all.factors = common_factors(all.inputs);
  RepeatFinder repeats(all.inputs);
  for (const bool whole_texts : {false, true}) {
    all.pieces = own_pieces(job, all.inputs, whole_texts);
    if (scan_pieces(job, all, repeats)) break;
    forget_scans(all);
    repeats = RepeatFinder(all.inputs);
  }
  exchange(*job.ranks, all);
  normalise_all(job, all);
  repeats.refuse_repeats(job, all.inputs);
  if (!job.combine) require_one_process(all.inputs);
  all.added = job.combine == Combine::add;
  for (Input& input : all.inputs) input.share = all.added ? 1 : input.attempts / all.attempts;
  return all;
}

}  // namespace isokern::event_files
