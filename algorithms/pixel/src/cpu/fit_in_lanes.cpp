#include "fit_in_lanes.hpp"

#include <isokern/core/detail/simd.hpp>

namespace isokern::pixel::detail::ISOKERN_SIMD_LEVEL {
namespace {

using Reals = simd::Vector<double>;
constexpr int lanes = simd::width<double>;

/// Tracks that wait for a fit of so many `hits`.
struct TrackQueue {
  int hits = 0;
  int size = 0;
  std::array<int, lanes> tracks{};
};

/// Spare lanes repeat the last track.
MeasuredPoint<Reals> points_of(const FitJob& job, const TrackQueue& queue, int k) {
  MeasuredPoint<Reals> points{};
  for (int lane = 0; lane < lanes; ++lane) {
    const MeasuredPoint<double> point = job.point(queue.tracks[min(lane, queue.size - 1)], k);
    points.xy.x[lane] = point.xy.x;
    points.xy.y[lane] = point.xy.y;
    points.z[lane] = point.z;
    for (int axis = 0; axis < 3; ++axis) {
      points.errors[0][axis][lane] = point.errors[0][axis];
      points.errors[1][axis][lane] = point.errors[1][axis];
    }
  }
  return points;
}

void fit_and_clear(const FitJob& job, TrackQueue& queue) {
  if (queue.size == 0) return;
  const Helix<Reals> helices =
      fit_helix<Reals>(job.options, queue.hits, [&](int k) { return points_of(job, queue, k); });
  for (int lane = 0; lane < queue.size; ++lane) {
    job.store(queue.tracks[lane], helices, [lane](const Reals& values) { return values[lane]; });
  }
  queue.size = 0;
}

}  // namespace

void fit_in_lanes(const FitJob& job, Range tracks) {
  std::array<TrackQueue, 16> queues;
  for (int track = tracks.begin; track < tracks.end; ++track) {
    const int hits = job.open(track);
    if (hits == 0) continue;
    TrackQueue& queue = queues[hits % queues.size()];
    if (queue.size == lanes || queue.hits != hits) fit_and_clear(job, queue);
    queue.hits = hits;
    queue.tracks[queue.size++] = track;
  }
  for (TrackQueue& queue : queues) fit_and_clear(job, queue);
}

}  // namespace isokern::pixel::detail::ISOKERN_SIMD_LEVEL
