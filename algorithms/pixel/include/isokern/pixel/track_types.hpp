#pragma once

// The records and options of tracking. Nothing here needs Kokkos. Lengths are in the geometry's
// units, and momenta in GeV. The defaults are CMS's, in cm.

#include <array>
#include <cstdint>
#include <cstring>
#include <isokern/pixel/types.hpp>
#include <vector>

namespace isokern::pixel {

/// Fills a track's row of hits, or of doublets, past its end.
inline constexpr std::uint32_t no_hit = 0xffffffff;

/// Doublets (1, 2) and (2, 3) are connected if their three hits pass all of these.
struct ConnectionOptions {
  /// In the r-z plane, with A twice the triangle's area, L the distance from hit 1 to hit 3 and R
  /// its part along r: min_pt A <= theta L R. Hit 2 decides which theta.
  double min_pt = 0.9;
  double theta_barrel = 0.002;
  double theta_disc = 0.003;
  /// Of the circle through the three in the x-y plane.
  double max_curvature = 0.0328407225;
  /// That circle passes closer than this to the beam. The first serves if hit 1 is in the first
  /// barrel layer.
  double max_dca_first = 0.15;
  double max_dca = 0.25;
};

/// Two doublets, as indices into the batch's Doublets, of which `outer` starts where `inner` ends.
struct alignas(8) Connection {
  std::uint32_t inner;
  std::uint32_t outer;

  bool operator==(const Connection&) const = default;
};

/// The cut of `apply_fishbone`, which kills the longer of two aligned doublets that end on one hit.
struct FishboneOptions {
  /// Two doublets are aligned if the squared cosine of their angle is at least this.
  double min_cos2 = 0.99999;
};

/// Which chains of connected doublets `find_ntuplets` lists.
struct NtupletOptions {
  int min_hits = 3;  ///< At least 3.
  /// The layers in which a track may start. If empty: CMS's 0, 1, 4 and 7 in a detector of four
  /// barrel layers and then six discs, and every layer in any other.
  std::vector<int> start_layers;
  /// An event with more fails alone. At most `max_batch_size`.
  std::int64_t max_ntuplets = std::int64_t{1} << 20;
};

/// What one tesla does to a particle of unit charge: its pT in GeV for each cm of radius.
inline constexpr double gev_per_tesla_cm = 0.00299792458;

/// The field and the material that `fit_tracks` assumes.
struct FitOptions {
  /// The field along z, as the pT of a unit radius: 3.8112 T. With 0, tracks are straight.
  double field = static_cast<float>(0.0114256972711507);
  /// The radiation lengths in a unit of path.
  double material = 0.00375;
  /// A track of higher pT scatters as one of this, and so does any track without a field.
  double max_scattering_pt = 20;
  int max_hits = 4;  ///< The fit uses a track's first so many; at least 3.
};

/// A helix at its closest approach to the beam. All is NaN, and the charge 0, for a track that was
/// not fitted or has no fit. A straight track has infinite pt and charge 0.
struct TrackFit {
  double pt;
  double eta;
  double phi;
  double d0;  ///< The closest point is (d0 sin phi, -d0 cos phi).
  double z0;
  double chi2;  ///< For each degree of freedom.
  // The covariance of (phi, d0, charge / pt), and that of (cot theta, z0).
  double var_phi;
  double var_d0;
  double var_qpt;
  double cov_phi_d0;
  double cov_phi_qpt;
  double cov_d0_qpt;
  double var_cot;
  double var_z0;
  double cov_cot_z0;
  std::int64_t charge;

  /// By their bits, so that a NaN equals itself.
  bool operator==(const TrackFit& other) const {
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison)
    return std::memcmp(this, &other, sizeof(other)) == 0;
  }
};

/// A track passes if, with p = min(pt, chi2_max_pt),
///   chi2 < chi2_scale (c0 + c1 p + c2 p^2 + c3 p^3),   |z0| < max_z0,   |d0| < max_d0,   pt >
///   min_pt.
struct QualityOptions {
  double chi2_scale = 10;
  std::array<double, 4> chi2_coefficients{0.68177776, 0.74609577, -0.08035491, 0.00315399};
  double chi2_max_pt = 10;
  double max_z0 = 12;
  double max_d0 = 0.5;
  double min_pt = 0.3;
  double triplet_max_d0 = 0.3;  ///< These two serve a track of three hits.
  double triplet_min_pt = 0.5;
};

/// The options of every stage from doublets to tracks.
struct TrackOptions {
  ConnectionOptions connections;
  bool with_fishbone = true;
  FishboneOptions fishbone;
  NtupletOptions ntuplets;
  FitOptions fit;
  QualityOptions quality;
};

/// The defaults, for a geometry in which a centimetre is so many units.
TrackOptions default_track_options(double units_per_cm);

/// The 19 layer pairs of CMS's Phase-1 detector, with their cuts.
std::vector<LayerPair> cms_phase1_pairs(double units_per_cm = 1);

/// What became of an ntuplet. The `good` ones are the tracks that were found.
enum class Fate : std::uint8_t {
  good,            ///< It has passed the selection.
  shorter,         ///< One of its doublets is in a longer ntuplet. It is not fitted.
  failed,          ///< It fails a quality cut.
  shares_doublet,  ///< A passing track of lower |d0| has one of its doublets.
  shares_hit,      ///< A longer track has one of its hits or, if it has three, one of lower |d0|.
  unselected,      ///< It is not `shorter`, and `select_tracks` has yet to judge it.
};
/// The name of each Fate, in the order of the enumerators.
inline constexpr std::array<const char*, 6> fate_names{
    "good", "shorter", "failed", "shares_doublet", "shares_hit", "unselected"};

/// Whether an event's tracks could be listed.
enum class EventStatus : std::uint8_t {
  ok,
  too_many_ntuplets,  ///< The event has no tracks.
};

}  // namespace isokern::pixel
