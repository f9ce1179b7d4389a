#pragma once

// The steps of a triangular system within a square WarpTile, where each column waits for those
// before it. A round of columns is dealt to the lanes by rows and finished; the later columns then
// take its steps as a product.

#include <isokern/core/detail/async_copy.hpp>
#include <isokern/core/detail/warp_tile.hpp>

namespace isokern::detail {

/// A warp's scratch for such a system. All lanes must call each member.
template <class Real, int Lanes, int Side>
class TileSubstitution {
 public:
  using Tile = WarpTile<Real, Lanes, Side>;

  /// Copies coefficient(k, j), for j >= k, from `address(k, j)` in global memory, two at a
  /// time.
  template <class Team, class Address>
  ISOKERN_INLINE void load_coefficients(const Team& team, const Address& address) {
    constexpr unsigned pieces_a_line = Side / 2;
    team.warp_barrier();
    ISOKERN_UNROLL
    for (unsigned first = 0; first < Side * pieces_a_line; first += Lanes) {
      const int k = first / pieces_a_line + team.lane() / pieces_a_line;
      const int j = (first + team.lane()) % pieces_a_line * 2;
      if (j + 1 >= k) start_copy<2>(&coefficients_[k][j], address(k, j));
    }
    end_batch_of_copies();
    wait_for_copies<0>();
  }

  /// The same, one at a time, where those of neighbouring k lie together.
  template <class Team, class Address>
  ISOKERN_INLINE void load_coefficients_by_column(const Team& team, const Address& address) {
    constexpr int across = min(Lanes, 8);
    team.warp_barrier();
    for (int k = team.lane() % across; k < Side; k += across) {
      ISOKERN_UNROLL
      for (int left = 0; left < Side; left += Lanes / across) {
        const int j = left + team.lane() / across;
        if (j >= k) start_copy<1>(&coefficients_[k][j], address(k, j));
      }
    }
    end_batch_of_copies();
    wait_for_copies<0>();
  }

  /// For each k below `steps` and each row i, x = finish(i, k, entry(i, k), coefficient(k, k)), and
  /// then entry(i, j) = fma(x, coefficient(k, j), entry(i, j)) for j > k. The tile is spoilt.
  template <class Team, class Finish>
  ISOKERN_INLINE void substitute(const Team& team, Tile& tile, bool use_tensor_cores, int steps,
                                 const Finish& finish) {
    const auto finished = [&](int k, int i) { return Neighbours<Real>::load(&columns_[k][i]); };
    tile.in_rounds(use_tensor_cores, [&](auto unit) {
      Tile::for_each_block([&]<int Left>() {
        ISOKERN_NO_UNROLL
        for (int first = Left; first < min(Left + Tile::block, steps); first += round) {
          team.warp_barrier();
          tile.template for_each_in_round<Left>(
              first, [&](int i, int s, Real entry) { columns_[s][i] = entry; });
          team.warp_barrier();
          for (int w = 0; w < Side / Lanes; ++w)
            finish_round(team.lane() + w * Lanes, first, steps, finish);
          team.warp_barrier();
          if (first + round >= steps) break;
          tile.template add_round<Left>(unit, 0, finished, [&](int k, int j) {
            return Neighbours<Real>::load(&coefficients_[first + k][j]);
          });
        }
      });
    });
  }

 private:
  static constexpr int round = Tile::round;

  template <class Finish>
  ISOKERN_INLINE void finish_round(int i, int first, int steps, const Finish& finish) {
    Real row[round];
    ISOKERN_UNROLL
    for (int s = 0; s < round; ++s) row[s] = columns_[s][i];
    ISOKERN_UNROLL
    for (int s = 0; s < round; ++s) {
      const Real* const line = &coefficients_[first + s][first];
      if (first + s < steps) row[s] = finish(i, first + s, row[s], line[s]);
      ISOKERN_UNROLL
      for (int t = s + 1; t < round; ++t) row[t] = fma(row[s], line[t], row[t]);
    }
    ISOKERN_UNROLL
    for (int s = 0; s < round; ++s) columns_[s][i] = row[s];
  }

  /// The padding puts the lines of a round in different banks.
  static constexpr int line_size = Side + 32 / sizeof(Real);

  alignas(16) Real coefficients_[Side][line_size];
  alignas(16) Real columns_[round][line_size];
};

}  // namespace isokern::detail
