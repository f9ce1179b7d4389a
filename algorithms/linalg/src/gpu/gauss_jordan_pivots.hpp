#pragma once

// The pivots and multipliers of a panel of a large matrix, whose columns have taken all the steps
// before it and lie in `Copy::panel`.

#include "gauss_jordan_copies.hpp"

namespace isokern::linalg::detail {

/// PivotKey in one word, for a choice among a few hundred places, of which the lowest wins a tie.
struct ShortKey {
  static constexpr int places = 2 << pivot_bits_dropped;

  template <class Real>
  ISOKERN_INLINE static std::uint32_t of(Real candidate, int place) {
    return moved(magnitude(candidate) << 1, place);
  }
  ISOKERN_INLINE static std::uint32_t moved(std::uint32_t key, int place) {
    return (key | (places - 1)) ^ place;
  }
  ISOKERN_INLINE static int place(std::uint32_t key) { return static_cast<int>(~key % places); }
};

/// One team holds `Width` columns of the panel in registers, with `Rows` rows to a thread. If that
/// is not the whole panel, later columns first repeat the steps of the earlier ones.
template <class Real, int Panel, int Rows, int Width>
struct GaussJordanPivots {
  using Copy = typename GaussJordanCopies<Real, Panel>::Copy;

  struct Scratch {
    Line<Real, Width> pivot_rows[Panel];  ///< By step, from the pivot on.
    Line<Real, Width> repeated[2];        ///< Used in turn, which saves a barrier.
    int order[Panel];
    std::uint32_t claims[32];  ///< By warp.
  };

  /// A thread's rows. A lower warp, and then a lower place within it, has the lower row.
  struct Worker {
    Real a[Rows][Width];
    int used[Rows];  ///< As in Copy; -1 for a row past the end.
    int first_row;
  };

  static_assert(32 * Rows <= ShortKey::places);

  GaussJordanCopies<Real, Panel> copies;
  int first;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    const Copy copy = copies[team.index()];
    const int n = copy.item.size;
    if (first >= n || copies.skips(team.index())) return;
    auto& scratch = *team.template scratch<Scratch>();
    for (int k = team.rank(); k < 32; k += team.size()) scratch.claims[k] = 0;
    Worker worker;
    worker.first_row = team.warp() * Rows * Team::lanes + team.lane();
    for_each_row<Team>(worker, [&](int w, int i) { worker.used[w] = i < n ? copy.used[i] : -1; });
    const int end = min(first + Panel, n);
    ISOKERN_NO_UNROLL
    for (int left = first; left < end; left += Width) {
      for_each_row<Team>(worker, [&](int w, int i) {
        ISOKERN_UNROLL
        for (int j = 0; j < Width; ++j)
          worker.a[w][j] = copy.panel(min(i, n - 1), left - first + j);
      });
      if constexpr (Width < Panel) repeat_steps(team, scratch, copy, left, worker);
      team.barrier();
      copies.problem.factor_only ? take_steps<true>(team, scratch, copy, left, end, worker)
                                 : take_steps<false>(team, scratch, copy, left, end, worker);
    }
    team.barrier();
    for (int k = first + team.rank(); k < end; k += team.size()) {
      const Real pivot = scratch.pivot_rows[k - first][0];
      copy.note_pivot(k, scratch.order[k - first], pivot, 1 / pivot);
    }
    for (int s = first + team.lane(); s < end; s += Team::lanes) {
      copy.note_multipliers_of_pivot(s - copies.block_start, scratch.order[s - first],
                                     {team.warp(), team.warps()});
    }
  }

 private:
  template <class Team, class Visit>
  ISOKERN_INLINE static void for_each_row(const Worker& worker, const Visit& visit) {
    ISOKERN_UNROLL
    for (int w = 0; w < Rows; ++w) visit(w, worker.first_row + w * Team::lanes);
  }

  template <class Team>
  ISOKERN_INLINE void repeat_steps(const Team& team, Scratch& scratch, const Copy& copy, int end,
                                   Worker& worker) const {
    Real next[Rows];
    const auto fetch = [&](int k) {
      for_each_row<Team>(worker, [&](int w, int i) {
        next[w] = k < end && worker.used[w] >= 0 ? copy.m(i, k - copies.block_start) : Real{0};
      });
    };
    fetch(first);
    ISOKERN_NO_UNROLL
    for (int k = first; k < end; ++k) {
      Real m[Rows];
      auto& pivot_row = scratch.repeated[k & 1];
      ISOKERN_UNROLL
      for (int w = 0; w < Rows; ++w) {
        m[w] = next[w];
        if (worker.used[w] == k + 1) pivot_row.assign(worker.a[w]);
      }
      fetch(k + 1);
      team.barrier();
      pivot_row.for_each([&](int j, Real u) {
        ISOKERN_UNROLL
        for (int w = 0; w < Rows; ++w) worker.a[w][j] = eliminated(worker.a[w][j], m[w], u);
      });
    }
  }

  /// Which of this thread's rows holds the pivot of step k; Rows or more if none does.
  template <class Team>
  ISOKERN_INLINE unsigned choose_pivot(const Team& team, Scratch& scratch, int k,
                                       const Worker& worker) const {
    constexpr unsigned none = Rows;
    if (copies.problem.symmetric) {
      const unsigned distance = k - worker.first_row;
      return distance % Team::lanes == 0 ? distance / Team::lanes : none;
    }
    std::uint32_t own = 0;
    bool has_candidate = false;
    ISOKERN_UNROLL
    for (int w = 0; w < Rows; ++w) {
      const std::uint32_t key = ShortKey::of(worker.a[w][0], w * Team::lanes + team.lane());
      own = max(own, worker.used[w] == 0 ? key : 0);
      has_candidate |= worker.used[w] == 0;
    }
    const std::uint32_t best = team.warp_max(own);
    const std::uint32_t claim = team.any(has_candidate) ? ShortKey::moved(best, team.warp()) : 0;
    if (team.lane() == 0) scratch.claims[team.warp()] = claim;
    team.barrier();
    const bool warp_wins = team.warp_max(scratch.claims[team.lane()]) == claim;
    return warp_wins && has_candidate && own == best ? ShortKey::place(own) / Team::lanes : none;
  }

  /// Those of the columns from `left` on that the workers hold.
  template <bool FactorOnly, class Team>
  ISOKERN_INLINE void take_steps(const Team& team, Scratch& scratch, const Copy& copy, int left,
                                 int end, Worker& worker) const {
    for_each_shift<Width>(end - left, [&]<int Live>(int column) {
      const int k = left + column;
      const unsigned winner = choose_pivot(team, scratch, k, worker);
      auto& pivot_row = scratch.pivot_rows[k - first];
      for_each_row<Team>(worker, [&](unsigned w, int i) {
        if (w != winner) return;
        pivot_row.template assign_first<Live>(worker.a[w]);
        scratch.order[k - first] = i;
        worker.used[w] = k + 1;
      });
      team.barrier();
      const Real r = 1 / pivot_row[0];
      Real m[Rows];
      for_each_row<Team>(worker, [&](unsigned w, int i) {
        const auto step = step_in_pivot_column<Real>(FactorOnly, w == winner, worker.used[w] != 0,
                                                     worker.a[w][0], r);
        m[w] = step.multiplier;
        if (worker.used[w] >= 0) copies.store_step(copy, FactorOnly, k, i, step);
      });
      pivot_row.for_each([&](int j, Real u) {
        if (j == 0 || j >= Live) return;
        ISOKERN_UNROLL
        for (int w = 0; w < Rows; ++w) worker.a[w][j - 1] = eliminated(worker.a[w][j], m[w], u);
      });
    });
  }
};

/// For a matrix with more rows than a team can hold, a launch over all of them takes step k - 1 and
/// finds the pivot of step k, so far as those are in the panel.
template <class Real, int Panel>
struct GaussJordanPivotStep {
  GaussJordanCopies<Real, Panel> copies;
  std::uint64_t* keys;  ///< For each matrix and step. They start as 0.
  int teams_each;
  int first;
  int k;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    const int position = team.index() / teams_each;
    const int part = team.index() % teams_each;
    const auto copy = copies[position];
    const int n = copy.item.size;
    const int end = min(first + Panel, n);
    if (first >= n || k > end || copies.skips(position)) return;
    std::uint64_t* const own_keys = keys + std::int64_t{position} * copies.queue.largest;
    const int p = k > first ? PivotKey::row(own_keys[k - 1]) : -1;
    std::uint64_t key = 0;
    for (int i = part * team.size() + team.rank(); i < n; i += teams_each * team.size()) {
      const bool is_used = i == p || copy.used[i] != 0;
      if (k > first) step(copy, i, p, is_used, end - first);
      if (k < end && (copies.problem.symmetric ? i == k : !is_used)) {
        key = max(key, PivotKey::of(copy.panel(i, k - first), i));
      }
    }
    key = team.warp_max(key);
    if (team.lane() == 0 && key != 0) atomic_max(&own_keys[k], key);
    if (part == 0 && k > first) {
      copy.note_multipliers_of_pivot(k - 1 - copies.block_start, p, {team.rank(), team.size()});
    }
  }

 private:
  /// The pivot's row, which all read, stays as it is.
  template <class Copy>
  ISOKERN_INLINE void step(const Copy& copy, int i, int p, bool is_used, int width) const {
    constexpr int at_once = 8;
    const int column = k - 1 - first;
    const Real pivot = copy.panel(p, column);
    const Real r = 1 / pivot;
    const bool factor_only = copies.problem.factor_only;
    const auto own =
        step_in_pivot_column<Real>(factor_only, i == p, is_used, copy.panel(i, column), r);
    copies.store_step(copy, factor_only, k - 1, i, own);
    if (i == p) return copy.note_pivot(k - 1, p, pivot, r);
    for (int left = column + 1; left < width; left += at_once) {
      Real values[at_once];
      ISOKERN_UNROLL
      for (int s = 0; s < at_once; ++s) {
        const int j = min(left + s, width - 1);
        values[s] = eliminated(copy.panel(i, j), own.multiplier, copy.panel(p, j));
      }
      ISOKERN_UNROLL
      for (int s = 0; s < at_once; ++s) {
        if (left + s < width) copy.panel(i, left + s) = values[s];
      }
    }
  }
};

}  // namespace isokern::linalg::detail
