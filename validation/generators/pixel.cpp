#include "validation/generators/pixel.hpp"

#include <algorithm>
#include <cmath>
#include <isokern/core/detail/math.hpp>
#include <tuple>

#include "validation/generators/dice.hpp"

namespace isokern::generators {
namespace {

struct Cylinder {
  double radius;
  int ladders;
  int first_module;
};

constexpr std::array<Cylinder, 4> cylinders{
    {{2.9, 12, 0}, {6.8, 28, 96}, {10.9, 44, 320}, {16, 64, 672}}};
constexpr int modules_per_ladder = 8;
constexpr int module_count = 1184;
constexpr double module_spacing = 6.3;
constexpr double thickness = 0.0285;
constexpr pixel::Axis rows{.pixels = 160, .pitch = 0.01, .origin = -0.8};
constexpr pixel::Axis cols{.pixels = 416, .pitch = 0.015, .origin = -3.12};
constexpr double radius_per_gev = 87.78;
constexpr double electrons_per_cm = 780'000;
constexpr std::uint32_t threshold = 1000;

double module_z(int ring) { return (ring - 0.5 * (modules_per_ladder - 1)) * module_spacing; }

struct Helix {
  std::uint64_t particle;
  double radius;
  double turn;  ///< 1 or -1.
  double phi;   ///< Degrees.
  double z0;
  double cot_theta;
};

struct Deposit {
  std::uint32_t module;
  std::uint16_t row;
  std::uint16_t col;
  std::uint64_t particle;
  std::uint32_t charge;

  [[nodiscard]] auto place() const { return std::tie(module, row, col); }
};

/// Inside a sensor, the helix is taken to be its tangent at the cylinder.
void cross(const Helix& helix, int layer, Dice& dice, std::vector<Deposit>& deposits,
           std::vector<Crossing>& crossings) {
  const Cylinder& cylinder = cylinders[layer];
  const double sine = cylinder.radius / (2 * helix.radius);
  if (sine > 0.8) return;
  const double half_arc = detail::atan2(sine, std::sqrt(1 - sine * sine));
  const double bend = helix.turn * half_arc * detail::degrees_per_radian;
  const double step = 360.0 / cylinder.ladders;
  const int nearest = static_cast<int>(std::rint((helix.phi + bend) / step));
  const auto place = detail::sincos_degrees(helix.phi + bend - nearest * step);
  const auto heading = detail::sincos_degrees(helix.phi + 2 * bend - nearest * step);
  const double dx_dw = heading.sin / heading.cos;
  const double dy_dw = helix.cot_theta / heading.cos;
  const double gap = cylinder.radius * (1 - place.cos);
  const double x = cylinder.radius * place.sin + gap * dx_dw;
  const double z = helix.z0 + 2 * helix.radius * half_arc * helix.cot_theta + gap * dy_dw;
  const int ring = static_cast<int>(std::floor(z / module_spacing)) + modules_per_ladder / 2;
  if (ring < 0 || ring >= modules_per_ladder) return;

  const int ladder = (nearest + cylinder.ladders) % cylinder.ladders;
  const std::uint32_t module = cylinder.first_module + ladder * modules_per_ladder + ring;
  const double path = thickness * std::sqrt(1 + dx_dw * dx_dw + dy_dw * dy_dw);
  const int steps = static_cast<int>(path / 0.002);
  const double charge = electrons_per_cm * path / steps * (0.8 - 0.2 * detail::log(dice.uniform()));
  for (int k = 0; k < steps; ++k) {
    const double depth = thickness * ((k + 0.5) / steps - 0.5);
    const double row = (x + depth * dx_dw + 0.0005 * dice.bell() - rows.origin) / rows.pitch;
    const double col = (z - module_z(ring) + depth * dy_dw - cols.origin) / cols.pitch;
    if (row < 0 || row >= rows.pixels || col < 0 || col >= cols.pixels) continue;
    deposits.push_back({module, static_cast<std::uint16_t>(row), static_cast<std::uint16_t>(col),
                        helix.particle, static_cast<std::uint32_t>(charge)});
  }
  const auto normal = detail::sincos_degrees(ladder * step);
  crossings.push_back({helix.particle,
                       layer,
                       {cylinder.radius * normal.cos - x * normal.sin,
                        cylinder.radius * normal.sin + x * normal.cos, z}});
}

/// Links each deposit to its pixel, and returns the pixels that pass the threshold.
std::vector<Deposit> collect(std::vector<Deposit> deposits, pixel::LinkTable& links) {
  std::ranges::sort(deposits, {},
                    [](const Deposit& d) { return std::tie(d.module, d.row, d.col, d.particle); });
  std::vector<Deposit> pixels;
  for (const Deposit& deposit : deposits) {
    const bool opens_pixel = pixels.empty() || pixels.back().place() != deposit.place();
    if (opens_pixel || links.particle.back() != deposit.particle) {
      links.add(deposit.module, deposit.row, deposit.col, deposit.particle);
    }
    if (opens_pixel) {
      pixels.push_back(deposit);
    } else {
      pixels.back().charge += deposit.charge;
    }
  }
  links.end_event();
  std::erase_if(pixels, [](const Deposit& pixel) { return pixel.charge < threshold; });
  std::ranges::sort(pixels, {}, [](const Deposit& d) { return std::tie(d.module, d.col, d.row); });
  return pixels;
}

}  // namespace

std::vector<pixel::Module> barrel() {
  std::vector<pixel::Module> modules;
  for (std::size_t layer = 0; layer < cylinders.size(); ++layer) {
    const auto [radius, ladders, first_module] = cylinders[layer];
    for (int ladder = 0; ladder < ladders; ++ladder) {
      const auto normal = detail::sincos_degrees(ladder * (360.0 / ladders));
      for (int ring = 0; ring < modules_per_ladder; ++ring) {
        modules.push_back({.layer = static_cast<std::uint16_t>(layer),
                           .rows = rows,
                           .cols = cols,
                           .thickness = thickness,
                           .centre = {radius * normal.cos, radius * normal.sin, module_z(ring)},
                           .u = {-normal.sin, normal.cos, 0},
                           .v = {0, 0, 1},
                           .w = {normal.cos, normal.sin, 0}});
      }
    }
  }
  return modules;
}

std::vector<pixel::LayerPair> barrel_pairs() {
  return {{0, 1, 522, -26, 26, 20},
          {1, 2, 522, -26, 26, 20},
          {2, 3, 626, -26, 26, 20},
          {0, 2, 522, -26, 26, 20},
          {1, 3, 522, -26, 26, 20}};
}

PixelEvents BarrelCollisions::draw(int events, std::uint64_t seed) const {
  PixelEvents drawn;
  for (int event = 0; event < events; ++event) {
    Dice dice{seed, static_cast<std::uint64_t>(event)};
    std::vector<Deposit> deposits;
    std::vector<Crossing>& crossings = drawn.crossings.emplace_back();
    std::map<std::uint64_t, double>& pt = drawn.pt.emplace_back();
    for (int particle = 0; particle < particles; ++particle) {
      const double exp_eta = detail::exp(4.4 * (dice.uniform() - 0.5));
      // Ids use the high bits, as TrackML's do.
      const Helix helix{(std::uint64_t{1} << 60) + particle,
                        radius_per_gev * (min_pt - 0.5 * detail::log(dice.uniform())),
                        dice.uniform() < 0.5 ? -1.0 : 1.0,
                        360 * dice.uniform(),
                        3.5 * dice.bell(),
                        0.5 * (exp_eta - 1 / exp_eta)};
      pt[helix.particle] = helix.radius / radius_per_gev;
      for (int layer = 0; layer < std::ssize(cylinders); ++layer) {
        cross(helix, layer, dice, deposits, crossings);
      }
    }
    for (int k = 0; k < noisy_pixels; ++k) {
      deposits.push_back({static_cast<std::uint32_t>(dice.below(module_count)),
                          static_cast<std::uint16_t>(dice.below(rows.pixels)),
                          static_cast<std::uint16_t>(dice.below(cols.pixels)), pixel::noise,
                          threshold + dice.below(2500)});
    }
    for (const Deposit& pixel : collect(std::move(deposits), drawn.links)) {
      drawn.digis.add(pixel.module, pixel.row, pixel.col, pixel.charge);
      if (dice.uniform() >= repeated) continue;
      drawn.digis.add(pixel.module, pixel.row, pixel.col, threshold + dice.below(20'000));
    }
    drawn.digis.end_event();
  }
  return drawn;
}

}  // namespace isokern::generators
