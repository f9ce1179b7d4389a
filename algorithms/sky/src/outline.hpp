#pragma once

#include "landmarks.hpp"
#include "neighbours.hpp"

namespace isokern::sky::detail {

/// Fewer landmarks than this outline no footprint.
inline constexpr std::size_t least_outline = 16;

/// A catalogue and its part in the correlation.
struct Outline {
  Outline(const CatalogueSummary& catalogue, const char* role)
      : summary(catalogue), name(role), landmarks(landmarks_of(catalogue)), map(landmarks) {}

  const CatalogueSummary& summary;
  const char* name;
  Landmarks landmarks;
  Neighbours map;
};

/// Whether a point is no farther from its `nearest` landmark than a crowd of the others are.
inline bool covers(const Neighbours& footprint, const Neighbours::Found& nearest) {
  const auto others = footprint.nearest<Neighbours::crowd + 1>(footprint[nearest.index].position);
  return nearest.chord_squared <= others.back().chord_squared;
}

/// Throws Mismatch if the rows of either lie amid those of another patch in the other.
void require_same_patches(const Outline& sample, const Outline& randoms);

}  // namespace isokern::sky::detail
