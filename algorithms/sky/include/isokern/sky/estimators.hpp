#pragma once

#include <cstddef>
#include <isokern/sky/pair_totals.hpp>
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
/// Throws InvalidArgument if the terms' numbers of bins differ.
std::vector<double> omega(Estimator estimator, const Terms& terms,
                          int left_out = PairTotals::no_patch);

/// The scatter of the K estimates that each leave out one patch, scaled by (K - 1) / K.
/// A patch number that no row has does not count. A bin in which an estimate is NaN has NaN errors.
class Jackknife {
 public:
  static constexpr std::size_t max_covariance_bins = 5000;

  /// Throws InvalidArgument unless the terms have at least two patches.
  Jackknife(Estimator estimator, const Terms& terms);

  /// The standard error of each bin.
  [[nodiscard]] std::vector<double> errors() const;
  /// Row after row. Throws InvalidArgument past `max_covariance_bins`.
  [[nodiscard]] std::vector<double> covariance() const;

 private:
  [[nodiscard]] double covariance(std::size_t first, std::size_t second) const;

  std::size_t bins_;
  int patches_;
  std::vector<double> deviations_;  ///< From the mean, by bin and patch.
};

}  // namespace isokern::sky
