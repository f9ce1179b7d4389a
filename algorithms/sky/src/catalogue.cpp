#include <isokern/core/error.hpp>
#include <isokern/sky/catalogue.hpp>

#include "bounds.hpp"
#include "sphere_positions.hpp"
#include "summarise.hpp"

namespace isokern::sky {
namespace detail {
namespace {

int unit_exponent(const CatalogueSummary& summary, int band) {
  return summary.unit_exponent - band * band_bits;
}

/// The groups that have rows. `slots` is set to how many they take.
std::vector<RowGroup> lay_out_groups(const std::vector<std::int64_t>& ends,
                                     const CatalogueSummary& summary, std::int64_t& slots) {
  std::vector<RowGroup> groups;
  slots = 0;
  for (int g = 0; g < std::ssize(ends); ++g) {
    const std::int64_t first_row = g == 0 ? 0 : ends[g - 1];
    const std::int64_t size = ends[g] - first_row;
    if (size == 0) continue;
    const int band = g % summary.bands;
    groups.push_back({first_row, slots, size, std::ldexp(1.0, -unit_exponent(summary, band)),
                      g / summary.bands, band});
    slots += core::ceil_div(size, tile_size) * tile_size;
  }
  return groups;
}

/// A tree's levels, without its arrays. There is always a level above the leaves.
Tree lay_out_tree(std::int64_t slots) {
  Tree tree;
  tree.level_start[0] = slots / tile_size * most_pieces;
  std::int64_t nodes = slots / leaf_size;
  tree.level_start[1] = tree.level_start[0] + nodes;
  do {
    nodes = core::ceil_div(nodes, fan_out);
    ++tree.top_level;
    tree.level_start[tree.top_level + 1] = tree.level_start[tree.top_level] + nodes;
  } while (nodes > 1);
  return tree;
}

/// `moments` is empty if there are no weights.
void record_groups(const std::vector<RowGroup>& groups, const std::vector<GroupMoments>& moments,
                   CatalogueSummary& summary) {
  summary.patch_sizes.resize(std::max(summary.patches, 1));
  for (std::size_t g = 0; g < groups.size(); ++g) {
    const RowGroup& group = groups[g];
    summary.patch_sizes[group.patch] += group.size;
    auto weights = static_cast<double>(group.size);
    double squares = weights;
    if (summary.weighted) {
      weights = moments[g].weights.scaled(unit_exponent(summary, group.band));
      squares = moments[g].squares.scaled(2 * unit_exponent(summary, group.band));
    }
    summary.groups.push_back({group.patch, weights, squares, (weights * weights - squares) / 2});
  }
}

template <class Exec>
std::int64_t rows_of(const Points<Exec>& points) {
  return static_cast<std::int64_t>(std::max(points.ra.size(), points.x.size()));
}

template <class T, class Exec>
T* reserve(const Exec& exec, Array<T, Exec>& array, std::size_t size) {
  if (array.size() < size) {
    if (array.size() != 0) core::fence("isokern::sky::catalogue::grow", exec);
    array = {};
    array = allocate<T>(exec, "isokern::sky::catalogue", size);
  }
  return array.data();
}

}  // namespace
}  // namespace detail

template <class Exec>
void Catalogue<Exec>::assign(const Exec& exec, const Points<Exec>& points,
                             Workspace<Exec>& workspace) {
  using namespace detail;
  const core::Region region("isokern::sky::catalogue");
  const Coordinates coordinates = coordinates_of(points);
  const std::int64_t size = rows_of(points);
  core::require(size <= max_size, "there are ", size, " points, the limit is ", max_size);
  core::WorkspaceScope<Exec> scope(exec, workspace);
  if (coordinates == Coordinates::angles) {
    const SpherePositions positions{core::packed(points.ra, scope).data(),
                                    core::packed(points.dec, scope).data()};
    sort(exec, positions, points, workspace);
  } else {
    sort(exec, space_positions(points, size, scope), points, workspace);
  }
  summary_.coordinates = coordinates;
}

template <class Exec>
template <class Positions>
void Catalogue<Exec>::sort(const Exec& exec, const Positions& positions, const Points<Exec>& points,
                           Workspace<Exec>& workspace) {
  using namespace detail;
  const std::int64_t size = rows_of(points);
  core::WorkspaceScope<Exec> scope(exec, workspace);
  const Columns<Positions> columns = packed_columns(positions, points, scope);
  const auto rows = scope.template take<std::uint32_t>(size);
  CatalogueSummary summary;
  std::int64_t slots = 0;
  const std::vector<std::int64_t> ends = sort_rows(exec, points, columns, rows, summary, workspace);
  const std::vector<RowGroup> group_list = lay_out_groups(ends, summary, slots);
  const RowGroups groups{scope.take_copy(group_list).data(), static_cast<int>(group_list.size())};
  const auto moments = scope.template take_zeroed<GroupMoments>(summary.weighted ? groups.size : 0);

  // Empty for now, in case memory runs out.
  size_ = 0;
  summary_ = {};
  tree_ = {};
  groups_ = {};
  Tree tree = lay_out_tree(slots);
  tree.x = reserve<double>(exec, coordinates_, 3 * slots);
  tree.y = tree.x + slots;
  tree.z = tree.y + slots;
  if (summary.weighted) tree.weights = reserve<std::int64_t>(exec, weights_, slots);
  tree.balls = reserve<Ball>(exec, balls_, tree.level_start[tree.top_level + 1]);
  core::for_each("isokern::sky::catalogue::gather", exec, slots,
                 GatherPoints<Positions>{columns, groups, rows.data(), coordinates_.data(),
                                         weights_.data(), slots});
  core::for_each("isokern::sky::catalogue::bound_points", exec, tree.tiles() + tree.nodes(0),
                 BoundPoints<Positions>{tree, groups, balls_.data(), moments.data()});
  for (int level = 1; level <= tree.top_level; ++level) {
    core::for_each("isokern::sky::catalogue::bound_children", exec, tree.nodes(level),
                   BoundChildren<Positions>{tree, balls_.data(), level});
  }
  if constexpr (Positions::in_space) {
    const auto bounds = scope.template take<GroupBounds>(groups.size);
    core::for_each("isokern::sky::catalogue::bound_groups", exec, groups.size,
                   BoundGroups{tree, groups, bounds.data()});
    groups_ = to_host(exec, bounds);
  }
  summarise(exec, tree, groups, size, summary, workspace);
  // This waits even without weights, and so frees the caller's arrays.
  record_groups(group_list, to_host(exec, moments), summary);
  size_ = size;
  summary_ = std::move(summary);
  tree_ = tree;
}

#define ISOKERN_INSTANTIATE(Exec) template class Catalogue<Exec>;
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::sky
