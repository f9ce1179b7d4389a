#include "fold.hpp"

#include <algorithm>
#include <isokern/core/error.hpp>

namespace isokern::sky::detail {
namespace {

std::int64_t halved(std::int64_t value) { return value / 2; }
Wide halved(const Wide& value) { return value.halved(); }

/// Adds one band's rows of a histogram that has `columns` to that band's `sums`.
template <class Integer>
void fold_band(const Integer* histogram, std::size_t columns, const RawTotals& totals,
               std::size_t first_column, Integer* sums) {
  const auto add = [&](int row, std::size_t k, const Integer& value) {
    sums[totals.entry(row, first_column + k)] += value;
  };
  if (totals.patches == 0) {
    for (std::size_t k = 0; k < columns; ++k) add(RawTotals::all, k, histogram[k]);
    return;
  }
  // A pair across two patches is in the rows of both.
  std::vector<Integer> twice_across(columns);
  for (int patch = 0; patch < totals.patches; ++patch, histogram += 2 * columns) {
    for (std::size_t k = 0; k < columns; ++k) {
      const Integer& within = histogram[k];
      const Integer& across = histogram[columns + k];
      add(RawTotals::all, k, within);
      add(RawTotals::touching(patch), k, within);
      add(RawTotals::touching(patch), k, across);
      add(RawTotals::crossing(patch), k, across);
      twice_across[k] += across;
    }
  }
  for (std::size_t k = 0; k < columns; ++k) add(RawTotals::all, k, halved(twice_across[k]));
}

}  // namespace

RawTotals outline_totals(const CatalogueSummary& first, const CatalogueSummary* second,
                         const Bins& bins) {
  using isokern::detail::require;
  RawTotals totals;
  totals.first = first;
  totals.second = second != nullptr ? *second : first;
  totals.one_catalogue = second == nullptr;
  totals.both_orders = totals.one_catalogue && bins.is_oriented();
  totals.holds_zero = holds_zero(bins);
  totals.box = bins.space().box;
  totals.bins = bins.size();
  totals.patches = std::max(first.patches, totals.second.patches);
  for (const CatalogueSummary* summary : {&totals.first, &totals.second}) {
    require(totals.patches == 0 || summary->patches != 0 || summary->groups.empty(),
            "one catalogue has ", totals.patches, " patches, and the other has none");
  }
  const std::size_t bands = bands_of(totals);
  require(bands * std::max(totals.patches, 1) * totals.bins <= PairTotals::max_entries, totals.bins,
          " bins x ", totals.patches, " patches x ", bands,
          " bands of weights is past the limit of ", PairTotals::max_entries,
          "; use fewer bins or patches");
  totals.counts.resize((1 + 2 * totals.patches) * (totals.bins + 1));
  if (first.weighted || totals.second.weighted) totals.weights.resize(bands * totals.counts.size());
  return totals;
}

void fold_histogram(std::span<const std::int64_t> counts, std::span<const Wide> weights,
                    std::size_t first_column, RawTotals& totals) {
  const std::size_t entries = counts.size() / bands_of(totals);
  const std::size_t columns = entries / std::max(2 * totals.patches, 1);
  for (std::size_t band = 0; band < bands_of(totals); ++band) {
    fold_band(&counts[band * entries], columns, totals, first_column, totals.counts.data());
    if (weights.empty()) continue;
    fold_band(&weights[band * entries], columns, totals, first_column,
              &totals.weights[band * totals.counts.size()]);
  }
}

}  // namespace isokern::sky::detail
