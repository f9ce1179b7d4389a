#pragma once

// A look at every row of two catalogues for very close pairs, at a small part of a count's cost.
// Space is cut into cubes. The first row of the smaller catalogue in each cube stands in a hash
// table, and each row of the larger is measured against the one in its own cube. So the work is
// linear however the rows crowd, and the result does not depend on the order of the threads.

#include <array>
#include <bit>
#include <isokern/core/detail/hash.hpp>
#include <isokern/core/detail/intrinsics.hpp>
#include <isokern/core/detail/launch.hpp>
#include <isokern/core/workspace.hpp>

#include "separation.hpp"

namespace isokern::sky::detail {

/// Rings of separation around a point. The last is the rest of its cube.
inline constexpr int rings = 5;

struct ClosePairs {
  std::int64_t cubes = 0;  ///< That hold a row of the smaller catalogue.
  std::int64_t in_ring[rings] = {};
};

class Cubes {
 public:
  /// `side` is in degrees, and at least 1e-3.
  explicit Cubes(double side) : per_radian_(core::degrees_per_radian / side) {}

  /// Of the cube that holds `p`.
  [[nodiscard]] KOKKOS_FUNCTION std::uint64_t hash(const Vector<double>& p) const {
    // The offset keeps the faces of the cubes off the equator and the prime meridian.
    const auto along = [&](double x) {
      return std::uint64_t(static_cast<std::int32_t>((x + 1.0471975511966) * per_radian_));
    };
    return core::hashed(0, along(p.x) << 42 | along(p.y) << 21 | along(p.z));
  }

 private:
  double per_radian_;
};

/// An entry has the high bits of a cube's hash above the number of a point of `tree`. Its first
/// place depends on those bits alone, so cubes that share them always share an entry.
template <class Grid>
struct CubeTable {
  static constexpr std::uint64_t empty = 0;
  Tree tree;
  Grid cubes;
  std::uint64_t* entries;
  int size_bits;
  std::uint64_t point_mask;

  [[nodiscard]] KOKKOS_FUNCTION std::uint64_t key(const Vector<double>& p) const {
    return (cubes.hash(p) & ~point_mask) | (point_mask + 1);
  }
  [[nodiscard]] KOKKOS_FUNCTION std::uint64_t* entry(std::uint64_t key, std::uint64_t probe) const {
    return entries + (((key >> (64 - size_bits)) + probe) & ((std::uint64_t{1} << size_bits) - 1));
  }

  /// The point that stands for the cube of `key`, or -1.
  [[nodiscard]] KOKKOS_FUNCTION std::int64_t find(std::uint64_t key) const {
    std::uint64_t found = *entry(key, 0);
    for (std::uint64_t probe = 1; (found & ~point_mask) != key; ++probe) {
      if (found == empty) return -1;
      found = *entry(key, probe);
    }
    return static_cast<std::int64_t>(found & point_mask);
  }

  /// Calls `visit(point, key)` for the points of a leaf of `of`.
  template <class Visit>
  KOKKOS_FUNCTION void for_each_key(const Tree& of, std::int64_t leaf, const Visit& visit) const {
    const std::int64_t first = leaf * leaf_size;
    const std::int64_t size = of.node(0, leaf).size;
    if constexpr (core::in_gpu_code) {
      for (std::int64_t k = 0; k < size; ++k) visit(first + k, key(of.point(first + k)));
    } else {
      // A CPU has no other threads to hide the wait for the entries.
      std::uint64_t keys[leaf_size];
      for (std::int64_t k = 0; k < size; ++k) {
        keys[k] = key(of.point(first + k));
        __builtin_prefetch(entry(keys[k], 0));
      }
      for (std::int64_t k = 0; k < size; ++k) visit(first + k, keys[k]);
    }
  }
};

template <class Grid>
struct EnterLeaf {
  CubeTable<Grid> table;
  std::int64_t stride;
  std::int64_t* cubes_found;

  KOKKOS_FUNCTION void operator()(std::int64_t leaf) const {
    std::int64_t cubes = 0;
    table.for_each_key(table.tree, leaf * stride, [&](std::int64_t point, std::uint64_t key) {
      for (std::uint64_t probe = 0;; ++probe) {
        std::uint64_t* entry = table.entry(key, probe);
        const std::uint64_t old =
            core::atomic_compare_exchange(entry, CubeTable<Grid>::empty, key | point);
        if (old == CubeTable<Grid>::empty) {
          ++cubes;
          return;
        }
        if ((old & ~table.point_mask) == key) {
          core::atomic_min(entry, key | point);
          return;
        }
      }
    });
    core::atomic_add(cubes_found, cubes);
  }
};

/// Enters every `stride`th leaf of `tree`, which is not empty, and counts their cubes on the
/// device.
template <class Grid, class Exec>
CubeTable<Grid> make_cube_table(const Tree& tree, const Grid& grid, std::int64_t stride,
                                std::int64_t* cubes_found, core::WorkspaceScope<Exec>& scope) {
  const std::int64_t leaves = core::ceil_div(tree.nodes(0), stride);
  const auto points = static_cast<std::uint64_t>(leaves * leaf_size);
  const int size_bits = core::bit_width(points + points / 2);
  const auto entries = scope.template take_zeroed<std::uint64_t>(std::size_t{1} << size_bits);
  const auto slots = static_cast<std::uint64_t>(tree.nodes(0) * leaf_size);
  const CubeTable<Grid> table{tree, grid, entries.data(), size_bits, std::bit_ceil(slots) - 1};
  core::for_each("isokern::sky::close_pairs::enter", scope.exec(), leaves,
                 EnterLeaf<Grid>{table, stride, cubes_found});
  return table;
}

struct MeasureLeaf {
  CubeTable<Cubes> table;
  Tree tree;
  double chords_squared[rings];  ///< Where each ring ends.
  ClosePairs* found;

  KOKKOS_FUNCTION void operator()(std::int64_t leaf) const {
    int within[rings] = {};
    table.for_each_key(tree, leaf, [&](std::int64_t point, std::uint64_t key) {
      const std::int64_t other = table.find(key);
      if (other < 0) return;
      const double chord_squared = squared(tree.point(point) - table.tree.point(other));
      ISOKERN_UNROLL
      for (int ring = 0; ring < rings; ++ring) {
        within[ring] += chord_squared < chords_squared[ring] ? 1 : 0;
      }
    });
    ISOKERN_UNROLL
    for (int ring = 0; ring < rings; ++ring) {
      const int pairs = within[ring] - (ring == 0 ? 0 : within[ring - 1]);
      if (pairs != 0) core::atomic_add(&found->in_ring[ring], pairs);
    }
  }
};

/// `ends` are those of the rings but the last, and `side` is that of a cube, all in
/// degrees. Neither tree is empty. Waits for `exec`.
template <class Exec>
ClosePairs find_close_pairs(const Exec& exec, const Tree& small, const Tree& large,
                            const std::array<double, rings - 1>& ends, double side,
                            Workspace<Exec>& workspace) {
  core::WorkspaceScope<Exec> scope(exec, workspace);
  const auto found = scope.template take_zeroed<ClosePairs>(1);
  const auto table = make_cube_table(small, Cubes(side), 1, &found.data()->cubes, scope);
  MeasureLeaf measure{table, large, {}, found.data()};
  for (int ring = 0; ring < rings; ++ring) {
    const double chord = (ring < rings - 1 ? ends[ring] : 2 * side) * core::radians_per_degree;
    measure.chords_squared[ring] = chord * chord;
  }
  core::for_each("isokern::sky::close_pairs::measure", exec, large.nodes(0), measure);
  return core::read(exec, found, 0);
}

/// Adds `sign` to the tally of each point's cube. Many cubes share a tally.
struct TallyLeaf {
  static constexpr int size = 4096;
  Tree tree;
  Cubes cubes;
  std::int64_t* tallies;
  int sign;

  KOKKOS_FUNCTION void operator()(std::int64_t leaf) const {
    for (std::int64_t k = 0; k < tree.node(0, leaf).size; ++k) {
      core::atomic_add(tallies + cubes.hash(tree.point(leaf * leaf_size + k)) % size, sign);
    }
  }
};

/// Estimates the sum over the cubes of the squared difference between two trees' numbers of points.
/// For independent points that is at least the number in both. Waits for `exec`.
template <class Exec>
double squared_difference(const Exec& exec, const Tree& first, const Tree& second, double side,
                          Workspace<Exec>& workspace) {
  core::WorkspaceScope<Exec> scope(exec, workspace);
  const auto tallies = scope.template take_zeroed<std::int64_t>(TallyLeaf::size);
  for (const auto& [tree, sign] : {std::pair(first, 1), std::pair(second, -1)}) {
    core::for_each("isokern::sky::close_pairs::tally", exec, tree.nodes(0),
                   TallyLeaf{tree, Cubes(side), tallies.data(), sign});
  }
  double sum = 0;
  for (const std::int64_t tally : to_host(exec, tallies)) sum += double(tally) * double(tally);
  return sum;
}

}  // namespace isokern::sky::detail
