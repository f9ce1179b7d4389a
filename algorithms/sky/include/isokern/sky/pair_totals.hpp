#pragma once

#include <array>
#include <cstdint>
#include <isokern/sky/detail/summary.hpp>
#include <isokern/sky/detail/wide.hpp>
#include <optional>
#include <vector>

namespace isokern::sky {

class PairTotals;

namespace detail {

/// Sums over pairs, indexed by [band,] row and column. The columns are the bins, and then the pairs
/// of a point with itself that two catalogues have. Shares of a count differ only in `counts`,
/// `weights` and `separations`.
struct RawTotals {
  CatalogueSummary first;
  CatalogueSummary second;
  bool one_catalogue = false;
  bool both_orders = false;  ///< Each pair of the one catalogue is counted twice.
  bool holds_zero = false;   ///< The first bin includes the pairs of the last column.
  std::optional<std::array<double, 3>> box = {};  ///< That of the bins.
  std::size_t bins = 0;
  int patches = 0;
  std::vector<std::int64_t> counts;
  std::vector<Wide> weights;  ///< Empty if neither catalogue has any.
  /// By band and bin, for all pairs; empty unless they were asked for.
  std::vector<Wide> separations;
  double separation_unit = 1;

  /// The rows: all pairs, those with a member in `patch`, and those with only one there.
  static constexpr int all = 0;
  static constexpr int touching(int patch) { return 1 + 2 * patch; }
  static constexpr int crossing(int patch) { return 2 + 2 * patch; }
  [[nodiscard]] std::size_t entry(int row, std::size_t column) const {
    return row * (bins + 1) + column;
  }
};

RawTotals& raw(PairTotals& totals);
const RawTotals& raw(const PairTotals& totals);

}  // namespace detail

/// The pairs in each bin, on the host: their number, and the sum of their products of weights. Each
/// can be had for all rows, or with the rows of one patch `left_out` of both catalogues; a number
/// that no row has as its patch leaves nothing out.
class PairTotals {
 public:
  static constexpr int no_patch = -1;
  /// The most bins times patches, and times bands where weights span more than a factor of 2^16.
  static constexpr std::int64_t max_entries = 50'000'000;

  [[nodiscard]] std::size_t bins() const { return raw_.bins; }
  /// One more than the highest patch; 0 without patches.
  [[nodiscard]] int patches() const { return raw_.patches; }
  /// Whether either catalogue has a row in `patch` whose weight is not 0.
  [[nodiscard]] bool occupies(int patch) const;
  [[nodiscard]] bool weighted() const { return !raw_.weights.empty(); }
  /// Whether these are the pairs within one catalogue, or of two with the same rows.
  [[nodiscard]] bool of_one_catalogue() const { return raw_.one_catalogue; }
  /// How many pairs of two different catalogues are left out for being of a point with itself.
  [[nodiscard]] std::int64_t shared_points() const;

  /// These throw InvalidArgument if there is no such bin.
  [[nodiscard]] std::int64_t count(std::size_t bin, int left_out = no_patch) const;
  /// Off by less than 1e-9 of the sum of the products' sizes.
  [[nodiscard]] double weight(std::size_t bin, int left_out = no_patch) const;

  /// Whether the count had `mean_separation`. Otherwise the next two throw InvalidArgument.
  [[nodiscard]] bool has_separations() const { return !raw_.separations.empty(); }
  /// The sum over the bin's pairs of their weight times theta, r, s or rp.
  [[nodiscard]] double separation_sum(std::size_t bin) const;
  /// That over `weight`; NaN if the weight is 0.
  [[nodiscard]] double mean_separation(std::size_t bin) const;

  /// The weight of all pairs at any separation, which normalises `weight`.
  [[nodiscard]] double total_weight(int left_out = no_patch) const;

  /// As `weight` and `total_weight`, of the pairs that have one member in `patch` and one outside.
  [[nodiscard]] double crossing_weight(std::size_t bin, int patch) const;
  [[nodiscard]] double total_crossing_weight(int patch) const;

  /// From now on each point is also paired with itself, and one catalogue's pairs are ordered.
  void include_self_pairs() { self_pairs_ = true; }

  /// Adds another share of the same count, exactly. Throws InvalidArgument if the shapes differ.
  PairTotals& operator+=(const PairTotals& share);

 private:
  friend detail::RawTotals& detail::raw(PairTotals& totals);
  friend const detail::RawTotals& detail::raw(const PairTotals& totals);
  [[nodiscard]] bool has_patch(int patch) const { return patch >= 0 && patch < raw_.patches; }

  detail::RawTotals raw_;
  bool self_pairs_ = false;
};

}  // namespace isokern::sky
