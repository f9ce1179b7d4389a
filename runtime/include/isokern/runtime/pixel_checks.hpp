#pragma once

// The mistakes of units, layers and conditions that would give wrong tracks in silence. What cannot
// be right throws InvalidArgument, and what is only implausible comes back as warnings.

#include <isokern/runtime/pixel_setup.hpp>
#include <string>

namespace isokern::runtime {

/// How a message names an option: as `barrel_layers`, or as `--barrel-layers`.
enum class Spelling { keywords, command_line };

/// Sentences for the user about input that is doubtful, but not refused.
using Warnings = std::vector<std::string>;

/// What some measured hits show.
struct HitSurvey {
  std::vector<pixel::HitExtent> layers;
  std::vector<int> barrel_layers;  ///< Those that are taken for cylinders.
  float least_sigma = INFINITY;    ///< Of all the hits' errors, along either axis.
};

/// What the centres of modules show.
HitSurvey survey_of(const std::vector<pixel::Module>& modules);

/// A job, as far as the checks need it.
struct PixelFacts {
  Spelling spelling = Spelling::keywords;
  HitSurvey survey;  ///< Of the hits if they are measured, and else of the geometry.
  double units_per_cm = 1;
  bool states_unit = false;
  std::vector<pixel::LayerPair> pairs;
  bool has_cms_pairs = false;  ///< They were chosen as "cms-phase1".
  bool has_size_cuts = false;
  bool finds_tracks = false;

  bool has_lengths = true;
  bool has_modules = true;
  bool has_sigmas = false;  ///< Each hit has errors of its own.
  bool has_cms_geometry = false;
  bool has_module_errors = false;
  bool knows_field = false;  ///< It was given, or comes with the detector.
};

/// Refuses hits that contradict `survey.barrel_layers`. For when those are only the default.
void check_default_barrel(const HitSurvey& survey, Spelling spelling);
/// Checks `beam` for measured hits that have an iphi, and so are measured from the beam already.
Warnings check_beam_of_iphi(const std::array<double, 3>& beam, Spelling spelling);
/// Whether the pairs and the cuts suit the detector.
Warnings check_layers(const PixelFacts& facts);
/// Whether the hits' errors and the field suit the detector.
Warnings check_fit(const PixelFacts& facts);

/// What became of some events whose tracks were asked for.
struct PixelTally {
  std::int64_t digis = 0;
  std::int64_t dropped_digis = 0;  ///< By DuplicatePolicy::drop_all.
  std::vector<std::int64_t> hits_per_layer;
  std::int64_t doublets = 0;
};
/// Warns if most digis were dropped as repeats, a layer with hits is in no pair, or no hits made a
/// doublet.
Warnings check_losses(const PixelTally& tally, const std::vector<pixel::LayerPair>& pairs,
                      Spelling spelling);

/// Warns if the cabling lacks many of the fired pixels. `words` has a count for each
/// pixel::WordKind.
Warnings check_cabling(const std::array<std::int64_t, pixel::word_kinds>& words);

/// The good tracks, and those of them that have far more hits than a fit uses by default.
struct TrackLengths {
  static constexpr int longest_usual = 5;
  std::int64_t good = 0;
  std::int64_t longer = 0;

  void add(pixel::Fate fate, int hits) {
    good += fate == pixel::Fate::good ? 1 : 0;
    longer += fate == pixel::Fate::good && hits > longest_usual ? 1 : 0;
  }
};
/// Warns if most good tracks are far longer than the default fit. Call it if `fit_hits` was not
/// given.
Warnings check_default_fit_hits(const TrackLengths& lengths, Spelling spelling);

}  // namespace isokern::runtime
