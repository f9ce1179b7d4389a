#pragma once

#include <isokern/sky/bins.hpp>
#include <isokern/sky/pair_totals.hpp>
#include <span>

namespace isokern::sky::detail {

/// How many values the sum of two points' bands can take.
inline std::size_t bands_of(const RawTotals& totals) {
  return totals.first.bands + totals.second.bands - 1;
}

/// Zeroed totals for `first` against `second`, or against itself if that is null.
/// Throws InvalidArgument if their patches do not go together, or the totals are too many.
RawTotals outline_totals(const CatalogueSummary& first, const CatalogueSummary* second,
                         const Bins& bins);

/// Adds a host copy of a `DeviceHistogram`'s rows to `totals`, with its bin 0 in `first_column`.
void fold_histogram(std::span<const std::int64_t> counts, std::span<const Wide> weights,
                    std::size_t first_column, RawTotals& totals);

}  // namespace isokern::sky::detail
