#pragma once

// The pixel chain's options as users state them, in groups. One that is not given takes CMS's
// value, in the units of the geometry.

#include <isokern/pixel/validation.hpp>
#include <isokern/runtime/options.hpp>
#include <isokern/runtime/pixel_setup.hpp>

namespace isokern::runtime {

template <>
inline constexpr auto words_for<pixel::DuplicatePolicy> =
    std::to_array<Word<pixel::DuplicatePolicy>>({{"drop-all", pixel::DuplicatePolicy::drop_all},
                                                 {"keep-first", pixel::DuplicatePolicy::keep_first},
                                                 {"keep-last", pixel::DuplicatePolicy::keep_last},
                                                 {"sum", pixel::DuplicatePolicy::sum},
                                                 {"max", pixel::DuplicatePolicy::max}});
template <>
inline constexpr auto words_for<pixel::Connectivity> = std::to_array<Word<pixel::Connectivity>>(
    {{"8", pixel::Connectivity::eight}, {"4", pixel::Connectivity::four}});
template <>
inline constexpr auto words_for<pixel::Estimator> = std::to_array<Word<pixel::Estimator>>(
    {{"edge", pixel::Estimator::edge}, {"centroid", pixel::Estimator::centroid}});
template <>
inline constexpr auto words_for<pixel::HitOwners> = std::to_array<Word<pixel::HitOwners>>(
    {{"all", pixel::HitOwners::all}, {"first", pixel::HitOwners::first}});

/// The chain as users state it, in the units of their charges and of their geometry.
struct PixelOptions {
  pixel::DuplicatePolicy duplicates = pixel::ClusterOptions().duplicates;
  pixel::Connectivity connectivity = pixel::ClusterOptions().connectivity;
  std::vector<double> min_charge;
  std::optional<pixel::Estimator> position;
  std::vector<double> beam;
  std::optional<double> max_z0;
  std::optional<double> min_radius;

  void each_option(const auto& visit) {
    visit(
        duplicates,
        Option{"duplicates",
               "Choose what to do with a pixel that is read out more than once in an event: drop "
               "all its readings, keep the first or last, sum their charges, or keep the largest"});
    visit(connectivity, Option{"connectivity",
                               "Join pixels into one cluster if they touch at a side or a corner "
                               "(8), or only at a side (4)"});
    visit(min_charge, Option{"min_charge",
                             "Keep only clusters with at least this charge, given for each layer; "
                             "the last value serves all later layers",
                             "Q0,Q1,..."});
    visit(position, Option{"position",
                           "Place a hit by the charge in its cluster's outermost rows and columns "
                           "(edge), or at the centroid of its charge (default: edge if the "
                           "geometry has charge widths, as CMS's does)"});
    visit(beam,
          Option{"beam", "Measure global positions from this position of the beam (default: 0,0,0)",
                 "X,Y,Z"});
    visit(max_z0, Option{"max_z0",
                         "Keep a doublet only if its line meets the beam within this |z|, in the "
                         "geometry's unit (default: 12 cm)",
                         "LENGTH"});
    visit(min_radius, Option{"min_radius",
                             "Keep a doublet only if the circle through the beam and its two hits "
                             "has at least this radius, in the geometry's unit (default: 43.89 cm)",
                             "LENGTH"});
  }

  /// For clusters alone. The digis' charges are the users' times `charge_scale`.
  [[nodiscard]] PixelSetup setup(double charge_scale = 1) const;
  /// Makes `setup` go on to hits in `modules`, whose `usual` estimator and unit give the defaults.
  void add_geometry(PixelSetup& setup, const std::vector<pixel::Module>& modules,
                    pixel::Estimator usual, double units_per_cm) const;
  /// Without the size cuts, which `add_geometry` also leaves as they are.
  [[nodiscard]] pixel::DoubletOptions doublets(double units_per_cm) const;
};

/// The cuts on the lengths of a doublet's clusters, which are in eighths of a pixel.
struct SizeCutOptions {
  bool size_cuts = false;
  std::vector<std::int64_t> size_max_difference;
  std::vector<std::int64_t> size_min_length;
  std::optional<std::int64_t> size_max_from_slope;
  std::optional<double> size_per_slope;
  bool size_exempt_inner_ladders = false;

  void each_option(const auto& visit) {
    visit(
        size_cuts,
        Option{
            "size_cuts",
            "Keep a doublet only if the lengths of its clusters suit its direction, as CMS does"});
    visit(size_max_difference,
          Option{"size_max_difference",
                 "Reject a doublet of two barrel hits if their clusters' lengths differ by more "
                 "than this, in eighths of a pixel; the first value is for an inner hit in the "
                 "first layer (default: 28,20)",
                 "FIRST,OTHERS"});
    visit(size_min_length,
          Option{"size_min_length",
                 "Reject a doublet from the first or second barrel layer to a disc if its inner "
                 "cluster is shorter than this, in eighths of a pixel (default: 36,28)",
                 "FIRST,SECOND"});
    visit(
        size_max_from_slope,
        Option{"size_max_from_slope",
               "Reject a doublet from the barrel to a disc if its inner cluster's length differs "
               "by more than this from what its slope implies, in eighths of a pixel (default: 20)",
               "N"});
    visit(size_per_slope,
          Option{"size_per_slope",
                 "Expect a cluster to be this long, in eighths of a pixel, for each unit of the "
                 "slope |dz / dr|; it is 8 x thickness / pitch (default: 15.2)",
                 "X"});
    visit(size_exempt_inner_ladders,
          Option{"size_exempt_inner_ladders",
                 "Apply no size cuts to the first layer's inner ladders, whose module / 8 is odd, "
                 "as CMS does for real data"});
  }

  /// Throws InvalidArgument for a cut that is given without `size_cuts`.
  [[nodiscard]] pixel::SizeCuts cuts() const;
};

/// The constants of the calibration. Each that is given overrules that of a GainTable.
struct GainOptions {
  std::optional<double> gain_step;
  std::optional<double> min_gain;
  std::optional<double> pedestal_step;
  std::optional<double> min_pedestal;
  std::optional<std::int64_t> gain_rows;
  std::optional<std::int64_t> dead_pedestal;
  std::optional<std::int64_t> noisy_pedestal;
  std::vector<double> vcal_slope;
  std::vector<double> vcal_offset;
  std::optional<std::int64_t> least_electrons;

  void each_option(const auto& visit) {
    visit(gain_step,
          Option{"gain_step",
                 "Multiply each gain byte by this step (default: that of gain.bin, or 0.0395257)",
                 "X"});
    visit(
        min_gain,
        Option{"min_gain",
               "Take this as the gain of a gain byte of 0 (default: that of gain.bin, or 0)", "X"});
    visit(pedestal_step,
          Option{"pedestal_step",
                 "Multiply each pedestal byte by this step (default: that of gain.bin, or 1.00791)",
                 "X"});
    visit(min_pedestal,
          Option{
              "min_pedestal",
              "Take this as the pedestal of a pedestal byte of 0 (default: that of gain.bin, or 0)",
              "X"});
    visit(gain_rows, Option{"gain_rows",
                            "Let this many rows of a column share one gain and pedestal (default: "
                            "as in gain.bin, or 80)",
                            "N"});
    visit(dead_pedestal, Option{"dead_pedestal",
                                "Drop the pixels whose pedestal byte has this value, as dead "
                                "(default: that of gain.bin, or 255)",
                                "N"});
    visit(noisy_pedestal, Option{"noisy_pedestal",
                                 "Drop the pixels whose pedestal byte has this value, as noisy "
                                 "(default: that of gain.bin, or 254)",
                                 "N"});
    visit(vcal_slope,
          Option{"vcal_slope",
                 "Count this many electrons for each unit of calibrated charge (VCAL), by layer; "
                 "the last value serves all later layers (default: 50,47; give 1 for Run 3 gains)",
                 "A0,A1,..."});
    visit(vcal_offset, Option{"vcal_offset",
                              "Add this many electrons to each calibrated charge, by layer "
                              "(default: -670,-60; give 0 for Run 3 gains)",
                              "B0,B1,..."});
    visit(
        least_electrons,
        Option{"least_electrons",
               "Raise any calibrated charge to at least this many electrons (default: 100)", "N"});
  }

  /// Sets those constants of `gains` that are given here.
  void apply_to(pixel::GainTable& gains) const;
};

/// What a table of hits does not say if there is no geometry.
struct MeasuredOptions {
  std::vector<std::int64_t> barrel_layers;
  std::vector<double> hit_sigma;

  void each_option(const auto& visit) {
    visit(barrel_layers, Option{"barrel_layers",
                                "For hits without a geometry, take these layers as cylinders "
                                "around the beam, and the others as discs (default: 0,1,2,3)",
                                "L0,L1,..."});
    visit(hit_sigma, Option{"hit_sigma",
                            "For hits with no geometry and no errors of their own, use these "
                            "errors along phi and across it (default: 0.0015 cm and 0.003 cm)",
                            "X,Y"});
  }

  /// Makes `setup` take measured hits. Call it once that has its pairs, and any geometry. Without
  /// one there are `layers`, or as many as the pairs name, and `common` gives the doublets' cuts.
  void add_to(PixelSetup& setup, const PixelOptions& common, int layers, double units_per_cm) const;
};

/// From doublets to tracks. Lengths are in the geometry's units, and momenta in GeV.
struct TrackingOptions {
  std::optional<double> field;
  std::optional<double> theta_pt;
  std::optional<double> theta_barrel;
  std::optional<double> theta_disc;
  std::optional<double> max_curvature;
  std::optional<double> max_dca_first;
  std::optional<double> max_dca;
  bool fishbone = true;
  std::optional<double> fishbone_cos2;
  std::vector<std::int64_t> start_layers;
  std::optional<std::int64_t> min_hits;
  std::optional<std::int64_t> max_ntuplets;
  std::optional<std::int64_t> fit_hits;
  std::optional<double> material;
  std::optional<double> max_scattering_pt;
  std::optional<double> chi2_scale;
  std::vector<double> chi2_polynomial;
  std::optional<double> chi2_max_pt;
  std::optional<double> track_max_z0;
  std::optional<double> track_max_d0;
  std::optional<double> track_min_pt;
  std::optional<double> triplet_max_d0;
  std::optional<double> triplet_min_pt;

  void each_option(const auto& visit) {
    visit(field, Option{"field",
                        "Fit tracks in this magnetic field along z, in tesla; with 0 they are "
                        "straight (default: 3.8112, or 2 with TrackML's layout)",
                        "TESLA"});
    visit(theta_pt, Option{"theta_pt",
                           "Divide both theta cuts by this pT in GeV, so that a lower value allows "
                           "larger kinks in the r-z plane (default: 0.9)",
                           "GEV"});
    visit(theta_barrel,
          Option{"theta_barrel",
                 "Connect two doublets that meet in the barrel only if their kink in the r-z plane "
                 "passes this theta cut; a larger value is looser (default: 0.002)",
                 "X"});
    visit(theta_disc,
          Option{"theta_disc",
                 "Connect two doublets that meet in a disc only if their kink in the r-z plane "
                 "passes this theta cut; a larger value is looser (default: 0.003)",
                 "X"});
    visit(max_curvature, Option{"max_curvature",
                                "Connect two doublets only if the circle through their three hits "
                                "has at most this curvature (default: 0.03284 per cm)",
                                "PER_LENGTH"});
    visit(max_dca_first,
          Option{"max_dca_first",
                 "Connect two doublets that start in the first barrel layer only if the circle "
                 "through their three hits passes this close to the beam (default: 0.15 cm)",
                 "LENGTH"});
    visit(max_dca,
          Option{"max_dca",
                 "Connect two doublets that start outside the first barrel layer only if the "
                 "circle through their three hits passes this close to the beam (default: 0.25 cm)",
                 "LENGTH"});
    visit(fishbone, Option{"fishbone",
                           "Run the fishbone stage, which drops the longer of two aligned doublets "
                           "that end on the same hit"});
    visit(fishbone_cos2, Option{"fishbone_cos2",
                                "In the fishbone stage, count two doublets as aligned if the "
                                "squared cosine of their angle is at least this (default: 0.99999)",
                                "X"});
    visit(
        start_layers,
        Option{
            "start_layers",
            "Let tracks start only in these layers (default: 0,1,4,7 with CMS's layers, else all)",
            "L0,L1,..."});
    visit(min_hits,
          Option{"min_hits", "Require at least this many hits on a track (default: 3)", "N"});
    visit(max_ntuplets, Option{"max_ntuplets",
                               "Give up an event that has more track candidates (ntuplets) than "
                               "this; it then has no tracks (default: 1048576)",
                               "N"});
    visit(fit_hits,
          Option{"fit_hits", "Fit this many of a track's innermost hits, at least 3 (default: 4)",
                 "N"});
    visit(material, Option{"material",
                           "Allow for multiple scattering in this many radiation lengths for each "
                           "unit of path (default: 0.00375 per cm)",
                           "PER_LENGTH"});
    visit(max_scattering_pt, Option{"max_scattering_pt",
                                    "Let a track above this pT in GeV, or a straight one, scatter "
                                    "as much as one of this pT (default: 20)",
                                    "GEV"});
    visit(chi2_scale, Option{"chi2_scale",
                             "Require a track's chi2 for each degree of freedom to be below this "
                             "factor times a polynomial in pT (default: 10)",
                             "X"});
    visit(chi2_polynomial, Option{"chi2_polynomial",
                                  "Give up to four coefficients of the polynomial in pT that "
                                  "limits a track's chi2, the constant first (default: CMS's)",
                                  "C0,C1,..."});
    visit(chi2_max_pt,
          Option{"chi2_max_pt",
                 "Keep the limit on a track's chi2 constant above this pT in GeV (default: 10)",
                 "GEV"});
    visit(track_max_z0, Option{"track_max_z0",
                               "Require a track's |z| at its closest approach to the beam to be "
                               "below this (default: 12 cm)",
                               "LENGTH"});
    visit(track_max_d0, Option{"track_max_d0",
                               "Require a track of four or more hits to pass closer than this to "
                               "the beam (default: 0.5 cm)",
                               "LENGTH"});
    visit(
        track_min_pt,
        Option{
            "track_min_pt",
            "Require a track of four or more hits to have more than this pT in GeV (default: 0.3)",
            "GEV"});
    visit(
        triplet_max_d0,
        Option{
            "triplet_max_d0",
            "Require a track of three hits to pass closer than this to the beam (default: 0.3 cm)",
            "LENGTH"});
    visit(triplet_min_pt,
          Option{"triplet_min_pt",
                 "Require a track of three hits to have more than this pT in GeV (default: 0.5)",
                 "GEV"});
  }

  /// Throws InvalidArgument, by the option's name, for a value out of range.
  [[nodiscard]] pixel::TrackOptions options(double units_per_cm) const;
};

/// How tracks and doublets are compared with the particles that made them.
struct TruthOptions {
  std::optional<double> match_fraction;
  std::optional<pixel::HitOwners> hit_owners;
  std::optional<double> particle_min_pt;
  std::optional<double> particle_max_eta;
  std::optional<std::int64_t> particle_min_layers;
  std::vector<double> pt_bins;
  std::vector<double> eta_bins;

  void each_option(const auto& visit) {
    visit(match_fraction, Option{"match_fraction",
                                 "Match a track to a simulated particle that made at least this "
                                 "share of its hits (default: 0.75)",
                                 "X"});
    visit(hit_owners, Option{"hit_owners",
                             "When matching tracks, credit a hit to all particles in its cluster, "
                             "or only to the one with most pixels (default: all)"});
    visit(particle_min_pt,
          Option{"particle_min_pt",
                 "In efficiencies, count only particles with at least this pT in GeV (default: 0)",
                 "GEV"});
    visit(particle_max_eta,
          Option{"particle_max_eta",
                 "In efficiencies, count only particles with at most this |eta| (default: any)",
                 "ETA"});
    visit(particle_min_layers, Option{"particle_min_layers",
                                      "In efficiencies, count only particles with hits in at least "
                                      "this many layers (default: 3 for tracks, any for doublets)",
                                      "N"});
    visit(pt_bins, Option{"pt_bins",
                          "Bin the efficiency, fake rate and duplicate rate by these edges of pT "
                          "(default: 15 bins from 0.1 to 100)",
                          "E0,E1,..."});
    visit(eta_bins, Option{"eta_bins",
                           "Bin the efficiency, fake rate and duplicate rate by these edges of eta "
                           "(default: -4 to 4 in steps of 0.5)",
                           "E0,E1,..."});
  }

  /// Throws InvalidArgument, by the option's name, for a value out of range.
  [[nodiscard]] pixel::ValidationOptions options() const;
};

/// The name of the first option of a group that differs from its default; null if none does.
template <class Group>
const char* first_given(Group group) {
  std::vector<const void*> usual;
  Group untouched;
  untouched.each_option([&](const auto& member, const Option&) { usual.push_back(&member); });
  const char* name = nullptr;
  auto next = usual.begin();
  group.each_option([&]<class T>(const T& member, const Option& option) {
    if (member != *static_cast<const T*>(*next++) && name == nullptr) name = option.name;
  });
  return name;
}

}  // namespace isokern::runtime
