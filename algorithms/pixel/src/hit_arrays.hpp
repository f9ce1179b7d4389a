#pragma once

// One hit as a record, and its way into the columns of Hits.

#include <isokern/pixel/hits.hpp>

#include "plane.hpp"

namespace isokern::pixel::detail {

struct alignas(16) HitRecord {
  float local_x, local_y, x, y, z, r, sigma_x, sigma_y;
  std::uint32_t module, least_pixel;
  std::int16_t iphi, length;
  std::uint16_t layer;
};

/// +pi wraps to -pi.
ISOKERN_INLINE std::int16_t iphi_of(Point position) {
  return static_cast<std::int16_t>(
      static_cast<int>(::rint(atan2(position.y, position.x) * (32768 / pi))));
}

ISOKERN_INLINE int phi_bin_of(int iphi) { return (iphi + 32768) / (65536 / phi_bins); }

/// The error of a position that is anywhere within `width`.
ISOKERN_INLINE float uniform_error(double width) {
  return static_cast<float>(width * 0.28867513459481287);
}

/// Sets each hit to `records[cluster]`.
template <class Records>
struct GatherHits {
  Records records;
  const std::uint32_t* cluster;
  float *local_x, *local_y, *x, *y, *z, *r, *sigma_x, *sigma_y;
  std::uint32_t *module, *least_pixel;
  std::int16_t *iphi, *length;
  std::uint16_t* layer;

  ISOKERN_INLINE void operator()(std::int64_t index) const {
    const auto hit = records[cluster[index]];
    local_x[index] = hit.local_x;
    local_y[index] = hit.local_y;
    x[index] = hit.x;
    y[index] = hit.y;
    z[index] = hit.z;
    r[index] = hit.r;
    sigma_x[index] = hit.sigma_x;
    sigma_y[index] = hit.sigma_y;
    this->module[index] = hit.module;
    least_pixel[index] = hit.least_pixel;
    iphi[index] = hit.iphi;
    length[index] = hit.length;
    layer[index] = hit.layer;
  }
};

template <class Records, class Exec>
GatherHits<Records> gather_into(const Hits<Exec>& hits, Records records) {
  return {records,
          hits.cluster.data(),
          hits.local_x.data(),
          hits.local_y.data(),
          hits.x.data(),
          hits.y.data(),
          hits.z.data(),
          hits.r.data(),
          hits.sigma_x.data(),
          hits.sigma_y.data(),
          hits.module.data(),
          hits.least_pixel.data(),
          hits.iphi.data(),
          hits.length.data(),
          hits.layer.data()};
}

}  // namespace isokern::pixel::detail
