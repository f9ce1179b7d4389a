#pragma once

// Other ways to count pairs. Each visits every pair, and none sorts.

#include <cstdint>
#include <span>
#include <vector>

namespace isokern::baseline {

struct UnitVector {
  double x, y, z;
};

/// Positions in degrees, as unit vectors.
std::vector<UnitVector> unit_vectors(std::span<const double> ra, std::span<const double> dec);

/// Finds a bin from the squared chord: a table gives a first guess, and comparisons finish.
/// The edges must run from 0 to 180 degrees.
struct ChordTable {
  static constexpr int cells_per_unit = 1 << 13;

  explicit ChordTable(std::span<const double> edges);

  std::vector<std::uint16_t> first_bin;  ///< For each cell of the squared chord.
  std::vector<double> upper_edges;       ///< Squared chords.
};

/// The pairs of `first` and `second`; if those are one array, its pairs of distinct rows.
struct SkyPairs {
  std::span<const UnitVector> first;
  std::span<const UnitVector> second;

  [[nodiscard]] bool distinct_rows() const { return first.data() == second.data(); }
};

using PairCounts = std::vector<std::int64_t>;

/// One CPU thread, in float64.
PairCounts count_with_scalar_loop(const SkyPairs& pairs, const ChordTable& table);

/// CUDA, with the upload: tiles and a histogram in shared memory, in float64.
PairCounts count_with_float64_tiles(const SkyPairs& pairs, const ChordTable& table);

/// CUDA, with the upload: float32 acos and one global atomic a pair, for even bins. It is inexact.
PairCounts count_with_global_atomics(const SkyPairs& pairs, int bins);

}  // namespace isokern::baseline
