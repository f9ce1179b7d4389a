#pragma once

// Reading a catalogue's landmarks, and naming their places in messages.

#include <algorithm>
#include <isokern/sky/detail/summary.hpp>
#include <span>
#include <sstream>

#include "separation.hpp"

namespace isokern::sky::detail {

using Landmarks = std::span<const Landmark>;

inline Landmarks landmarks_of(const CatalogueSummary& summary) {
  return summary.landmarks != nullptr ? Landmarks(*summary.landmarks) : Landmarks();
}

/// At most `count` of `landmarks`, at even steps.
inline std::vector<Landmark> thinned(Landmarks landmarks, std::size_t count) {
  count = std::min(count, landmarks.size());
  std::vector<Landmark> some(count);
  for (std::size_t k = 0; k < count; ++k) some[k] = landmarks[k * landmarks.size() / count];
  return some;
}

struct Degrees {
  double ra;  ///< From -180 to 180.
  double dec;

  [[nodiscard]] double positive_ra() const { return ra < 0 ? ra + 360 : ra; }
};

inline Degrees to_degrees(const Vector<double>& p) {
  const double ra = core::atan2(p.y, p.x) * core::degrees_per_radian;
  return {ra, core::atan2(p.z, core::sqrt(p.x * p.x + p.y * p.y)) * core::degrees_per_radian};
}

template <class... Parts>
std::string joined(const Parts&... parts) {
  std::ostringstream text;
  text.precision(4);
  (text << ... << parts);
  return text.str();
}

inline std::string place_of(const Vector<double>& point) {
  const Degrees place = to_degrees(point);
  return joined("RA ", place.positive_ra(), ", Dec ", place.dec);
}

}  // namespace isokern::sky::detail
