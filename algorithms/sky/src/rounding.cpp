#include "rounding.hpp"

#include <cmath>

#include "landmarks.hpp"

namespace isokern::sky::detail {
namespace {

/// All in degrees. `blur` is the error of an angle that was taken back from its unit vector.
constexpr double coarsest_step = 0.1;
constexpr double finest_step = 1e-9;
constexpr double blur = 1e-11;

constexpr double float32_step = 0x1p-23;
constexpr double least_decade = 1e-6;

/// The sizes of one coordinate's values in a unit that they may have been written in.
class Written {
 public:
  Written(std::span<const double> degrees, double degrees_a_unit)
      : degrees_(degrees), unit_(degrees_a_unit), largest_(std::ranges::max(degrees) / unit_) {}

  /// In degrees.
  [[nodiscard]] double step() const {
    double top_decade = 1e7;
    while (top_decade > std::max(largest_, least_decade)) top_decade /= 10;
    double decimal = 100;
    while (decimal * unit_ > 1.01 * coarsest_step) decimal /= 10;
    while (decimal * unit_ >= finest_step) {
      const auto has_decimals = [&](double value) { return is_multiple(value, decimal); };
      const auto has_digits = [&](double value) {
        double decade = top_decade;
        while (decade > std::max(value, least_decade)) decade /= 10;
        return is_multiple(value, decimal * decade / top_decade);
      };
      if (all(has_decimals) || all(has_digits)) return decimal * unit_;
      decimal /= 10;
    }
    const auto is_float32 = [&](double value) {
      return std::abs(value - static_cast<float>(value)) <= blur / unit_;
    };
    return all(is_float32) ? float32_step * largest_ * unit_ : 0;
  }

 private:
  template <class Test>
  [[nodiscard]] bool all(const Test& test) const {
    return std::ranges::all_of(degrees_, [&](double angle) { return test(angle / unit_); });
  }

  /// A rounded value may have been stored as a float32 since.
  [[nodiscard]] bool is_multiple(double value, double step) const {
    const double slack = std::min(float32_step * value, step / 20) + blur / unit_;
    return std::abs(value - step * std::rint(value / step)) <= slack;
  }

  std::span<const double> degrees_;
  double unit_;
  double largest_;
};

double step_of(std::span<const double> degrees) {
  double step = 0;
  // Degrees, radians, minutes and seconds of arc, hours, and seconds of time.
  for (const double unit : {1.0, core::degrees_per_radian, 1.0 / 60, 1.0 / 3600, 15.0, 1.0 / 240}) {
    step = std::max(step, Written(degrees, unit).step());
  }
  return step;
}

double step_of_lengths(std::vector<double> sizes) {
  const double largest = std::ranges::max(sizes);
  if (largest < 1e-100) return 0;
  const bool is_float32 =
      std::ranges::all_of(sizes, [](double size) { return size == static_cast<float>(size); });
  // Decimals stay so in a unit that gives the values the size of angles.
  double unit = 1;
  while (largest * unit > 100) unit /= 10;
  while (largest * unit <= 10) unit *= 10;
  for (double& size : sizes) size *= unit;
  return std::max(Written(sizes, 1).step() / unit, is_float32 ? float32_step * largest : 0);
}

}  // namespace

Vector<double> coordinate_steps(const CatalogueSummary& summary) {
  const std::vector<Landmark> marks = thinned(landmarks_of(summary), 256);
  if (marks.empty() || summary.coordinates != Coordinates::cartesian) return {};
  const auto along = [&](double Vector<double>::* axis) {
    std::vector<double> sizes;
    sizes.reserve(marks.size());
    for (const Landmark& mark : marks) sizes.push_back(std::abs(mark.position.*axis));
    return step_of_lengths(std::move(sizes));
  };
  return {along(&Vector<double>::x), along(&Vector<double>::y), along(&Vector<double>::z)};
}

Rounding rounding_of(const CatalogueSummary& summary) {
  std::vector<double> signed_ra;
  std::vector<double> positive_ra;
  std::vector<double> dec;
  for (const Landmark& mark : thinned(landmarks_of(summary), 256)) {
    if (squared(mark.position) == 0) continue;
    const Degrees place = to_degrees(mark.position);
    signed_ra.push_back(std::abs(place.ra));
    positive_ra.push_back(place.positive_ra());
    dec.push_back(std::abs(place.dec));
  }
  if (dec.empty()) return {};
  return {std::max(step_of(signed_ra), step_of(positive_ra)), step_of(dec)};
}

}  // namespace isokern::sky::detail
