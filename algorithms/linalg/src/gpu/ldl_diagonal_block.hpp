#pragma once

// L D L' of a diagonal block, whose triangle a team holds in registers as small tiles. A round of
// columns passes through scratch, where a thread finishes each row; the tiles then take its steps.

#include "ldl_copies.hpp"

namespace isokern::linalg::detail {

template <class Real, int Lanes, class Copies>
struct LdlDiagonalBlock {
  static constexpr int side = least_tile_side<Lanes>;
  using Tile = WarpTile<Real, Lanes, side>;
  static constexpr int round = Tile::round;

  /// The tiles are dealt out in turn, column by column, so that all stay busy as columns finish.
  static constexpr int across = Copies::capacity / side;
  static constexpr int warps = Lanes == 32 ? 4 : 1;  ///< A host's team has only one.
  static constexpr int tiles_each = ceil_div(across * (across + 1) / 2, warps);

  struct Scratch {
    /// The padding puts the lines of a round in different banks.
    using Round = Real[round][Copies::capacity + 32 / sizeof(Real)];
    alignas(16) Round unfinished;
    alignas(16) Round finished;
    alignas(16) Round multipliers;
    typename Copies::Row rows[Copies::capacity];
    Real addends[Copies::capacity];
    Real probe_sizes[Copies::capacity];
    /// These wait here by rounds, since a store to global memory would hold up the next round.
    using ByRound = Line<Real, round>[Copies::capacity / round];
    ByRound pivots;
    ByRound r;
    ByRound riding[riding_rows];
  };

  Copies copies;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    const auto copy = copies[team.index()];
    const int n = copy.item.size;
    const int start = copies.start;
    if (start > Copies::last_start(n)) return;
    const bool is_last = start == Copies::last_start(n);
    const int columns = is_last ? n - start : Copies::block;
    const Block block{copy, is_last ? columns + riding_rows : columns, columns, is_last};
    auto& scratch = *team.template scratch<Scratch>();

    // With the rows described once, the code that loads the tiles has no branch and stays short.
    for (int i = team.rank(); i < Copies::capacity; i += team.size()) {
      scratch.rows[i] = copies.row(copy, i < block.rows ? start + i : n + riding_rows);
      scratch.addends[i] = copies.addend(copy, start + i);
      if (i >= columns) continue;
      const Ldl<Real>& problem = copies.problem;
      scratch.probe_sizes[i] =
          probe_size(problem.input(copy.item, problem.b[copy.item], start + i, start + i));
    }
    team.barrier();
    Tile tiles[tiles_each];
    for_each_tile<0, across>(team, tiles, [&](Tile& tile, int top, int left) {
      tile = Tile(team.lane());
      tile.fill_by_rows([&](int i) { return scratch.rows[top + i].from(start + left); });
    });
    for_each_tile<0, across>(team, tiles, [&](Tile& tile, int top, int left) {
      if (top == left) tile.add_to_diagonal([&](int i) { return scratch.addends[top + i]; });
      tile.change_registers();
    });
    with_unit<Real>(copies.use_tensor_cores,
                    [&](auto unit) { eliminate<0>(team, scratch, block, tiles, unit); });
    for (int k = team.rank(); k < columns; k += team.size()) store_column(scratch, block, k);
  }

 private:
  struct Block {
    typename Copies::Copy copy;
    int rows;
    int columns;
    bool is_last;
  };

  /// How many tiles the columns of tiles before `column` have.
  ISOKERN_INLINE static constexpr int tiles_before(int column) {
    return column * across - column * (column - 1) / 2;
  }

  /// A byte for each warp's tile number t, with its row of tiles in the low half, and its column in
  /// the high one. Those past the last are above the diagonal, where nothing reads them.
  ISOKERN_INLINE static constexpr std::uint32_t places(int t) {
    std::uint32_t bytes = 0;
    for (int warp = 0; warp < warps; ++warp) {
      const int number = t * warps + warp;
      int column = 0;
      while (column + 1 < across && tiles_before(column + 1) <= number) ++column;
      const int row = (column + number - tiles_before(column)) % across;
      bytes |= static_cast<std::uint32_t>(row | column << 4) << 8 * warp;
    }
    return bytes;
  }

  /// Calls `visit(tile, top, left)` for this warp's tiles in the columns of tiles from `First` up
  /// to `End`, and perhaps for one on either side.
  template <int First, int End, int T = tiles_before(First) / warps, class Team, class Visit>
  ISOKERN_INLINE static void for_each_tile(const Team& team, Tile (&tiles)[tiles_each],
                                           const Visit& visit) {
    constexpr std::uint32_t of_warps = places(T);
    const std::uint32_t own = of_warps >> 8 * team.warp();
    visit(tiles[T], side * (own & 15), side * (own >> 4 & 15));
    if constexpr ((T + 1) * warps < tiles_before(End)) {
      for_each_tile<First, End, T + 1>(team, tiles, visit);
    }
  }

  /// From a column of tiles on. Each has its own code, in which the finished tiles take no part.
  template <int Column, class Team, class Unit>
  ISOKERN_INLINE void eliminate(const Team& team, Scratch& scratch, const Block& block,
                                Tile (&tiles)[tiles_each], Unit unit) const {
    ISOKERN_NO_UNROLL
    for (int first = Column * side; first < (Column + 1) * side; first += round) {
      if (first >= block.columns) return;
      for_each_tile<Column, Column + 1>(team, tiles, [&](Tile& tile, int top, int left) {
        tile.template for_each_in_round<0>(first - left, [&](int i, int s, Real entry) {
          scratch.unfinished[s][top + i] = entry;
        });
      });
      team.barrier();
      ISOKERN_NO_UNROLL
      for (int i = first + team.rank(); i < block.rows; i += team.size()) {
        finish_round(scratch, block, i, first);
      }
      team.barrier();
      for_each_tile<Column, across>(team, tiles, [&](Tile& tile, int top, int left) {
        tile.add_round(
            unit, 0,
            [&](int s, int i) { return Neighbours<Real>::load(&scratch.finished[s][top + i]); },
            [&](int s, int j) {
              return Neighbours<Real>::load(&scratch.multipliers[s][left + j]);
            });
      });
    }
    if constexpr (Column + 1 < across) {
      eliminate<Column + 1>(team, scratch, block, tiles, unit);
    }
  }

  /// Row i of the columns from `first` on. Every thread repeats the steps of the round's own rows,
  /// so that none waits for another's.
  ISOKERN_INLINE void finish_round(Scratch& scratch, const Block& block, int i, int first) const {
    Real pivot_rows[round][round];
    Real row[round];
    ISOKERN_UNROLL
    for (int s = 0; s < round; ++s) {
      ISOKERN_UNROLL
      for (int t = s; t < round; ++t) pivot_rows[t][s] = scratch.unfinished[s][first + t];
      row[s] = scratch.unfinished[s][i];
    }
    Real r[round];
    ISOKERN_UNROLL
    for (int s = 0; s < round; ++s) {
      r[s] = 1 / pivot_rows[s][s];
      if (i == block.columns + row_of_probe)
        row[s] = probe_entry(row[s], scratch.probe_sizes[first + s]);
      scratch.finished[s][i] = row[s];
      scratch.multipliers[s][i] = multiplier_of(row[s], r[s]);
      ISOKERN_UNROLL
      for (int t = s + 1; t < round; ++t) {
        const Real m = multiplier_of(pivot_rows[t][s], r[s]);
        ISOKERN_UNROLL
        for (int u = t; u < round; ++u) {
          pivot_rows[u][t] = eliminated(pivot_rows[u][t], m, pivot_rows[u][s]);
        }
        row[t] = eliminated(row[t], m, row[s]);
      }
    }
    keep_round(scratch, block, i, first, row, r, pivot_rows);
  }

  /// What later kernels need: the multipliers for the rows below, and of W only the pivots, r and
  /// the riding rows, unless the factors are wanted.
  ISOKERN_INLINE void keep_round(Scratch& scratch, const Block& block, int i, int first,
                                 const Real (&row)[round], const Real (&r)[round],
                                 const Real (&pivot_rows)[round][round]) const {
    if (i == first) {
      scratch.r[first / round].assign(r);
      ISOKERN_UNROLL
      for (int s = 0; s < round; ++s) scratch.pivots[first / round][s] = pivot_rows[s][s];
    }
    if (i >= block.columns) scratch.riding[i - block.columns][first / round].assign(row);
    if (!block.is_last) {
      Real* const multipliers = as_base(&block.copy.multipliers(i, first));
      ISOKERN_UNROLL
      for (int s = 0; s < round; ++s) {
        if (i > first + s) multipliers[s * Copies::block] = multiplier_of(row[s], r[s]);
      }
    }
    if (copies.problem.factors.data == nullptr) return;
    ISOKERN_UNROLL
    for (int s = 0; s < round; ++s) {
      if (first + s < block.columns)
        block.copy.w(copies.start + i, copies.start + first + s) = row[s];
    }
  }

  ISOKERN_INLINE void store_column(Scratch& scratch, const Block& block, int k) const {
    Real* const column = &block.copy.w(0, copies.start + k);
    const int n = block.copy.item.size;
    column[copies.start + k] = scratch.pivots[k / round][k % round];
    column[n + row_of_r] = scratch.r[k / round][k % round];
    if (block.is_last) {
      for (int row = 0; row < riding_rows; ++row)
        column[n + row] = scratch.riding[row][k / round][k % round];
    } else {
      block.copy.multipliers(k, k) = scratch.probe_sizes[k];
    }
  }
};

}  // namespace isokern::linalg::detail
