#pragma once

// Labelling turns each run of digis of one module into clusters. It cannot know their final
// numbers, so it stages them in order from the run's own stretch of a per-digi array. Two schedules
// do this work: teams (label.hpp), and on a CPU one thread a stretch (cpu/label_sequential.hpp).

#include <cstddef>
#include <isokern/core/detail/intrinsics.hpp>

#include "indexing.hpp"

namespace isokern::pixel::detail {

/// The words of working memory that labelling needs for each digi.
inline constexpr std::size_t words_per_digi = 10;

struct alignas(8) StagedCluster {
  std::int64_t charge;
  Box box;
  std::uint32_t size;
  std::uint32_t first_digi;
};

/// One module in one event. A slot is event x modules + module.
struct alignas(16) SlotRecord {
  std::uint32_t runs;  ///< More than one: the module is scattered, and the labels are void.
  std::uint32_t first_staged;
  Repeats repeats;
};

struct LabelJob {
  Events events;
  const std::uint32_t* module;
  const std::uint16_t* row;
  const std::uint16_t* col;
  const std::uint32_t* charge;
  const std::uint32_t* origin;  ///< If these digis are a sorted copy, the caller's index of each.

  const Outline* outlines;  ///< Null without a geometry.
  std::uint32_t modules;
  DuplicatePolicy policy;
  bool diagonal;
  bool mask_only;
  const std::int64_t* min_charge;
  int cuts;

  // These start as zeros.
  SlotRecord* slots;
  std::uint32_t* cluster_counts;  ///< For each slot.
  std::uint32_t* first_fault;     ///< See `encode_fault`.

  std::uint8_t* keep;             ///< In the caller's order.
  std::uint32_t* staged_of_digi;  ///< Or `none`.
  std::uint32_t* slot_of_staged;  ///< `none` where nothing is staged.
  StagedCluster* staged;
  std::uint32_t* words;  ///< `words_per_digi` for each digi.

  [[nodiscard]] ISOKERN_INLINE std::uint32_t origin_of(std::uint32_t digi) const {
    return origin != nullptr ? origin[digi] : digi;
  }

  [[nodiscard]] ISOKERN_INLINE Outline outline_of(std::uint32_t id) const {
    return outlines != nullptr ? outlines[id] : Outline{max_pixels_across, max_pixels_across, 0};
  }

  /// Whether a run starts at `digi`. Invalid digis join the run before them.
  [[nodiscard]] ISOKERN_INLINE bool starts_run(int digi, int event_begin) const {
    if (digi == event_begin) return true;
    const std::uint32_t own = module[digi];
    if (own == invalid_module) return false;
    int before = digi - 1;
    while (before > event_begin && module[before] == invalid_module) --before;
    return module[before] != own;
  }

  /// Never 0, and greater for an earlier digi.
  [[nodiscard]] static ISOKERN_INLINE std::uint32_t encode_fault(std::uint32_t digi, Fault fault) {
    return ~(2 * digi + (fault == Fault::outside_module ? 1 : 0));
  }

  [[nodiscard]] static Status decode_fault(std::uint32_t code) {
    if (code == 0) return {};
    return {~code % 2 == 1 ? Fault::outside_module : Fault::unknown_module, ~code / 2};
  }

  /// Whether `digi` is to be labelled; records it if it is faulty.
  [[nodiscard]] ISOKERN_INLINE bool admit(int digi) const {
    const std::uint32_t id = module[digi];
    if (id == invalid_module) return false;
    Fault fault = Fault::unknown_module;
    if (id < modules) {
      const Outline outline = outline_of(id);
      if (row[digi] < outline.rows && col[digi] < outline.cols) return true;
      fault = Fault::outside_module;
    }
    atomic_max(first_fault, encode_fault(origin_of(digi), fault));
    return false;
  }

  /// Whether `digi` rather than `holder` should stand for the pixel that both are on.
  [[nodiscard]] ISOKERN_INLINE bool displaces(int digi, int holder) const {
    if (policy == DuplicatePolicy::keep_last) return digi > holder;
    if (policy == DuplicatePolicy::max && charge[digi] != charge[holder]) {
      return charge[digi] > charge[holder];
    }
    return digi < holder;
  }

  [[nodiscard]] ISOKERN_INLINE std::int64_t least_charge(std::uint32_t id) const {
    return cuts == 0 ? 0 : min_charge[min<int>(outline_of(id).layer, cuts - 1)];
  }
};

}  // namespace isokern::pixel::detail
