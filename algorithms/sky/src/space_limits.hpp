#pragma once

// What the columns of a position in space may hold.

#include <isokern/core/error.hpp>
#include <isokern/sky/bins.hpp>
#include <isokern/sky/distance.hpp>

#include "vectors.hpp"

namespace isokern::sky::detail {

ISOKERN_INLINE bool is_in_space(const Vector<double>& p) {
  constexpr double most = Bins::max_length;
  return core::abs(p.x) <= most && core::abs(p.y) <= most && core::abs(p.z) <= most;
}
ISOKERN_INLINE bool is_distance(double distance) {
  return distance >= 0 && distance <= Bins::max_length;
}
ISOKERN_INLINE bool is_redshift(double redshift) {
  return redshift >= 0 && redshift <= max_redshift;
}

inline void require_in_space(std::size_t row, const Vector<double>& p) {
  core::require(is_in_space(p), "point ", row, " is at x ", p.x, ", y ", p.y, ", z ", p.z,
                "; expected numbers up to 1e30 in size");
}

}  // namespace isokern::sky::detail
