#pragma once

// The arithmetic of one event.

#include <cstdint>
#include <isokern/core/detail/math.hpp>
#include <isokern/core/detail/random.hpp>

namespace isokern::detail {

/// Not stream 0, so that a generator which uses Philox with the same seed draws other numbers.
inline constexpr std::uint64_t unweight_stream = 0x756e7767;

ISOKERN_INLINE double event_draw(std::uint64_t seed, std::int64_t index) {
  return uniform(seed, unweight_stream, index);
}

/// The draw cut to its `leading` 32 bits, which needs less of Philox and no conversion from an
/// integer. Here and below, a Real is a double or a SIMD vector of them.
template <class Real, class Word>
ISOKERN_INLINE Real draw_floor_of(Word leading) {
  return bit_cast<Real>(bit_cast<std::uint64_t>(1.0) | leading << 20) - 1;
}

ISOKERN_INLINE double event_draw_floor(const PhiloxKeys& keys, std::int64_t index) {
  return draw_floor_of<double>(philox(keys, unweight_stream, index).first >> 32);
}

ISOKERN_INLINE double event_key(std::uint64_t seed, std::int64_t index, double weight) {
  return abs(weight) / event_draw(seed, index);
}

/// True whenever the key exceeds `threshold`, without a division: rounding is monotonic, so such a
/// key implies |w| > threshold u, and that implies this.
template <class Real>
ISOKERN_INLINE auto may_exceed(Real magnitude, Real draw_floor, double threshold) {
  return magnitude >= threshold * draw_floor && magnitude != 0;
}

ISOKERN_INLINE double kept_weight(double weight, double threshold) {
  return ::copysign(max(abs(weight), threshold), weight);
}

/// A place in the order of events by falling key, then rising index.
struct KeyRank {
  double key = 0;
  std::int64_t index = 0;

  [[nodiscard]] ISOKERN_INLINE bool precedes(const KeyRank& other) const {
    return key > other.key || (key == other.key && index < other.index);
  }
};

struct Event {
  std::int64_t index;
  double weight;
};

/// Two arrays that list events.
struct EventList {
  std::int64_t* index = nullptr;
  double* weight = nullptr;

  [[nodiscard]] ISOKERN_INLINE EventList from(std::int64_t offset) const {
    return {index + offset, weight + offset};
  }
  ISOKERN_INLINE Event operator[](std::int64_t place) const {
    return {index[place], weight[place]};
  }
  ISOKERN_INLINE void set(std::int64_t place, std::int64_t its_index, double its_weight) const {
    index[place] = its_index;
    weight[place] = its_weight;
  }
};

}  // namespace isokern::detail
