#pragma once

// The choice of method for a tile and a leaf on the sphere, which the tuned schedules share.

#include "bin_cubic.hpp"
#include "sphere.hpp"
#include "walk.hpp"

namespace isokern::sky::detail {

using SphereJob = Job<SphereGeometry>;

/// The methods that a schedule has beside `by_edge` and `exactly`.
enum class Polynomials { none, quintic, cubic_too };

/// How to count the pairs of a tile and a leaf.
struct Block {
  enum Method {
    by_edge,        ///< One pass for each straddled edge counts the keys below it.
    by_polynomial,  ///< One pass reads each pair's bin.
    by_cubic,       ///< The same in fewer steps, for narrow balls and a full leaf.
    exactly,        ///< `exact_bin` for each pair.
  };
  Method method;
  EdgeRange straddled;
  Filter filter;  ///< Not set for `by_cubic` or `exactly`.
  union {
    BinPolynomial polynomial;
    BinCubic cubic;
  };

  /// Those in which the method first puts the pairs. Some may not exist.
  template <Polynomials Has>
  [[nodiscard]] ISOKERN_INLINE EdgeRange bins() const {
    if (Has == Polynomials::cubic_too && method == by_cubic)
      return {cubic.first_bin, cubic.first_bin + cubic.cells};
    if (Has != Polynomials::none && method == by_polynomial)
      return {polynomial.first_bin, polynomial.first_bin + polynomial.cells};
    return {straddled.first - 1, straddled.last};
  }
};

/// The most edges for which a schedule's `by_edge` is faster than each other method.
struct EdgePassLimits {
  int before_polynomial;
  int before_exact;
};

template <Polynomials Has = Polynomials::quintic>
ISOKERN_INLINE void plan_block(const SphereJob& job, const Ball& tile, const Ball& leaf,
                               const Encounter<SphereGeometry>& encounter, EdgePassLimits limits,
                               Block& block) {
  const int edges = encounter.span.straddled.size();
  block.straddled = encounter.span.straddled;
  block.method = Block::exactly;
  if (encounter.kind == Meeting::overlapping) return;
  const bool tries_polynomial = Has != Polynomials::none && edges > limits.before_polynomial;
  if (tries_polynomial && Has == Polynomials::cubic_too && leaf.size == leaf_size &&
      fit_cubic(tile, leaf, encounter.span.angle, job.geometry.grid, block.cubic)) {
    block.method = Block::by_cubic;
    return;
  }
  block.filter = make_filter(tile, leaf);
  if (tries_polynomial && fit_polynomial(tile, leaf, encounter.span.angle, block.filter,
                                         job.geometry.grid, block.polynomial)) {
    block.method = Block::by_polynomial;
  } else if (edges <= limits.before_exact) {
    block.method = Block::by_edge;
  }
}

}  // namespace isokern::sky::detail
