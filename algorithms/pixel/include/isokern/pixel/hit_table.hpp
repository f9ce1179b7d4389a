#pragma once

#include <isokern/pixel/hits.hpp>
#include <isokern/pixel/measured_types.hpp>

namespace isokern::pixel {

/// Hits that were found elsewhere, in any order within an event. Each column is any View of rank 1.
/// Those after `z` may be empty; Hits says what they mean.
template <class Exec>
struct MeasuredHits {
  /// On the host. Event e owns hits [event_offsets[e], event_offsets[e + 1]).
  std::vector<std::int64_t> event_offsets;
  /// May be empty if there are modules, and a geometry that gives their layers.
  StridedArray<const std::uint16_t, Exec> layer;
  StridedArray<const float, Exec> x;
  StridedArray<const float, Exec> y;
  StridedArray<const float, Exec> z;
  StridedArray<const std::uint32_t, Exec> module;
  /// If empty, those of the module for a cluster of several pixels; without one, the options'.
  StridedArray<const float, Exec> sigma_x;
  StridedArray<const float, Exec> sigma_y;
  StridedArray<const std::int16_t, Exec> length;
  StridedArray<const std::uint32_t, Exec> least_pixel;
  /// If empty, or if the options' beam is off the z axis, from x and y. Those of `find_hits` were
  /// made before x and y were rounded.
  StridedArray<const float, Exec> r;
  StridedArray<const std::int16_t, Exec> iphi;
};

/// Orders `measured` as Hits, whose `cluster` is then the row that each came from. Waits for
/// `exec`. Throws InvalidArgument, naming the first, for a hit in no layer or module of the
/// detector, in another layer than its module, or with a position that is not finite or an error
/// that is not positive. Without a geometry, modules may have any numbers.
template <class Exec>
void order_hits(const Exec& exec, const MeasuredHits<Exec>& measured,
                const Detector<Exec>& detector, const MeasuredHitOptions& options, Hits<Exec>& hits,
                Workspace<Exec>& workspace);

}  // namespace isokern::pixel
