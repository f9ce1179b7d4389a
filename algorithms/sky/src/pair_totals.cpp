#include <isokern/core/error.hpp>
#include <isokern/sky/pair_totals.hpp>

namespace isokern::sky {
namespace {

using isokern::detail::require;

struct Moments {
  std::int64_t size = 0;
  double weights = 0;
  double squares = 0;
  double pairs = 0;
};

/// `pairs` is built up group by group: (weights^2 - squares) / 2 would cancel if one weight dwarfed
/// the rest, which it cannot do within a band.
Moments moments(const detail::Census& census, int left_out) {
  Moments sums;
  for (int patch = 0; patch < std::ssize(census.patch_sizes); ++patch) {
    if (patch != left_out) sums.size += census.patch_sizes[patch];
  }
  for (const detail::GroupSums& group : census.groups) {
    if (group.patch == left_out) continue;
    sums.pairs += sums.weights * group.weights + group.pairs;
    sums.weights += group.weights;
    sums.squares += group.squares;
  }
  return sums;
}

}  // namespace

detail::RawTotals& detail::raw(PairTotals& totals) { return totals.raw_; }

bool PairTotals::occupies(int patch) const {
  const auto has_rows = [patch](const detail::Census& census) {
    return patch < census.patches && census.patch_sizes[patch] > 0;
  };
  return patch >= 0 && (has_rows(raw_.first) || has_rows(raw_.second));
}

std::int64_t PairTotals::count(std::size_t bin, int left_out) const {
  require(bin < bins(), "bin is ", bin, ", but there are ", bins());
  if (!has_patch(left_out)) left_out = no_patch;
  std::int64_t pairs = raw_.counts[bin];
  if (left_out != no_patch) pairs -= raw_.counts[(1 + left_out) * bins() + bin];
  if (!self_pairs_) return pairs;
  return 2 * pairs + (bin == 0 && raw_.holds_zero ? moments(raw_.first, left_out).size : 0);
}

double PairTotals::weight(std::size_t bin, int left_out) const {
  if (!weighted()) return static_cast<double>(count(bin, left_out));
  require(bin < bins(), "bin is ", bin, ", but there are ", bins());
  if (!has_patch(left_out)) left_out = no_patch;
  int exponent = raw_.first.unit_exponent + raw_.second.unit_exponent;
  double sum = 0;
  for (std::size_t band = 0; band < raw_.weights.size(); band += raw_.counts.size()) {
    detail::Wide part = raw_.weights[band + bin];
    if (left_out != no_patch) part += -raw_.weights[band + (1 + left_out) * bins() + bin];
    sum += part.scaled(exponent);
    exponent -= detail::band_bits;
  }
  if (!self_pairs_) return sum;
  return 2 * sum + (bin == 0 && raw_.holds_zero ? moments(raw_.first, left_out).squares : 0);
}

double PairTotals::total_weight(int left_out) const {
  if (!has_patch(left_out)) left_out = no_patch;
  const Moments first = moments(raw_.first, left_out);
  if (raw_.one_catalogue && !self_pairs_) return first.pairs;
  return first.weights * moments(raw_.second, left_out).weights;
}

PairTotals& PairTotals::operator+=(const PairTotals& share) {
  require(bins() == share.bins() && patches() == share.patches() &&
              raw_.weights.size() == share.raw_.weights.size(),
          "a share with ", share.bins(), " bins and ", share.patches(),
          " patches is not of the count with ", bins(), " and ", patches(),
          ", or its weights differ");
  for (std::size_t k = 0; k < raw_.counts.size(); ++k) raw_.counts[k] += share.raw_.counts[k];
  for (std::size_t k = 0; k < raw_.weights.size(); ++k) raw_.weights[k] += share.raw_.weights[k];
  return *this;
}

}  // namespace isokern::sky
