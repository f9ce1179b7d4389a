#pragma once

// The geometry of r, (s, mu) and (rp, pi), with the members of `SphereGeometry`. `for_each_bin`
// defines every count in space; all else is a way to reach its answer sooner.

#include <isokern/sky/bins.hpp>

#include "edge_range.hpp"
#include "vectors.hpp"

namespace isokern::sky::detail {

/// A pair that misses an edge by less than this part of its distance is on it.
inline constexpr double edge_tolerance = 1e-12;

struct Interval {
  double least;
  double most;

  [[nodiscard]] ISOKERN_INLINE Interval widened(double margin) const {
    return {least - margin, most + margin};
  }
  [[nodiscard]] ISOKERN_INLINE Interval sizes() const {
    return {core::max(core::max(least, -most), 0.0), core::max(-least, most)};
  }
};

struct Axis {
  const double* edges;
  int bins;

  [[nodiscard]] ISOKERN_INLINE EdgeRange all() const { return {0, bins + 1}; }
  /// Of a value that reaches all edges before `range` and none after it; -1 below the first edge.
  [[nodiscard]] ISOKERN_INLINE int bin(double value, EdgeRange range) const {
    return first_unreached(range, [&](int k) { return edges[k] <= value; }) - 1;
  }
  [[nodiscard]] ISOKERN_INLINE EdgeRange straddled(Interval values) const {
    const int first = bin(values.least, all()) + 1;
    return {first, bin(values.most, {first, bins + 1}) + 1};
  }
  [[nodiscard]] ISOKERN_INLINE bool has(int bin) const { return bin >= 0 && bin < bins; }
  [[nodiscard]] ISOKERN_INLINE bool has_any(EdgeRange straddled) const {
    return straddled.last > 0 && straddled.first <= bins;
  }
};

/// The vectors from the points of one ball to those of another.
struct Displacements {
  Vector<double> centre;
  Vector<double> half_sides;
  double radius;
  double noise;  ///< More than a vector loses where it is wrapped into the box.

  /// Of the lengths of their parts along the axes where `kept` is 1.
  [[nodiscard]] ISOKERN_INLINE Interval lengths(const Vector<double>& kept = {1, 1, 1}) const {
    const auto length = [&](const Vector<double>& v) {
      return norm({kept.x * v.x, kept.y * v.y, kept.z * v.z});
    };
    const double middle = length(centre);
    return {core::max(length(larger(sizes(centre) - half_sides, {})), middle - radius),
            core::min(length(sizes(centre) + half_sides), middle + radius)};
  }
};

struct SpaceGeometry {
  Mode mode;
  bool periodic;
  Vector<double> sides;
  Vector<double> inverse_sides;
  /// The line of sight is `sight`, or else runs from the origin to `pivot` of the way from a tile's
  /// point to a leaf's.
  bool has_observer;
  Vector<double> sight;
  double pivot;
  double direction;  ///< -1 if a leaf's point is the first of its pair, and else 1.
  bool is_signed;
  /// Each pair counts in both orders, whose signed bins mirror each other unless it is on an edge.
  bool mirrored;
  /// A pass may count only some `rows`, from `first_row`. Cells are those rows by `cell_columns`,
  /// which are the upper half of the columns if the count is mirrored.
  Axis rows;
  int first_row;
  Axis columns;
  Axis cell_columns;
  double same_point;  ///< A closer pair is in no bin.
  Interval reach;     ///< Holds the distance of every pair in these rows.

  struct Span {
    EdgeRange rows{};
    EdgeRange columns{};  ///< Of cells.
  };

  [[nodiscard]] ISOKERN_INLINE int cells() const { return rows.bins * cell_columns.bins; }
  template <class Visit>
  ISOKERN_INLINE void for_each_bin_of(int cell, const Visit& visit) const {
    if (!mirrored) return visit(first_row * columns.bins + cell);
    const int half = cell_columns.bins;
    const int middle = (first_row + cell / half) * columns.bins + half;
    visit(middle + cell % half);
    visit(middle - 1 - cell % half);
  }

  [[nodiscard]] ISOKERN_INLINE Vector<double> wrapped(const Vector<double>& d) const {
    if (!periodic) return d;
    return {fma(-::rint(d.x * inverse_sides.x), sides.x, d.x),
            fma(-::rint(d.y * inverse_sides.y), sides.y, d.y),
            fma(-::rint(d.z * inverse_sides.z), sides.z, d.z)};
  }

  [[nodiscard]] ISOKERN_INLINE Displacements displacements(const Ball& tile,
                                                           const Ball& node) const {
    const Vector<double> apart = node.centre - tile.centre;
    const double unwrapped = periodic ? dot(sizes(apart), {1, 1, 1}) : 0;
    return {wrapped(apart), to_double(tile.half_sides) + to_double(node.half_sides),
            tile.radius + node.radius, 1e-15 * unwrapped};
  }

  [[nodiscard]] ISOKERN_INLINE bool may_reach(const Displacements& d) const {
    const double longest = reach.most + d.noise + 1e-14 * d.radius;
    return squared(larger(sizes(d.centre) - d.half_sides, {})) <= longest * longest;
  }

  ISOKERN_INLINE bool find_span(const Ball& tile, const Tree& tree, int level, std::int64_t index,
                                Span& span) const {
    const Ball& node = tree.node(level, index);
    const Displacements d = displacements(tile, node);
    if (!may_reach(d)) return false;
    const Interval distances = d.lengths();
    const double margin = 10 * edge_tolerance * distances.most + d.noise;
    Interval across = distances;
    // The edges at mu = -1 and 1 part no pairs, nor does that at 0 unless the count is mirrored.
    span.columns = {mirrored ? 0 : 1, cell_columns.bins};
    if (mode == Mode::rppi) {
      Interval along{-distances.most, distances.most};
      has_observer ? split_by_observer(tile, node, d, across, along)
                   : split_by_axis(d, across, along);
      if (mirrored) along = along.sizes();
      along = along.widened(margin);
      span.columns = cell_columns.straddled(is_signed ? along : along.sizes());
    }
    across = across.widened(margin);
    span.rows = rows.straddled({core::max(across.least, 0.0), across.most});
    // Pairs that may be left out are as if they lay across the first edge.
    if (same_point > 0 && distances.least - margin < same_point) span.rows.first = 0;
    return rows.has_any(span.rows) && cell_columns.has_any(span.columns);
  }

  [[nodiscard]] ISOKERN_INLINE EdgeRange cells_of(const Span& span) const {
    const int width = cell_columns.bins;
    return {(span.rows.first - 1) * width + span.columns.first - 1,
            (span.rows.last - 1) * width + span.columns.last};
  }

  /// `a` is a tile's point, and `b` a leaf's. A mirrored count has a bin for each order.
  template <class Visit>
  ISOKERN_INLINE void for_each_bin(const Vector<double>& a, const Vector<double>& b,
                                   const Span& span, const Visit& visit) const {
    const Vector<double> d = wrapped(b - a);
    if (squared(d) > reach.most * reach.most) return;
    const double s = norm(d);
    const int row = rows.bin(fma(edge_tolerance, s, first_value(a, b, d)), span.rows);
    if (!rows.has(row) || s < same_point) return;
    if (mode == Mode::r) return visit(first_row + row);

    const Vector<double> line = line_of_sight(a, b);
    const double length = norm(line);
    double value = length == 0 ? 0 : direction * dot(d, line) / length;
    if (mode == Mode::smu) value = s == 0 ? 0 : value / s;
    if (!is_signed) value = core::abs(value);
    const double scale = mode == Mode::smu ? 1 : s;
    const EdgeRange parting = mode == Mode::smu ? EdgeRange{1, columns.bins} : columns.all();
    ISOKERN_NO_UNROLL
    for (int order = 0; order < (mirrored ? 2 : 1); ++order, value = -value) {
      const int column = columns.bin(fma(edge_tolerance, scale, value), parting);
      if (columns.has(column)) visit((first_row + row) * columns.bins + column);
    }
  }

  [[nodiscard]] ISOKERN_INLINE double separation(const Vector<double>& a,
                                                 const Vector<double>& b) const {
    return first_value(a, b, wrapped(b - a));
  }

  [[nodiscard]] ISOKERN_INLINE double squared_edge(int edge) const {
    return rows.edges[edge] * rows.edges[edge];
  }
  [[nodiscard]] ISOKERN_INLINE bool is_below(const Vector<double>& a, const Vector<double>& b,
                                             int edge) const {
    const double s = separation(a, b);
    return fma(edge_tolerance, s, s) < rows.edges[edge];
  }

 private:
  /// Of any length. Where that is 0, pi is 0 and rp is the whole distance.
  [[nodiscard]] ISOKERN_INLINE Vector<double> line_of_sight(const Vector<double>& a,
                                                            const Vector<double>& b) const {
    if (!has_observer) return sight;
    if (pivot == 0.5) return a + b;
    return pivot == 0 ? a : b;
  }

  /// r, s or rp.
  [[nodiscard]] ISOKERN_INLINE double first_value(const Vector<double>& a, const Vector<double>& b,
                                                  const Vector<double>& d) const {
    if (mode != Mode::rppi) return norm(d);
    const Vector<double> line = line_of_sight(a, b);
    const double length = norm(line);
    return length == 0 ? norm(d) : norm(cross(d, line)) / length;
  }

  /// These two narrow the ranges of rp and of the signed pi, from those that the distances allow.
  ISOKERN_INLINE void split_by_axis(const Displacements& d, Interval& across,
                                    Interval& along) const {
    across = d.lengths(Vector<double>{1, 1, 1} - sight);
    const double middle = direction * dot(d.centre, sight);
    const double spread = dot(d.half_sides, sight);
    // Past half a side, a pair comes back with the other sign.
    const bool wraps =
        periodic && core::abs(middle) + spread + d.noise > 0.499999 * dot(sides, sight);
    if (!is_signed || mirrored || !wraps) along = {middle - spread, middle + spread};
  }

  ISOKERN_INLINE void split_by_observer(const Ball& tile, const Ball& node, const Displacements& d,
                                        Interval& across, Interval& along) const {
    const Interval distances = across;
    across.least = 0;
    const Vector<double> line = line_of_sight(tile.centre, node.centre);
    const double length = norm(line);
    const double sway = pivot == 0.5 ? d.radius : (pivot == 0 ? tile.radius : node.radius);
    if (sway >= 0.9 * length) return;
    // A turn of the line of sight moves either part of a vector by at most its tangent's share.
    const double moved = distances.most * sway / core::sqrt(length * length - sway * sway);
    const Vector<double> unit = (1 / length) * line;
    const double middle = direction * dot(d.centre, unit);
    const double spread = core::min(d.radius, dot(d.half_sides, sizes(unit))) + moved;
    along = {core::max(middle - spread, along.least), core::min(middle + spread, along.most)};
    const double aside = norm(cross(d.centre, unit));
    across = {aside - d.radius - moved, core::min(aside + d.radius + moved, distances.most)};
  }
};

}  // namespace isokern::sky::detail
