#include <algorithm>
#include <isokern/core/detail/floating_point.hpp>
#include <isokern/core/detail/math.hpp>
#include <isokern/core/error.hpp>
#include <isokern/sky/pair_totals.hpp>
#include <optional>
#include <span>

namespace isokern::sky {
namespace {

namespace core = isokern::detail;
using detail::RawTotals;
using isokern::detail::require;

struct Moments {
  std::int64_t size = 0;
  double weights = 0;
  double squares = 0;
  double pairs = 0;
};

/// `pairs` is built up group by group: (weights^2 - squares) / 2 would cancel if one weight dwarfed
/// the rest, which it cannot do within a band.
Moments moments(const detail::CatalogueSummary& summary, int left_out) {
  Moments sums;
  for (int patch = 0; patch < std::ssize(summary.patch_sizes); ++patch) {
    if (patch != left_out) sums.size += summary.patch_sizes[patch];
  }
  for (const detail::GroupSums& group : summary.groups) {
    if (group.patch == left_out) continue;
    sums.pairs += sums.weights * group.weights + group.pairs;
    sums.weights += group.weights;
    sums.squares += group.squares;
  }
  return sums;
}

double patch_weight(const detail::CatalogueSummary& summary, int patch) {
  double sum = 0;
  for (const detail::GroupSums& group : summary.groups) {
    if (group.patch == patch) sum += group.weights;
  }
  return sum;
}

double orders(const RawTotals& raw) { return raw.both_orders ? 2 : 1; }

/// Some of the pairs, as a few entries of the totals with their signs.
class Selection {
 public:
  /// Those in `column` and `row`, but not in the row `except`.
  Selection(const RawTotals& raw, std::size_t column, int row, std::optional<int> except = {})
      : raw_(raw), column_(column), row_(row), except_(except) {}

  static Selection without_patch(const RawTotals& raw, std::size_t column, int patch) {
    if (patch == PairTotals::no_patch) return {raw, column, RawTotals::all};
    return {raw, column, RawTotals::all, RawTotals::touching(patch)};
  }

  /// Drops the pairs of a point with itself, if the column holds them and unless they are `wanted`.
  [[nodiscard]] Selection with_self_pairs(bool wanted) const {
    Selection selection = *this;
    selection.drops_self_pairs_ = !wanted && column_ == 0 && raw_.holds_zero;
    return selection;
  }

  [[nodiscard]] std::int64_t count() const { return sum(raw_.counts.data()); }

  [[nodiscard]] double weight() const {
    if (raw_.weights.empty()) return static_cast<double>(count());
    int exponent = raw_.first.unit_exponent + raw_.second.unit_exponent;
    double total = 0;
    for (std::size_t band = 0; band < raw_.weights.size(); band += raw_.counts.size()) {
      total += sum(&raw_.weights[band]).scaled(exponent);
      exponent -= detail::band_bits;
    }
    return total;
  }

 private:
  template <class Integer>
  Integer sum(const Integer* entries) const {
    const auto in_column = [&](std::size_t column) {
      Integer part = entries[raw_.entry(row_, column)];
      if (except_) part += -entries[raw_.entry(*except_, column)];
      return part;
    };
    Integer part = in_column(column_);
    if (drops_self_pairs_) part += -in_column(raw_.bins);
    return part;
  }

  const RawTotals& raw_;
  std::size_t column_;
  int row_;
  std::optional<int> except_;
  bool drops_self_pairs_ = false;
};

}  // namespace

bool detail::CatalogueSummary::occupies(int patch) const {
  const std::span own(std::ranges::lower_bound(groups, patch, {}, &GroupSums::patch),
                      std::ranges::upper_bound(groups, patch, {}, &GroupSums::patch));
  return patch < patches &&
         std::ranges::any_of(own, [](const GroupSums& group) { return group.squares > 0; });
}

RawTotals& detail::raw(PairTotals& totals) { return totals.raw_; }
const RawTotals& detail::raw(const PairTotals& totals) { return totals.raw_; }

bool PairTotals::occupies(int patch) const {
  return raw_.first.occupies(patch) || raw_.second.occupies(patch);
}

std::int64_t PairTotals::shared_points() const {
  return self_pairs_ || bins() == 0 ? 0 : Selection(raw_, bins(), RawTotals::all).count();
}

std::int64_t PairTotals::count(std::size_t bin, int left_out) const {
  require(bin < bins(), "bin is ", bin, ", but there are ", bins());
  if (!has_patch(left_out)) left_out = no_patch;
  const std::int64_t pairs =
      Selection::without_patch(raw_, bin, left_out).with_self_pairs(self_pairs_).count();
  if (!self_pairs_ || !raw_.one_catalogue) return pairs;
  return 2 * pairs + (bin == 0 && raw_.holds_zero ? moments(raw_.first, left_out).size : 0);
}

double PairTotals::weight(std::size_t bin, int left_out) const {
  const core::DefaultFloatingPoint mode;
  if (!weighted()) return mode.settled(static_cast<double>(count(bin, left_out)));
  require(bin < bins(), "bin is ", bin, ", but there are ", bins());
  if (!has_patch(left_out)) left_out = no_patch;
  const double sum =
      Selection::without_patch(raw_, bin, left_out).with_self_pairs(self_pairs_).weight();
  if (!self_pairs_ || !raw_.one_catalogue) return mode.settled(sum);
  return mode.settled(2 * sum +
                      (bin == 0 && raw_.holds_zero ? moments(raw_.first, left_out).squares : 0));
}

double PairTotals::separation_sum(std::size_t bin) const {
  const core::DefaultFloatingPoint mode;
  require(has_separations(), "the pairs were counted without mean_separation");
  require(bin < bins(), "bin is ", bin, ", but there are ", bins());
  int exponent = raw_.first.unit_exponent + raw_.second.unit_exponent;
  double sum = 0;
  for (std::size_t entry = bin; entry < raw_.separations.size(); entry += bins()) {
    sum += raw_.separations[entry].scaled(exponent);
    exponent -= detail::band_bits;
  }
  return mode.settled(sum * raw_.separation_unit * (self_pairs_ && raw_.one_catalogue ? 2 : 1));
}

double PairTotals::mean_separation(std::size_t bin) const {
  const core::DefaultFloatingPoint mode;
  const double sum = separation_sum(bin);
  return mode.settled(weight(bin) == 0 ? core::canonical_nan<double>() : sum / weight(bin));
}

double PairTotals::total_weight(int left_out) const {
  const core::DefaultFloatingPoint mode;
  if (!has_patch(left_out)) left_out = no_patch;
  const Moments first = moments(raw_.first, left_out);
  if (raw_.one_catalogue && !self_pairs_) return mode.settled(orders(raw_) * first.pairs);
  const double all = first.weights * moments(raw_.second, left_out).weights;
  if (shared_points() == 0) return mode.settled(all);
  return mode.settled(all - Selection::without_patch(raw_, bins(), left_out).weight());
}

double PairTotals::crossing_weight(std::size_t bin, int patch) const {
  const core::DefaultFloatingPoint mode;
  require(bin < bins(), "bin is ", bin, ", but there are ", bins());
  if (!has_patch(patch)) return 0;
  const double sum =
      Selection(raw_, bin, RawTotals::crossing(patch)).with_self_pairs(self_pairs_).weight();
  return mode.settled(self_pairs_ && raw_.one_catalogue ? 2 * sum : sum);
}

double PairTotals::total_crossing_weight(int patch) const {
  const core::DefaultFloatingPoint mode;
  if (!has_patch(patch)) return 0;
  const double outward = patch_weight(raw_.first, patch) * moments(raw_.second, patch).weights;
  if (raw_.one_catalogue && !self_pairs_) return mode.settled(orders(raw_) * outward);
  const double all =
      outward + patch_weight(raw_.second, patch) * moments(raw_.first, patch).weights;
  if (shared_points() == 0) return mode.settled(all);
  return mode.settled(all - Selection(raw_, bins(), RawTotals::crossing(patch)).weight());
}

PairTotals& PairTotals::operator+=(const PairTotals& share) {
  require(bins() == share.bins() && patches() == share.patches() &&
              raw_.weights.size() == share.raw_.weights.size() &&
              raw_.separations.size() == share.raw_.separations.size(),
          "a share with ", share.bins(), " bins and ", share.patches(),
          " patches is not of the count with ", bins(), " and ", patches(),
          ", or its weights differ");
  for (std::size_t k = 0; k < raw_.counts.size(); ++k) raw_.counts[k] += share.raw_.counts[k];
  for (std::size_t k = 0; k < raw_.weights.size(); ++k) raw_.weights[k] += share.raw_.weights[k];
  for (std::size_t k = 0; k < raw_.separations.size(); ++k)
    raw_.separations[k] += share.raw_.separations[k];
  return *this;
}

}  // namespace isokern::sky
