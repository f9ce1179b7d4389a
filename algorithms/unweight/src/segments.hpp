#pragma once

#include <algorithm>
#include <cstdint>
#include <isokern/core/detail/warp_team.hpp>

namespace isokern::detail {

/// A range cut into contiguous pieces, one for each warp. A warp packs what it keeps at the start
/// of its own piece, so the order survives and no buffer can overflow.
struct Segments {
  /// The events that a lane takes at a time, so that their loads overlap.
  static constexpr int items = 4;
  static constexpr int warps_per_team = 4;
  static constexpr int teams_per_multiprocessor = 5;
  using Bounds = TeamBounds<32 * warps_per_team, teams_per_multiprocessor>;

  std::int64_t size = 0;
  std::int64_t length = 0;
  int count = 0;

  /// As many pieces of a range that is not empty as `exec` runs at once.
  template <int Lanes, class Exec>
  static Segments of(const Exec& exec, std::int64_t size) {
    constexpr int step = Lanes * items;
    constexpr int shortest = is_gpu<Exec> ? step : 2048;
    int warps = ceil_div(concurrency(exec), Lanes);
    if constexpr (is_gpu<Exec>) {
      warps = Gpu<Exec>::multiprocessors(exec) * teams_per_multiprocessor * warps_per_team;
    }
    const auto length = std::max<std::int64_t>(ceil_div(size, warps * step) * step, shortest);
    return {size, length, static_cast<int>(ceil_div(size, length))};
  }

  /// A launch with a warp for each piece.
  template <class Exec>
  [[nodiscard]] WarpShape shape() const {
    return {is_gpu<Exec> ? ceil_div(count, warps_per_team) : count, warps_per_team};
  }

  [[nodiscard]] ISOKERN_INLINE std::int64_t begin(int segment) const { return segment * length; }
  [[nodiscard]] ISOKERN_INLINE std::int64_t extent(int segment) const {
    return min(length, size - begin(segment));
  }
};

}  // namespace isokern::detail
