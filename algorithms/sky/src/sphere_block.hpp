#pragma once

// The choice of method for a tile and a leaf on the sphere, which the tuned schedules share.

#include "bin_polynomial.hpp"
#include "sphere.hpp"
#include "walk.hpp"

namespace isokern::sky::detail {

using SphereJob = Job<SphereGeometry>;

/// How to count the pairs of a tile and a leaf.
struct Block {
  enum Method {
    by_edge,        ///< One pass for each straddled edge counts the keys below it.
    by_polynomial,  ///< One pass reads each pair's bin.
    exactly,        ///< `exact_bin` for each pair.
  };
  Method method;
  EdgeRange straddled;
  Filter filter;
  BinPolynomial polynomial;
};

/// The most edges for which a schedule's `by_edge` is faster than each other method.
struct EdgePassLimits {
  int before_polynomial;
  int before_exact;
};

ISOKERN_INLINE void plan_block(const SphereJob& job, const Ball& tile, const Ball& leaf,
                               const Encounter<SphereGeometry>& encounter, EdgePassLimits limits,
                               Block& block) {
  const int edges = encounter.span.straddled.size();
  block.straddled = encounter.span.straddled;
  block.method = Block::exactly;
  if (encounter.kind == Meeting::overlapping) return;
  block.filter = make_filter(tile, leaf);
  if (edges > limits.before_polynomial &&
      fit_polynomial(tile, leaf, encounter.span.angle, block.filter, job.geometry.grid,
                     block.polynomial)) {
    block.method = Block::by_polynomial;
  } else if (edges <= limits.before_exact) {
    block.method = Block::by_edge;
  }
}

}  // namespace isokern::sky::detail
