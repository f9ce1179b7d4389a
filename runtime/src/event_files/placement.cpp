#include "placement.hpp"

#include <isokern/distributed/totals.hpp>
#include <numeric>

#include "io/output.hpp"
#include "permutation.hpp"

namespace isokern::event_files {
namespace {

using detail::require;

/// Calls `visit(kept, trials)` for the kept events of this rank, with the trials since the one
/// before; the first also has `trials`. Returns those after the last.
template <class Visit>
ExactSum for_each_with_trials(const Survey& survey, const Selection& selection, ExactSum trials,
                              const Visit& visit) {
  io::Spool<KeptRecord>::Cursor cursor(selection.records);
  const KeptRecord* kept = cursor.next();
  std::int64_t index = survey.first_event;
  survey.for_each_trials([&](double own) {
    trials += own;
    if (kept == nullptr || kept->index != index++) return;
    visit(*kept, std::exchange(trials, {}));
    kept = cursor.next();
  });
  return trials;
}

/// The trials that no rank finds a kept event for by itself.
struct StrayTrials {
  ExactSum before_own;  ///< Since the last kept event of the ranks before this one.
  ExactSum at_end;      ///< After the last of all.
};

StrayTrials stray_trials(const Job& job, const Survey& survey, const Selection& selection,
                         std::span<const std::int64_t> kept) {
  const ExactSum own =
      for_each_with_trials(survey, selection, {}, [](const KeptRecord&, const ExactSum&) {});
  StrayTrials stray;
  int rank = 0;
  for (const ExactSum& tail : job.ranks->join(std::span(&own, 1))) {
    if (rank == job.ranks->rank()) stray.before_own = stray.at_end;
    if (kept[rank++] > 0) stray.at_end = {};
    stray.at_end += tail;
  }
  return stray;
}

}  // namespace

Placement place(const Job& job, const Survey& survey, const Selection& selection) {
  const distributed::Communicator& ranks = *job.ranks;
  const std::int64_t count = selection.kept.trials;
  Placement placement;
  placement.events_of_file = job.split.value_or(count);
  const std::int64_t files = (count - 1) / placement.events_of_file + 1;
  require(files <= io::most_outputs, "--split ", placement.events_of_file, " would make ", files,
          " files of the ", count, " events that are kept, and the limit is ", io::most_outputs);
  placement.files.resize(files);

  const std::vector<std::int64_t> kept =
      ranks.each(static_cast<std::int64_t>(selection.records.size()));
  std::int64_t number = std::reduce(kept.begin(), kept.begin() + ranks.rank());
  const Permutation shuffled(count, survey.seed);
  const auto add = [&](const KeptRecord& event, double trials) {
    const std::int64_t place = job.mixes() ? shuffled(number) : number;
    ++number;
    placement.events.push_back({event.index, event.weight, place, trials});
    FileTotals& file = placement.files[place / placement.events_of_file];
    file.kept += event.weight;
    file.trials += trials;
  };
  if (job.writes_tables) {
    const StrayTrials stray = stray_trials(job, survey, selection, kept);
    for_each_with_trials(survey, selection, stray.before_own,
                         [&](const KeptRecord& event, ExactSum trials) {
                           if (number == count - 1) trials += stray.at_end;
                           add(event, trials.value());
                         });
  } else {
    io::Spool<KeptRecord>::Cursor cursor(selection.records);
    while (const KeptRecord* event = cursor.next()) add(*event, 1);
  }

  ExactSum trials;
  for (FileTotals& file : placement.files) {
    file = {distributed::sum_exactly(ranks, file.kept),
            distributed::sum_exactly(ranks, file.trials)};
    require(file.trials.value() > 0,
            "the events of one file would have no trials at all; give a larger --split");
    trials += file.trials;
  }
  placement.trials = trials.value();
  for (const FileTotals& file : placement.files)
    placement.scales.emplace_back(job, survey, selection, file, placement.trials);
  return placement;
}

}  // namespace isokern::event_files
