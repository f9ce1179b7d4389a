#include "copy.hpp"

#include <algorithm>
#include <isokern/core/detail/floating_point.hpp>
#include <numeric>
#include <ranges>

#include "io/error.hpp"
#include "io/lhe/text.hpp"
#include "io/lheh5/reader.hpp"
#include "io/lheh5/writer.hpp"

namespace isokern::event_files {
namespace {

namespace lhe = io::lhe;
namespace lheh5 = io::lheh5;

/// A piece, and its events among all that are read and among those of this rank that are placed.
struct Task {
  const Piece* piece;
  std::int64_t first_event;
  std::size_t placed_begin;
  std::size_t placed_end;

  /// Roughly, of its kept events.
  [[nodiscard]] double bytes() const {
    return static_cast<double>(piece->bytes) * static_cast<double>(placed_end - placed_begin) /
           static_cast<double>(piece->events);
  }
};

std::vector<Task> tasks_of(const Survey& survey, const Placement& placement) {
  std::vector<Task> tasks;
  io::Spool<PlacedEvent>::Cursor cursor(placement.events);
  const PlacedEvent* placed = cursor.next();
  std::int64_t first = survey.first_event;
  std::size_t count = 0;
  for (const Piece& piece : survey.pieces) {
    if (piece.events == 0) continue;
    const std::size_t before = count;
    for (; placed != nullptr && placed->index < first + piece.events; placed = cursor.next())
      ++count;
    tasks.push_back({&piece, first, before, count});
    first += piece.events;
  }
  return tasks;
}

/// For each of `wanted`, its place in `own`, which has the same names.
std::vector<std::size_t> places_among(std::span<const std::string> own,
                                      std::span<const std::string> wanted) {
  const auto by_name = [](std::span<const std::string> names) {
    std::vector<std::size_t> order(names.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, {},
                             [&](std::size_t k) -> const std::string& { return names[k]; });
    return order;
  };
  const std::vector<std::size_t> from = by_name(own);
  std::vector<std::size_t> places(wanted.size());
  for (std::size_t k = 0; const std::size_t to : by_name(wanted)) places[to] = from[k++];
  return places;
}

struct Copier {
  const Job& job;
  const Survey& survey;
  const Placement& placement;
  const ProcessRows& process_rows;
  Progress& progress;

  /// On any thread.
  void copy(const Task& task, const EventSink& sink) const {
    const detail::DefaultFloatingPoint mode;
    const Input& input = survey.inputs[task.piece->input];
    const bool keeps_other_text = !input.tables && !job.writes_tables && !job.mixes();
    if (keeps_other_text || task.placed_end > task.placed_begin) {
      input.tables ? copy_tables(task, input, sink)
                   : copy_text(task, input, keeps_other_text, sink);
    }
    progress.advance(task.piece->cost);
  }

 private:
  [[nodiscard]] const lheh5::VariationColumns& columns() const {
    return survey.inputs.front().columns;
  }

  [[nodiscard]] double weight_of(const PlacedEvent& placed) const {
    return placement.scales[placed.place / placement.events_of_file](placed.weight);
  }

  void pack(lheh5::Event& event, std::int64_t process, const PlacedEvent& placed,
            std::string& bytes) const {
    event.reweigh(weight_of(placed));
    event.row[lheh5::event_column::pid] = static_cast<double>(process_rows.at(process));
    event.row[lheh5::event_column::trials] = placed.trials;
    lheh5::pack(event, bytes);
  }

  /// Calls `visit(index, event)` for at least the events that are kept or follow other text.
  template <class Visit>
  void revisit(const Task& task, const Input& input, const Visit& visit) const {
    const Piece& piece = *task.piece;
    if (piece.shortlist) return replay(survey.shortlists, *piece.shortlist, input.path, visit);
    lhe::Reader reader(io::Source(input.path), job.allow_truncated, piece.first_byte);
    lhe::Event event;
    // A generator may still be adding events; those that the first pass did not see are left out.
    for (std::int64_t k = 0; k < piece.events; ++k) {
      if (!reader.next(event))
        throw io::InputError(input.path, "the file changed while being read");
      visit(task.first_event + k, event);
      if (k % 1024 == 1023) progress.advance(0);
    }
  }

  void copy_text(const Task& task, const Input& input, bool keeps_other_text,
                 const EventSink& sink) const {
    io::Spool<PlacedEvent>::Cursor cursor(placement.events, task.placed_begin, task.placed_end);
    const PlacedEvent* placed = cursor.next();
    lheh5::Event rows;
    std::string bytes;
    revisit(task, input, [&](std::int64_t index, const lhe::Event& event) {
      if (placed == nullptr || placed->index != index || event.text.empty()) {
        if (keeps_other_text && !lhe::is_blank(event.before)) sink(no_place, event.before);
        return;
      }
      const lhe::EventHead head = lhe::read_head(event);
      bytes.clear();
      if (job.writes_tables) {
        lheh5::read_text(event, head, columns(), survey.factors, rows);
        pack(rows, head.process, *placed, bytes);
      } else {
        bytes += event.before;
        lhe::append_reweighted(event, head, weight_of(*placed), survey.factors, bytes);
        if (!bytes.ends_with('\n')) bytes += '\n';
      }
      sink(placed->place, bytes);
      placed = cursor.next();
    });
    // Only keys that have lost their precision can escape a shortlist.
    detail::require(placed == nullptr, "normalised weights underflow; check the inputs' XSECUP");
  }

  void copy_tables(const Task& task, const Input& input, const EventSink& sink) const {
    lheh5::Reader reader(input.path);
    const std::vector<std::size_t> places = places_among(input.columns.named, columns().named);
    io::Spool<PlacedEvent>::Cursor cursor(placement.events, task.placed_begin, task.placed_end);
    lheh5::Event event;
    std::vector<double> variations;
    std::string bytes;
    while (const PlacedEvent* placed = cursor.next()) {
      const std::int64_t row = task.piece->begin + placed->index - task.first_event;
      reader.read_row(row, event);
      if (event.weight() == 0 || event.variations().size() != places.size())
        reader.fail_at(row, "the file changed while being read");
      reader.read_particles(row, event);
      variations.assign(event.variations().begin(), event.variations().end());
      for (std::size_t k = 0; k < places.size(); ++k)
        event.row[lheh5::event_column::variations + k] = variations[places[k]];
      bytes.clear();
      if (job.writes_tables) {
        pack(event, input.process_of(event), *placed, bytes);
      } else if (event.has_counter_term()) {
        reader.fail_at(row,
                       "it has a counter-term, for which Les Houches text has no place; end the "
                       "output's name in .h5");
      } else {
        event.reweigh(weight_of(*placed));
        lheh5::append_text(event, input.process_of(event), columns().named, bytes);
      }
      sink(placed->place, bytes);
    }
  }
};

/// How many of the first tasks run together. What they copy waits, so a very long one runs alone.
std::size_t round_of(const Job& job, std::span<const Task> tasks) {
  constexpr double most_waiting = 1 << 30;
  std::size_t count = 1;
  double bytes = tasks.front().bytes();
  while (count < std::min(job.round(), tasks.size()) &&
         (bytes += tasks[count].bytes()) <= most_waiting)
    ++count;
  return count;
}

void copy_own(const Copier& copier, const EventSink& sink) {
  const std::vector<Task> tasks = tasks_of(copier.survey, copier.placement);
  for (std::span<const Task> left = tasks; !left.empty();) {
    std::vector<HeldEvents> round(round_of(copier.job, left));
    if (round.size() == 1) {
      copier.copy(left.front(), sink);
    } else {
      copier.job.workers->for_each(round.size(), [&](std::size_t k) {
        HeldEvents own(copier.job.piece_bytes + copier.job.piece_bytes / 4);
        copier.copy(left[k], [&](std::int64_t place, std::string_view bytes) {
          hold_event(place, bytes, own);
        });
        round[k] = std::move(own);
      });
      for (const HeldEvents& held : round) pass_on(held, sink);
    }
    left = left.subspan(round.size());
  }
}

/// Appends those of rank `from` to what rank 0 has `held`.
void collect(const distributed::Communicator& ranks, int from, const HeldEvents& own,
             HeldEvents& held) {
  constexpr std::int64_t step = 1 << 22;
  const std::int64_t size = ranks.each(static_cast<std::int64_t>(own.size()))[from];
  std::string bytes;
  for (std::int64_t first = 0; first < size; first += step) {
    bytes.resize(std::min(step, size - first));
    if (from == ranks.rank()) own.read(first, bytes);
    ranks.collect(std::span(bytes), from);
    if (ranks.rank() == 0) held.append(bytes);
  }
}

}  // namespace

void copy_events(const Job& job, const Survey& survey, const Placement& placement,
                 const ProcessRows& process_rows, const EventSink& sink) {
  const distributed::Communicator& ranks = *job.ranks;
  Progress progress(job, survey.pieces, 0.5);
  std::int64_t passed = 0;
  const EventSink to_output = [&](std::int64_t place, std::string_view bytes) {
    if (++passed % 1024 == 0) progress.advance(0);
    sink(place, bytes);
  };
  HeldEvents waiting;
  const EventSink hold = [&](std::int64_t place, std::string_view bytes) {
    hold_event(place, bytes, waiting);
  };
  copy_own({job, survey, placement, process_rows, progress},
           ranks.rank() == 0 && !job.mixes() ? to_output : hold);
  for (int from = 1; from < ranks.size(); ++from) {
    HeldEvents arrived;
    collect(ranks, from, waiting, job.mixes() ? waiting : arrived);
    pass_on(arrived, to_output);
  }
  if (ranks.rank() != 0 || !job.mixes()) return;
  const std::int64_t events = placement.events_of_file * (std::ssize(placement.files) - 1) +
                              placement.files.back().kept.trials;
  pass_on_sorted(std::move(waiting), 0, events, 16 * job.piece_bytes, to_output);
}

}  // namespace isokern::event_files
