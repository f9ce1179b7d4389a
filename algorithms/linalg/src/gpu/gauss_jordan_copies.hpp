#pragma once

// The working copies on which gauss_jordan_panels.hpp eliminates, and the way in and out of them.

#include "strips.hpp"
#include "tiling.hpp"

namespace isokern::linalg::detail {

/// What the kernels keep of each matrix of a queue.
template <class Real, int Panel>
struct GaussJordanCopies {
  struct Findings {
    Verdict after;
    InputSummary before;
    std::uint32_t largest_out;
    std::uint32_t largest_entry;    ///< Of the inverse, before it is averaged or scaled back.
    std::uint32_t largest_row_sum;  ///< Of its absolute values.
    InverseSums<Real> sums;         ///< Taken only if `needs_sums`.
    std::uint32_t explained;        ///< Their `explains_product`, as a word that atomics can set.
    bool needs_sums;
    bool repeats;
  };

  /// Steps of the block are counted from its start.
  struct Copy {
    Item item;
    Matrix<Real> a;           ///< By rows, so that a pivot's row has no gaps.
    Matrix<Real> panel;       ///< The columns whose pivots are sought.
    Matrix<Real> m;           ///< (i, k) is the multiplier of row i at the block's step k.
    Matrix<Real> of_pivots;   ///< (s, k) is m(i, k) for the pivot's row of the block's step s > k.
    Matrix<Real> pivot_rows;  ///< (j, k) is entry j of the pivot's row at the block's step k.
    Real* pivots;             ///< By step.
    Real* r;                  ///< By step.
    int* order;               ///< By step.
    int* used;                ///< By row: 0, and k + 1 once it has held the pivot of step k.
    Scaling scaling;
    Findings* findings;

    /// Entry (k, p(j)) of the inverse, after the last step.
    [[nodiscard]] ISOKERN_INLINE Real inverse(int k, int j) const {
      return result(a(order[k], j), r[k]);
    }

    ISOKERN_INLINE void note_pivot(int k, int row, Real pivot, Real reciprocal) const {
      used[row] = k + 1;
      order[k] = row;
      r[k] = reciprocal;
      pivots[k] = pivot;
    }

    /// Fills row s of `of_pivots`, with several reads in flight.
    ISOKERN_INLINE void note_multipliers_of_pivot(int s, int row, LoopSlice slice) const {
      constexpr int at_once = 8;
      for (int first = slice.rank * at_once; first < s; first += slice.count * at_once) {
        Real values[at_once];
        ISOKERN_UNROLL
        for (int t = 0; t < at_once; ++t) values[t] = m(row, min(first + t, s - 1));
        ISOKERN_UNROLL
        for (int t = 0; t < at_once; ++t) {
          if (first + t < s) of_pivots(s, first + t) = values[t];
        }
      }
    }
  };

  Queue queue;
  GaussJordan<Real> problem;
  int rows;
  int block;
  Real* values;
  int* indices;
  int* exponents;
  Findings* findings;
  int block_start = 0;
  bool again = false;  ///< In the second round.

  ISOKERN_INLINE static std::int64_t values_each(int n, int block) {
    const std::int64_t rows = round_up(n, line_alignment);
    return rows * (n + Panel + 2 * block + 2) + round_up(block * block, line_alignment);
  }

  template <class Exec>
  static GaussJordanCopies take(const Queue& queue, const GaussJordan<Real>& problem, int block,
                                WorkspaceScope<Exec>& scope) {
    const int rows = round_up(queue.largest, line_alignment);
    return {queue,
            problem,
            rows,
            block,
            scope.template take<Real>(queue.count * values_each(queue.largest, block)).data(),
            scope.template take<int>(2 * queue.count * rows).data(),
            scope.template take<int>(Scaling::room * queue.count * rows).data(),
            scope.template take_zeroed<Findings>(queue.count).data()};
  }

  [[nodiscard]] ISOKERN_INLINE bool skips(std::int64_t position) const {
    return again && !findings[position].repeats;
  }

  ISOKERN_INLINE Copy operator[](std::int64_t position) const {
    Real* const r = values + position * values_each(queue.largest, block);
    const auto line = [&](int number) { return as_base(r + number * rows); };
    int* const order = indices + 2 * position * rows;
    const Item item = queue[position];
    return {item,
            {line(2 + Panel + 2 * block), rows, 1},
            {line(2), 1, rows},
            {line(2 + Panel), 1, rows},
            {line(2 + Panel + 2 * block + queue.largest), 1, block},
            {line(2 + Panel + block), 1, rows},
            r + rows,
            r,
            order,
            order + rows,
            {exponents + Scaling::room * position * rows, item.size},
            findings + position};
  }

  /// Stores row i's part in step k.
  ISOKERN_INLINE void store_step(const Copy& copy, bool factor_only, int k, int i,
                                 const PivotColumnStep<Real>& step) const {
    if (factor_only) copy.a(i, k) = step.entry;
    copy.m(i, k - block_start) = step.multiplier;
  }
};

/// Copies each matrix in, a strip to a team, and notes the largest magnitude.
template <class Real, int Panel>
struct GaussJordanLoad {
  GaussJordanCopies<Real, Panel> copies;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    const Strips strips(copies.queue);
    const auto copy = copies[strips.position(team.index())];
    const int top = strips.top(team.index());
    const int n = copy.item.size;
    const Matrix<const Real> in = copies.problem.in[copy.item];
    std::uint32_t largest = 0;
    copy_strip(
        team, n, top, [&](int i, int j) { return in.at(i, j, copies.problem.symmetric); },
        [&](int i, int j, Real value) {
          copy.a(i, j) = value;
          largest = max(largest, magnitude(value));
        });
    largest = team.warp_max(largest);
    if (team.lane() == 0) atomic_max(&copy.findings->before.largest, largest);
    for (int i = top + team.rank(); i < min(top + strip_height, n); i += team.size()) {
      copy.used[i] = 0;
    }
  }
};

/// The same for the results, on their way out.
template <class Real, int Panel>
struct GaussJordanStore {
  GaussJordanCopies<Real, Panel> copies;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    const GaussJordan<Real>& problem = copies.problem;
    const Strips strips(copies.queue);
    const auto copy = copies[strips.position(team.index())];
    const Matrix<Real> x = problem.out[copy.item];
    std::uint32_t largest = 0;
    const auto store = [&](const auto& entry, const auto& column_of) {
      copy_strip(team, copy.item.size, strips.top(team.index()), entry,
                 [&](int k, int j, Real value) {
                   x(k, column_of(j)) = value;
                   largest = max(largest, magnitude(value));
                 });
    };
    const auto same = [](int j) { return j; };
    if (problem.factor_only) {
      store([&](int k, int j) { return result(copy.a(copy.order[k], j)); }, same);
    } else if (problem.symmetric) {
      store(
          [&](int k, int j) {
            const Real own = result(copy.a(k, j), copy.r[k]);
            const Real mirrored = result(copy.a(j, k), copy.r[j]);
            return k == j ? own : average(own, mirrored);
          },
          same);
    } else if (problem.out.row_major) {  // Scattered reads cost less than scattered writes.
      store([&](int k, int j) { return copy.inverse(k, copy.used[j] - 1); }, same);
    } else {
      store([&](int k, int j) { return copy.inverse(k, j); }, [&](int j) { return copy.order[j]; });
    }
    largest = team.warp_max(largest);
    if (team.lane() == 0) atomic_max(&copy.findings->largest_out, largest);
  }
};

/// Equilibrates the working copy of a general matrix, if it has a small row or starts again.
template <class Real, int Panel>
struct GaussJordanScaling {
  struct Scratch {
    std::uint64_t nearest;
    Votes votes;
  };

  GaussJordanCopies<Real, Panel> copies;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    const MatrixThreads<Team, 0> group(team);
    if (copies.skips(team.index())) return;
    const auto copy = copies[team.index()];
    const int n = copy.item.size;
    const std::uint32_t largest = copy.findings->before.largest;
    bool small = copies.again;
    for (int i = team.rank(); i < n && !small; i += team.size()) {
      constexpr int at_once = 16;
      std::uint32_t of_row = 0;
      // One large entry clears a row.
      for (int j = 0; j < n && (of_row == 0 || is_small_row<Real>(of_row, largest)); j += at_once) {
        ISOKERN_UNROLL
        for (int s = 0; s < at_once; ++s) {
          of_row = max(of_row, magnitude(copy.a(i, min(j + s, n - 1))));
        }
      }
      small |= is_small_row<Real>(of_row, largest);
    }
    auto& scratch = group.template scratch<Scratch>();
    if (!group.any(small, scratch.votes)) return;
    const Matrix<Real> out = copies.problem.out[copy.item];
    equilibrate(copies.again ? copies.problem.in[copy.item] : copy.a.read_only(), out, copy.scaling,
                SlicedLoops<MatrixThreads<Team, 0>>{group, scratch.nearest});
    for (int i = 0; i < n; ++i) {
      for (int j = team.rank(); j < n; j += team.size()) copy.a(i, j) = out(i, j);
    }
    for (int i = team.rank(); i < n; i += team.size()) copy.used[i] = 0;
    if (team.rank() == 0) copy.findings->before.scaled = true;
  }
};

}  // namespace isokern::linalg::detail
