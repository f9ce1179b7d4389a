#include <algorithm>
#include <isokern/core/error.hpp>
#include <isokern/runtime/pixel_checks.hpp>
#include <numeric>

namespace isokern::runtime {
namespace {

using detail::require;

constexpr int cms_layers = 10;
constexpr std::array cms_radii_cm{2.9, 6.8, 10.9, 16.0};
constexpr const char* counts_from_0 = "layer 0 has no hits, and layers count from 0";

std::string spelled(Spelling spelling, std::string name) {
  if (spelling == Spelling::keywords) return name;
  std::ranges::replace(name, '_', '-');
  return std::string("--").append(name);
}

std::string listed(const std::vector<int>& layers) {
  std::string text;
  for (const int layer : layers) text.append(text.empty() ? "" : ",").append(std::to_string(layer));
  return text;
}

std::string how_to_state_mm(Spelling spelling) {
  return std::string("if lengths are in mm, give ") +
         (spelling == Spelling::keywords ? "unit='mm'" : "--geometry-unit mm") +
         ", or state it in the header, as in x[mm]";
}

bool is_barrel(const HitSurvey& survey, int layer) {
  return std::ranges::count(survey.barrel_layers, layer) != 0;
}

bool has_hits(const HitSurvey& survey, int layer) {
  return layer >= 0 && layer < std::ssize(survey.layers) && survey.layers[layer].hits != 0;
}

/// It has hits, is taken for a cylinder, and does not show otherwise.
bool is_cylinder(const HitSurvey& survey, int layer) {
  return has_hits(survey, layer) && is_barrel(survey, layer) &&
         survey.layers[layer].is_cylinder().value_or(true);
}

std::string in_cm(double length, const PixelFacts& facts) {
  const auto tenths = std::llround(std::min(10 * length / facts.units_per_cm, 1e18));
  return std::to_string(tenths / 10) + "." + std::to_string(tenths % 10) + " cm";
}

/// Why the layers are not CMS's, or a part of them; empty if they may be.
std::string unlike_cms(const PixelFacts& facts) {
  const HitSurvey& survey = facts.survey;
  const std::string hint = has_hits(survey, 0) ? "" : std::string("; ") + counts_from_0;
  for (int layer = 0; layer < std::ssize(survey.layers); ++layer) {
    if (!has_hits(survey, layer)) continue;
    const pixel::HitExtent& extent = survey.layers[layer];
    const std::string name = "layer " + std::to_string(layer);
    const bool is_cms_barrel = layer < std::ssize(cms_radii_cm);
    if (layer >= cms_layers) return ("there is a " + name).append(hint);
    if (is_barrel(survey, layer) != is_cms_barrel ||
        extent.is_cylinder().value_or(is_cms_barrel) != is_cms_barrel) {
      return (name + (is_cms_barrel ? " is a disc" : " is a cylinder")).append(hint);
    }
    if (!is_cms_barrel) continue;
    const double radius = cms_radii_cm[layer] * facts.units_per_cm;
    const bool is_far_out = extent.least_r_and_z[0] > 2 * radius;
    if (!is_far_out && 2 * extent.most_r_and_z[0] >= radius) continue;
    return name + " is at a radius of " + in_cm(extent.least_r_and_z[0], facts) + ", not " +
           in_cm(radius, facts) +
           (is_far_out     ? "; " + how_to_state_mm(facts.spelling)
            : hint.empty() ? "; check the unit of lengths"
                           : hint);
  }
  return {};
}

/// Catches pairs in cm for hits in mm.
void require_pairs_to_span(const PixelFacts& facts) {
  const HitSurvey& survey = facts.survey;
  const pixel::LayerPair* first = nullptr;
  for (const pixel::LayerPair& pair : facts.pairs) {
    if (!is_cylinder(survey, pair.inner) || !is_cylinder(survey, pair.outer)) continue;
    const double gap =
        survey.layers[pair.outer].least_r_and_z[0] - survey.layers[pair.inner].most_r_and_z[0];
    if (gap <= pair.max_dr) return;
    if (first == nullptr) first = &pair;
  }
  if (first == nullptr) return;
  require(false, "no pair of barrel layers can have a doublet: layers ", first->inner, " and ",
          first->outer, " are further apart than their max_dr of ", first->max_dr, "; give ",
          spelled(facts.spelling, "layer_pairs"), " in the unit of the hits",
          facts.states_unit ? "" : "; " + how_to_state_mm(facts.spelling));
}

}  // namespace

HitSurvey survey_of(const std::vector<pixel::Module>& modules) {
  HitSurvey survey;
  std::vector<double> facing_z;
  for (const pixel::Module& module : modules) {
    if (module.layer >= survey.layers.size()) {
      survey.layers.resize(module.layer + 1);
      facing_z.resize(module.layer + 1);
    }
    const auto [x, y, z] = module.centre;
    const std::array r_and_z{static_cast<float>(std::sqrt(x * x + y * y)), static_cast<float>(z)};
    survey.layers[module.layer].add({1, r_and_z, r_and_z});
    const double normal_z = module.u[0] * module.v[1] - module.u[1] * module.v[0];
    facing_z[module.layer] += 2 * normal_z * normal_z - 1;
  }
  for (int layer = 0; layer < std::ssize(facing_z); ++layer) {
    if (facing_z[layer] < 0) survey.barrel_layers.push_back(layer);
  }
  return survey;
}

void check_default_barrel(const HitSurvey& survey, Spelling spelling) {
  std::vector<int> shown;
  std::optional<int> odd;
  for (int layer = 0; layer < std::ssize(survey.layers); ++layer) {
    const bool is_assumed = is_barrel(survey, layer);
    const bool is_shown = survey.layers[layer].is_cylinder().value_or(is_assumed);
    if (is_shown != is_assumed && !odd) odd = layer;
    if (is_shown && has_hits(survey, layer)) shown.push_back(layer);
  }
  if (!odd) return;
  require(false, "the hits of layer ", *odd, " lie on a ",
          is_barrel(survey, *odd) ? "disc" : "cylinder",
          ", but by default the cylinders are layers 0 to 3; ",
          has_hits(survey, 0) ? "" : std::string(counts_from_0) + ": number them so, or ", "give ",
          spelled(spelling, "barrel_layers"), " ",
          shown.empty() ? "with a layer that has no hits" : listed(shown), ", or ",
          spelled(spelling, "geometry"));
}

Warnings check_beam_of_iphi(const std::array<double, 3>& beam, Spelling spelling) {
  if (beam == std::array<double, 3>{}) return {};
  const std::string cause =
      "the table has iphi, as hits do that are measured from the beam already";
  const std::string option = spelled(spelling, "beam");
  require(beam[0] == 0 && beam[1] == 0, cause, "; leave out ", option, ", or ",
          spelling == Spelling::keywords ? "drop iphi" : "give --iphi-column none",
          " if these are not");
  return {cause + "; " + option + " is subtracted all the same"};
}

Warnings check_layers(const PixelFacts& facts) {
  const HitSurvey& survey = facts.survey;
  require(!facts.has_size_cuts || facts.has_lengths, spelled(facts.spelling, "size_cuts"),
          " needs the hits' lengths, in a column 'length'");
  if (facts.has_cms_pairs) {
    const std::string reason = unlike_cms(facts);
    require(reason.empty(),
            "cms-phase1 is for 4 barrel layers, 0 to 3, and then 6 discs, at CMS's radii, but ",
            reason, "; for another detector, give ", spelled(facts.spelling, "layer_pairs"),
            " a table of its own");
  }
  if (!facts.finds_tracks) return {};
  require_pairs_to_span(facts);
  double innermost = INFINITY;
  for (const int layer : survey.barrel_layers) {
    if (is_cylinder(survey, layer))
      innermost = std::min<double>(innermost, survey.layers[layer].least_r_and_z[0]);
  }
  constexpr double most_usual_cm = 20;
  if (facts.states_unit || std::isinf(innermost) || innermost <= most_usual_cm * facts.units_per_cm)
    return {};
  return {"the innermost barrel layer is past 20 cm, in a unit that was assumed; " +
          how_to_state_mm(facts.spelling)};
}

Warnings check_fit(const PixelFacts& facts) {
  // Twenty of the longer side of CMS's pixels. A strip's error along itself may well be more.
  constexpr double most_sigma_cm = 0.3;
  const double sigma = facts.survey.least_sigma;
  if (std::isfinite(sigma) && sigma > most_sigma_cm * facts.units_per_cm) {
    require(false, "no hit has an error below ", in_cm(sigma, facts), "; give ",
            facts.has_sigmas ? "sigma_x and sigma_y" : spelled(facts.spelling, "hit_sigma"),
            " in the unit of the positions",
            facts.has_sigmas ? ", or state theirs in the header, as in sigma_x[um]" : "");
  }
  Warnings warnings;
  if (!facts.has_sigmas && facts.has_modules && facts.has_cms_geometry &&
      !facts.has_module_errors) {
    warnings.push_back("without " + spelled(facts.spelling, "hit_errors") +
                       " a hit's error is a pixel's width over the root of 12, so the chi2, the "
                       "covariance and the choice of good tracks are not CMS's");
  }
  if (!facts.has_sigmas && !facts.has_modules && facts.has_module_errors) {
    warnings.emplace_back(
        "the geometry's hit errors need the hits' modules; without those, all hits have the same "
        "errors");
  }
  if (!facts.knows_field && !unlike_cms(facts).empty()) {
    warnings.push_back("CMS's field of 3.8112 T is assumed, but the layers are not CMS's; give " +
                       spelled(facts.spelling, "field") + ", which scales every pT");
  }
  return warnings;
}

Warnings check_losses(const PixelTally& tally, const std::vector<pixel::LayerPair>& pairs,
                      Spelling spelling) {
  Warnings warnings;
  if (2 * tally.dropped_digis > tally.digis) {
    warnings.push_back(
        "drop-all has removed " + std::to_string(tally.dropped_digis) + " of " +
        std::to_string(tally.digis) +
        " digis, whose pixels are repeated; tell the events apart, or choose other " +
        spelled(spelling, "duplicates"));
  }
  const std::vector<std::int64_t>& hits = tally.hits_per_layer;
  std::vector<int> unpaired;
  for (int layer = 0; layer < std::ssize(hits); ++layer) {
    const auto names = [&](const auto& pair) { return pair.inner == layer || pair.outer == layer; };
    if (hits[layer] != 0 && std::ranges::none_of(pairs, names)) unpaired.push_back(layer);
  }
  const std::string option = spelled(spelling, "layer_pairs");
  if (!unpaired.empty()) {
    warnings.push_back("no track can have the hits of layer " + listed(unpaired) + ", which " +
                       option + " leaves out" +
                       (hits[0] == 0 ? std::string("; ") + counts_from_0 : ""));
  }
  if (tally.doublets == 0 && std::reduce(hits.begin(), hits.end()) != 0) {
    warnings.push_back("there are hits but no doublets, and so no tracks; check that " + option +
                       " has the hits' layers and unit");
  }
  return warnings;
}

Warnings check_cabling(const std::array<std::int64_t, pixel::word_kinds>& words) {
  using Kind = pixel::WordKind;
  const auto count_of = [&](Kind kind) { return words[static_cast<int>(kind)]; };
  const std::int64_t lost = count_of(Kind::not_cabled);
  const std::int64_t pixels = lost + count_of(Kind::digi) + count_of(Kind::dead_column) +
                              count_of(Kind::noisy_column) + count_of(Kind::no_gain);
  if (20 * lost <= pixels) return {};
  return {std::to_string(lost) + " of " + std::to_string(pixels) +
          " pixels are not_cabled, on chips that the cabling lacks; check that it is that of these "
          "events"};
}

Warnings check_default_fit_hits(const TrackLengths& lengths, Spelling spelling) {
  if (2 * lengths.longer <= lengths.good) return {};
  return {"most good tracks have over 5 hits, but by default the fit uses their first 4; give " +
          spelled(spelling, "fit_hits") + ", with more for a better pT"};
}

}  // namespace isokern::runtime
