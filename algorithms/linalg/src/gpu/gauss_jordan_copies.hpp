#pragma once

// The working copies on which gauss_jordan_panels.hpp eliminates, and the way in and out of them.

#include "../problems.hpp"
#include "matrix_threads.hpp"

namespace isokern::linalg::detail {

/// What the kernels keep of each matrix of a queue.
template <class Real, int Panel>
struct GaussJordanCopies {
  struct Findings {
    Status verdict;
    std::uint32_t largest_in;
    std::uint32_t largest_out;
    bool scaled;
    bool repeats;
  };

  struct Copy {
    Item item;
    Matrix<Real> a;
    Matrix<Real> m;  ///< The multipliers of the current panel.
    Real* pivots;    ///< By step.
    Real* r;         ///< By step.
    int* order;      ///< By step.
    int* used;       ///< By row: 0, and k + 1 once it has held the pivot of step k.
    Scaling scaling;
    Findings* findings;

    /// Entry (k, p(j)) of the inverse, after the last step.
    [[nodiscard]] ISOKERN_INLINE Real inverse(int k, int j) const {
      return result(a(order[k], j), r[k]);
    }
  };

  Queue queue;
  GaussJordan<Real> problem;
  int rows;
  Real* values;
  int* indices;
  int* exponents;
  Findings* findings;
  bool again = false;  ///< In the second round.

  [[nodiscard]] ISOKERN_INLINE bool skips(std::int64_t position) const {
    return again && !findings[position].repeats;
  }

  [[nodiscard]] ISOKERN_INLINE std::int64_t values_each() const {
    return std::int64_t{rows} * (queue.largest + Panel + 2);
  }

  ISOKERN_INLINE Copy operator[](std::int64_t position) const {
    Real* r = values + position * values_each();
    int* order = indices + 2 * position * rows;
    const Item item = queue[position];
    return {item,
            {as_base(r + (Panel + 2) * rows), 1, rows},
            {as_base(r + 2 * rows), 1, rows},
            r + rows,
            r,
            order,
            order + rows,
            {exponents + Scaling::room * position * rows, item.size},
            findings + position};
  }
};

/// Copies each matrix in, or its results out, a strip to a team, and notes the largest magnitude.
template <class Real, int Panel, int Strip>
struct GaussJordanTransfer {
  using Copy = typename GaussJordanCopies<Real, Panel>::Copy;
  GaussJordanCopies<Real, Panel> copies;
  bool out;

  /// Calls `write(i, j, read(i, j))` over a strip, with several reads in flight at once.
  template <class Team, class Read, class Write>
  ISOKERN_INLINE static std::uint32_t transfer(const Team& team, int n, int begin, const Read& read,
                                               const Write& write) {
    constexpr int at_once = Strip < 8 ? Strip : 8;
    std::uint32_t largest = 0;
    for (int j = begin + team.warp() * at_once; j < min(begin + Strip, n);
         j += team.warps() * at_once) {
      for (int i = team.lane(); i < n; i += Team::lanes) {
        Real values[at_once];
        ISOKERN_UNROLL
        for (int s = 0; s < at_once; ++s) values[s] = j + s < n ? read(i, j + s) : Real{0};
        ISOKERN_UNROLL
        for (int s = 0; s < at_once; ++s) {
          if (j + s < n) write(i, j + s, values[s]);
          largest = max(largest, magnitude(values[s]));
        }
      }
    }
    return team.warp_max(largest);
  }

  template <class Team>
  ISOKERN_INLINE void load(const Team& team, const Copy& copy, int begin) const {
    const int n = copy.item.size;
    const Matrix<const Real> in = copies.problem.in[copy.item];
    const std::uint32_t largest = transfer(
        team, n, begin, [&](int i, int j) { return in.at(i, j, copies.problem.symmetric); },
        [&](int i, int j, Real value) { copy.a(i, j) = value; });
    if (team.lane() == 0) atomic_max(&copy.findings->largest_in, largest);
    for (int i = begin + team.rank(); i < min(begin + Strip, n); i += team.size()) copy.used[i] = 0;
  }

  template <class Team>
  ISOKERN_INLINE void store(const Team& team, const Copy& copy, int begin) const {
    const GaussJordan<Real>& problem = copies.problem;
    const Matrix<Real> x = problem.out[copy.item];
    const auto read = [&](int k, int j) {
      return problem.factor_only ? result(copy.a(copy.order[k], j)) : copy.inverse(k, j);
    };
    const std::uint32_t largest =
        transfer(team, copy.item.size, begin, read, [&](int k, int j, Real value) {
          if (problem.symmetric && k != j) value = average(value, read(j, k));
          x(k, problem.factor_only ? j : copy.order[j]) = value;
        });
    if (team.lane() == 0) atomic_max(&copy.findings->largest_out, largest);
  }

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    const int strips = ceil_div(copies.queue.largest, Strip);
    const Copy copy = copies[team.index() / strips];
    const int begin = team.index() % strips * Strip;
    out ? store(team, copy, begin) : load(team, copy, begin);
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
    const std::uint32_t largest = copy.findings->largest_in;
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
    for (int j = 0; j < n; ++j) {
      for (int i = team.rank(); i < n; i += team.size()) copy.a(i, j) = out(i, j);
    }
    for (int i = team.rank(); i < n; i += team.size()) copy.used[i] = 0;
    if (team.rank() == 0) copy.findings->scaled = true;
  }
};

}  // namespace isokern::linalg::detail
