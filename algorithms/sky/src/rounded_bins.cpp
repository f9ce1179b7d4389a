// Copies of a point are left out of a count together with the true pairs that are as close.

#include <isokern/core/detail/floating_point.hpp>
#include <isokern/sky/mismatch.hpp>

#include "landmarks.hpp"
#include "shared_points.hpp"

namespace isokern::sky::detail {
namespace {

/// The most that a bin may lose of its pairs, if they are unclustered.
constexpr double most_lost = 1.0 / 400;

void require_angles_beyond(double same_point, const Bins& bins, const char* catalogues) {
  constexpr double least_first_bin = 20;  // It loses `most_lost`.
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

/// No less than the largest share of a bin of `row` that is within `reach` of the origin.
double share_within(double reach, const Bins& bins, std::size_t row) {
  const double low = bins.edges()[row];
  const double high = bins.edges()[row + 1];
  const double end = std::min(reach, high);
  if (bins.mode() != Mode::rppi) {
    return (end * end * end - low * low * low) / (high * high * high - low * low * low);
  }
  const double depth = core::sqrt(reach * reach - low * low);
  const std::span<const double> pi = bins.second_edges();
  double along = 0;
  for (std::size_t k = 0; k + 1 < pi.size(); ++k) {
    const double covered = std::min(pi[k + 1], depth) - std::max(pi[k], -depth);
    along = std::max(along, covered / (pi[k + 1] - pi[k]));
  }
  return along * (end * end - low * low) / (high * high - low * low);
}

}  // namespace

void require_bins_beyond_rounding(double same_point, const Bins& bins, const char* catalogues) {
  const core::DefaultFloatingPoint mode;
  if (bins.mode() == Mode::theta) return require_angles_beyond(same_point, bins, catalogues);
  for (std::size_t row = 0; row < bins.rows() && bins.edges()[row] < same_point; ++row) {
    if (share_within(same_point, bins, row) <= most_lost) continue;
    throw Mismatch(
        Mismatch::Kind::rounding,
        joined(catalogues, " share points, but rounded up to ", same_point,
               " apart, which the bin from ", bins.edges()[row], " to ", bins.edges()[row + 1],
               " cannot tell from true pairs; give both the same digits, or start the "
               "bins at ",
               1.001 * same_point, " or more, or at 0 with a next edge of ", 20.02 * same_point,
               " or more"));
  }
}

}  // namespace isokern::sky::detail
