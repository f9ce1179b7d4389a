#pragma once

#include <cstdint>
#include <isokern/sky/detail/census.hpp>
#include <isokern/sky/detail/wide.hpp>
#include <vector>

namespace isokern::sky {

class PairTotals;

namespace detail {

/// Sums over pairs, indexed by [band,] row and bin. Row 0 has all pairs, and row 1 + p those with a
/// member in patch p. Shares of a count differ only in `counts` and `weights`.
struct RawTotals {
  Census first;
  Census second;
  bool one_catalogue = false;
  bool holds_zero = false;
  std::size_t bins = 0;
  int patches = 0;
  std::vector<std::int64_t> counts;
  std::vector<Wide> weights;  ///< Empty if neither catalogue has any.
};

RawTotals& raw(PairTotals& totals);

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
  /// Whether either catalogue has a row in `patch`.
  [[nodiscard]] bool occupies(int patch) const;
  [[nodiscard]] bool weighted() const { return !raw_.weights.empty(); }

  /// These throw InvalidArgument if there is no such bin.
  [[nodiscard]] std::int64_t count(std::size_t bin, int left_out = no_patch) const;
  /// Off by less than 1e-9 of the sum of the products' sizes.
  [[nodiscard]] double weight(std::size_t bin, int left_out = no_patch) const;

  /// The weight of all pairs at any separation, which normalises `weight`.
  [[nodiscard]] double total_weight(int left_out = no_patch) const;

  /// From now on one catalogue's pairs are ordered, and each row is also paired with itself.
  /// The totals of two catalogues do not change.
  void include_self_pairs() { self_pairs_ = raw_.one_catalogue; }

  /// Adds another share of the same count, exactly. Throws InvalidArgument if the shapes differ.
  PairTotals& operator+=(const PairTotals& share);

 private:
  friend detail::RawTotals& detail::raw(PairTotals& totals);
  [[nodiscard]] bool has_patch(int patch) const { return patch >= 0 && patch < raw_.patches; }

  detail::RawTotals raw_;
  bool self_pairs_ = false;
};

}  // namespace isokern::sky
