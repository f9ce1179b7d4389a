#include <isokern/core/detail/intrinsics.hpp>
#include <isokern/core/detail/launch.hpp>
#include <isokern/core/detail/sort.hpp>
#include <isokern/core/error.hpp>
#include <isokern/sky/catalogue.hpp>

#include "hilbert.hpp"

namespace isokern::sky {
namespace detail {
namespace {

constexpr double largest_ra = 1e9;
constexpr std::uint32_t no_row = ~0U;

struct PlaceOnCurve {
  const double* ra;
  const double* dec;
  std::uint64_t* keys;
  std::uint32_t* rows;
  std::uint32_t* first_bad_row;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    rows[i] = static_cast<std::uint32_t>(i);
    if (core::abs(ra[i]) <= largest_ra && core::abs(dec[i]) <= 90) {
      keys[i] = curve_index(unit_vector(ra[i], dec[i]));
    } else {
      core::atomic_min(first_bad_row, rows[i]);
    }
  }
};

struct GatherPoints {
  const double* ra;
  const double* dec;
  const std::uint32_t* rows;
  double* coordinates;
  std::int64_t size;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const Vector<double> point = unit_vector(ra[rows[i]], dec[rows[i]]);
    coordinates[i] = point.x;
    coordinates[size + i] = point.y;
    coordinates[2 * size + i] = point.z;
  }
};

/// The direction of the middle of the box around `count` unit vectors.
template <class Member>
ISOKERN_INLINE Vector<double> middle_direction(int count, const Member& member) {
  Vector<double> low = member(0);
  Vector<double> high = low;
  for (int k = 1; k < count; ++k) {
    const Vector<double> p = member(k);
    low = {core::min(low.x, p.x), core::min(low.y, p.y), core::min(low.z, p.z)};
    high = {core::max(high.x, p.x), core::max(high.y, p.y), core::max(high.z, p.z)};
  }
  const Vector<double> middle = low + high;
  const double length = core::sqrt(squared(middle));
  if (length < 1e-3) return member(0);
  return {middle.x / length, middle.y / length, middle.z / length};
}

/// Makes the tiles and the leaves.
struct BoundPoints {
  Tree tree;
  Ball* balls;
  std::int64_t size;

  KOKKOS_FUNCTION void operator()(std::int64_t index) const {
    const bool is_tile = index < tree.tiles();
    const std::int64_t capacity = is_tile ? tile_size : leaf_size;
    const std::int64_t first = (is_tile ? index : index - tree.tiles()) * capacity;
    const auto count = static_cast<int>(core::min(capacity, size - first));
    const auto point = [&](int k) { return tree.point(first + k); };
    const Vector<double> centre = middle_direction(count, point);
    double chord_squared = 0;
    for (int k = 0; k < count; ++k) {
      chord_squared = core::max(chord_squared, squared(point(k) - centre));
    }
    // Rounded up before the arcsine, which is steep at the antipode.
    chord_squared = core::min(chord_squared * (1 + 1e-14), 4.0);
    const double radius = 2 * core::atan2(core::sqrt(chord_squared), core::sqrt(4 - chord_squared));
    balls[index] = {centre, radius, count};
  }
};

struct BoundChildren {
  Tree tree;
  Ball* balls;
  int level;

  KOKKOS_FUNCTION void operator()(std::int64_t index) const {
    const std::int64_t first = index * fan_out;
    const Ball* children = &tree.node(level - 1, first);
    const auto count =
        static_cast<int>(core::min<std::int64_t>(fan_out, tree.nodes(level - 1) - first));
    Ball ball{middle_direction(count, [&](int k) { return children[k].centre; }), 0, 0};
    for (int k = 0; k < count; ++k) {
      const double apart = angle_between(ball.centre, children[k].centre);
      ball.radius = core::max(ball.radius, apart + children[k].radius + angle_margin);
      ball.size += children[k].size;
    }
    balls[tree.level_start[level] + index] = ball;
  }
};

/// A tree's levels, without its arrays. There is always a level above the leaves.
Tree lay_out(std::int64_t size) {
  Tree tree;
  tree.level_start[0] = core::ceil_div(size, tile_size);
  std::int64_t nodes = core::ceil_div(size, leaf_size);
  tree.level_start[1] = tree.level_start[0] + nodes;
  do {
    nodes = core::ceil_div(nodes, fan_out);
    ++tree.top_level;
    tree.level_start[tree.top_level + 1] = tree.level_start[tree.top_level] + nodes;
  } while (nodes > 1);
  return tree;
}

template <class T, class Exec>
void reserve(const Exec& exec, Array<T, Exec>& array, std::size_t size) {
  if (array.size() >= size) return;
  if (array.size() != 0) core::fence("isokern::sky::catalogue::grow", exec);
  array = {};
  array = allocate<T>(exec, "isokern::sky::catalogue", size);
}

/// Sets `rows` to the points' order along the curve.
template <class Exec>
void sort_rows(const Exec& exec, const Points<Exec>& points, Array<std::uint32_t, Exec> rows,
               Workspace<Exec>& workspace) {
  core::Frame<Exec> frame(exec, workspace);
  const auto keys = frame.template take<std::uint64_t>(rows.size());
  const auto first_bad_row = frame.template take<std::uint32_t>(1);
  core::fill_bytes(exec, first_bad_row.data(), 0xff, sizeof(no_row));
  core::for_each("isokern::sky::catalogue::place_on_curve", exec, rows.size(),
                 PlaceOnCurve{points.ra.data(), points.dec.data(), keys.data(), rows.data(),
                              first_bad_row.data()});
  if (const std::uint32_t row = core::read(exec, first_bad_row, 0); row != no_row) {
    core::require(false, "point ", row, " is at ra ", core::read(exec, points.ra, row), ", dec ",
                  core::read(exec, points.dec, row),
                  "; expected degrees, with |ra| <= 1e9 and |dec| <= 90");
  }
  core::sort_by_key<std::uint64_t, std::uint32_t>(exec, keys, rows, curve_bits, workspace);
}

}  // namespace
}  // namespace detail

template <class Exec>
void Catalogue<Exec>::assign(const Exec& exec, const Points<Exec>& points,
                             Workspace<Exec>& workspace) {
  using namespace detail;
  const core::Region region("isokern::sky::catalogue");
  core::require_size("dec", points.dec.size(), points.ra.size());
  const auto size = static_cast<std::int64_t>(points.ra.size());
  core::require(size <= max_size, "there are ", size, " points, the limit is ", max_size);
  core::Frame<Exec> frame(exec, workspace);
  const auto rows = frame.template take<std::uint32_t>(size);
  sort_rows(exec, points, rows, workspace);

  // Empty for now, in case memory runs out.
  size_ = 0;
  tree_ = {};
  Tree tree = lay_out(size);
  reserve<double>(exec, coordinates_, 3 * size);
  reserve<Ball>(exec, balls_, tree.level_start[tree.top_level + 1]);
  tree.x = coordinates_.data();
  tree.y = tree.x + size;
  tree.z = tree.y + size;
  tree.balls = balls_.data();
  core::for_each(
      "isokern::sky::catalogue::gather", exec, size,
      GatherPoints{points.ra.data(), points.dec.data(), rows.data(), coordinates_.data(), size});
  core::for_each("isokern::sky::catalogue::bound_points", exec, tree.level_start[1],
                 BoundPoints{tree, balls_.data(), size});
  for (int level = 1; level <= tree.top_level; ++level) {
    core::for_each("isokern::sky::catalogue::bound_children", exec, tree.nodes(level),
                   BoundChildren{tree, balls_.data(), level});
  }
  size_ = size;
  tree_ = tree;
}

#define ISOKERN_INSTANTIATE(Exec) template class Catalogue<Exec>;
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::sky
