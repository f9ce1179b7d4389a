#pragma once

// The last stage of a catalogue: the host gets its digests and its landmarks, by which catalogues
// are compared without their rows.

#include <isokern/core/detail/hash.hpp>

#include "bounds.hpp"

namespace isokern::sky::detail {

using core::hashed;

/// 0 and -0 have the same.
ISOKERN_INLINE std::uint64_t bits_of(double value) {
  return core::bit_cast<std::uint64_t>(value + 0.0);
}

struct DigestTile {
  Tree tree;
  RowGroups groups;
  Digests* digests;  ///< By patch.

  KOKKOS_FUNCTION void operator()(std::int64_t tile) const {
    const std::int64_t first = tile * tile_size;
    const RowGroup& group = groups.list[groups.holding(first)];
    const std::int64_t end = core::min(first + tile_size, group.first_slot + group.size);
    const double unit = 1 / group.units;
    std::uint64_t positions = 0;
    std::uint64_t rows = 0;
    for (std::int64_t i = first; i < end; ++i) {
      const Vector<double> p = tree.point(i);
      const std::uint64_t position =
          hashed(hashed(hashed(0, bits_of(p.x)), bits_of(p.y)), bits_of(p.z));
      const double weight = tree.weights != nullptr ? double(tree.weights[i]) * unit : 1;
      positions += position;
      rows += hashed(position, bits_of(weight));
    }
    core::atomic_add(&digests[group.patch].positions, positions);
    core::atomic_add(&digests[group.patch].rows, rows);
  }
};

/// Takes the first row whose weight is not 0 from each of `count` equal runs of the sorted rows.
struct PickLandmark {
  static constexpr int none = -1;  ///< As the patch, if the run has no such row.
  Tree tree;
  RowGroups groups;
  std::int64_t size;
  std::int64_t count;
  Landmark* landmarks;

  KOKKOS_FUNCTION void operator()(std::int64_t run) const {
    std::int64_t row = run * size / count;
    const auto starts_earlier = [&](int g) { return groups.list[g].first_row <= row; };
    const RowGroup* group = groups.list + first_unreached({1, groups.size}, starts_earlier) - 1;
    landmarks[run] = {{}, none};
    for (const std::int64_t end = (run + 1) * size / count; row < end; ++row) {
      if (row == group->first_row + group->size) ++group;
      const std::int64_t slot = group->first_slot + row - group->first_row;
      if (tree.weight(slot) == 0) continue;
      landmarks[run] = {tree.point(slot), group->patch};
      return;
    }
  }
};

/// Sets the digests and the landmarks of `summary`. Waits for `exec`.
template <class Exec>
void summarise(const Exec& exec, const Tree& tree, const RowGroups& groups, std::int64_t size,
               CatalogueSummary& summary, Workspace<Exec>& workspace) {
  constexpr int least_landmarks = 4096;
  constexpr int landmarks_a_patch = 48;
  const std::int64_t count = std::min<std::int64_t>(
      size, std::max(least_landmarks, landmarks_a_patch * std::min(summary.patches, groups.size)));
  core::WorkspaceScope<Exec> scope(exec, workspace);
  const auto digests = scope.template take_zeroed<Digests>(std::max(summary.patches, 1));
  const auto picked = scope.template take<Landmark>(count);
  core::for_each("isokern::sky::catalogue::digest", exec, tree.tiles(),
                 DigestTile{tree, groups, digests.data()});
  core::for_each("isokern::sky::catalogue::pick_landmarks", exec, count,
                 PickLandmark{tree, groups, size, count, picked.data()});
  summary.patch_digests = to_host(exec, digests);
  for (const Digests& patch : summary.patch_digests) {
    summary.digests.positions += patch.positions;
    summary.digests.rows = hashed(summary.digests.rows, patch.rows);
  }
  std::vector<Landmark> landmarks = to_host(exec, picked);
  std::erase_if(landmarks, [](const Landmark& mark) { return mark.patch == PickLandmark::none; });
  summary.landmarks = std::make_shared<const std::vector<Landmark>>(std::move(landmarks));
}

}  // namespace isokern::sky::detail
