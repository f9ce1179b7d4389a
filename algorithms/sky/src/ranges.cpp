// One number of each landmark, such as its distance, shows far smaller mismatches than its place in
// a volume, since thousands of landmarks lie far closer along a line.

#include <isokern/sky/mismatch.hpp>

#include "outline.hpp"

namespace isokern::sky::detail {
namespace {

double lowest(const Outline& outline) { return outline.landmarks.front().position.x; }
double highest(const Outline& outline) { return outline.landmarks.back().position.x; }

/// The randoms in those gaps of the sample, its two ends among them, that hold far more randoms
/// than its other gaps. So the voids of a clustered sample are judged by each other.
Strays in_wide_gaps(const Outline& randoms, const Outline& sample, double margin) {
  constexpr std::size_t usual_rank = 4;
  constexpr std::size_t least_ratio = 10;
  Strays strays;
  if (sample.map.size() < least_outline) return strays;
  const auto gap_of = [&](const Landmark& mark) {
    const auto number = [](const Landmark& other) { return other.position.x; };
    return std::ranges::lower_bound(sample.landmarks, mark.position.x, {}, number) -
           sample.landmarks.begin();
  };
  std::vector<std::size_t> held(sample.landmarks.size() + 1);
  for (const Landmark& mark : randoms.landmarks) ++held[gap_of(mark)];
  std::vector<std::size_t> ranked = held;
  std::ranges::nth_element(ranked, ranked.begin() + usual_rank, std::greater());
  const std::size_t most = least_ratio * std::max<std::size_t>(ranked[usual_rank], 1);
  for (const Landmark& mark : thinned(randoms.landmarks, trials)) {
    strays.add(held[gap_of(mark)] > most && outside({&mark, 1}, sample.map, margin).failed != 0,
               mark.position);
  }
  return strays;
}

/// The share of `tried` that is below or above all of `other`.
double share_beyond(const Outline& tried, const Outline& other, double margin) {
  const auto beyond = std::ranges::count_if(tried.landmarks, [&](const Landmark& mark) {
    return mark.position.x < lowest(other) - margin || mark.position.x > highest(other) + margin;
  });
  return double(beyond) / double(tried.landmarks.size());
}

bool has_distances(const Outline& outline) {
  return outline.summary.coordinates == Coordinates::angles_and_distances;
}

const char* name_of(Aspect aspect, bool is_survey) {
  if (aspect == Aspect::distance) return is_survey ? "distance" : "distance from the origin";
  return aspect == Aspect::x ? "x" : aspect == Aspect::y ? "y" : "z";
}

}  // namespace

Doubts compare_ranges(const Outline& sample, const Outline& randoms) {
  if (sample.landmarks.empty() || randoms.landmarks.empty()) return {};
  const double margin = 2 * (sample.step + randoms.step);
  const bool is_survey = has_distances(sample) || has_distances(randoms);
  const char* number = name_of(sample.aspect, is_survey);
  const std::string ranges =
      joined(number, " is from ", lowest(sample), " to ", highest(sample), " in ", sample.name,
             ", and from ", lowest(randoms), " to ", highest(randoms), " in ", randoms.name,
             squared(sample.box) > 0 ? ", within the box" : "");
  const char* cure = is_survey ? "give both the same cut in redshift, and the same unit: z or cz, "
                                 "Mpc/h, Mpc or kpc"
                               : "give both the same unit, origin and cuts";

  const Strays strays = outside(sample.landmarks, randoms.map, margin);
  const Strays unmatched = in_wide_gaps(randoms, sample, margin);
  // A sample in far smaller units is nearer to the origin than any of the randoms, but no farther
  // from them than their sparse first few are from each other.
  if (strays.share() > disjoint_outside ||
      (unmatched.share() > disjoint_outside && randoms.map.size() >= least_outline &&
       share_beyond(sample, randoms, 2 * sample.step) > disjoint_outside)) {
    throw Mismatch(Mismatch::Kind::footprints, joined(sample.name, " and ", randoms.name,
                                                      " do not overlap: ", ranges, "; ", cure));
  }
  const auto doubt = [&](const Strays& found, const char* who, const char* verb,
                         const char* other) {
    if (found.share() <= doubtful_outside) return std::string();
    return joined(found.percentage(), " of ", who, verb, " outside the range of ", other,
                  ", as at ", number, " ", found.example.x, " (", ranges,
                  "); xi takes that for clustering, so ", cure);
  };
  return {doubt(strays, sample.name, " is", randoms.name),
          doubt(unmatched, randoms.name, " are", sample.name)};
}

}  // namespace isokern::sky::detail
