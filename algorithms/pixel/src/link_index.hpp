#pragma once

// Putting links in order, and finding each module's.

#include <isokern/core/detail/team_loops.hpp>

#include "indexing.hpp"

namespace isokern::pixel::detail {

/// A pixel with at most this many links may list its particles in any order.
inline constexpr int few_links = 16;

struct LinkColumns {
  Events events;
  KernelView<const std::uint32_t*> module;
  KernelView<const std::uint16_t*> row;
  KernelView<const std::uint16_t*> col;
  KernelView<const std::uint64_t*> particle;
  std::uint32_t modules;

  [[nodiscard]] ISOKERN_INLINE std::uint32_t pixel(int link) const {
    return pack_pixel(row(link), col(link));
  }

  /// Modules that the detector lacks have no digis, so all of them count as one, the last.
  [[nodiscard]] ISOKERN_INLINE std::uint32_t known_module(int link) const {
    return min(module(link), modules);
  }

  [[nodiscard]] ISOKERN_INLINE std::uint64_t place(int link) const {
    return std::uint64_t{known_module(link)} << 32 | pixel(link);
  }
};

/// Checks the order of the links, and notes where each module's begin and end.
struct IndexLinks {
  LinkColumns links;
  KernelView<std::uint32_t*> pixels;
  KernelView<Range*> of_slot;  ///< At event x modules + module; starts as zeros.
  std::uint32_t* unsorted;

  ISOKERN_INLINE void operator()(std::int64_t index) const {
    const int link = static_cast<int>(index);
    const int event = links.events.event_of(link);
    const Range all = links.events.range(event);
    const std::uint32_t module = links.known_module(link);
    pixels(link) = links.pixel(link);
    if (link > all.begin && !follows(link, all) && atomic_load(unsorted) == 0) {
      Kokkos::atomic_fetch_or(unsorted, 1U);
    }
    if (module == links.modules) return;
    Range& range = of_slot(event * links.modules + module);
    if (link == all.begin || links.module(link - 1) != module)
      Kokkos::atomic_fetch_max(&range.begin, link);
    if (link + 1 == all.end || links.module(link + 1) != module)
      Kokkos::atomic_fetch_max(&range.end, link + 1);
  }

  [[nodiscard]] ISOKERN_INLINE bool follows(int link, Range all) const {
    const std::uint64_t place = links.place(link);
    const std::uint64_t before = links.place(link - 1);
    if (before != place) return before < place;
    if (links.particle(link - 1) <= links.particle(link)) return true;
    // Among more than `few_links`, each has another half that far away.
    const auto shares_pixel = [&](int other) {
      return other >= all.begin && other < all.end && links.place(other) == place;
    };
    return !shares_pixel(link - few_links / 2) && !shares_pixel(link + few_links / 2);
  }
};

/// Keys for two stable sorts: first by particle, then by event and pixel.
struct KeyLinks {
  LinkColumns links;
  bool by_particle;
  KernelView<std::uint64_t*> keys;
  KernelView<std::uint32_t*> order;

  ISOKERN_INLINE void operator()(std::int64_t i) const {
    if (by_particle) {
      order(i) = i;
      keys(i) = links.particle(i);
    } else {
      const std::uint64_t first_slot = links.events.event_of(order(i)) * (links.modules + 1);
      keys(i) = (first_slot << 32) + links.place(order(i));
    }
  }
};

struct GatherLinks {
  LinkColumns links;
  KernelView<const std::uint32_t*> order;
  KernelView<std::uint32_t*> module;
  KernelView<std::uint16_t*> row;
  KernelView<std::uint16_t*> col;
  KernelView<std::uint64_t*> particle;

  ISOKERN_INLINE void operator()(std::int64_t i) const {
    const std::uint32_t from = order(i);
    this->module(i) = links.module(from);
    row(i) = links.row(from);
    col(i) = links.col(from);
    particle(i) = links.particle(from);
  }
};

}  // namespace isokern::pixel::detail
