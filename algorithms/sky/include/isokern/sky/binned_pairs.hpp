#pragma once

#include <compare>
#include <cstdint>
#include <isokern/sky/bins.hpp>
#include <isokern/sky/pair_totals.hpp>
#include <span>
#include <string>
#include <vector>

namespace isokern::sky {

/// Tells a catalogue from others, whatever the order of its rows.
struct CatalogueDigest {
  std::uint64_t positions = 0;
  std::uint64_t rows = 0;  ///< With their weights, and the labels of their patches.

  auto operator<=>(const CatalogueDigest&) const = default;
};

/// All that decides a count, other than its bins. Unless those are oriented, the lesser digest is
/// the first.
struct PairSource {
  CatalogueDigest first;
  CatalogueDigest second;  ///< The first again, for the pairs within one catalogue.
  double same_point = 0;   ///< As in `CountOptions`.

  auto operator<=>(const PairSource&) const = default;
};

/// One term of an estimator, such as DR, as plain numbers.
struct BinnedPairs {
  /// By bin. Empty if the pairs were not counted, but follow from the volume of a box.
  std::vector<std::int64_t> counts = {};
  /// By bin: the sum of the products of weights, also where each is 1.
  std::vector<double> weights = {};
  double norm = 0;  ///< The weight of all pairs at any separation.
  /// By bin: the sum of weight times theta, r, s or rp. May be empty.
  std::vector<double> separation_sums = {};

  /// The labels of the patches in which a catalogue has a row whose weight is not 0.
  std::vector<std::string> patches = {};
  /// By patch and bin: the weight of the pairs that have no member in the patch, and just one.
  /// Those within the patch are the rest.
  std::vector<double> outside = {};
  std::vector<double> crossing = {};
  /// By patch: the same parts of `norm`.
  std::vector<double> outside_norms = {};
  std::vector<double> crossing_norms = {};

  bool weighted = false;          ///< Whether a catalogue has weights.
  bool of_one_catalogue = false;  ///< These two are as in `PairTotals`.
  std::int64_t shared_points = 0;
  /// The counts that were summed: one, or one for each file of split randoms.
  std::vector<PairSource> sources = {};
  /// Whether the second axis was reversed after the count, to exchange the two catalogues.
  bool is_mirrored = false;

  /// Whether these are a periodic box's random pairs, which follow from its volume.
  [[nodiscard]] bool is_analytic() const { return counts.empty(); }
  bool operator==(const BinnedPairs&) const = default;
};

/// The source of the pairs of two catalogues, which may be one. `labels` has one for each patch
/// number; by default the numbers are the labels.
PairSource source_of(const detail::CatalogueSummary& first, const detail::CatalogueSummary& second,
                     const Bins& bins, std::span<const std::string> labels = {},
                     double same_point = 0);

/// The numbers of `totals`, which was counted in `bins` with `same_point`.
BinnedPairs binned_pairs(const PairTotals& totals, const Bins& bins,
                         std::span<const std::string> labels = {}, double same_point = 0);

/// Adds the pairs of other catalogues in the same bins, and their norms, as for split randoms.
/// Patches of the same label are one.
BinnedPairs& operator+=(BinnedPairs& sum, const BinnedPairs& more);

/// Whether the bins are signed, and exchanging the points of each pair reverses the second axis.
bool can_mirror(const Bins& bins);
/// Reverses the second axis. Throws InvalidArgument unless `can_mirror`.
BinnedPairs mirrored(BinnedPairs pairs, const Bins& bins);

/// What as many unclustered pairs as `norm` would give in the box of `bins`.
BinnedPairs uniform_pairs(const Bins& bins, double norm);

}  // namespace isokern::sky
