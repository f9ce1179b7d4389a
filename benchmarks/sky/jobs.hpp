#pragma once

#include <cstdint>
#include <isokern/sky/bins.hpp>
#include <isokern/sky/pair_totals.hpp>
#include <vector>

#include "io/catalogue/catalogue.hpp"

namespace isokern::bench {

/// DD of one catalogue, or DD, DR and RR of two.
struct SkyJob {
  struct Term {
    std::size_t first;
    std::size_t second;
    std::vector<std::int64_t> expected;  ///< By bin. One entry: their sum. None: not known.
  };

  std::vector<io::Catalogue> catalogues;
  sky::Bins bins;
  std::vector<Term> terms;
  bool generated = false;  ///< Whether the catalogues stand in for public data that are absent.

  /// Whether each term's counts are those expected. Where none are, the points are even over the
  /// sphere, and the sum must be within 0.1% of its mean. Weights and patches must add up too.
  [[nodiscard]] bool matches(const std::vector<sky::PairTotals>& totals) const;
};

std::vector<std::int64_t> counts_of(const sky::PairTotals& totals);
/// Whether each of the `pairs` goes missing with one patch or with two, and some do with two.
bool patches_add_up(const sky::PairTotals& totals, std::int64_t pairs);
std::vector<double> weights_from_1_to_2(std::size_t count);

/// Two public catalogues of 100,000 rows, in 720 bins of a quarter degree. Without them, as many
/// even points in the same octant.
SkyJob course_job();
/// A million points in an octant, in 20 logarithmic bins from 0.01 to 10 degrees.
SkyJob survey_job();
/// `galaxies`, and five times as many randoms, in 20 logarithmic bins from 0.01 to 1 degree.
SkyJob whole_sky_job(std::int64_t galaxies);

/// Gives every point a weight from 1 to 2.
SkyJob with_weights(SkyJob job);
/// Puts every point in one of 100 patches of the last catalogue.
SkyJob with_patches(SkyJob job);

}  // namespace isokern::bench
