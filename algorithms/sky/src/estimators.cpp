#include <isokern/core/detail/math.hpp>
#include <isokern/sky/estimators.hpp>

namespace isokern::sky {

double omega(Estimator estimator, const PairSums& in_bin, const PairSums& all) {
  const double dd = in_bin.dd / all.dd;
  const double dr = in_bin.dr / all.dr;
  const double rr = in_bin.rr / all.rr;
  const auto undefined = isokern::detail::canonical_nan<double>();
  double value = undefined;
  switch (estimator) {
    case Estimator::landy_szalay: value = (dd - 2 * dr + rr) / rr; break;
    case Estimator::natural: value = dd / rr - 1; break;
    case Estimator::davis_peebles: value = dd / dr - 1; break;
    case Estimator::hamilton: value = rr == 0 ? undefined : dd * rr / (dr * dr) - 1; break;
  }
  return isokern::detail::is_finite(value) ? value : undefined;
}

}  // namespace isokern::sky
