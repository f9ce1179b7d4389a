#pragma once

#include <cstdint>
#include <isokern/core/detail/inline.hpp>

namespace isokern::detail {

/// Folds `word` into `hash`, with splitmix64's finaliser. Default seeds depend on its bits.
ISOKERN_INLINE std::uint64_t hashed(std::uint64_t hash, std::uint64_t word) {
  hash = (hash ^ word) + 0x9e3779b97f4a7c15;
  hash = (hash ^ hash >> 30) * 0xbf58476d1ce4e5b9;
  hash = (hash ^ hash >> 27) * 0x94d049bb133111eb;
  return hash ^ hash >> 31;
}

}  // namespace isokern::detail
