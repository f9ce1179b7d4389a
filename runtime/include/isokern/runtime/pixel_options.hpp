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
    visit(duplicates, Option{"duplicates", "What becomes of a repeated pixel"});
    visit(connectivity, Option{"connectivity", "Whether corners touch; with 8 they do"});
    visit(min_charge,
          Option{"min_charge",
                 "The least charge of a cluster in each layer; the last serves all later layers",
                 "Q0,Q1,..."});
    visit(position,
          Option{"position",
                 "How a hit is placed (default: edge with CMS's layout, centroid with TrackML's)"});
    visit(beam, Option{"beam", "Subtracted from global positions (default: 0,0,0)", "X,Y,Z"});
    visit(max_z0,
          Option{"max_z0",
                 "A doublet's greatest |z| at the beam, in the geometry's units (default: 12 cm)",
                 "LENGTH"});
    visit(
        min_radius,
        Option{"min_radius",
               "A doublet's least radius of curvature, in the geometry's units (default: 43.89 cm)",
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
    visit(size_cuts,
          Option{"size_cuts", "Cut doublets on the lengths of their clusters, as CMS does"});
    visit(size_max_difference,
          Option{"size_max_difference",
                 "How far two barrel hits' lengths may differ, in eighths of a pixel: "
                 "from the first layer, and from the others (default: 28,20)",
                 "FIRST,OTHERS"});
    visit(size_min_length,
          Option{"size_min_length",
                 "The least length of a hit that leads to a disc, in the first and "
                 "second barrel layer (default: 36,28)",
                 "FIRST,SECOND"});
    visit(size_max_from_slope,
          Option{"size_max_from_slope",
                 "How far that length may differ from what the doublet's slope implies "
                 "(default: 20)",
                 "N"});
    visit(size_per_slope,
          Option{"size_per_slope",
                 "The length that a unit of |dz / dr| implies: 8 x thickness / pitch "
                 "(default: 15.2)",
                 "X"});
    visit(size_exempt_inner_ladders,
          Option{"size_exempt_inner_ladders",
                 "Spare the first layer's inner ladders the size cuts, as CMS does for "
                 "real data"});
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
    visit(gain_step, Option{"gain_step",
                            "What one count of a gain byte is worth (default: the file's, or "
                            "0.0395257)",
                            "X"});
    visit(min_gain, Option{"min_gain", "The gain of a byte of 0 (default: the file's, or 0)", "X"});
    visit(pedestal_step,
          Option{"pedestal_step",
                 "What one count of a pedestal byte is worth (default: the file's, or "
                 "1.00791)",
                 "X"});
    visit(min_pedestal,
          Option{"min_pedestal", "The pedestal of a byte of 0 (default: the file's, or 0)", "X"});
    visit(gain_rows,
          Option{"gain_rows", "The rows that share a gain (default: the file's, or 80)", "N"});
    visit(dead_pedestal,
          Option{"dead_pedestal",
                 "The pedestal byte that marks a dead column (default: the file's, or "
                 "255)",
                 "N"});
    visit(noisy_pedestal,
          Option{"noisy_pedestal",
                 "The pedestal byte that marks a noisy column (default: the file's, or "
                 "254)",
                 "N"});
    visit(vcal_slope, Option{"vcal_slope",
                             "Electrons for each unit of VCAL, by layer; the last serves all later "
                             "layers (default: 50,47; 1 for Run 3 gains)",
                             "A0,A1,..."});
    visit(vcal_offset,
          Option{"vcal_offset",
                 "Electrons that are then added, by layer (default: -670,-60; 0 for Run "
                 "3 gains)",
                 "B0,B1,..."});
    visit(least_electrons,
          Option{"least_electrons", "A lower charge is raised to this (default: 100)", "N"});
  }

  void apply_to(pixel::GainTable& gains) const;
};

/// What a table of hits does not say if there is no geometry.
struct MeasuredOptions {
  std::vector<std::int64_t> barrel_layers;
  std::vector<double> hit_sigma;

  void each_option(const auto& visit) {
    visit(barrel_layers,
          Option{"barrel_layers",
                 "For hits without a geometry, the layers that are cylinders; the others"
                 " are discs (default: 0,1,2,3)",
                 "L0,L1,..."});
    visit(hit_sigma, Option{"hit_sigma",
                            "For hits without a geometry or errors of their own, the error along "
                            "phi and that across it (default: 0.0015 cm and 0.003 cm)",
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
                        "The magnetic field along z, in tesla; with 0, tracks are straight "
                        "(default: 3.8112, or 2 with TrackML's layout)",
                        "TESLA"});
    visit(theta_pt, Option{"theta_pt",
                           "The pT by which the two theta cuts are divided (default: 0.9)", "GEV"});
    visit(theta_barrel,
          Option{"theta_barrel",
                 "The cut on a kink in the r-z plane at a barrel hit (default: 0.002)", "X"});
    visit(theta_disc,
          Option{"theta_disc", "The cut on a kink in the r-z plane at a disc hit (default: 0.003)",
                 "X"});
    visit(max_curvature, Option{"max_curvature",
                                "The greatest curvature of the circle through three hits (default: "
                                "0.03284 per cm)",
                                "PER_LENGTH"});
    visit(max_dca_first,
          Option{"max_dca_first",
                 "How far from the beam that circle may pass, if it starts in the first "
                 "barrel layer (default: 0.15 cm)",
                 "LENGTH"});
    visit(max_dca, Option{"max_dca",
                          "How far from the beam that circle may pass, if it starts in another "
                          "layer (default: 0.25 cm)",
                          "LENGTH"});
    visit(
        fishbone,
        Option{
            "fishbone",
            "Run the fishbone, which keeps one of two aligned doublets that end on the same hit"});
    visit(fishbone_cos2, Option{"fishbone_cos2",
                                "The least squared cosine of the angle between aligned doublets "
                                "(default: 0.99999)",
                                "X"});
    visit(start_layers, Option{"start_layers",
                               "The layers in which a track may start (default: 0,1,4,7 with CMS's "
                               "layers, else all)",
                               "L0,L1,..."});
    visit(min_hits, Option{"min_hits", "The least number of hits on a track (default: 3)", "N"});
    visit(max_ntuplets, Option{"max_ntuplets",
                               "An event with more ntuplets fails, and has no tracks (default: "
                               "1048576)",
                               "N"});
    visit(fit_hits,
          Option{"fit_hits", "The fit uses a track's first so many hits, at least 3 (default: 4)",
                 "N"});
    visit(material,
          Option{"material", "The radiation lengths in a unit of path (default: 0.00375 per cm)",
                 "PER_LENGTH"});
    visit(max_scattering_pt,
          Option{"max_scattering_pt",
                 "A track of higher pT, or a straight one, scatters as one of this pT "
                 "(default: 20)",
                 "GEV"});
    visit(chi2_scale, Option{"chi2_scale",
                             "A good track's chi2 for each degree of freedom is below this times a "
                             "polynomial in pT (default: 10)",
                             "X"});
    visit(chi2_polynomial, Option{"chi2_polynomial",
                                  "Up to four coefficients of that polynomial, the constant first "
                                  "(default: CMS's)",
                                  "C0,C1,..."});
    visit(chi2_max_pt,
          Option{"chi2_max_pt", "Above this pT the cut on chi2 is constant (default: 10)", "GEV"});
    visit(track_max_z0,
          Option{"track_max_z0", "A good track's greatest |z0| (default: 12 cm)", "LENGTH"});
    visit(track_max_d0,
          Option{"track_max_d0",
                 "The greatest |d0| of a good track of four or more hits (default: 0.5 "
                 "cm)",
                 "LENGTH"});
    visit(track_min_pt,
          Option{"track_min_pt", "The least pT of a good track of four or more hits (default: 0.3)",
                 "GEV"});
    visit(triplet_max_d0,
          Option{"triplet_max_d0",
                 "The greatest |d0| of a good track of three hits (default: 0.3 cm)", "LENGTH"});
    visit(triplet_min_pt,
          Option{"triplet_min_pt", "The least pT of a good track of three hits (default: 0.5)",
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
    visit(match_fraction,
          Option{"match_fraction",
                 "A track belongs to a particle that has at least this share of its hits"
                 " (default: 0.75)",
                 "X"});
    visit(hit_owners,
          Option{"hit_owners",
                 "Whether a track's hit counts for all the particles in its cluster, or "
                 "for the first alone (default: all)"});
    visit(particle_min_pt,
          Option{"particle_min_pt",
                 "Efficiencies are of the particles with at least this pT (default: 0)", "GEV"});
    visit(particle_max_eta,
          Option{"particle_max_eta",
                 "Efficiencies are of the particles with at most this |eta| (default: "
                 "any)",
                 "ETA"});
    visit(particle_min_layers,
          Option{"particle_min_layers",
                 "Efficiencies are of the particles with hits in at least so many layers"
                 " (default: 3 for tracks, any for doublets)",
                 "N"});
    visit(pt_bins,
          Option{"pt_bins", "The edges of the bins of pT (default: 15 bins from 0.1 to 100)",
                 "E0,E1,..."});
    visit(eta_bins,
          Option{"eta_bins", "The edges of the bins of eta (default: -4 to 4 in steps of 0.5)",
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
