#include "validation/generators/helices.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

#include "validation/generators/dice.hpp"

namespace isokern::generators {
namespace {

detail::SinCos sincos(double radians) {
  return detail::sincos_degrees(radians * detail::degrees_per_radian);
}

/// A particle in flight.
struct State {
  double x, y, z;
  double phi;
  double cot_theta;
  double bending;  ///< The change of phi over a unit of arc in the x-y plane.

  [[nodiscard]] double r() const { return std::sqrt(x * x + y * y); }

  [[nodiscard]] State after(double arc) const {
    const double half_turn = bending * arc / 2;
    const double chord = half_turn == 0 ? arc : arc * sincos(half_turn).sin / half_turn;
    const auto heading = sincos(phi + half_turn);
    return {x + chord * heading.cos,
            y + chord * heading.sin,
            z + arc * cot_theta,
            phi + 2 * half_turn,
            cot_theta,
            bending};
  }

  /// None if it never gets there, or only at a grazing angle.
  [[nodiscard]] std::optional<double> arc_to(const Surface& surface) const {
    if (!surface.barrel) {
      const double arc = (surface.position - z) / cot_theta;
      return arc > 0 && std::abs(arc * bending) < 1 ? std::optional(arc) : std::nullopt;
    }
    double arc = surface.position - r();
    if (arc <= 0) return std::nullopt;
    for (int round = 0; round < 6; ++round) {
      const State there = after(arc);
      const auto heading = sincos(there.phi);
      const double outwards = (there.x * heading.cos + there.y * heading.sin) / there.r();
      if (outwards < 0.5) return std::nullopt;
      arc += (surface.position - there.r()) / outwards;
    }
    return arc;
  }
};

struct Step {
  int layer;
  double arc;
};

/// To the first surface in the way, other than the one it is on.
std::optional<Step> next_step(const State& state, const std::vector<Surface>& surfaces, int on) {
  std::optional<Step> first;
  for (int layer = 0; layer < std::ssize(surfaces); ++layer) {
    const Surface& surface = surfaces[layer];
    const auto arc = layer == on ? std::nullopt : state.arc_to(surface);
    if (!arc || (first && first->arc < *arc)) continue;
    const State there = state.after(*arc);
    const double along = surface.barrel ? there.z : there.r();
    if (along >= surface.low && along <= surface.high) first = {layer, *arc};
  }
  return first;
}

class EventMaker {
 public:
  EventMaker(const HelixGun& gun, Dice dice, HelixEvents& drawn)
      : gun_(gun), dice_(dice), drawn_(drawn) {}

  void add_particle() {
    const double exp_eta = detail::exp(gun_.max_eta * (2 * dice_.uniform() - 1));
    const TrueHelix helix{
        dice_.uniform() < 0.5 ? -1 : 1,
        gun_.min_pt * detail::exp(dice_.uniform() * detail::log(gun_.max_pt / gun_.min_pt)),
        0.5 * (exp_eta - 1 / exp_eta),
        detail::pi * (2 * dice_.uniform() - 1),
        gun_.sigma_d0 * dice_.normal(),
        gun_.sigma_z0 * dice_.normal()};
    const auto id = std::ssize(drawn_.helices);
    drawn_.helices.push_back(helix);
    const auto heading = sincos(helix.phi);
    State state{helix.d0 * heading.sin,
                -helix.d0 * heading.cos,
                helix.z0,
                helix.phi,
                helix.cot_theta,
                -helix.charge * gun_.field / helix.pt};
    double behind = 0;
    for (auto step = next_step(state, gun_.surfaces, -1); step;) {
      const int layer = step->layer;
      state = state.after(step->arc);
      if (dice_.uniform() >= gun_.missed) add_hit(state, layer, 0, id);
      step = next_step(state, gun_.surfaces, layer);
      const double ahead = step ? scattering(state, step->arc, helix.pt) : 0;
      scatter(state, std::sqrt(behind + ahead));
      behind = ahead;
      if (dice_.uniform() < gun_.overlapping) add_hit(state.after(0.2), layer, 1, id);
      step = next_step(state, gun_.surfaces, layer);
    }
  }

  void add_noise() {
    const int layer = dice_.below(static_cast<int>(gun_.surfaces.size()));
    const Surface& surface = gun_.surfaces[layer];
    const double along = surface.low + (surface.high - surface.low) * dice_.uniform();
    const double r = surface.barrel ? surface.position : along;
    const auto place = detail::sincos_degrees(360 * dice_.uniform());
    add_hit({r * place.cos, r * place.sin, surface.barrel ? along : surface.position, 0, 0, 0},
            layer, 0, -1);
  }

 private:
  /// The variance of the angle in one plane that an arc adds at each of its ends.
  [[nodiscard]] double scattering(const State& state, double arc, double pt) const {
    if (gun_.material == 0) return 0;
    const double secant2 = 1 + state.cot_theta * state.cot_theta;
    const double x = gun_.material * arc * std::sqrt(secant2);
    const double highland = 0.0136 * (1 + 0.038 * detail::log(x)) / pt;
    return 0.7 * highland * highland * x / secant2;
  }

  void scatter(State& state, double sigma) {
    const double secant2 = 1 + state.cot_theta * state.cot_theta;
    state.phi += sigma * std::sqrt(secant2) * dice_.normal();
    state.cot_theta += sigma * secant2 * dice_.normal();
  }

  void add_hit(const State& at, int layer, int side, std::int64_t helix) {
    const bool barrel = gun_.surfaces[layer].barrel;
    const double across = gun_.sigma_x * dice_.normal() / at.r();
    const double along = gun_.sigma_y * dice_.normal();
    const double outwards = barrel ? 1 : 1 + along / at.r();
    constexpr int sectors = HelixGun::modules_per_layer / 2;
    const auto sector =
        static_cast<int>((detail::atan2(at.y, at.x) / detail::pi + 1) / 2 * sectors);
    const double length = 15.2 * std::abs(at.cot_theta) + 8 * dice_.normal();
    drawn_.hits.push_back({static_cast<std::uint16_t>(layer),
                           static_cast<std::uint32_t>(layer * HelixGun::modules_per_layer +
                                                      side * sectors + sector % sectors),
                           static_cast<float>(at.x * outwards - at.y * across),
                           static_cast<float>(at.y * outwards + at.x * across),
                           static_cast<float>(at.z + (barrel ? along : 0)),
                           static_cast<std::int16_t>(std::rint(length)), helix});
  }

  const HelixGun& gun_;
  Dice dice_;
  HelixEvents& drawn_;
};

}  // namespace

std::vector<Surface> phase1_surfaces() {
  std::vector<Surface> surfaces;
  for (const double r : {2.9, 6.8, 10.9, 16.0}) surfaces.push_back({true, r, -26.6, 26.6});
  for (const double z : {32.0, 39.5, 49.0, -32.0, -39.5, -49.0}) {
    surfaces.push_back({false, z, 4.5, 16.1});
  }
  return surfaces;
}

std::vector<Surface> cylinders(int count) {
  std::vector<Surface> surfaces;
  for (int k = 1; k <= count; ++k) surfaces.push_back({true, 3.0 * k, -1000, 1000});
  return surfaces;
}

std::vector<pixel::LayerPair> neighbouring_pairs(int layers) {
  std::vector<pixel::LayerPair> pairs;
  for (int k = 1; k < layers; ++k) pairs.push_back({k - 1, k, 1000, -1000, 1000, 20});
  return pairs;
}

HelixEvents HelixGun::draw(int events, std::uint64_t seed) const {
  HelixEvents drawn;
  for (int event = 0; event < events; ++event) {
    EventMaker maker(*this, {seed, static_cast<std::uint64_t>(event)}, drawn);
    for (int k = 0; k < particles; ++k) maker.add_particle();
    for (int k = 0; k < noise_hits; ++k) maker.add_noise();
    drawn.event_offsets.push_back(std::ssize(drawn.hits));
  }
  return drawn;
}

}  // namespace isokern::generators
