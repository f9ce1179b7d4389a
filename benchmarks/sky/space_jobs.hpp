#pragma once

#include <cstdint>
#include <isokern/sky/bins.hpp>
#include <isokern/sky/pair_totals.hpp>
#include <optional>
#include <vector>

namespace isokern::bench {

/// The columns of `sky::Points`, on the host.
struct SpaceRows {
  std::vector<double> ra = {};
  std::vector<double> dec = {};
  std::vector<double> weight = {};
  std::vector<std::int32_t> patch = {};
  std::vector<double> distance = {};
  std::vector<double> redshift = {};
  std::optional<double> omega_m = {};
  std::vector<double> x = {};
  std::vector<double> y = {};
  std::vector<double> z = {};
};

/// Counts in space.
struct SpaceJob {
  struct Term {
    std::size_t first;
    std::size_t second;
  };

  /// What other programs found for a job of one term.
  struct Known {
    std::int64_t pairs = 0;
    /// The sum over the pairs of their bin's number, from 0, and how far the ways of settling pairs
    /// within rounding of an edge may move it.
    std::int64_t bin_sum = 0;
    std::int64_t bin_sum_slack = 0;
    double mean_weight = 1;
    double weight_tolerance = 1e-9;
  };

  std::vector<SpaceRows> catalogues;
  sky::Bins bins;
  /// Without it, all catalogues are unclustered and fill one volume.
  std::optional<Known> known;
  std::vector<Term> terms = {{0, 0}};
  bool generated = false;  ///< Whether the catalogues stand in for public data that are absent.

  /// Whether the totals are the known ones, or else have the same share of each term's pairs in
  /// every row of bins, within 1% and the noise. Patches must add up too.
  [[nodiscard]] bool matches(const std::vector<sky::PairTotals>& totals) const;
};

/// 2^20 points in a cube of side 800 around (1800, 0, 0), in 200 bins of s to 200 by 100 of |mu|.
SpaceJob desi_job();
/// The same points in 200 bins of signed mu.
SpaceJob desi_signed_job();
/// The same points in 48 logarithmic bins of rp from 0.01 to 100, by 80 of pi from -40 to 40.
SpaceJob desi_rppi_job();
/// 2 million weighted galaxies in 5,000 square degrees from redshift 0.4 to 1.1, in the bins of
/// `desi_job`. There are four sets of 10 million randoms, counted one by one or as one.
SpaceJob large_survey_job(bool split_randoms);

// Without the public data, as many even points stand in for the mocks of the next four jobs.

/// Corrfunc's weighted mock of 143,152 galaxies in a periodic box, in the bins of `desi_job`.
SpaceJob box_job();
/// The same galaxies without weights, in 20 logarithmic bins of r from 0.1 to 200 or to 25.
SpaceJob box_r200_job();
SpaceJob box_r25_job();
/// Corrfunc's test on its weighted Mr19 mock: 14 bins of rp from 0.1 to 25, by 40 of pi to 40.
SpaceJob mr19_job();

/// Gives every point a weight from 1 to 2.
SpaceJob with_weights(SpaceJob job);
/// Puts the points of a job of x, y and z in 100 patches.
SpaceJob with_patches(SpaceJob job);

}  // namespace isokern::bench
