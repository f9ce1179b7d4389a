#pragma once

// A tile of a matrix product in the registers of a warp. Each entry takes its terms by a chain of
// fma in rising k, which is also how float64 tensor cores compute; see tensor_cores.hpp.

#include <isokern/core/detail/bits.hpp>
#include <isokern/core/detail/math.hpp>
#include <isokern/core/detail/product_units.hpp>
#include <type_traits>

namespace isokern::detail {

/// Two neighbouring entries, the first at an even index, which one load or store moves.
template <class Real>
struct alignas(2 * sizeof(Real)) Neighbours {
  Real entry[2];

  /// Those at `first`, which must be aligned for both.
  ISOKERN_INLINE static Neighbours load(const Real* first) {
#ifdef ISOKERN_GPU_PASS
    return *reinterpret_cast<const Neighbours*>(first);
#else
    return {{first[0], first[1]}};
#endif
  }

  ISOKERN_INLINE void store(Real* first) const {
#ifdef ISOKERN_GPU_PASS
    *reinterpret_cast<Neighbours*>(first) = *this;
#else
    first[0] = entry[0];
    first[1] = entry[1];
#endif
  }
};

template <int Lanes>
inline constexpr int least_tile_side = Lanes == 32 ? 16 : 4;

/// The lanes form a grid. Within each square `block` of the tile, a lane holds two neighbouring
/// rows of four neighbouring columns, as the tensor cores require.
template <class Real, int Lanes, int Rows, int Columns = Rows>
class WarpTile {
 public:
  static constexpr int block = least_tile_side<Lanes>;
  /// So many terms of each entry are added at a time.
  static constexpr int round = 4;

  /// Its entries start unset.
  WarpTile() = default;
  ISOKERN_INLINE explicit WarpTile(int lane)
      : down_(static_cast<unsigned>(lane) / lanes_across),
        across_(static_cast<unsigned>(lane) % lanes_across) {}

  /// Calls `visit(i, j, entries)` for this lane's entries (i, j) and (i + 1, j).
  template <class Visit>
  ISOKERN_INLINE void for_each_pair(const Visit& visit) {
    ISOKERN_UNROLL
    for (int u = 0; u < blocks_down; ++u) {
      ISOKERN_UNROLL
      for (int c = 0; c < 4 * blocks_across; ++c) {
        visit(own_pair(u), own_column(c), sums_[u][c / 4][c % 4]);
      }
    }
  }

  /// Calls `visit(i, j, entry)` for each of them.
  template <class Visit>
  ISOKERN_INLINE void for_each(const Visit& visit) {
    for_each_pair([&](int i, int j, Neighbours<Real>& pair) {
      visit(i, j, pair.entry[0]);
      visit(i + 1, j, pair.entry[1]);
    });
  }

  /// Calls `visit.template operator()<Left>()` with the first column of each block in turn.
  template <int Left = 0, class Visit>
  ISOKERN_INLINE static void for_each_block(const Visit& visit) {
    visit.template operator()<Left>();
    if constexpr (Left + block < Columns) for_each_block<Left + block>(visit);
  }

  /// Calls `visit(i, j - first, entry)` for this lane's entries in the round of columns from
  /// `first` on, if that is in the block at `Left`.
  template <int Left, class Visit>
  ISOKERN_INLINE void for_each_in_round(int first, const Visit& visit) {
    if (first != Left + round * across_) return;
    ISOKERN_UNROLL
    for (int t = 0; t < 2 * blocks_down * round; ++t) {
      const int row = t / round;
      visit(own_pair(row / 2) + row % 2, t % round,
            sums_[row / 2][Left / block][t % round].entry[row % 2]);
    }
  }

  /// Sets entry (i, j) to `row(i)(j)`, with one call of `row` for each of this lane's rows.
  template <class Row>
  ISOKERN_INLINE void fill_by_rows(const Row& row) {
    ISOKERN_UNROLL
    for (int s = 0; s < 2 * blocks_down; ++s) {
      const auto entry_of = row(own_pair(s / 2) + s % 2);
      ISOKERN_UNROLL
      for (int c = 0; c < 4 * blocks_across; ++c) {
        sums_[s / 2][c / 4][c % 4].entry[s % 2] = entry_of(own_column(c));
      }
    }
  }

  /// Adds `addend(i)` to each entry (i, i).
  template <class Addend>
  ISOKERN_INLINE void add_to_diagonal(const Addend& addend) {
    ISOKERN_UNROLL
    for (int s = 0; s < 2 * blocks_down; ++s) {
      const int i = own_pair(s / 2) + s % 2;
      const Real of_row = addend(i);
      ISOKERN_UNROLL
      for (int c = 0; c < 4; ++c) {
        if (own_column(s / 2 * 4 + c) == i) sums_[s / 2][s / 2][c].entry[s % 2] += of_row;
      }
    }
  }

  /// entry(i, j) = fma(L(k, i), R(k, j), entry(i, j)) for k from `begin` up to `end`, which are a
  /// whole number of rounds apart. An entry that is zero may get either sign. All lanes must call.
  ///
  /// `left(k, i)` gives L(k, i) and L(k, i + 1) as Neighbours, for an even i; likewise `right`.
  template <class Left, class Right>
  ISOKERN_INLINE void add_products(bool use_tensor_cores, int begin, int end, const Left& left,
                                   const Right& right) {
    if (begin >= end) return;
    in_rounds(use_tensor_cores, [&](auto unit) {
      ISOKERN_UNROLL_BY_4
      for (int k = begin; k < end; k += round) add_round(unit, k, left, right);
    });
  }

  /// Runs `loop(unit)`, a loop of the caller's over `add_round`.
  template <class Loop>
  ISOKERN_INLINE void in_rounds(bool use_tensor_cores, const Loop& loop) {
    with_unit<Real>(use_tensor_cores, [&]<class Unit>(Unit unit) {
      if constexpr (!std::is_same_v<Unit, ByFma>) change_registers();
      loop(unit);
      if constexpr (!std::is_same_v<Unit, ByFma>) change_registers();
    });
  }

  /// Adds the round of terms from `first` on, to all but the first `Skipped` columns.
  template <int Skipped = 0, class Left, class Right>
  ISOKERN_INLINE void add_round(ByFma /*unit*/, int first, const Left& left, const Right& right) {
    if constexpr (sizeof(Real) == 4) {
      ISOKERN_UNROLL
      for (int s = 0; s < round; ++s) add_term<Skipped>(first + s, left, right);
    } else {  // Rolled, to leave the kernel's registers to its loop on tensor cores.
      ISOKERN_NO_UNROLL
      for (int s = 0; s < round; ++s) add_term<Skipped>(first + s, left, right);
    }
  }

  /// Each lane across brings one term of the round. An instruction takes a block's even columns, or
  /// its odd ones.
  template <int Skipped = 0, class Left, class Right>
  ISOKERN_INLINE void add_round(OnTensorCores unit, int first, const Left& left,
                                const Right& right) {
    Neighbours<Real> of_rows[blocks_down];
    Neighbours<Real> of_columns[blocks_across];
    ISOKERN_UNROLL
    for (int u = 0; u < blocks_down; ++u) of_rows[u] = left(first + across_, own_pair(u));
    ISOKERN_UNROLL
    for (int v = Skipped / block; v < blocks_across; ++v)
      of_columns[v] = right(first + across_, own_pair(v));
    ISOKERN_UNROLL
    for (int u = 0; u < blocks_down; ++u) {
      ISOKERN_UNROLL
      for (int c = 2 * Skipped / block; c < 2 * blocks_across; ++c) {
        multiply_16x8x4(unit, of_rows[u].entry, of_columns[c / 2].entry[c % 2],
                        sums_[u][c / 2][c % 2].entry, sums_[u][c / 2][c % 2 + 2].entry);
      }
    }
  }

  /// Loads and tensor cores pair up registers differently. Without a real operation between them,
  /// the compiler moves every sum to and fro in each round. `in_rounds` calls this for its tile.
  ISOKERN_INLINE void change_registers() {
    for_each([](int /*i*/, int /*j*/, Real& sum) { sum += 0; });
  }

 private:
  static constexpr int lanes_across = block / 4;
  static constexpr int blocks_down = Rows / block;
  static constexpr int blocks_across = Columns / block;
  static_assert(block == 2 * Lanes / lanes_across && Rows % block == 0 && Columns % block == 0);

  [[nodiscard]] ISOKERN_INLINE int own_pair(int in_block) const {
    return in_block * block + 2 * down_;
  }
  [[nodiscard]] ISOKERN_INLINE int own_column(int c) const {
    return c / 4 * block + 4 * across_ + c % 4;
  }

  template <int Skipped, class Left, class Right>
  ISOKERN_INLINE void add_term(int k, const Left& left, const Right& right) {
    Neighbours<Real> of_rows[blocks_down];
    ISOKERN_UNROLL
    for (int u = 0; u < blocks_down; ++u) of_rows[u] = left(k, own_pair(u));
    ISOKERN_UNROLL
    for (int c = 4 * Skipped / block; c < 4 * blocks_across; c += 2) {
      const Neighbours<Real> columns = right(k, own_column(c));
      ISOKERN_UNROLL
      for (int u = 0; u < blocks_down; ++u) {
        add_multiple(of_rows[u], columns.entry[0], sums_[u][c / 4][c % 4]);
        add_multiple(of_rows[u], columns.entry[1], sums_[u][c / 4][c % 4 + 1]);
      }
    }
  }

  ISOKERN_INLINE static void add_multiple(const Neighbours<Real>& of_rows, Real factor,
                                          Neighbours<Real>& sums) {
    sums.entry[0] = fma(of_rows.entry[0], factor, sums.entry[0]);
    sums.entry[1] = fma(of_rows.entry[1], factor, sums.entry[1]);
  }

  int down_;
  int across_;
  Neighbours<Real> sums_[blocks_down][blocks_across][4];
};

}  // namespace isokern::detail
