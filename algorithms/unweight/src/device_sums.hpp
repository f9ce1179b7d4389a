#pragma once

#include <cstdint>
#include <isokern/core/exact_sum.hpp>

namespace isokern::detail {

/// The part of a stream's statistics that is still on the device.
struct DeviceSums {
  /// Teams spread their atomics over this many copies.
  static constexpr int copies = 32;

  std::int64_t magnitudes[limb_count];
  std::int64_t negative_magnitudes[limb_count];
  std::int64_t squares[limb_count];
  std::int64_t nonzero;
  std::int64_t negative;
};

}  // namespace isokern::detail
