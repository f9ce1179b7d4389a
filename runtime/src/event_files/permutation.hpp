#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <isokern/core/detail/hash.hpp>
#include <utility>

namespace isokern::event_files {

/// A random order of `count` items that takes no memory, so that any rank finds any item's place.
/// A Feistel network permutes a range of 4^n numbers, and is applied until one is below `count`.
class Permutation {
 public:
  Permutation(std::int64_t count, std::uint64_t seed)
      : count_(count),
        // A network on very few bits reaches only some orders.
        half_bits_(std::max<int>((std::bit_width(count_) + 1) / 2, 4)),
        key_(detail::hashed(seed, count_)) {}

  std::int64_t operator()(std::int64_t item) const {
    auto place = static_cast<std::uint64_t>(item);
    do {
      place = scrambled(place);
    } while (place >= count_);
    return static_cast<std::int64_t>(place);
  }

 private:
  [[nodiscard]] std::uint64_t scrambled(std::uint64_t number) const {
    constexpr std::uint64_t rounds = 12;
    const std::uint64_t mask = (std::uint64_t{1} << half_bits_) - 1;
    std::uint64_t high = number >> half_bits_;
    std::uint64_t low = number & mask;
    for (std::uint64_t round = 0; round < rounds; ++round) {
      high = std::exchange(low, high ^ (detail::hashed(key_, low * rounds + round) & mask));
    }
    return high << half_bits_ | low;
  }

  std::uint64_t count_;
  int half_bits_;
  std::uint64_t key_;
};

}  // namespace isokern::event_files
