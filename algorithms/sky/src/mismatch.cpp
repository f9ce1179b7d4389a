// Catalogues are compared by their landmarks. Every test is relative to how far apart those lie, so
// that a sparse or tiny catalogue gets the benefit of the doubt.

#include <algorithm>
#include <isokern/core/detail/floating_point.hpp>
#include <isokern/sky/mismatch.hpp>
#include <map>
#include <set>

#include "outline.hpp"
#include "shared_points.hpp"

namespace isokern::sky::detail {
namespace {

using Point = Vector<double>;

/// How many landmarks are tried against another catalogue's footprint.
constexpr std::size_t trials = 512;
/// The share of a sample outside its randoms that is doubtful, and that is no overlap.
constexpr double doubtful_outside = 0.02;
constexpr double disjoint_outside = 0.95;

/// A sample and its randoms.
struct Comparison {
  Outline sample;
  Outline randoms;
};

/// The first sample's, and the second's if that is another.
std::vector<Comparison> samples_with_randoms(const Samples& samples) {
  const bool shared = same_rows(*samples.randoms, *samples.cross_randoms);
  std::vector<Comparison> list;
  list.reserve(2);
  list.push_back({{*samples.data, "the data"}, {*samples.randoms, "the randoms"}});
  if (!shared || !same_rows(*samples.data, *samples.cross)) {
    list.push_back(
        {{*samples.cross, "the cross sample"},
         shared ? list.front().randoms : Outline(*samples.cross_randoms, "the cross randoms")});
  }
  return list;
}

/// Those of some landmarks that fail a test.
struct Strays {
  std::size_t tried = 0;
  std::size_t failed = 0;
  Point example{};

  void add(bool fails, const Point& point) {
    ++tried;
    if (fails && failed++ == 0) example = point;
  }
  [[nodiscard]] double share() const { return tried == 0 ? 0 : double(failed) / double(tried); }
  [[nodiscard]] std::string percentage() const {
    return joined((200 * failed + tried) / (2 * tried), "%");
  }
};

/// The landmarks of `sample` that lie outside `footprint` by more than the chord `margin`.
Strays outside(Landmarks sample, const Neighbours& footprint, double margin = 0) {
  Strays strays;
  if (footprint.size() < least_outline) return strays;
  for (const Landmark& mark : thinned(sample, trials)) {
    const auto [nearest] = footprint.nearest<1>(mark.position);
    strays.add(nearest.chord_squared > margin * margin && !covers(footprint, nearest),
               mark.position);
  }
  return strays;
}

/// The randoms that are far from the sample. A clustered one has voids, which are told from missing
/// regions by being small beside the whole.
Strays bare(Landmarks randoms, const Neighbours& footprint) {
  const Landmarks sample = footprint.landmarks();
  constexpr double widest_void = 0.3;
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
  if (strays.tried == 0) return nullptr;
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
               place_of(strays.example), ", while they lie at ",
               place_of(randoms.map[randoms.map.size() / 2].position)));
  }
  return strays;
}

void require_same_patches(std::span<const Comparison> pairs) {
  for (const auto& [sample, randoms] : pairs) require_same_patches(sample, randoms);
  const Outline& randoms = pairs.front().randoms;
  const Outline& cross_randoms = pairs.back().randoms;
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
void note_few_patches(const Outline& sample, const CatalogueSummary& randoms,
                      std::vector<std::string>& doubts) {
  const Landmarks landmarks = sample.landmarks;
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

}  // namespace

void require_overlap(const Samples& samples) {
  for (const Comparison& pair : samples_with_randoms(samples)) require_overlap(pair);
}

void require_overlap_and_same_patches(const Samples& samples) {
  const std::vector<Comparison> pairs = samples_with_randoms(samples);
  for (const Comparison& pair : pairs) require_overlap(pair);
  require_same_patches(pairs);
}

void require_bins_beyond_rounding(double same_point, const Bins& bins, const char* catalogues) {
  const core::DefaultFloatingPoint mode;
  // The copies take with them the true pairs that are as close: 1 in 400 of such a bin's.
  constexpr double least_first_bin = 20;
  const bool from_zero = holds_zero(bins);
  const double least_edge = from_zero ? least_first_bin * same_point : same_point;
  if (same_point <= exact_copy_degrees || bins.edges()[from_zero ? 1 : 0] >= least_edge) return;
  throw Mismatch(Mismatch::Kind::rounding,
                 joined(catalogues, " share points, but rounded up to ", same_point,
                        " degrees apart, which these bins cannot tell from true pairs; give both "
                        "the same digits, or start the bins at ",
                        1.001 * same_point, " or more, or at 0 with a next edge of ",
                        1.001 * least_first_bin * same_point, " or more"));
}

std::vector<std::string> check(const Samples& samples) {
  const core::DefaultFloatingPoint mode;
  std::vector<std::string> doubts;
  const std::vector<Comparison> pairs = samples_with_randoms(samples);
  for (const Comparison& pair : pairs) {
    const auto& [sample, randoms] = pair;
    const Strays strays = require_overlap(pair);
    if (strays.share() > doubtful_outside) {
      doubts.push_back(joined(strays.percentage(), " of ", sample.name,
                              " is outside the footprint of ", randoms.name, ", as at ",
                              place_of(strays.example), "; omega takes that for clustering"));
    }
    const Strays unmatched = bare(randoms.landmarks, sample.map);
    if (is_doubtful(unmatched, randoms.landmarks, sample.map)) {
      doubts.push_back(joined(unmatched.percentage(), " of ", randoms.name,
                              " are outside the footprint of ", sample.name, ", as at ",
                              place_of(unmatched.example), "; omega takes that for clustering"));
    }
    note_few_patches(sample, *samples.randoms, doubts);
  }
  require_same_patches(pairs);
  return doubts;
}

}  // namespace isokern::sky::detail
