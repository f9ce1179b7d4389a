#pragma once

// DenseRows::invert on a GPU. A warp takes the rows that lie together in `Batch::inverses`, and
// finds a square tile of their entries at a time, with the same operations in the same order.

#include <isokern/core/detail/tensor_cores.hpp>
#include <isokern/core/detail/tile_substitution.hpp>

#include "../fit/dense_rows.hpp"

namespace isokern::gp::detail {

/// Smaller matrices would leave most of a tile empty.
inline constexpr int least_rows_for_tiles = 24;

template <int Lanes>
struct InverseTiles {
  static constexpr int side = 32;
  using Scratch = core::TileSubstitution<double, Lanes, side>;

  static constexpr int warps = 4;

  Batch batch;
  std::int64_t count;
  int tasks_each;
  bool use_tensor_cores;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team, int task) const {
    // A team's warps take the same rows of neighbouring matrices, and so end together.
    const int matrix = task / (warps * tasks_each) * warps + task % warps;
    if (matrix >= count) return;
    const Place place = batch.places[matrix];
    const int top = task / warps % tasks_each * side;
    if (top >= place.rows) return;
    ISOKERN_NO_UNROLL
    for (int pass = 0; pass < 2; ++pass) {
      const bool forward = pass == 0;
      const Batch::Entries inverse = batch.inverse_row(place, top);
      const int start = forward ? top : place.rows - 1;
      const int direction = forward ? 1 : -1;
      const Substitution substitution{forward,
                                      place.rows - top,
                                      inverse.step,
                                      core::as_base(&inverse[start]),
                                      direction * inverse.step,
                                      core::as_base(batch.matrices + place.entries_before +
                                                    std::int64_t{start} * (place.rows + 1)),
                                      direction,
                                      direction * place.rows};
      ISOKERN_NO_UNROLL
      for (int left = 0; left < substitution.steps; left += side) solve(team, substitution, left);
    }
  }

 private:
  /// Either direction, with the columns numbered in the order of its steps.
  struct Substitution {
    bool forward;
    int steps;
    int rows;
    double* entries;
    int entry_step;
    const double* factors;
    int factor_step;
    int factor_column_step;

    /// These two repeat the last row, and the last column.
    [[nodiscard]] ISOKERN_INLINE double& entry(int i, int k) const {
      return entries[k * entry_step + core::min(i, rows - 1)];
    }
    /// What entry k weighs in the equation of column j.
    [[nodiscard]] ISOKERN_INLINE const double& factor(int k, int j) const {
      return factors[k * factor_step + core::min(j, steps - 1) * factor_column_step];
    }
  };

  template <class Team>
  ISOKERN_INLINE void solve(const Team& team, const Substitution& of, int left) const {
    using Pair = core::Neighbours<double>;
    const int steps = core::min(of.steps - left, int{side});
    core::WarpTile<double, Lanes, side> tile(team.lane());
    tile.for_each([&](int i, int j, double& sum) {
      sum = of.forward ? (i == left + j ? 1 : 0) : of.entry(i, left + core::min(j, steps - 1));
    });
    tile.add_products(
        use_tensor_cores, 0, left,
        [&](int k, int i) { return Pair{{-of.entry(i, k), -of.entry(i + 1, k)}}; },
        [&](int k, int j) { return Pair{{of.factor(k, left + j), of.factor(k, left + j + 1)}}; });
    auto& triangle = core::warp_scratch<Scratch>(team);
    triangle.load_coefficients_by_column(
        team, [&](int k, int j) { return &of.factor(left + core::min(k, steps - 1), left + j); });
    triangle.substitute(team, tile, use_tensor_cores, steps,
                        [&](int i, int k, double sum, double diagonal) {
                          const double entry = flush(of.forward ? sum / diagonal : sum);
                          if (i < of.rows) of.entry(i, left + k) = entry;
                          return -entry;
                        });
    team.warp_barrier();
  }
};

/// For a batch whose `rows_together` is the side of a tile.
template <class Exec>
void invert_in_tiles(const char* label, const Exec& exec, const Batch& batch, std::int64_t count,
                     int most_rows) {
  constexpr int lanes = core::default_lanes<Exec>;
  using Kernel = InverseTiles<lanes>;
  const int tasks_each = core::ceil_div(most_rows, Kernel::side);
  core::launch_warp_tasks<lanes, core::TeamBounds<32 * Kernel::warps, 3>>(
      label, exec, core::ceil_div(count, Kernel::warps) * Kernel::warps * tasks_each,
      sizeof(typename Kernel::Scratch),
      Kernel{batch, count, tasks_each, core::may_use_tensor_cores<double>(exec)});
}

}  // namespace isokern::gp::detail
