#include "connect_gathered.hpp"

#include <algorithm>
#include <cstring>
#include <isokern/core/detail/simd.hpp>

namespace isokern::pixel::detail::ISOKERN_SIMD_LEVEL {
namespace {

constexpr int block = GatheredFollowers::block;
using Reals = simd::Vector<double>;

/// A block of followers, of which those with a bit in `lanes` continue `inner` in the r-z plane.
struct AlignedBlock {
  std::uint32_t inner;
  std::uint32_t first;
  std::uint32_t lanes;
};

Reals load(const double* values) {
  Reals vector;
  std::memcpy(&vector, values, sizeof(vector));
  return vector;
}

/// Two bits for each follower, of which the lower counts.
std::uint32_t aligned_lanes(const RzSegment& segment, const double* r, const double* z) {
  std::uint32_t failing = 0;
  for (int k = 0; k < block; k += simd::width<double>) {
    const auto holds = segment.is_aligned_with(load(r + k), load(z + k));
    failing |= simd::lanes_below(simd::Vector<std::uint32_t>(holds), 1) << 2 * k;
  }
  return ~failing & 0x5555;
}

void test_circles(const ConnectionJob& job, const GatheredFollowers& followers,
                  const AlignedBlock& aligned) {
  const Doublet inner = job.doublets[aligned.inner];
  each_bit(aligned.lanes, [&](int bit) {
    const std::uint32_t place = aligned.first + bit / 2;
    if (job.curves_from_beam(inner, followers.hits[place])) {
      job.record(aligned.inner, place - followers.offsets[inner.outer]);
    }
  });
}

}  // namespace

void connect_gathered(const ConnectionJob& job, const GatheredFollowers& followers,
                      Range doublets) {
  // Few blocks have an aligned follower. They are queued without a branch, and taken up together.
  constexpr int queue_size = 256;
  AlignedBlock queue[queue_size];
  int queued = 0;
  const auto drain = [&] {
    for (int k = 0; k < queued; ++k) test_circles(job, followers, queue[k]);
    queued = 0;
  };
  std::fill(job.offsets + doublets.begin, job.offsets + doublets.end, 0);
  for (int index = doublets.begin; index < doublets.end; ++index) {
    const Doublet inner = job.doublets[index];
    if (job.cuts_at(inner.outer).pairs == 0) continue;
    const RzSegment segment = job.segment_of(inner);
    std::uint32_t first = followers.offsets[inner.outer];
    const std::uint32_t end = followers.offsets[inner.outer + 1];
    do {
      const std::uint32_t lanes = aligned_lanes(segment, followers.r + first, followers.z + first) &
                                  ((1U << 2 * min<std::uint32_t>(end - first, block)) - 1);
      queue[queued] = {static_cast<std::uint32_t>(index), first, lanes};
      queued += lanes != 0;
      if (queued == queue_size) drain();
      first += block;
    } while (first < end);
  }
  drain();
}

}  // namespace isokern::pixel::detail::ISOKERN_SIMD_LEVEL
