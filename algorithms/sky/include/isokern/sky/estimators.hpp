#pragma once

namespace isokern::sky {

/// With dd, dr and rr each a bin's share of all pairs of its kind:
enum class Estimator {
  landy_szalay,   ///< (dd - 2 dr + rr) / rr
  natural,        ///< dd / rr - 1
  davis_peebles,  ///< dd / dr - 1
  hamilton,       ///< dd rr / dr^2 - 1
};

/// Numbers of data-data, data-random and random-random pairs.
struct PairSums {
  double dd = 0;
  double dr = 0;
  double rr = 0;
};

/// The correlation in a bin that holds `in_bin` of `all` pairs. NaN if the bin has none of a kind of
/// random pair that the estimator rests on, or if there is no data pair at all.
double omega(Estimator estimator, const PairSums& in_bin, const PairSums& all);

}  // namespace isokern::sky
