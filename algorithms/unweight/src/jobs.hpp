#pragma once

// The two steps that admit a batch, as every schedule gets them. A Selection passes over it once,
// for the products, the sums, the maximum and a list of candidates. A Compaction then tests listed
// events exactly, and packs those that pass into one list in the same order.

#include <cstdint>
#include <limits>

#include "device_sums.hpp"
#include "key.hpp"
#include "product.hpp"
#include "segments.hpp"

namespace isokern::detail {

/// What the teams find out together about one batch. All zero bytes mean "nothing yet".
struct Extremes {
  static constexpr std::int64_t last_index = std::numeric_limits<std::int64_t>::max();

  std::uint64_t largest_bits;     ///< Of |w|; such bit patterns order as the numbers do.
  std::int64_t invalid_distance;  ///< From the first invalid event to `last_index`.

  [[nodiscard]] ISOKERN_INLINE double largest() const { return bit_cast<double>(largest_bits); }
  /// `weight`, or 0 if it is invalid, which is then noted.
  ISOKERN_INLINE double checked(double weight, std::int64_t index) {
    if (abs(weight) <= unweight::max_weight) return weight;
    atomic_max(&invalid_distance, last_index - index);
    return 0;
  }
  [[nodiscard]] bool valid() const { return invalid_distance == 0; }
  [[nodiscard]] std::int64_t first_invalid() const { return last_index - invalid_distance; }
};

/// A threshold that may depend on the batch it is applied to.
struct Threshold {
  double floor = 0;
  double share_of_largest = 0;

  [[nodiscard]] ISOKERN_INLINE double at(double largest) const {
    return max(floor, share_of_largest * largest);
  }
};

struct Selection {
  Product product;
  std::int64_t offset;       ///< Of the first event in the factors.
  std::int64_t first_index;  ///< Of the first event in the stream.
  Segments segments;
  PhiloxKeys keys;
  Threshold threshold;
  int multiple;  ///< 1, or -1 to take these events out of the sums again.
  DeviceSums* sums;
  double* backlog;  ///< If not null, the weights go here to be summed later.
  Extremes* extremes;
  Extremes* next_extremes;  ///< Cleared here, to spare the next batch a launch.
  EventList candidates;
  std::int64_t* counts;
};

/// What the host reads after a compaction.
struct Outcome {
  Extremes extremes;
  std::int64_t kept;
};

/// Room for events. Those that do not fit are left out.
struct Destination {
  EventList list;
  std::int64_t capacity = 0;
};

struct Compaction {
  Segments segments;
  EventList from;
  std::int64_t* counts;
  std::uint64_t seed;
  /// After a Selection, its findings; `counts` then says how full the segments are. Null if
  /// all are full.
  const Extremes* extremes;
  Threshold threshold;
  std::int64_t
      ties_below;  ///< A key equal to the threshold passes if its index is lower than this.
  Destination to;
  Destination mirror;  ///< A second copy, in memory that the host can read.
  Outcome* outcome;

  [[nodiscard]] ISOKERN_INLINE Extremes found() const {
    return extremes != nullptr ? *extremes : Extremes{};
  }
  [[nodiscard]] ISOKERN_INLINE KeyRank cut() const {
    return {threshold.at(found().largest()), ties_below};
  }
  [[nodiscard]] ISOKERN_INLINE std::int64_t listed(int segment) const {
    return extremes != nullptr ? counts[segment] : segments.extent(segment);
  }
  [[nodiscard]] ISOKERN_INLINE bool passes(const Event& event, const KeyRank& cut) const {
    return KeyRank{event_key(seed, event.index, event.weight), event.index}.precedes(cut);
  }
  ISOKERN_INLINE void store(std::int64_t place, const Event& event) const {
    if (place < to.capacity) to.list.set(place, event.index, event.weight);
    if (place < mirror.capacity) mirror.list.set(place, event.index, event.weight);
  }
};

}  // namespace isokern::detail
