// Whether a catalogue looks like one period of its box. The counts are right either way, but a box
// of the wrong size makes a plausible and wrong xi.

#include <algorithm>
#include <isokern/core/detail/floating_point.hpp>
#include <isokern/sky/mismatch.hpp>

#include "outline.hpp"
#include "periodic.hpp"

namespace isokern::sky::detail {
namespace {

std::vector<double> sorted_along(Landmarks landmarks, double Vector<double>::* axis,
                                 const Vector<double>& sides) {
  std::vector<double> values;
  values.reserve(landmarks.size());
  for (const Landmark& mark : landmarks) values.push_back(image_in_box(mark.position, sides).*axis);
  std::ranges::sort(values);
  return values;
}

/// The widest gap around the period, if chance, voids or a lattice do not explain it; else 0.
double odd_gap(std::span<const double> wrapped, double side) {
  std::vector<double> gaps{wrapped.front() + side - wrapped.back()};
  for (std::size_t k = 1; k < wrapped.size(); ++k) gaps.push_back(wrapped[k] - wrapped[k - 1]);
  std::ranges::partial_sort(gaps, gaps.begin() + 2, std::greater());
  const double by_chance = 20 / static_cast<double>(wrapped.size());
  return gaps[0] > std::max({0.02 * side, by_chance * side, 4 * gaps[1]}) ? gaps[0] : 0;
}

}  // namespace

std::string doubt_of_box(const CatalogueSummary& catalogue, const char* name,
                         const std::array<double, 3>& box, bool has_randoms) {
  const core::DefaultFloatingPoint mode;
  const Landmarks landmarks = landmarks_of(catalogue);
  if (landmarks.size() < least_outline) return {};
  constexpr std::array axes{&Vector<double>::x, &Vector<double>::y, &Vector<double>::z};
  for (std::size_t k = 0; k < axes.size(); ++k) {
    // Velocities carry a few points past the faces.
    const std::vector<double> given = sorted_along(landmarks, axes[k], {});
    const std::size_t strays = given.size() / 50;
    if (given[given.size() - 1 - strays] - given[strays] > box[k]) {
      return joined(name, " runs from ", given.front(), " to ", given.back(), " along ", "xyz"[k],
                    ", which is more than the box's side of ", box[k],
                    "; the points are wrapped into the box, so check its size and unit");
    }
    const double gap =
        has_randoms ? 0 : odd_gap(sorted_along(landmarks, axes[k], sides_of(box)), box[k]);
    if (gap > 0) {
      return joined(name, " fills only ", box[k] - gap, " of the box's side of ", box[k], " along ",
                    "xyz"[k], "; xi takes that for clustering, so check the box, or give randoms");
    }
  }
  return {};
}

}  // namespace isokern::sky::detail
