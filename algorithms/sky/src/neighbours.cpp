#include "neighbours.hpp"

#include <algorithm>

#include "separation.hpp"

namespace isokern::sky::detail {

using Point = Vector<double>;

Neighbours::Neighbours(std::span<const Landmark> landmarks) {
  // Landmarks are sorted, so repeated positions are side by side.
  std::ranges::unique_copy(
      landmarks, std::back_inserter(marks_),
      [](const Landmark& a, const Landmark& b) { return squared(a.position - b.position) == 0; });
  axes_.resize(size());
  split(0, size());
}

void Neighbours::split(std::size_t first, std::size_t last) {
  if (last - first <= bucket) return;
  const auto run = std::span(marks_).subspan(first, last - first);
  Point low = run.front().position;
  Point high = low;
  for (const Landmark& mark : run) widen(low, high, mark.position);
  const Point sides = high - low;
  const std::size_t middle = first + run.size() / 2;
  const auto axis = axes_[middle] = std::max({&Point::x, &Point::y, &Point::z},
                                             [&](auto a, auto b) { return sides.*a < sides.*b; });
  std::ranges::nth_element(run, run.begin() + std::ssize(run) / 2, {},
                           [&](const Landmark& mark) { return mark.position.*axis; });
  split(first, middle);
  split(middle + 1, last);
}

void Neighbours::search(const Point& point, std::size_t first, std::size_t last,
                        std::span<Found> found) const {
  const auto offer = [&](std::size_t index) {
    const double chord_squared = squared(marks_[index].position - point);
    if (chord_squared >= found.back().chord_squared) return;
    std::size_t place = found.size() - 1;
    for (; place > 0 && chord_squared < found[place - 1].chord_squared; --place) {
      found[place] = found[place - 1];
    }
    found[place] = {chord_squared, index};
  };
  if (last - first <= bucket) {
    for (std::size_t index = first; index < last; ++index) offer(index);
    return;
  }
  const std::size_t middle = (first + last) / 2;
  const double height = point.*axes_[middle] - marks_[middle].position.*axes_[middle];
  const auto search_side = [&](bool below) {
    search(point, below ? first : middle + 1, below ? middle : last, found);
  };
  search_side(height < 0);
  offer(middle);
  if (height * height < found.back().chord_squared) search_side(height >= 0);
}

}  // namespace isokern::sky::detail
