#pragma once

// The CPU's `by_polynomial`: all the pairs of a block are read, and then tallied.

#include <cstring>
#include <numeric>

#include "block.hpp"
#include "histogram.hpp"

namespace isokern::sky::detail {

template <class Amount>
class PolynomialCounter {
 public:
  PolynomialCounter(const SimdBlock& block, const BinPolynomial& polynomial,
                    ThreadHistogram<SphereGeometry, Amount>& histogram)
      : block_(block), polynomial_(polynomial), histogram_(histogram) {}

  void count() {
    polynomial_.in_chord ? read<true>() : read<false>();
    if constexpr (is_weighed<Amount>) {
      tally_weights();
    } else {
      polynomial_.cells <= most_cells_by_comparison ? tally_by_comparison() : tally_one_by_one();
    }
  }

 private:
  /// Past this many cells, counting readings one at a time beats a SIMD pass for each cell.
  static constexpr int most_cells_by_comparison = 2 * vector_bytes;
  static constexpr int points_summed_together = 8;

  /// Fills `readings_`, and moves the pairs that they put in the wrong bin.
  template <bool InChord>
  void read() {
    const BinPolynomial polynomial = polynomial_;
    for (int j = 0; j < block_.leaf_points; ++j) {
      const LeafPoint<Floats> leaf_point = broadcast(block_.leaf_terms[j]);
      Words least_fraction = ~Words{};
      ISOKERN_UNROLL
      for (int r = 0; r < tile_registers; ++r) {
        const Words reading =
            polynomial.read<InChord>(key(block_.tile_terms[r], leaf_point)).bits();
        readings_[j][r] = reading;
        least_fraction = least(least_fraction, BinPolynomial::fraction(reading));
      }
      if (lanes_below(least_fraction, polynomial.doubt) != 0) correct_readings(j);
    }
  }

  [[nodiscard]] int cell(int i, int j) const {
    return BinPolynomial::cell(readings_[j][i / float_lanes][i % float_lanes]);
  }

  __attribute__((noinline)) void correct_readings(int j) {
    for (int r = 0; r < tile_registers; ++r) {
      const Words fractions = BinPolynomial::fraction(readings_[j][r]) | ~block_.present[r];
      for (auto lanes = lanes_below(fractions, polynomial_.doubt); lanes != 0; lanes &= lanes - 1) {
        const int i = r * float_lanes + core::lowest_bit(lanes);
        const int bin = polynomial_.first_bin + cell(i, j);
        if (bin < 0 || bin > block_.job->sums.bins || !block_.is_below(i, j, bin)) continue;
        histogram_.add(bin, -block_.pair<Amount>(i, j));
        histogram_.add(bin - 1, block_.pair<Amount>(i, j));
      }
    }
  }

  void tally_one_by_one() {
    // Neighbours in a tile tend to share a cell; a tally each keeps their additions independent.
    constexpr int ways = 4;
    std::uint16_t tallies[BinPolynomial::max_cells][ways];
    std::fill_n(tallies[0], polynomial_.cells * ways, 0);
    for (int j = 0; j < block_.leaf_points; ++j) {
      for (int i = 0; i < block_.tile_points; ++i) ++tallies[cell(i, j)][i % ways];
    }
    for (int c = 0; c < polynomial_.cells; ++c) {
      histogram_.add(polynomial_.first_bin + c, std::accumulate(tallies[c], tallies[c] + ways, 0));
    }
  }

  /// Packs the cells into bytes, and counts the bytes equal to each cell. Cell 0, where the padding
  /// lands, gets the rest.
  void tally_by_comparison() {
    constexpr int packs_a_point = tile_registers / 4;
    constexpr int together = 4;  // Cells that share each load.
    Bytes packs[leaf_size * packs_a_point];
    for (int j = 0; j < block_.leaf_points; ++j) {
      for (int p = 0; p < packs_a_point; ++p) {
        const auto cells = [&](int k) {
          return readings_[j][4 * p + k] & block_.present[4 * p + k] & BinPolynomial::cell_mask;
        };
        constexpr int shift = BinPolynomial::fraction_bits;
        packs[j * packs_a_point + p] = Bytes(cells(0) >> shift | cells(1) >> (shift - 8) |
                                             cells(2) << (16 - shift) | cells(3) << (24 - shift));
      }
    }
    const int size = block_.leaf_points * packs_a_point;
    int rest = block_.tile_points * block_.leaf_points;
    for (int c = 1; c < polynomial_.cells; c += together) {
      // A byte counts to 255.
      for (int start = 0; start < size; start += 128) {
        Bytes tallies[together] = {};
        for (int p = start; p < std::min(start + 128, size); ++p) {
          for (int k = 0; k < together; ++k) {
            count_equal(packs[p], static_cast<std::uint8_t>(c + k), tallies[k]);
          }
        }
        for (int k = 0; k < together; ++k) {
          const auto pairs = static_cast<int>(sum(tallies[k]));
          histogram_.add(polynomial_.first_bin + c + k, pairs);
          rest -= pairs;
        }
      }
    }
    histogram_.add(polynomial_.first_bin, rest);
  }

  /// Sums the tile's counted weights by cell for several of the leaf's points at once, which keeps
  /// the additions independent, and multiplies once a cell.
  void tally_weights() {
    constexpr int together = points_summed_together;
    for (int first = 0; first < block_.leaf_points; first += together) {
      const int count = std::min(together, block_.leaf_points - first);
      Words places[together][tile_registers];
      for (int k = 0; k < together; ++k) {
        for (int r = 0; r < tile_registers; ++r) {
          const Words cells =
              k < count ? readings_[first + k][r] & BinPolynomial::cell_mask : Words{};
          places[k][r] = (cells >> BinPolynomial::fraction_bits) * together + k;
        }
      }
      std::fill_n(sums_, polynomial_.cells * together, 0);
      for (int i = 0; i < block_.tile_points; ++i) {
        const std::int64_t counted_weight = block_.counted_weights[i];
        ISOKERN_UNROLL
        for (const auto& row : places) {
          std::uint32_t place = 0;
          std::memcpy(&place, reinterpret_cast<const char*>(row) + i * sizeof(place),
                      sizeof(place));
          sums_[place] += counted_weight;
        }
      }
      for (int c = 0; c < polynomial_.cells; ++c) {
        Weighed amount{};
        for (int k = 0; k < count; ++k) {
          amount = amount + pairs_with(sums_[c * together + k], block_.leaf_weights[first + k]);
        }
        histogram_.add(polynomial_.first_bin + c, amount);
      }
    }
  }

  Words readings_[leaf_size][tile_registers];
  std::int64_t sums_[is_weighed<Amount> ? BinPolynomial::max_cells * points_summed_together : 1];
  const SimdBlock& block_;
  const BinPolynomial& polynomial_;
  ThreadHistogram<SphereGeometry, Amount>& histogram_;
};

}  // namespace isokern::sky::detail
