#pragma once

// The geometry of angles. The walk and the plain kernel are written for any with these members.

#include "separation.hpp"

namespace isokern::sky::detail {

struct AngleRange {
  double least;
  double most;
};

/// Bounds the angles from `centre` to a leaf across a jump of the curve, whose ball is mostly
/// empty.
ISOKERN_INLINE AngleRange angles_to_points(const Tree& tree, std::int64_t leaf,
                                           const Vector<double>& centre) {
  AngleRange chords{4, 0};
  ISOKERN_NO_UNROLL
  for (int k = 0; k < tree.node(0, leaf).size; ++k) {
    const double chord_squared = squared(tree.point(leaf * leaf_size + k) - centre);
    chords = {core::min(chords.least, chord_squared), core::max(chords.most, chord_squared)};
  }
  return {angle_of_chord(chords.least * (1 - 1e-14)), angle_of_chord(chords.most * (1 + 1e-14))};
}

struct SphereGeometry {
  const Edge* edges;
  int bins;
  Grid grid;
  double longest_chord;  ///< Of a pair in any bin.

  /// How the pairs of a tile and a node lie among the bins.
  struct Span {
    EdgeRange straddled{};
    double angle = 0;  ///< Between the centres.
  };

  /// A kernel's own histogram has a cell for each bin.
  [[nodiscard]] ISOKERN_INLINE int cells() const { return bins; }
  template <class Visit>
  ISOKERN_INLINE void for_each_bin_of(int cell, const Visit& visit) const {
    visit(cell);
  }

  /// Sets `span` for a tile and node `index` of `tree`; false if none of their pairs is in a bin.
  ISOKERN_INLINE bool find_span(const Ball& tile, const Tree& tree, int level, std::int64_t index,
                                Span& span) const {
    const Ball& node = tree.node(level, index);
    const double radii = tile.radius + node.radius + angle_margin;
    const double reach = longest_chord + radii;
    if (squared(tile.centre - node.centre) > reach * reach) return false;

    const double angle = angle_between(tile.centre, node.centre);
    const auto edges_up_to = [&](int from, double limit) {
      return first_unreached({from, bins + 1}, [&](int k) { return edges[k].angle <= limit; });
    };
    AngleRange range{angle - node.radius, angle + node.radius};
    if (level == 0 && node.radius > 8 * tile.radius) {
      range = angles_to_points(tree, index, tile.centre);
    }
    const int first = edges_up_to(0, range.least - tile.radius - angle_margin);
    span = {{first, edges_up_to(first, range.most + tile.radius + angle_margin)}, angle};
    return span.straddled.last > 0 && first <= bins;
  }

  /// The cells that the pairs may be in, from `first` up to but not including `last`. Those at
  /// either end may not exist.
  [[nodiscard]] static ISOKERN_INLINE EdgeRange cells_of(const Span& span) {
    return {span.straddled.first - 1, span.straddled.last};
  }

  /// Calls `visit(bin)` for a pair of such a span, if it is in a bin.
  template <class Visit>
  ISOKERN_INLINE void for_each_bin(const Vector<double>& a, const Vector<double>& b,
                                   const Span& span, const Visit& visit) const {
    const int bin = exact_bin(a, b, edges, span.straddled);
    if (bin >= 0 && bin < bins) visit(bin);
  }

  /// That of which a bin's mean is taken, in the unit of the edges.
  [[nodiscard]] static ISOKERN_INLINE double separation(const Vector<double>& a,
                                                        const Vector<double>& b) {
    return angle_between(a, b) * core::degrees_per_radian;
  }

  /// For the tuned schedules: the squared chord at an edge, and whether a pair is below that edge.
  [[nodiscard]] ISOKERN_INLINE double squared_edge(int edge) const {
    return edges[edge].chord_squared;
  }
  [[nodiscard]] ISOKERN_INLINE bool is_below(const Vector<double>& a, const Vector<double>& b,
                                             int edge) const {
    return exact_bin(a, b, edges, {edge, edge + 1}) < edge;
  }
};

}  // namespace isokern::sky::detail
