#pragma once

#include <algorithm>
#include <isokern/sky/binned_pairs.hpp>

namespace isokern::sky::detail {

/// A term's parts for one patch. A label that it lacks, or a null one, leaves nothing out.
struct LeftOut {
  LeftOut(const BinnedPairs& pairs, const std::string* label)
      : outside(pairs.weights), outside_norm(pairs.norm) {
    if (label == nullptr) return;
    const std::size_t patch = std::ranges::find(pairs.patches, *label) - pairs.patches.begin();
    if (patch == pairs.patches.size()) return;
    const std::size_t bins = pairs.weights.size();
    outside = std::span(pairs.outside).subspan(patch * bins, bins);
    crossing_ = std::span(pairs.crossing).subspan(patch * bins, bins);
    outside_norm = pairs.outside_norms[patch];
    crossing_norm = pairs.crossing_norms[patch];
  }

  [[nodiscard]] double crossing(std::size_t bin) const {
    return crossing_.empty() ? 0 : crossing_[bin];
  }

  std::span<const double> outside;
  double outside_norm;
  double crossing_norm = 0;

 private:
  std::span<const double> crossing_;
};

}  // namespace isokern::sky::detail
