#include <algorithm>
#include <cmath>
#include <isokern/runtime/pixel_options.hpp>
#include <limits>

namespace isokern::runtime {
namespace {

using detail::require;

constexpr std::int64_t highest_layer = std::numeric_limits<std::uint16_t>::max();
constexpr std::int64_t longest_cluster = 1023;

template <class T>
T whole(const char* name, std::int64_t value, std::int64_t least, std::int64_t most) {
  require(value >= least && value <= most, name, " is ", value, ", expected ", least, " to ", most);
  return static_cast<T>(value);
}

template <class T>
void set_whole(T& target, const char* name, std::optional<std::int64_t> given, std::int64_t least,
               std::int64_t most) {
  if (given) target = whole<T>(name, *given, least, most);
}

/// Infinity lifts a cut.
void set_cut(double& target, const char* name, std::optional<double> given) {
  target = given.value_or(target);
  require(target >= 0, name, " is ", target, ", expected 0 or more");
}

void set_positive(double& target, const char* name, std::optional<double> given) {
  target = given.value_or(target);
  require(target > 0 && std::isfinite(target), name, " is ", target, ", expected more than 0");
}

template <class T>
void set_finite(T& target, const char* name, std::optional<double> given) {
  if (!given) return;
  require(std::abs(*given) <= std::numeric_limits<T>::max(), name, " is ", *given,
          ", expected a finite number");
  target = static_cast<T>(*given);
}

void set_lengths(int& first, int& second, const char* name,
                 const std::vector<std::int64_t>& given) {
  if (given.empty()) return;
  require(given.size() <= 2, name, " has ", given.size(), " values, expected 1 or 2");
  first = whole<int>(name, given.front(), 0, longest_cluster);
  second = whole<int>(name, given.back(), 0, longest_cluster);
}

/// Rising, and each once.
std::vector<int> layers_of(const char* name, const std::vector<std::int64_t>& given) {
  std::vector<int> layers;
  layers.reserve(given.size());
  for (const std::int64_t layer : given)
    layers.push_back(whole<int>(name, layer, 0, highest_layer));
  std::ranges::sort(layers);
  layers.erase(std::unique(layers.begin(), layers.end()), layers.end());
  return layers;
}

std::array<double, 3> point_of(const std::vector<double>& beam) {
  require(beam.empty() || beam.size() == 3, "beam has ", beam.size(),
          " values, expected x, y and z");
  std::array<double, 3> point{};
  std::ranges::copy(beam, point.begin());
  return point;
}

void set_doublet_cuts(PixelSetup& setup, const PixelOptions& options, double units_per_cm) {
  const pixel::SizeCuts kept = setup.doublets.size_cuts;
  setup.doublets = options.doublets(units_per_cm);
  setup.doublets.size_cuts = kept;
}

/// The entry of `values` for `layer`, where the last serves all later layers.
template <class T>
T of_layer(const std::vector<T>& values, std::size_t layer) {
  return values[std::min(layer, values.size() - 1)];
}

}  // namespace

PixelSetup PixelOptions::setup(double charge_scale) const {
  PixelSetup made;
  made.clustering = {duplicates, connectivity, {}};
  for (const double cut : min_charge) {
    require(cut >= 0, "min_charge is ", cut, ", expected 0 or more");
    // The least sum of scaled charges that is reported as `cut` or more.
    const double nearest = std::rint(std::min(cut * charge_scale, 0x1p62));
    made.clustering.min_charge.push_back(static_cast<std::int64_t>(nearest) +
                                         (nearest / charge_scale < cut ? 1 : 0));
  }
  return made;
}

void PixelOptions::add_geometry(PixelSetup& setup, const std::vector<pixel::Module>& modules,
                                pixel::Estimator usual, double units_per_cm) const {
  setup.hits = {position.value_or(usual), point_of(beam)};
  setup.modules = modules;
  set_doublet_cuts(setup, *this, units_per_cm);
}

pixel::DoubletOptions PixelOptions::doublets(double units_per_cm) const {
  const pixel::DoubletOptions in_cm;
  return {max_z0.value_or(in_cm.max_z0 * units_per_cm),
          min_radius.value_or(in_cm.min_radius * units_per_cm)};
}

pixel::SizeCuts SizeCutOptions::cuts() const {
  if (const char* given = first_given(*this)) require(size_cuts, given, " needs size_cuts");
  pixel::SizeCuts made;
  made.enabled = size_cuts;
  set_lengths(made.max_difference_first, made.max_difference, "size_max_difference",
              size_max_difference);
  set_lengths(made.min_length_first, made.min_length_second, "size_min_length", size_min_length);
  set_whole(made.max_from_slope, "size_max_from_slope", size_max_from_slope, 0,
            std::numeric_limits<int>::max());
  set_positive(made.length_per_slope, "size_per_slope", size_per_slope);
  made.exempt_inner_ladders = size_exempt_inner_ladders;
  return made;
}

void GainOptions::apply_to(pixel::GainTable& gains) const {
  set_finite(gains.gain_step, "gain_step", gain_step);
  set_finite(gains.min_gain, "min_gain", min_gain);
  set_finite(gains.pedestal_step, "pedestal_step", pedestal_step);
  set_finite(gains.min_pedestal, "min_pedestal", min_pedestal);
  set_whole(gains.rows_per_block, "gain_rows", gain_rows, 1, pixel::max_pixels_across);
  // No byte is 256, which so marks nothing.
  set_whole(gains.dead_flag, "dead_pedestal", dead_pedestal, 0, 256);
  set_whole(gains.noisy_flag, "noisy_pedestal", noisy_pedestal, 0, 256);
  set_whole(gains.least_electrons, "least_electrons", least_electrons, 0,
            std::numeric_limits<std::uint32_t>::max());

  const std::vector<pixel::Conversion> usual = gains.conversions;
  gains.conversions.resize(std::max({usual.size(), vcal_slope.size(), vcal_offset.size()}));
  for (std::size_t layer = 0; layer < gains.conversions.size(); ++layer) {
    pixel::Conversion& made = gains.conversions[layer];
    made = usual.empty() ? pixel::Conversion{1, 0} : of_layer(usual, layer);
    if (!vcal_slope.empty()) set_finite(made.slope, "vcal_slope", of_layer(vcal_slope, layer));
    if (!vcal_offset.empty()) set_finite(made.offset, "vcal_offset", of_layer(vcal_offset, layer));
  }
}

void MeasuredOptions::add_to(PixelSetup& setup, const PixelOptions& common, int layers,
                             double units_per_cm) const {
  pixel::MeasuredHitOptions& made = setup.measured.emplace();
  made.beam = point_of(common.beam);
  // With a geometry too, these serve hits that name no module.
  made.sigma_x *= units_per_cm;
  made.sigma_y *= units_per_cm;
  if (!setup.modules.empty()) {
    if (const char* given = first_given(*this)) {
      throw InvalidArgument(std::string(given) + " is only for hits without a geometry");
    }
    return;
  }
  set_doublet_cuts(setup, common, units_per_cm);
  made.layers = std::max(layers, 1);
  for (const pixel::LayerPair& pair : setup.pairs) {
    const int highest =
        whole<int>("a pair's layer", std::max(pair.inner, pair.outer), 0, highest_layer);
    made.layers = std::max(made.layers, highest + 1);
  }
  setup.checks_barrel_layers = barrel_layers.empty();
  if (!barrel_layers.empty()) made.barrel_layers = layers_of("barrel_layers", barrel_layers);
  // A table need not have hits in every layer.
  std::erase_if(made.barrel_layers, [&](int layer) { return layer >= made.layers; });

  if (hit_sigma.empty()) return;
  require(hit_sigma.size() <= 2, "hit_sigma has ", hit_sigma.size(), " values, expected 1 or 2");
  set_positive(made.sigma_x, "hit_sigma", hit_sigma.front());
  set_positive(made.sigma_y, "hit_sigma", hit_sigma.back());
}

pixel::TrackOptions TrackingOptions::options(double units_per_cm) const {
  pixel::TrackOptions made = pixel::default_track_options(units_per_cm);
  set_positive(made.connections.min_pt, "theta_pt", theta_pt);
  set_cut(made.connections.theta_barrel, "theta_barrel", theta_barrel);
  set_cut(made.connections.theta_disc, "theta_disc", theta_disc);
  set_cut(made.connections.max_curvature, "max_curvature", max_curvature);
  set_cut(made.connections.max_dca_first, "max_dca_first", max_dca_first);
  set_cut(made.connections.max_dca, "max_dca", max_dca);

  made.with_fishbone = fishbone;
  require(fishbone || !fishbone_cos2, "fishbone_cos2 needs the fishbone");
  set_cut(made.fishbone.min_cos2, "fishbone_cos2", fishbone_cos2);
  require(made.fishbone.min_cos2 <= 1, "fishbone_cos2 is ", made.fishbone.min_cos2,
          ", expected 0 to 1");

  made.ntuplets.start_layers = layers_of("start_layers", start_layers);
  set_whole(made.ntuplets.min_hits, "min_hits", min_hits, 3, highest_layer);
  set_whole(made.ntuplets.max_ntuplets, "max_ntuplets", max_ntuplets, 0, pixel::max_batch_size);

  double tesla = 0;
  set_finite(tesla, "field", field);
  if (field) made.fit.field = tesla * pixel::gev_per_tesla_cm / units_per_cm;
  set_whole(made.fit.max_hits, "fit_hits", fit_hits, 3, highest_layer);
  set_finite(made.fit.material, "material", material);
  set_cut(made.fit.material, "material", material);
  set_positive(made.fit.max_scattering_pt, "max_scattering_pt", max_scattering_pt);

  pixel::QualityOptions& quality = made.quality;
  set_cut(quality.chi2_scale, "chi2_scale", chi2_scale);
  require(chi2_polynomial.size() <= quality.chi2_coefficients.size(), "chi2_polynomial has ",
          chi2_polynomial.size(), " values, expected at most ", quality.chi2_coefficients.size());
  if (!chi2_polynomial.empty()) quality.chi2_coefficients = {};
  for (std::size_t k = 0; k < chi2_polynomial.size(); ++k) {
    set_finite(quality.chi2_coefficients[k], "chi2_polynomial", chi2_polynomial[k]);
  }
  set_positive(quality.chi2_max_pt, "chi2_max_pt", chi2_max_pt);
  set_cut(quality.max_z0, "track_max_z0", track_max_z0);
  set_cut(quality.max_d0, "track_max_d0", track_max_d0);
  set_cut(quality.min_pt, "track_min_pt", track_min_pt);
  set_cut(quality.triplet_max_d0, "triplet_max_d0", triplet_max_d0);
  set_cut(quality.triplet_min_pt, "triplet_min_pt", triplet_min_pt);
  return made;
}

pixel::ValidationOptions TruthOptions::options() const {
  pixel::ValidationOptions made;
  made.match_fraction = match_fraction.value_or(made.match_fraction);
  require(made.match_fraction > 0 && made.match_fraction <= 1, "match_fraction is ",
          made.match_fraction, ", expected more than 0 and at most 1");
  made.hit_owners = hit_owners.value_or(made.hit_owners);
  set_cut(made.min_pt, "particle_min_pt", particle_min_pt);
  set_cut(made.max_eta, "particle_max_eta", particle_max_eta);
  if (particle_min_layers) {
    made.min_layers = whole<int>("particle_min_layers", *particle_min_layers, 0, highest_layer);
  }
  const auto set_edges = [](auto& edges, const char* name, const std::vector<double>& given) {
    if (given.empty()) return;
    const auto is_no_rise = [](double edge, double next) { return !(edge < next); };
    require(given.size() >= 2 && std::ranges::adjacent_find(given, is_no_rise) == given.end(), name,
            " must be two or more edges that rise");
    edges = given;
  };
  set_edges(made.pt_edges, "pt_bins", pt_bins);
  set_edges(made.eta_edges, "eta_bins", eta_bins);
  return made;
}

}  // namespace isokern::runtime
