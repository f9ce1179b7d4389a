#pragma once

#include <cstddef>
#include <isokern/sky/mismatch.hpp>
#include <isokern/sky/pair_totals.hpp>
#include <isokern/sky/statistic.hpp>
#include <vector>

namespace isokern::sky {

/// With dd, dr, rd and rr each a bin's share of the total weight of its kind of pair:
enum class Estimator {
  landy_szalay,   ///< (dd - dr - rd + rr) / rr
  natural,        ///< dd / rr - 1
  davis_peebles,  ///< dd / dr - 1
  hamilton,       ///< dd rr / (dr rd) - 1
};

/// The pairs of data (d) and randoms (r) of a first and a second sample, in the same bins.
/// For one sample, `rd` is `dr` again.
struct Terms {
  const PairTotals& dd;
  const PairTotals& dr;
  const PairTotals& rd;
  const PairTotals& rr;
};

/// The correlation in each bin. It is NaN where the bin has none of a kind of random pair that the
/// estimator rests on, and everywhere if there is no data pair at all.
/// Throws InvalidArgument if the terms' numbers of bins differ, and Mismatch if a sample does not
/// overlap its randoms.
std::vector<double> omega(Estimator estimator, const Terms& terms,
                          int left_out = PairTotals::no_patch);

/// What a pair with one member in the patch that is left out still weighs. The names are
/// TreeCorr's.
enum class CrossPatchWeight {
  /// 1 - K / (2 + sqrt(2) (K - 1)), from Mohammad and Percival (2022), so that pairs across patches
  /// add to the variance as those within one do.
  match,
  simple,  ///< 0; the errors are too large where many pairs cross patches.
  mean,    ///< 1/2; the errors are then too small.
};

/// The scatter of the K estimates that each leave out one patch, scaled by (K - 1) / K.
/// A patch counts if it has a row whose weight is not 0. A bin in which an estimate is NaN has NaN
/// errors.
class Jackknife {
 public:
  /// Throws InvalidArgument unless the terms have at least two patches, and Mismatch if a sample
  /// does not overlap its randoms, or if the catalogues' patches are not the same regions.
  Jackknife(Estimator estimator, const Terms& terms,
            CrossPatchWeight cross_patch_weight = CrossPatchWeight::match);

  [[nodiscard]] int patches() const { return static_cast<int>(omega_.patches.size()); }
  /// The standard error of each bin.
  [[nodiscard]] std::vector<double> errors() const { return omega_.errors(); }
  /// Row after row. Throws InvalidArgument past `Statistic::max_covariance_size` bins.
  [[nodiscard]] std::vector<double> covariance() const { return omega_.covariance(); }

 private:
  Statistic omega_;
};

}  // namespace isokern::sky
