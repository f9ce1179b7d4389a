#pragma once

// Gauss-Jordan elimination in registers, for small matrices that are row-major or interleaved. Its
// workers would use one number of each memory sector that they touch. So the team first copies its
// matrices to scratch, in the order in which they lie in memory, and copies the results back alike.

#include "gauss_jordan_registers.hpp"

namespace isokern::linalg::detail {

/// The place of a group's one matrix, with the members of Operand.
template <class T>
struct InScratch {
  T* data;
  int leading;

  template <class Entry>
  ISOKERN_INLINE static Entry* base(Entry* address) {
    return address;
  }
  ISOKERN_INLINE static bool is_square() { return true; }
  ISOKERN_INLINE Matrix<T> operator[](const Item& /*item*/) const { return {data, 1, leading}; }
};

template <class Real, Task Does, int Columns, int WorkersPerThread>
struct GaussJordanStaged {
  using Kernel = GaussJordanInRegisters<Real, Does, Columns, 1, WorkersPerThread, InScratch>;
  static constexpr int width = Kernel::width;
  static_assert(width != 0);
  /// Both are odd, so that neighbouring threads use different banks along any axis.
  static constexpr int leading = Columns + 1;
  static constexpr int numbers_each = Columns * leading + 1;
  static constexpr std::size_t group_bytes = sizeof(typename Kernel::Scratch);

  static constexpr int warps = 4;
  /// A team on a host is one warp.
  template <class Team>
  static constexpr int groups_in = (Team::lanes == 32 ? warps : 1) * Team::lanes / width;

  Queue queue;
  GaussJordan<Real> problem;

  /// Calls `copy(line, its step, staged line, its step, begin, end)` for the rows or columns that
  /// are
  /// this thread's share of the team's matrices.
  template <class Team, class T, class Copy>
  ISOKERN_INLINE void for_each_line(const Team& team, const Operand<T>& matrices, Real* tiles,
                                    bool lower_only, const Copy& copy) const {
    constexpr unsigned groups = groups_in<Team>;
    const unsigned rank = team.rank();
    const bool interleaved = matrices.stride > 0 && matrices.stride < queue.largest;
    const unsigned group = interleaved ? rank & (groups - 1) : rank / width;
    const Item item = item_or_empty(queue, std::int64_t{team.index()} * groups + group);
    const Matrix<T> matrix = matrices[item];
    // Neighbouring threads go along the shorter step.
    const bool by_rows = matrix.column_step < matrix.row_step;
    const Matrix<Real> tile{tiles + group * numbers_each, 1, leading};
    const Matrix<T> from = by_rows ? matrix.transposed() : matrix;
    const Matrix<Real> to = by_rows ? tile.transposed() : tile;
    ISOKERN_UNROLL
    for (int w = 0; w < WorkersPerThread; ++w) {
      const int i = (interleaved ? rank / groups : rank % width) + w * width;
      if (i >= item.size) continue;
      const int begin = lower_only && by_rows ? i : 0;
      const int end = lower_only && !by_rows ? i + 1 : item.size;
      copy(&from(i, 0), from.column_step, &to(i, 0), to.column_step, begin, end);
    }
  }

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    Real* const tiles = team.template scratch<Real>(groups_in<Team> * group_bytes);
    for_each_line(team, problem.in, tiles, Kernel::symmetric && !problem.checks_symmetry,
                  [](const Real* from, int from_step, Real* to, int to_step, int begin, int end) {
                    copy_line(from, from_step, to, to_step, begin, end);
                  });
    team.barrier();
    Real* const own = tiles + static_cast<unsigned>(team.rank()) / width * numbers_each;
    const GaussJordanRules<Real>& rules = problem;
    Kernel(queue, {rules,
                   {own, leading},
                   {own, leading},
                   problem.status,
                   problem.condition,
                   problem.row_order})(team);
    team.barrier();
    for_each_line(team, problem.out, tiles, false,
                  [](Real* to, int to_step, const Real* from, int from_step, int begin, int end) {
                    copy_line(from, from_step, to, to_step, begin, end);
                  });
  }

  /// All reads are in flight before the first write.
  ISOKERN_INLINE static void copy_line(const Real* from, int from_step, Real* to, int to_step,
                                       int begin, int end) {
    Real values[Columns];
    ISOKERN_UNROLL
    for (int j = 0; j < Columns; ++j)
      values[j] = j >= begin && j < end ? from[j * from_step] : Real{0};
    ISOKERN_UNROLL
    for (int j = 0; j < Columns; ++j) {
      if (j < end) to[j * to_step] = values[j];
    }
  }

  template <int Lanes, class Bounds = TeamBounds<>, class Exec>
  void launch(const Exec& exec) const {
    launch_warp_teams<Lanes, Bounds>(
        "isokern::linalg::gauss_jordan::staged", exec,
        group_shape<Exec, Lanes, width>(queue.count, warps,
                                        group_bytes + numbers_each * sizeof(Real)),
        *this);
  }
};

}  // namespace isokern::linalg::detail
