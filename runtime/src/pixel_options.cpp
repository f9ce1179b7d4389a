#include <algorithm>
#include <cmath>
#include <isokern/runtime/pixel.hpp>

namespace isokern::runtime {

PixelSetup PixelOptions::setup(double charge_scale) const {
  PixelSetup made;
  made.clustering = {duplicates, connectivity, {}};
  for (const double cut : min_charge) {
    detail::require(cut >= 0, "min_charge is ", cut, ", expected 0 or more");
    // The least sum of scaled charges that is reported as `cut` or more.
    const double nearest = std::rint(std::min(cut * charge_scale, 0x1p62));
    made.clustering.min_charge.push_back(static_cast<std::int64_t>(nearest) +
                                         (nearest / charge_scale < cut ? 1 : 0));
  }
  return made;
}

void PixelOptions::add_geometry(PixelSetup& setup, const std::vector<pixel::Module>& modules,
                                pixel::Estimator usual, double units_per_cm) const {
  detail::require(beam.empty() || beam.size() == 3, "beam has ", beam.size(),
                  " values, expected x, y and z");
  setup.modules = modules;
  pixel::HitOptions& hits = setup.hits.emplace();
  hits.estimator = position.value_or(usual);
  std::ranges::copy(beam, hits.beam.begin());
  const pixel::DoubletOptions in_cm;
  setup.doublets = {max_z0.value_or(in_cm.max_z0 * units_per_cm),
                    min_radius.value_or(in_cm.min_radius * units_per_cm)};
}

}  // namespace isokern::runtime
