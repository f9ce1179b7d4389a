#pragma once

// When rows of two catalogues are one point, which must not be paired with itself.

#include <algorithm>
#include <isokern/sky/bins.hpp>
#include <isokern/sky/pair_totals.hpp>

namespace isokern::sky::detail {

/// How many degrees apart two copies of a position can be: after a change of unit, and after
/// rounding that is too fine to be recognised.
inline constexpr double exact_copy_degrees = 1e-9;
inline constexpr double rounded_copy_degrees = 1e-4;

/// Whether positions, weights and patches are the same, in any order.
inline bool same_rows(const CatalogueSummary& first, const CatalogueSummary& second) {
  return first.digests.rows == second.digests.rows && first.patches == second.patches &&
         first.patch_sizes == second.patch_sizes;
}

/// The separation below which a pair of `totals` is a point with itself; 0 if none is. Such pairs
/// of angles are all in the first bin, or all below it.
inline double self_pair_reach(const RawTotals& totals, const Bins& bins, double asked) {
  if (totals.one_catalogue) return 0;
  const bool same_positions = totals.first.digests.positions == totals.second.digests.positions;
  if (bins.mode() != Mode::theta) {
    return asked > 0 || same_positions ? std::max(asked, 1 / Bins::max_length) : 0;
  }
  return std::min(std::max(asked, same_positions ? exact_copy_degrees : 0),
                  bins.edges()[totals.holds_zero ? 1 : 0]);
}

}  // namespace isokern::sky::detail
