#include "outline.hpp"

#include <cmath>
#include <tuple>

#include "periodic.hpp"

namespace isokern::sky::detail {
namespace {

using Point = Vector<double>;

Point seen_as(Aspect aspect, const Point& position, const Point& box) {
  const Point p = image_in_box(position, box);
  switch (aspect) {
    case Aspect::volume: return p;
    case Aspect::x: return {p.x, 0, 0};
    case Aspect::y: return {p.y, 0, 0};
    case Aspect::z: return {p.z, 0, 0};
    case Aspect::distance: {
      const auto nearest = [](double x, double side) {
        return side == 0 ? x : std::min(x, side - x);
      };
      const Point image{nearest(p.x, box.x), nearest(p.y, box.y), nearest(p.z, box.z)};
      return {norm(image), 0, 0};
    }
    case Aspect::direction: break;
  }
  // Rounded, so that the rows along one line of sight have one direction.
  constexpr double steps = 0x1p30;
  const double length = norm(position);
  const auto along = [&](double x) {
    return length > 0 ? std::rint(x / length * steps) / steps : 0;
  };
  return {along(position.x), along(position.y), along(position.z)};
}

/// Also sets `step`.
std::vector<Landmark> landmarks_seen(const Member& member, Aspect aspect, double& step) {
  constexpr std::size_t enough_for_a_range = 4096;
  constexpr double finest_range = 1e-5;
  const Landmarks all = landmarks_of(member.summary);
  std::vector<Landmark> marks =
      thinned(all, is_one_number(aspect) ? enough_for_a_range : all.size());
  if (!member.summary.in_space()) return marks;
  if (is_one_number(aspect)) {
    for (const Landmark& mark : marks) {
      const double distance = norm(image_in_box(mark.position, member.box));
      step = std::max(step, finest_range * distance);
    }
  }
  for (Landmark& mark : marks) {
    mark.position = seen_as(aspect, mark.position, member.box);
    if (step > 0) mark.position.x = step * std::rint(mark.position.x / step);
  }
  if (aspect == Aspect::direction) {
    std::erase_if(marks, [](const Landmark& mark) { return squared(mark.position) == 0; });
  }
  // This puts repeated positions side by side.
  std::ranges::sort(marks, {}, [](const Landmark& mark) {
    return std::tuple(mark.position.x, mark.position.y, mark.position.z, mark.patch);
  });
  return marks;
}

}  // namespace

Outline::Outline(const Member& member, Aspect seen)
    : Member(member), aspect(seen), landmarks(landmarks_seen(member, seen, step)), map(landmarks) {}

std::string Outline::place(const Point& position) const {
  if (aspect == Aspect::direction) return place_of(position);
  return joined("x ", position.x, ", y ", position.y, ", z ", position.z);
}

Strays outside(Landmarks sample, const Neighbours& footprint, double margin) {
  Strays strays;
  if (footprint.size() < least_outline) return strays;
  for (const Landmark& mark : thinned(sample, trials)) {
    const auto [nearest] = footprint.nearest<1>(mark.position);
    strays.add(nearest.chord_squared > margin * margin && !covers(footprint, nearest),
               mark.position);
  }
  return strays;
}

}  // namespace isokern::sky::detail
