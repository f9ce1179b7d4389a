// Catalogues are compared by their landmarks. Every test is relative to how far apart those lie, so
// that a sparse or tiny catalogue gets the benefit of the doubt.

#include <algorithm>
#include <isokern/core/detail/floating_point.hpp>
#include <isokern/sky/mismatch.hpp>
#include <map>
#include <set>

#include "outline.hpp"
#include "periodic.hpp"
#include "shared_points.hpp"

namespace isokern::sky::detail {
namespace {

using Point = Vector<double>;

/// A sample and its randoms.
struct Pairing {
  Member sample;
  Member randoms;
};

/// The same in one aspect.
struct Comparison {
  Comparison(const Pairing& pair, Aspect aspect)
      : sample(pair.sample, aspect), randoms(pair.randoms, aspect) {}

  Outline sample;
  Outline randoms;
};

/// The first sample's, and the second's if that is another.
std::vector<Pairing> samples_with_randoms(const Samples& samples) {
  const Point box = sides_of(samples.box);
  const bool shared = same_rows(*samples.randoms, *samples.cross_randoms);
  const Member randoms{*samples.randoms, "the randoms", box, samples.labels};
  std::vector<Pairing> list{{{*samples.data, "the data", box, samples.labels}, randoms}};
  if (!shared || !same_rows(*samples.data, *samples.cross)) {
    list.push_back(
        {{*samples.cross, "the cross sample", box, samples.labels},
         shared ? randoms
                : Member{*samples.cross_randoms, "the cross randoms", box, samples.labels}});
  }
  return list;
}

/// The aspects in which a sample is compared with its randoms, the most telling first.
std::vector<Aspect> aspects_of(const Pairing& pair) {
  using enum Aspect;
  const Coordinates sample = pair.sample.summary.coordinates;
  const Coordinates randoms = pair.randoms.summary.coordinates;
  if (sample == Coordinates::angles || randoms == Coordinates::angles) return {direction};
  const bool is_survey = squared(pair.sample.box) == 0 &&
                         (sample != Coordinates::cartesian || randoms != Coordinates::cartesian);
  if (is_survey) return {direction, distance, volume};
  return {x, y, z, distance, volume};
}

/// The randoms that are far from the sample. A clustered one has voids, which are told from missing
/// regions by being small beside the whole.
Strays bare(Landmarks randoms, const Neighbours& footprint, Aspect aspect = Aspect::direction) {
  const Landmarks sample = footprint.landmarks();
  const double widest_void = aspect == Aspect::direction ? 0.3 : 0.5;
  if (sample.size() < least_outline) return {};
  Point sum{};
  for (const Landmark& mark : sample) sum = sum + mark.position;
  const auto size = static_cast<double>(sample.size());
  const Point centre{sum.x / size, sum.y / size, sum.z / size};
  double squares = 0;
  for (const Landmark& mark : sample) squares += squared(mark.position - centre);
  return outside(randoms, footprint, widest_void * core::sqrt(squares / size));
}

/// Clustering leaves many randoms a little outside the sample, and some of those `far` outside. A
/// missing region leaves most of its randoms far outside.
bool is_doubtful(const Strays& far, Landmarks randoms, const Neighbours& sample) {
  if (far.share() > 0.2) return true;
  return far.share() > 0.05 && far.share() > 0.4 * outside(randoms, sample).share();
}

/// Units that a catalogue may be in, though it was read as degrees.
struct OtherUnits {
  Degrees size;
  Degrees largest;
  Mismatch::Kind kind;
  const char* angles;
  const char* name;
};

constexpr OtherUnits other_units[] = {{{core::degrees_per_radian, core::degrees_per_radian},
                                       {2 * core::pi, core::pi / 2},
                                       Mismatch::Kind::footprints,
                                       "angles",
                                       "radians"},
                                      {{15, 1}, {24, 90}, Mismatch::Kind::hours, "RA", "hours"}};

/// Some of `landmarks`, read in `units`; none if they cannot be in those.
std::vector<Landmark> read_in(const OtherUnits& units, Landmarks landmarks) {
  std::vector<Landmark> read = thinned(landmarks, trials);
  for (Landmark& mark : read) {
    const auto [ra, dec] = to_degrees(mark.position);
    if (std::abs(ra) > units.largest.ra + 1e-3 || std::abs(dec) > units.largest.dec + 1e-3)
      return {};
    mark.position = unit_vector(ra * units.size.ra, dec * units.size.dec);
  }
  return read;
}

/// The catalogue that misses most of the other as it is, and matches it in `units`; null if neither
/// does. `strays` is the part of the sample that is outside the randoms.
const Outline* misread(const OtherUnits& units, const Comparison& pair, const Strays& strays) {
  constexpr double most = 0.5;
  constexpr double few = 0.1;
  const auto& [sample, randoms] = pair;
  if (strays.tried == 0 || sample.aspect != Aspect::direction) return nullptr;
  if (strays.share() > most) {
    const Neighbours wide(read_in(units, randoms.landmarks));
    if (wide.size() >= least_outline && outside(sample.landmarks, wide).share() < few &&
        bare(wide.landmarks(), sample.map).share() < most) {
      return &randoms;
    }
  }
  const std::vector<Landmark> wide = read_in(units, sample.landmarks);
  const bool matches = !wide.empty() && outside(wide, randoms.map).share() < few &&
                       bare(randoms.landmarks, sample.map).share() > most &&
                       bare(randoms.landmarks, Neighbours(wide)).share() < 2 * few;
  return matches ? &sample : nullptr;
}

/// Returns the part of the sample that is outside its randoms.
Strays require_overlap(const Comparison& pair) {
  const auto& [sample, randoms] = pair;
  const Strays strays = outside(sample.landmarks, randoms.map);
  const std::string fault = joined(sample.name, " and ", randoms.name, " do not overlap: ");
  for (const OtherUnits& units : other_units) {
    if (const Outline* odd = misread(units, pair, strays)) {
      throw Mismatch(units.kind, joined(fault, "they would if the ", units.angles, " of ",
                                        odd->name, " were ", units.name, ", not degrees"));
    }
  }
  if (strays.share() > disjoint_outside) {
    throw Mismatch(
        Mismatch::Kind::footprints,
        joined(fault, strays.percentage(), " of ", sample.name, " is outside them, as at ",
               sample.place(strays.example), ", while they lie at ",
               randoms.place(randoms.map[randoms.map.size() / 2].position)));
  }
  return strays;
}

Doubts compare_footprints(const Comparison& pair) {
  const Outline& sample = pair.sample;
  const Outline& randoms = pair.randoms;
  const char* estimate = sample.summary.in_space() ? "xi" : "omega";
  const auto doubt = [&](const Strays& found, const char* who, const char* verb,
                         const char* other) {
    return joined(found.percentage(), " of ", who, verb, " outside the ",
                  sample.aspect == Aspect::direction ? "footprint" : "volume", " of ", other,
                  ", as at ", sample.place(found.example), "; ", estimate,
                  " takes that for clustering");
  };
  Doubts doubts;
  const Strays strays = require_overlap(pair);
  if (strays.share() > doubtful_outside) {
    doubts.of_sample = doubt(strays, sample.name, " is", randoms.name);
  }
  const Strays unmatched = bare(randoms.landmarks, sample.map, sample.aspect);
  if (is_doubtful(unmatched, randoms.landmarks, sample.map)) {
    doubts.of_randoms = doubt(unmatched, randoms.name, " are", sample.name);
  }
  return doubts;
}

void require_overlap(const Pairing& pair) {
  for (const Aspect aspect : aspects_of(pair)) {
    const Comparison seen(pair, aspect);
    if (is_one_number(aspect)) {
      compare_ranges(seen.sample, seen.randoms);
    } else {
      require_overlap(seen);
    }
  }
}

/// Throws as `require_overlap` does. One mismatch shows in several aspects, so each way round only
/// the first is noted, but a survey's footprint and its distances are two matters.
void note_doubts(const Pairing& pair, std::vector<std::string>& notes) {
  const std::vector<Aspect> aspects = aspects_of(pair);
  const bool has_footprint = aspects.front() == Aspect::direction;
  bool sample_noted = false;
  bool randoms_noted = false;
  for (const Aspect aspect : aspects) {
    const Comparison seen(pair, aspect);
    const Doubts doubts = is_one_number(aspect) ? compare_ranges(seen.sample, seen.randoms)
                                                : compare_footprints(seen);
    // A survey's voids would pass for missing volume, as most of its rows may be in a small part.
    if (has_footprint && aspect == Aspect::volume) continue;
    const auto note = [&](const std::string& doubt, bool& noted) {
      if (doubt.empty() || (noted && !has_footprint)) return;
      notes.push_back(doubt);
      noted = true;
    };
    note(doubts.of_sample, sample_noted);
    note(doubts.of_randoms, randoms_noted);
  }
}

void require_same_patches(std::span<const Pairing> pairs) {
  for (const auto& [sample, randoms] : pairs) require_same_patches(sample, randoms);
  const Member& randoms = pairs.front().randoms;
  const Member& cross_randoms = pairs.back().randoms;
  if (!same_rows(randoms.summary, cross_randoms.summary))
    require_same_patches(cross_randoms, randoms);
}

/// How many patches it takes to hold 95% of the landmarks.
std::size_t patches_holding(Landmarks landmarks) {
  std::map<int, std::size_t> by_patch;
  for (const Landmark& mark : landmarks) ++by_patch[mark.patch];
  std::multiset<std::size_t, std::greater<>> sizes;
  for (const auto& [patch, size] : by_patch) sizes.insert(size);
  std::size_t patches = 0;
  std::size_t held = 0;
  for (auto size = sizes.begin(); 20 * held < 19 * landmarks.size(); ++patches) held += *size++;
  return patches;
}

/// Whether a sample is in under half the patches that as many of the first randoms would be in.
void note_few_patches(const Member& sample, const CatalogueSummary& randoms,
                      std::vector<std::string>& doubts) {
  const Landmarks landmarks = landmarks_of(sample.summary);
  if (sample.summary.patches == 0 || landmarks.empty()) return;
  const auto spread = static_cast<double>(patches_holding(landmarks_of(randoms)));
  double expected = 0;
  for (std::size_t k = 0; k < landmarks.size() && spread > 0; ++k)
    expected += 1 - expected / spread;
  const std::size_t holding = patches_holding(landmarks);
  if (holding >= 2 && 2 * double(holding) >= expected) return;
  int patches = 0;
  for (int patch = 0; patch < randoms.patches; ++patch) patches += randoms.occupies(patch) ? 1 : 0;
  doubts.push_back(joined("nearly all of ", sample.name, " is in ", holding, " of the ", patches,
                          " patches, so the jackknife errors are unreliable"));
}

/// Both are randoms, so neither has voids, and only a few strays are chance.
void require_covered(const Outline& tried, const Outline& footprint) {
  constexpr std::size_t most_by_chance = 4;
  const Strays strays = outside(tried.landmarks, footprint.map, 2 * (tried.step + footprint.step));
  if (strays.share() <= (strays.failed > most_by_chance ? doubtful_outside : disjoint_outside))
    return;
  throw InvalidArgument(joined("split randoms must each cover the whole footprint",
                               tried.aspect == Aspect::direction ? "" : " and depth", ", but ",
                               strays.percentage(), " of ", tried.name, " lies outside ",
                               footprint.name, "; join the files instead of splitting them"));
}

}  // namespace

void refuse_copy(const std::string& copy, const std::string& original) {
  throw InvalidArgument(joined(copy, " has the same positions as ", original,
                               ", so its rows would count twice; leave one out"));
}

// RR within each of two caps, over the sum of their norms, would be twice that of the whole.
void require_splittable(std::span<const CatalogueSummary* const> files,
                        std::span<const std::string> names,
                        const std::optional<std::array<double, 3>>& box) {
  const core::DefaultFloatingPoint mode;
  const auto member = [&](std::size_t k) {
    return Member{*files[k], names[k].c_str(), sides_of(box)};
  };
  for (std::size_t k = 1; k < files.size(); ++k) {
    for (std::size_t earlier = 0; earlier < k && !files[k]->groups.empty(); ++earlier) {
      if (files[k]->digests.positions == files[earlier]->digests.positions)
        refuse_copy(names[k], names[earlier]);
    }
    const Pairing pair{member(k), member(0)};
    for (const Aspect aspect : aspects_of(pair)) {
      const Comparison seen(pair, aspect);
      require_covered(seen.sample, seen.randoms);
      require_covered(seen.randoms, seen.sample);
    }
  }
}

void require_overlap(const Samples& samples) {
  const core::DefaultFloatingPoint mode;
  for (const Pairing& pair : samples_with_randoms(samples)) require_overlap(pair);
}

void require_overlap_and_same_patches(const Samples& samples) {
  const core::DefaultFloatingPoint mode;
  require_overlap(samples);
  require_same_patches(samples_with_randoms(samples));
}

std::vector<std::string> check(const Samples& samples) {
  const core::DefaultFloatingPoint mode;
  std::vector<std::string> doubts;
  const std::vector<Pairing> pairs = samples_with_randoms(samples);
  for (const Pairing& pair : pairs) {
    note_doubts(pair, doubts);
    note_few_patches(pair.sample, *samples.randoms, doubts);
  }
  require_same_patches(pairs);
  return doubts;
}

}  // namespace isokern::sky::detail
