#include "../dense/query_blocks.hpp"

#include <isokern/core/detail/simd.hpp>

namespace isokern::gp::detail::ISOKERN_SIMD_LEVEL {
namespace {

namespace simd = core::simd;
using Lanes = simd::Vector<double>;

constexpr int lanes = simd::width<double>;

// A tile of sums has these rows, and these vectors of queries; with AVX2 it fills the registers.
constexpr int tile_rows = 6;
constexpr int tile_vectors = 2;
constexpr int panel_columns = query_panel_columns;
static_assert(panel_columns % tile_rows == 0);

using TileRow = Lanes[tile_vectors];
struct Tile {
  TileRow row[tile_rows];
};

/// The entries of L that a tile's rows have in a panel. Rows past the last are 0.
using PackedRows = double[panel_columns][tile_rows];

/// Those of reading `row` with the queries in vector `v`.
ISOKERN_INLINE Lanes covariances(QueryBlock& block, int row, int v) {
  const Point reading = block.slot.input(row);
  const Prior& prior = block.prior;
  const int dimensions = block.slot.dimensions();
  if (prior.terms != nullptr) {
    const auto axis = [&](int k) { return simd::vectors(block.inputs[k])[v]; };
    return covariance(*prior.terms, PointOf<Lanes>{{axis(0), axis(1), axis(2)}}, reading);
  }
  Lanes each{};
  if (dimensions == 1) {
    each = simd::vector_abs(simd::vectors(block.inputs[0])[v] - reading.x[0]) * prior.rate;
  } else {
    for (int lane = 0; lane < lanes; ++lane)
      each[lane] = scaled_distance(prior.rate, block.input(v * lanes + lane), reading, dimensions);
  }
  return prior.variance * correlation(prior.kernel, each);
}

void pack(const QueryBlock& block, int top, int first, int end, PackedRows& packed) {
  const double* column = block.slot.column(first) + top;
  for (int j = first; j < end; column += block.slot.column_step(j++)) {
    simd::prefetch(column, 2 * tile_rows, 1);
    if (top + tile_rows <= block.rows) {
      for (int r = 0; r < tile_rows; ++r) packed[j - first][r] = column[r];
    } else {
      for (int r = 0; r < tile_rows; ++r)
        packed[j - first][r] = top + r < block.rows ? column[r] : 0;
    }
  }
}

ISOKERN_INLINE void eliminate_columns(Tile& sums, const PackedRows& packed, const TileRow* entries,
                                      int columns) {
  Lanes held[tile_rows][tile_vectors];
  ISOKERN_UNROLL
  for (int k = 0; k < tile_rows * tile_vectors; ++k)
    held[k / tile_vectors][k % tile_vectors] = sums.row[k / tile_vectors][k % tile_vectors];
  for (int j = 0; j < columns; ++j) {
    ISOKERN_UNROLL
    for (int r = 0; r < tile_rows; ++r) {
      ISOKERN_UNROLL
      for (int v = 0; v < tile_vectors; ++v)
        held[r][v] = eliminate(held[r][v], entries[j][v], simd::broadcast(packed[j][r]));
    }
  }
  ISOKERN_UNROLL
  for (int k = 0; k < tile_rows * tile_vectors; ++k)
    sums.row[k / tile_vectors][k % tile_vectors] = held[k / tile_vectors][k % tile_vectors];
}

/// Turns the sums of the rows from `top`, which lack only each other's terms, into `entries`.
void finish_tile(QueryBlock& block, int top, int tile, const Tile& sums, TileRow* entries) {
  const Slot& slot = block.slot;
  for (int r = 0; r < tile_rows && top + r < block.rows; ++r) {
    const int row = top + r;
    for (int v = 0; v < tile_vectors; ++v) {
      Lanes sum = sums.row[r][v];
      for (int c = 0; c < r; ++c)
        sum = eliminate(sum, entries[c][v], simd::broadcast(slot.column(top + c)[row]));
      const Lanes entry = entries[r][v] = flush(sum * slot.column(row)[row]);
      condition(simd::vectors(block.means)[tile * tile_vectors + v],
                simd::vectors(block.variances)[tile * tile_vectors + v], entry,
                simd::broadcast(slot.weights()[row]));
    }
  }
}

}  // namespace

void predict_on_lanes(QueryBlock& block, double* room) {
  const int tiles = core::ceil_div(block.count, tile_vectors * lanes);
  while (reinterpret_cast<std::uintptr_t>(room) % simd::vector_bytes != 0) ++room;
  auto* const sums = reinterpret_cast<Tile*>(room);
  for (int q = 0; q < block.count; ++q) {
    block.means[q] = block.prior.mean;
    block.variances[q] = variance_at(block.prior, block.input(q));
  }
  for (int row = 0; row < core::ceil_div(block.rows, tile_rows) * tile_rows; ++row) {
    for (int v = 0; v < tiles * tile_vectors; ++v) {
      sums[row / tile_rows * tiles + v / tile_vectors].row[row % tile_rows][v % tile_vectors] =
          row < block.rows ? covariances(block, row, v) : Lanes{};
    }
  }
  auto* const entries = reinterpret_cast<TileRow(*)[panel_columns]>(
      sums + core::ceil_div(block.rows, tile_rows) * tiles);
  PackedRows packed;
  for (int first = 0; first < block.rows; first += panel_columns) {
    for (int top = first; top < block.rows; top += tile_rows) {
      const int columns = core::min(top - first, panel_columns);
      pack(block, top, first, first + columns, packed);
      for (int tile = 0; tile < tiles; ++tile) {
        Tile& own = sums[top / tile_rows * tiles + tile];
        eliminate_columns(own, packed, entries[tile], columns);
        if (columns < panel_columns) finish_tile(block, top, tile, own, entries[tile] + columns);
      }
    }
  }
}

void means_on_lanes(QueryBlock& block, const double* solution) {
  Lanes* const means = simd::vectors(block.means);
  const int vectors = core::ceil_div(block.count, lanes);
  for (int v = 0; v < vectors; ++v) means[v] = simd::broadcast(block.prior.mean);
  for (int row = 0; row < block.rows; ++row) {
    for (int v = 0; v < vectors; ++v)
      means[v] = core::fma(covariances(block, row, v), simd::broadcast(solution[row]), means[v]);
  }
}

}  // namespace isokern::gp::detail::ISOKERN_SIMD_LEVEL
