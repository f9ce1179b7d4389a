#pragma once

// The count in plain Kokkos. A team walks one tile at a time down the other catalogue's tree. Nodes
// whose pairs all lie in one bin are counted whole, and each pair with any other leaf gets its
// bin from the geometry. The sums gather in the team's scratch.

#include <isokern/core/detail/team.hpp>

#include "walk.hpp"

namespace isokern::sky::detail {

using namespace core::team_loops;

/// A team's sums for one `Rows` at a time. Bins beyond its scratch go straight to the job's sums.
template <class Team, class Amount>
class TeamHistogram {
 public:
  /// A weight takes this many 32-bit words, which scratch adds natively.
  static constexpr int words = is_weighed<Amount> ? 4 : 0;

  ISOKERN_INLINE TeamHistogram(const Team& team, const DeviceHistogram& sums, int bins,
                               core::ScratchSpace& scratch)
      : team_(team),
        sums_(sums),
        pairs_(scratch.take<std::uint32_t>(bins)),
        weights_(scratch.take<std::uint32_t>(words, bins)) {
    parallel_for(TeamThreadRange(team, bins), [&](int bin) { clear(bin); });
    team.team_barrier();
  }

  /// The whole team calls this before it adds up to `pairs` pairs that belong to `rows`.
  ISOKERN_INLINE void prepare(Rows rows, std::int64_t pairs) {
    if (rows != rows_ || held_ + pairs > most_held) flush();
    rows_ = rows;
    held_ += pairs;
  }

  ISOKERN_INLINE void add(int bin, const Amount& amount) const {
    if (bin >= pairs_.extent_int(0)) return sums_.add(rows_, bin, amount);
    if (team_.team_size() == 1 && !is_weighed<Amount>) {
      pairs_(bin) += pairs_of(amount);
      return;
    }
    core::atomic_add(&pairs_(bin), pairs_of(amount));
    if constexpr (is_weighed<Amount>) atomic_add_wide<words>(&weights_(0, bin), amount.weight);
  }

  ISOKERN_INLINE void flush() {
    if (held_ == 0) return;
    team_.team_barrier();
    parallel_for(TeamThreadRange(team_, pairs_.extent_int(0)), [&](int bin) {
      if (pairs_(bin) != 0) sums_.add(rows_, bin, amount_in(bin));
      clear(bin);
    });
    team_.team_barrier();
    held_ = 0;
  }

 private:
  /// A pair that counts in both orders may add 2 to a bin.
  static constexpr std::int64_t most_held = std::int64_t{1} << 30;

  [[nodiscard]] ISOKERN_INLINE Amount amount_in(int bin) const {
    if constexpr (is_weighed<Amount>) {
      Bits128 weight = 0;
      for (int word = words - 1; word >= 0; --word) weight = weight << 32 | weights_(word, bin);
      return {static_cast<Int128>(weight), pairs_(bin)};
    } else {
      return pairs_(bin);
    }
  }

  ISOKERN_INLINE void clear(int bin) const {
    pairs_(bin) = 0;
    for (int word = 0; word < words; ++word) weights_(word, bin) = 0;
  }

  const Team& team_;
  const DeviceHistogram& sums_;
  core::KernelView<std::uint32_t*> pairs_;
  core::KernelView<std::uint32_t**> weights_;
  Rows rows_;
  std::int64_t held_ = 0;
};

template <class Geometry, class Amount>
struct CountPlainly {
  using Encounters = core::KernelView<Encounter<Geometry>*>;
  Job<Geometry> job;
  int scratch_bins;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    core::ScratchSpace scratch = core::team_scratch(team);
    const auto encounters = scratch.take<Encounter<Geometry>>(fan_out);
    TeamHistogram<Team, Amount> histogram(team, job.sums, scratch_bins, scratch);
    for (std::int64_t index = 0;
         (index = core::next_task(team, job.next_task)) < job.whole.tasks();) {
      for_each_piece(job, job.whole, index, [&](const Task& task) {
        walk(job.whole, task, [&](int level, std::int64_t node) {
          classify_children(team, task, level, node, encounters);
          std::uint32_t to_open = 0;
          for (int child = 0; child < fan_out; ++child) {
            if (!encounters(child).needs_opening()) continue;
            if (level > 1) to_open |= 1U << child;
            if (level == 1)
              count_leaf(team, task, node * fan_out + child, encounters(child).span, histogram);
          }
          team.team_barrier();
          return to_open;
        });
      });
    }
    histogram.flush();
  }

  /// Also counts those that lie in one bin.
  template <class Team>
  ISOKERN_INLINE void classify_children(const Team& team, const Task& task, int level,
                                        std::int64_t node, const Encounters& encounters) const {
    parallel_for(TeamThreadRange(team, int{fan_out}), [&](int child) {
      const std::int64_t index = node * fan_out + child;
      const auto encounter = encounters(child) = classify_nodes(job, task, level - 1, index);
      if (encounter.kind != Meeting::one_cell) return;
      const Ball& ball = job.second.node(level - 1, index);
      job.add_cell(job.sums.rows(*task.tile, ball), job.geometry.cells_of(encounter.span).first,
                   whole_amount<Amount>(*task.tile, ball));
    });
    team.team_barrier();
  }

  template <class Team>
  ISOKERN_INLINE void count_leaf(const Team& team, const Task& task, std::int64_t index,
                                 const typename Geometry::Span& span,
                                 TeamHistogram<Team, Amount>& histogram) const {
    const Ball& tile = *task.tile;
    const Ball& leaf = job.second.node(0, index);
    histogram.prepare(job.sums.rows(tile, leaf), tile.size * leaf.size);
    parallel_for(TeamThreadRange(team, static_cast<int>(tile.size)), [&](int place) {
      const std::int64_t i = task.first_point + place;
      const Vector<double> point = job.first.point(i);
      const std::int64_t begin = index * leaf_size;
      for (auto j = job.distinct_rows ? core::max(begin, i + 1) : begin; j < begin + leaf.size;
           ++j) {
        job.geometry.for_each_bin(point, job.second.point(j), span, [&](int bin) {
          histogram.add(bin, job.template amount_of<Amount>(i, j));
        });
      }
    });
  }
};

template <class Amount, class Exec, class Geometry>
void launch_plain_count(const Exec& exec, const Job<Geometry>& job) {
  constexpr std::size_t bytes_a_bin =
      sizeof(std::uint32_t) * (1 + TeamHistogram<core::SoleMember, Amount>::words);
  const int bins =
      core::min(job.sums.bins, static_cast<int>(core::scratch_limit<Exec>() / 2 / bytes_a_bin));
  const std::size_t bytes = core::scratch_size<Encounter<Geometry>>(fan_out) + bins * bytes_a_bin +
                            core::scratch_alignment;
  core::launch_teams("isokern::sky::count_pairs::plain", exec,
                     {core::teams_to_fill(exec, tile_size, job.whole.tasks()), tile_size, bytes},
                     CountPlainly<Geometry, Amount>{job, bins});
}

template <class Exec, class Geometry>
void count_plainly(const Exec& exec, const Job<Geometry>& job) {
  job.sums.weights != nullptr ? launch_plain_count<Weighed>(exec, job)
                              : launch_plain_count<std::int64_t>(exec, job);
}

}  // namespace isokern::sky::detail
