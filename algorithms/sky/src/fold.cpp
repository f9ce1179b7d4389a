#include "fold.hpp"

#include <algorithm>
#include <isokern/core/error.hpp>

namespace isokern::sky::detail {

RawTotals outline_totals(const Census& first, const Census* second, const Bins& bins) {
  using isokern::detail::require;
  RawTotals totals;
  totals.first = first;
  totals.second = second != nullptr ? *second : first;
  totals.one_catalogue = second == nullptr;
  totals.holds_zero = holds_zero(bins);
  totals.bins = bins.size();
  totals.patches = std::max(first.patches, totals.second.patches);
  for (const Census* census : {&totals.first, &totals.second}) {
    require(totals.patches == 0 || census->patches != 0 || census->groups.empty(),
            "one catalogue has ", totals.patches, " patches, and the other has none");
  }
  const std::size_t bands = bands_of(totals);
  require(bands * std::max(totals.patches, 1) * totals.bins <= PairTotals::max_entries, totals.bins,
          " bins x ", totals.patches, " patches x ", bands,
          " bands of weights is past the limit of ", PairTotals::max_entries,
          "; use fewer bins or patches");
  totals.counts.resize((1 + totals.patches) * totals.bins);
  if (first.weighted || totals.second.weighted) totals.weights.resize(bands * totals.counts.size());
  return totals;
}

void fold_sink(std::span<const std::int64_t> counts, std::span<const Wide> weights,
               RawTotals& totals) {
  const std::size_t bins = totals.bins;
  const std::size_t rows_a_band = counts.size() / bins / bands_of(totals);
  for (std::size_t from = 0; from < counts.size() / bins; ++from) {
    const std::size_t band = from / rows_a_band;
    const std::size_t row = from % rows_a_band;
    const auto add_to = [&](std::size_t to) {
      for (std::size_t bin = 0; bin < bins; ++bin) {
        totals.counts[to * bins + bin] += counts[from * bins + bin];
        if (weights.empty()) continue;
        totals.weights[band * totals.counts.size() + to * bins + bin] += weights[from * bins + bin];
      }
    };
    if (row % 2 == 0) add_to(0);
    if (totals.patches != 0) add_to(1 + row / 2);
  }
}

}  // namespace isokern::sky::detail
