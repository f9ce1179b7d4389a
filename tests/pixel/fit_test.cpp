// The fit against the reference, and against the helices that made its hits.

#include <cmath>
#include <numbers>

#include "pixel/track_runs.hpp"
#include "validation/generators/dice.hpp"

namespace isokern::test {
namespace {

using generators::HelixEvents;
using generators::HelixGun;
using generators::HelixHit;
using pixel::TrackFit;
using runtime::PixelResults;
using runtime::PixelSetup;

/// With no cut that could trim the tails of a true track's errors.
PixelSetup open_setup(const HelixGun& gun, int max_hits = 4) {
  PixelSetup setup = cases::setup_for(gun);
  for (pixel::LayerPair& pair : setup.pairs) pair = {pair.inner, pair.outer, 4000, -999, 999, 99};
  setup.doublets = {.max_z0 = 99, .min_radius = 0};
  pixel::TrackOptions& options = cases::track_options(setup);
  options.connections = {0.9, 1, 1, 1, 9, 9};
  options.with_fishbone = false;
  options.fit.max_hits = max_hits;
  return setup;
}

enum Parameter { phi, d0, qpt, cot, z0, parameters };
constexpr std::array parameter_names{"phi", "d0", "q/pt", "cot", "z0"};

/// Means over the tracks that have all the hits of a particle, one particle an event.
struct Pulls {
  double tracks = 0;
  double chi2 = 0;
  std::array<double, parameters> mean{};
  std::array<double, parameters> square{};
  std::array<double, parameters> squared_error{};
  /// Of two pulls, less the correlation that the fit states: (phi, d0), (phi, qpt), (d0, qpt) and
  /// (cot, z0).
  std::array<double, 4> unexplained{};
  /// Of the three errors in the x-y plane, weighed with their inverse covariance.
  double circle_distance = 0;

  void add(const TrackFit& fit, const generators::TrueHelix& truth, double weight) {
    const std::array error{std::remainder(fit.phi - truth.phi, 2 * std::numbers::pi),
                           fit.d0 - truth.d0,
                           static_cast<double>(fit.charge) / fit.pt - truth.charge / truth.pt,
                           std::sinh(fit.eta) - truth.cot_theta, fit.z0 - truth.z0};
    const std::array variance{fit.var_phi, fit.var_d0, fit.var_qpt, fit.var_cot, fit.var_z0};
    std::array<double, parameters> pull{};
    for (int k = 0; k < parameters; ++k) {
      pull[k] = error[k] / std::sqrt(variance[k]);
      mean[k] += weight * pull[k];
      square[k] += weight * pull[k] * pull[k];
      squared_error[k] += weight * error[k] * error[k];
    }
    const auto stated = [&](int place, Parameter i, Parameter j, double covariance) {
      const double correlation = covariance / std::sqrt(variance[i] * variance[j]);
      unexplained[place] += weight * (pull[i] * pull[j] - correlation);
      return correlation;
    };
    const double a = stated(0, phi, d0, fit.cov_phi_d0);
    const double b = stated(1, phi, qpt, fit.cov_phi_qpt);
    const double c = stated(2, d0, qpt, fit.cov_d0_qpt);
    stated(3, cot, z0, fit.cov_cot_z0);
    const auto [x, y, z] = std::array{pull[phi], pull[d0], pull[qpt]};
    circle_distance += weight *
                       (x * x * (1 - c * c) + y * y * (1 - b * b) + z * z * (1 - a * a) +
                        2 * (x * y * (b * c - a) + x * z * (a * c - b) + y * z * (a * b - c))) /
                       (1 - a * a - b * b - c * c + 2 * a * b * c);
    chi2 += weight * fit.chi2;
  }
};

constexpr int particles = 4000;

Pulls pulls_of(const PixelSetup& setup, const HelixEvents& events) {
  const PixelResults::Tracks tracks = on_serial(setup, job_of(events)).tracks;
  std::vector<std::pair<std::uint32_t, int>> whole;
  for (int event = 0; event < particles; ++event) {
    const std::int64_t hits = events.event_offsets[event + 1] - events.event_offsets[event];
    for (auto k = tracks.event_offsets[event]; k < tracks.event_offsets[event + 1]; ++k) {
      if (tracks.length[k] == hits) whole.emplace_back(k, event);
    }
  }
  Pulls pulls{.tracks = static_cast<double>(whole.size())};
  for (const auto& [track, event] : whole) {
    pulls.add(tracks.fit[track], events.helices[event], 1 / pulls.tracks);
  }
  EXPECT_GT(pulls.tracks, 0.9 * particles);
  // `--gtest_output=json` shows these.
  for (int k = 0; k < parameters; ++k) {
    const std::string name = parameter_names[k];
    testing::Test::RecordProperty("pull width of " + name,
                                  testing::PrintToString(std::sqrt(pulls.square[k])));
    testing::Test::RecordProperty("resolution of " + name,
                                  testing::PrintToString(std::sqrt(pulls.squared_error[k])));
  }
  testing::Test::RecordProperty("mean chi2", testing::PrintToString(pulls.chi2));
  return pulls;
}

Pulls pulls_of(HelixGun gun, int max_hits = 4) {
  gun.particles = 1;
  return pulls_of(open_setup(gun, max_hits), gun.draw(particles, 1));
}

/// Each bound is four standard errors.
void expect_unit_pulls(const Pulls& pulls, bool with_curvature = true) {
  const double bound = 4 / std::sqrt(pulls.tracks);
  const double bound_of_square = std::numbers::sqrt2 * bound;
  for (int k = 0; k < parameters; ++k) {
    if (k == qpt && !with_curvature) continue;
    EXPECT_NEAR(pulls.mean[k], 0, bound) << parameter_names[k];
    EXPECT_NEAR(pulls.square[k], 1, bound_of_square) << parameter_names[k];
  }
  for (const int k : with_curvature ? std::vector{0, 1, 2, 3} : std::vector{0, 3}) {
    EXPECT_NEAR(pulls.unexplained[k], 0, bound_of_square) << "correlation " << k;
  }
  if (with_curvature) {
    EXPECT_NEAR(pulls.circle_distance, 3, std::sqrt(6.0) * bound);
  }
  EXPECT_NEAR(pulls.chi2, 1, bound);
}

HelixGun barrel_gun(double pt) {
  std::vector<generators::Surface> barrel = generators::phase1_surfaces();
  barrel.resize(4);
  return {.surfaces = barrel, .min_pt = pt, .max_pt = pt, .max_eta = 0.8};
}

TEST(Pulls, HaveUnitWidthInBarrelAndDiscs) { expect_unit_pulls(pulls_of({})); }

TEST(Pulls, HaveUnitWidthWhereScatteringRules) {
  const Pulls pulls = pulls_of(barrel_gun(1));
  expect_unit_pulls(pulls);
  EXPECT_LT(std::sqrt(pulls.squared_error[qpt]), 0.04);
}

TEST(Pulls, HaveUnitWidthWhereHitErrorsRule) {
  const Pulls pulls = pulls_of(barrel_gun(10));
  expect_unit_pulls(pulls);
  EXPECT_LT(std::sqrt(pulls.squared_error[d0]), 0.005);
}

TEST(Pulls, HaveUnitWidthWithThreeHits) { expect_unit_pulls(pulls_of(barrel_gun(2), 3)); }

TEST(Pulls, HaveUnitWidthWithEightHits) {
  HelixGun gun = barrel_gun(2);
  gun.surfaces = generators::cylinders(8);
  expect_unit_pulls(pulls_of(gun, 8));
}

/// Each hit lies in a module of its own, which leans by 35 degrees toward the beam.
TEST(Pulls, HaveUnitWidthInInclinedModules) {
  constexpr double lean = 0.61;
  HelixGun gun = barrel_gun(5);
  gun.particles = 1;
  gun.sigma_y = 0;
  HelixEvents events = gun.draw(particles, 1);
  gun.sigma_y = 0.01;
  PixelSetup setup = open_setup(gun);
  generators::Dice dice{2, 0};
  for (HelixHit& hit : events.hits) {
    hit.module = static_cast<std::uint32_t>(setup.modules.size());
    pixel::Module& sensor = setup.modules.emplace_back();
    const double azimuth = std::atan2(hit.y, hit.x);
    sensor.layer = hit.layer;
    sensor.u = {-std::sin(azimuth), std::cos(azimuth), 0};
    sensor.v = {-std::sin(lean) * std::cos(azimuth), -std::sin(lean) * std::sin(azimuth),
                std::cos(lean)};
    sensor.w = {std::cos(lean) * std::cos(azimuth), std::cos(lean) * std::sin(azimuth),
                std::sin(lean)};
    sensor.row_errors.many = static_cast<float>(gun.sigma_x);
    sensor.col_errors.many = static_cast<float>(gun.sigma_y);
    const double miss = gun.sigma_y * dice.normal();
    hit.x += static_cast<float>(miss * sensor.v[0]);
    hit.y += static_cast<float>(miss * sensor.v[1]);
    hit.z += static_cast<float>(miss * sensor.v[2]);
  }
  expect_unit_pulls(pulls_of(setup, events));
}

TEST(Pulls, HaveUnitWidthInANegativeField) {
  expect_unit_pulls(pulls_of({.field = -0.8 * HelixGun().field}));
}

TEST(Pulls, HaveUnitWidthWithoutAField) {
  HelixGun gun = barrel_gun(pixel::FitOptions().max_scattering_pt);
  gun.field = 0;
  expect_unit_pulls(pulls_of(gun), false);
}

/// Their errors bend the hits far more than the field does, and either way.
TEST(Pulls, HaveUnitWidthForNearlyStraightTracks) {
  HelixGun gun = barrel_gun(1e4);
  gun.material = 0;
  expect_unit_pulls(pulls_of(gun));
}

TEST(Fit, MatchesTheReferenceForAnyNumberOfHitsAndAnyField) {
  for (int max_hits = 3; max_hits <= 9; ++max_hits) {
    for (const double field : {0.0114, -0.006, 0.0}) {
      SCOPED_TRACE(testing::Message() << max_hits << " hits, field " << field);
      const HelixGun gun{.surfaces = generators::cylinders(9),
                         .particles = 1,
                         .max_pt = 500,
                         .sigma_d0 = 0.05,
                         .field = field,
                         .missed = 0.1};
      const PixelResults results = audited(open_setup(gun, max_hits), gun.draw(30, max_hits));
      EXPECT_GT(count(results, pixel::Fate::good), 10);
    }
  }
}

TEST(Fit, TakesAHitsErrorsAlongTheAxesOfATiltedModule) {
  const HelixGun gun;
  PixelSetup setup = cases::setup_for(gun);
  for (int k = 0; k < 10 * HelixGun::modules_per_layer; ++k) {
    pixel::Module& sensor = setup.modules.emplace_back();
    sensor.layer = static_cast<std::uint16_t>(k / HelixGun::modules_per_layer);
    const double tilt = sensor.layer < 4 ? 1.3 : 0.3;
    sensor.u = {-std::sin(k), std::cos(k), 0};
    sensor.v = {-std::cos(tilt) * std::cos(k), -std::cos(tilt) * std::sin(k), std::sin(tilt)};
    sensor.w = {std::sin(tilt) * std::cos(k), std::sin(tilt) * std::sin(k), std::cos(tilt)};
    sensor.row_errors.many = 0.001F;
    sensor.col_errors.many = 0.004F;
  }
  EXPECT_GT(count(audited(setup, gun.draw(1, 4)), pixel::Fate::good), 50);
}

/// Four hits that float32 holds exactly, on a line along (3, 4, 10) that passes the beam at 5 / 64.
std::vector<HelixHit> exact_line() {
  std::vector<HelixHit> hits;
  for (int k = 0; k < 4; ++k) {
    const auto steps = static_cast<float>(k + 1);
    hits.push_back(hit_at(k, 3 * steps + 4.0F / 64, 4 * steps - 3.0F / 64, 10 * steps + 1));
  }
  return hits;
}

void expect_that_line(const TrackFit& fit, double tolerance) {
  EXPECT_NEAR(fit.phi, std::atan2(4, 3), tolerance);
  EXPECT_NEAR(fit.d0, 5.0 / 64, tolerance);
  EXPECT_NEAR(fit.eta, std::asinh(2), tolerance);
  EXPECT_NEAR(fit.z0, 1, tolerance);
  EXPECT_NEAR(fit.chi2, 0, tolerance);
}

TEST(Fit, AStraightTrackHasInfinitePtAndNoCharge) {
  for (const double field : {0.0114, -0.0114, 0.0}) {
    PixelSetup setup = cylinder_setup(4);
    cases::track_options(setup).fit.field = field;
    const PixelResults::Tracks tracks = audited(setup, batch_of({exact_line()})).tracks;
    ASSERT_THAT(tracks.fate, testing::ElementsAre(pixel::Fate::good));
    expect_that_line(tracks.fit[0], 1e-12);
    EXPECT_EQ(tracks.fit[0].pt, std::numeric_limits<double>::infinity());
    EXPECT_EQ(tracks.fit[0].charge, 0);
  }
}

TEST(Fit, ALastBitOffTheLineChangesLittle) {
  std::vector<std::vector<HelixHit>> events;
  for (int hit = 0; hit < 4; ++hit) {
    for (const float towards : {-99.0F, 99.0F}) {
      float& x = events.emplace_back(exact_line())[hit].x;
      x = std::nextafter(x, towards);
    }
  }
  const PixelResults results = audited(cylinder_setup(4), batch_of(events));
  EXPECT_EQ(count(results, pixel::Fate::good), 8);
  for (const TrackFit& fit : results.tracks.fit) {
    expect_that_line(fit, 1e-5);
    EXPECT_GT(fit.pt, 1e5);
  }
}

TEST(Fit, ReversingTheFieldReversesTheChargeAlone) {
  const HelixEvents events = HelixGun().draw(1, 2);
  PixelSetup setup = cases::setup_for(HelixGun());
  PixelResults::Tracks expected = audited(setup, events).tracks;
  for (TrackFit& fit : expected.fit) {
    if (std::isnan(fit.pt)) continue;
    fit.charge *= -1;
    fit.cov_phi_qpt *= -1;
    fit.cov_d0_qpt *= -1;
  }
  cases::track_options(setup).fit.field *= -1;
  EXPECT_TRUE(audited(setup, events).tracks == expected);
}

TEST(Fit, MillimetresGiveTheSameTracks) {
  HelixEvents events = HelixGun().draw(1, 3);
  PixelSetup setup = cases::setup_for(HelixGun());
  const PixelResults::Tracks in_cm = audited(setup, events).tracks;
  for (HelixHit& hit : events.hits) {
    for (float* length : {&hit.x, &hit.y, &hit.z}) *length *= 10;
  }
  setup = cases::setup_for(
      HelixGun{.sigma_x = 10 * HelixGun().sigma_x, .sigma_y = 10 * HelixGun().sigma_y});
  setup.doublets.max_z0 *= 10;
  setup.doublets.min_radius *= 10;
  setup.pairs = pixel::cms_phase1_pairs(10);
  setup.tracks = pixel::default_track_options(10);
  const PixelResults::Tracks in_mm = audited(setup, events).tracks;
  ASSERT_EQ(in_mm.fate, in_cm.fate);
  for (std::size_t k = 0; k < in_cm.fit.size(); ++k) {
    if (in_cm.fate[k] == pixel::Fate::shorter) continue;
    EXPECT_NEAR(in_mm.fit[k].pt / in_cm.fit[k].pt, 1, 1e-3);
    EXPECT_NEAR(in_mm.fit[k].var_z0 / in_cm.fit[k].var_z0, 100, 0.1);
  }
}

}  // namespace
}  // namespace isokern::test
