#pragma once

// `same_point_separation` for catalogues in space. Like that on the sky, it looks at each row once.

#include <isokern/sky/pair_counts.hpp>
#include <numeric>

#include "access.hpp"
#include "close_pairs.hpp"
#include "copy_gauge.hpp"
#include "periodic.hpp"

namespace isokern::sky::detail {

/// Cubes around positions, or around their directions.
struct SpaceCubes {
  double per_length;
  Vector<double> box;
  bool by_direction;

  [[nodiscard]] KOKKOS_FUNCTION Vector<double> seen(const Vector<double>& p) const {
    if (!by_direction) return image_in_box(p, box);
    const double length = norm(p);
    return length > 0 ? (1 / length) * p : p;
  }

  [[nodiscard]] KOKKOS_FUNCTION std::uint64_t hash(const Vector<double>& position) const {
    // The offset keeps the faces of the cubes off round numbers.
    const auto along = [&](double x) {
      return core::bit_cast<std::uint64_t>(::floor(fma(x, per_length, 0.4342944819)));
    };
    const Vector<double> p = seen(position);
    return core::hashed(core::hashed(core::hashed(0, along(p.x)), along(p.y)), along(p.z));
  }
};

struct CountLeafInRings {
  CubeTable<SpaceCubes> table;
  Tree tree;
  double first_end;
  double widest_turn;  ///< Of a pair that counts, if the cubes are by direction.
  RingCounts* found;

  KOKKOS_FUNCTION void operator()(std::int64_t leaf) const {
    int in_ring[Rings::size] = {};
    bool any = false;
    table.for_each_key(tree, leaf, [&](std::int64_t point, std::uint64_t key) {
      const std::int64_t other = table.find(key);
      if (other < 0 || (other == point && tree.x == table.tree.x)) return;
      const Vector<double> a = tree.point(point);
      const Vector<double> b = table.tree.point(other);
      double apart = norm(table.cubes.seen(a) - table.cubes.seen(b));
      if (table.cubes.by_direction) {
        if (apart > widest_turn) return;
        apart = norm(a - b);
      }
      constexpr auto last_start = static_cast<double>(std::uint64_t{1} << (Rings::size - 2));
      const auto ends = static_cast<std::uint64_t>(core::min(apart / first_end, last_start));
      ++in_ring[core::bit_width(ends)];
      any = true;
    });
    for (int ring = 0; any && ring < Rings::size; ++ring) {
      if (in_ring[ring] != 0) core::atomic_add(&found->in_ring[ring], in_ring[ring]);
    }
  }
};

template <class Exec>
class CopySearch {
 public:
  CopySearch(const Exec& exec, const Catalogue<Exec>& small, const Catalogue<Exec>& large,
             const CopyGauge& gauge, Workspace<Exec>& workspace)
      : exec_(exec), small_(small), large_(large), gauge_(gauge), workspace_(workspace) {}

  /// The pile of pairs in `cubes`. `all` is set to how many pairs there are beyond ring 0.
  Pile pile(const SpaceCubes& cubes, const Rings& rings, std::int64_t& all) const {
    constexpr std::int64_t enough_leaves = 4096;
    const double on_lattice = gauge_.one_site * double(large_.size());
    const RingCounts between = count(Access::tree(small_), 1, cubes, rings);
    all = std::reduce(between.in_ring + 1, std::end(between.in_ring));
    if (!find_pile(between, {}, rings, on_lattice).any()) return {};
    // Positions on a grid of another kind, such as the centres of cells, pile up by chance too.
    const Tree& large = Access::tree(large_);
    const std::int64_t stride = 1 + large.nodes(0) / enough_leaves;
    return find_pile(between, count(large, stride, cubes, rings), rings, on_lattice);
  }

 private:
  RingCounts count(const Tree& entered, std::int64_t stride, const SpaceCubes& cubes,
                   const Rings& rings) const {
    core::WorkspaceScope<Exec> scope(exec_, workspace_);
    const auto found = scope.template take_zeroed<RingCounts>(1);
    const Tree& large = Access::tree(large_);
    core::for_each(
        "isokern::sky::close_pairs::count_in_rings", exec_, large.nodes(0),
        CountLeafInRings{make_cube_table(entered, cubes, stride, &found.data()->cubes, scope),
                         large, rings.first_end, gauge_.one_direction, found.data()});
    return core::read(exec_, found, 0);
  }

  const Exec& exec_;
  const Catalogue<Exec>& small_;
  const Catalogue<Exec>& large_;
  const CopyGauge& gauge_;
  Workspace<Exec>& workspace_;
};

template <class Exec>
SamePoint same_point_in_space(const Exec& exec, const Catalogue<Exec>& first,
                              const Catalogue<Exec>& second, const Space& space,
                              Workspace<Exec>& workspace) {
  // A pile this narrow, as a share of the coordinates, is of float32 values in another unit.
  constexpr double float32_reach = 5e-7;
  constexpr double cube_over_reach = 16;
  const Vector<double> box = sides_of(space.box);
  const std::optional<CopyGauge> gauge = copy_gauge(first.summary(), second.summary(), box);
  if (!gauge) return {};
  if (first.summary().digests.positions == second.summary().digests.positions) {
    return {gauge->exact, gauge->exact};
  }
  const bool first_is_large = first.size() >= second.size();
  const CopySearch<Exec> search(exec, first_is_large ? second : first,
                                first_is_large ? first : second, *gauge, workspace);
  SamePoint found;
  const auto note = [&](double reach, bool is_rounding) {
    found.with_randoms = std::max(found.with_randoms, reach);
    if (is_rounding) found.between_samples = std::max(found.between_samples, reach);
  };

  std::int64_t all = 0;
  const Rings near = gauge->near_rings();
  const double side = cube_over_reach * near.end(near.last_of_copies);
  const Pile pile = search.pile({1 / side, box, false}, near, all);
  if (pile.exact) note(near.first_end, true);
  if (pile.last_rounded != 0) {
    // The next ring may hold a few more, unless the rounding cannot move a point so far.
    const double end = near.end(pile.last_rounded);
    const bool is_bounded = end == gauge->rounding || end == 2 * gauge->rounding;
    note(is_bounded ? end : 2 * end,
         end <= std::max(2 * gauge->rounding, float32_reach * gauge->scale));
  }

  // The rounding of a redshift cannot be read from its distance, but leaves the direction alone.
  if (gauge->one_direction > 0) {
    const Rings radial = gauge->radial_rings();
    const double turn = cube_over_reach * std::max(gauge->one_direction, 1e-7);
    const Pile along = search.pile({1 / turn, box, true}, radial, all);
    if (along.last_rounded != 0 && 2 * along.rounded_pairs > all) {
      note(2 * radial.end(along.last_rounded), true);
    }
  }
  return found;
}

}  // namespace isokern::sky::detail
