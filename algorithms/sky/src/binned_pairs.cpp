#include <algorithm>
#include <functional>
#include <isokern/core/detail/floating_point.hpp>
#include <isokern/core/detail/hash.hpp>
#include <isokern/core/error.hpp>
#include <isokern/sky/binned_pairs.hpp>
#include <numbers>

#include "left_out.hpp"
#include "shared_points.hpp"

namespace isokern::sky {
namespace {

namespace core = isokern::detail;

std::string label_of(std::size_t patch, std::span<const std::string> labels) {
  if (labels.empty()) return std::to_string(patch);
  core::require(patch < labels.size(), "a row has patch ", patch, ", but there are ", labels.size(),
                " labels");
  return labels[patch];
}

CatalogueDigest digest(const detail::CatalogueSummary& catalogue,
                       std::span<const std::string> labels) {
  CatalogueDigest whole{catalogue.digests.positions, catalogue.weighted ? 1U : 0U};
  for (std::size_t patch = 0; patch < catalogue.patch_digests.size(); ++patch) {
    if (catalogue.patch_sizes[patch] == 0) continue;
    std::uint64_t hash = catalogue.patch_digests[patch].rows;
    if (catalogue.patches != 0) {
      for (const unsigned char letter : label_of(patch, labels)) hash = core::hashed(hash, letter);
    }
    whole.rows = core::hashed(whole.rows, hash);
  }
  return whole;
}

template <class T>
void reverse_rows(std::vector<T>& table, std::size_t columns) {
  for (std::size_t row = 0; row < table.size() / columns; ++row) {
    std::ranges::reverse(std::span(table).subspan(row * columns, columns));
  }
}

}  // namespace

PairSource source_of(const detail::CatalogueSummary& first, const detail::CatalogueSummary& second,
                     const Bins& bins, std::span<const std::string> labels, double same_point) {
  const CatalogueDigest own = digest(first, labels);
  if (detail::same_rows(first, second)) return {own, own};
  const CatalogueDigest other = digest(second, labels);
  if (other < own && !bins.is_oriented()) return {other, own, same_point};
  return {own, other, same_point};
}

BinnedPairs binned_pairs(const PairTotals& totals, const Bins& bins,
                         std::span<const std::string> labels, double same_point) {
  const core::DefaultFloatingPoint mode;
  core::require(totals.bins() == bins.size(), "the totals have ", totals.bins(), " bins, expected ",
                bins.size());
  const detail::RawTotals& raw = detail::raw(totals);
  BinnedPairs pairs{.norm = totals.total_weight(),
                    .weighted = totals.weighted(),
                    .of_one_catalogue = totals.of_one_catalogue(),
                    .shared_points = totals.shared_points(),
                    .sources = {source_of(raw.first, raw.second, bins, labels, same_point)}};
  for (std::size_t bin = 0; bin < bins.size(); ++bin) {
    pairs.counts.push_back(totals.count(bin));
    pairs.weights.push_back(totals.weight(bin));
    if (totals.has_separations()) pairs.separation_sums.push_back(totals.separation_sum(bin));
  }
  std::vector<int> occupied;
  for (int patch = 0; patch < totals.patches(); ++patch) {
    if (totals.occupies(patch)) occupied.push_back(patch);
  }
  pairs.outside.reserve(occupied.size() * bins.size());
  pairs.crossing.reserve(occupied.size() * bins.size());
  for (const int patch : occupied) {
    pairs.patches.push_back(label_of(patch, labels));
    pairs.outside_norms.push_back(totals.total_weight(patch));
    pairs.crossing_norms.push_back(totals.total_crossing_weight(patch));
    for (std::size_t bin = 0; bin < bins.size(); ++bin) {
      pairs.outside.push_back(totals.weight(bin, patch));
      pairs.crossing.push_back(totals.crossing_weight(bin, patch));
    }
  }
  return pairs;
}

BinnedPairs& operator+=(BinnedPairs& sum, const BinnedPairs& more) {
  const core::DefaultFloatingPoint mode;
  const std::size_t bins = sum.weights.size();
  core::require(more.weights.size() == bins && more.counts.size() == sum.counts.size() &&
                    more.separation_sums.size() == sum.separation_sums.size() &&
                    more.is_mirrored == sum.is_mirrored,
                "pairs that were counted in other bins, or in another way, cannot be added");
  for (const std::string& label : more.patches) {
    if (std::ranges::count(sum.patches, label) != 0) continue;
    sum.patches.push_back(label);
    sum.outside.insert(sum.outside.end(), sum.weights.begin(), sum.weights.end());
    sum.crossing.resize(sum.outside.size());
    sum.outside_norms.push_back(sum.norm);
    sum.crossing_norms.push_back(0);
  }
  for (std::size_t patch = 0; patch < sum.patches.size(); ++patch) {
    const detail::LeftOut part(more, &sum.patches[patch]);
    for (std::size_t bin = 0; bin < bins; ++bin) {
      sum.outside[patch * bins + bin] += part.outside[bin];
      sum.crossing[patch * bins + bin] += part.crossing(bin);
    }
    sum.outside_norms[patch] += part.outside_norm;
    sum.crossing_norms[patch] += part.crossing_norm;
  }
  std::ranges::transform(sum.counts, more.counts, sum.counts.begin(), std::plus());
  std::ranges::transform(sum.weights, more.weights, sum.weights.begin(), std::plus());
  std::ranges::transform(sum.separation_sums, more.separation_sums, sum.separation_sums.begin(),
                         std::plus());
  sum.norm += more.norm;
  sum.weighted |= more.weighted;
  sum.of_one_catalogue &= more.of_one_catalogue;
  sum.shared_points += more.shared_points;
  const std::vector<PairSource> sources = more.sources;
  sum.sources.insert(sum.sources.end(), sources.begin(), sources.end());
  return sum;
}

bool can_mirror(const Bins& bins) {
  const core::DefaultFloatingPoint mode;
  if (!bins.space().is_signed || bins.space().line_of_sight == LineOfSight::first) return false;
  // Even edges may be rounded differently on the two sides.
  const std::span<const double> edges = bins.second_edges();
  return std::equal(edges.begin(), edges.end(), edges.rbegin(), [&](double edge, double opposite) {
    return std::abs(edge + opposite) <= 1e-15 * edges.back();
  });
}

BinnedPairs mirrored(BinnedPairs pairs, const Bins& bins) {
  core::require(can_mirror(bins), "only signed bins that are even about 0 can be mirrored, and ",
                "not with the first point's line of sight");
  core::require_size("weights", pairs.weights.size(), bins.size());
  reverse_rows(pairs.counts, bins.columns());
  for (auto* table : {&pairs.weights, &pairs.separation_sums, &pairs.outside, &pairs.crossing}) {
    reverse_rows(*table, bins.columns());
  }
  pairs.is_mirrored = !pairs.is_mirrored;
  return pairs;
}

BinnedPairs uniform_pairs(const Bins& bins, double norm) {
  const core::DefaultFloatingPoint mode;
  const auto& box = bins.space().box;
  if (!box) throw InvalidArgument("only the pairs in a periodic box follow from its volume");
  const double density = norm / ((*box)[0] * (*box)[1] * (*box)[2]);
  const double sides = bins.space().is_signed ? 1 : 2;
  BinnedPairs pairs{.norm = norm};
  for (std::size_t row = 0; row < bins.rows(); ++row) {
    const double low = bins.edges()[row];
    const double high = bins.edges()[row + 1];
    // Factored, so that thin bins lose no digits.
    const double ring = std::numbers::pi * (high - low) * (high + low);
    const double shell =
        4 * std::numbers::pi / 3 * (high - low) * (high * high + high * low + low * low);
    if (bins.mode() == Mode::r) {
      pairs.weights.push_back(density * shell);
      continue;
    }
    for (std::size_t column = 0; column < bins.columns(); ++column) {
      const double width = sides * (bins.second_edges()[column + 1] - bins.second_edges()[column]);
      pairs.weights.push_back(density * (bins.mode() == Mode::smu ? shell / 2 : ring) * width);
    }
  }
  return pairs;
}

}  // namespace isokern::sky
