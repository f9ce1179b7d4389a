#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace isokern::sky {

/// Some numbers that were estimated from pair counts, and again with each patch left out.
struct Statistic {
  static constexpr std::size_t max_covariance_size = 5000;

  std::vector<double> values = {};
  /// The label of each patch; empty without a jackknife.
  std::vector<std::string> patches = {};
  /// By patch and value.
  std::vector<double> samples = {};
  /// Tells apart patches that were cut from different randoms; 0 if the rows had labels.
  std::uint64_t cut = 0;

  /// From the scatter of the K samples, scaled by (K - 1) / K; NaN where one of them is. These
  /// throw InvalidArgument with under 2 patches.
  [[nodiscard]] std::vector<double> errors() const;
  /// Row after row. Also throws past `max_covariance_size` values.
  [[nodiscard]] std::vector<double> covariance() const;
};

/// The values of all `parts`, one after the other, for their joint covariance. Patches from labels
/// are united: a part's sample for a label that it lacks is its values, and its other samples stay
/// as they are. Throws InvalidArgument unless most labels are in all parts, and unless patches that
/// were cut are the same in all.
Statistic joint(std::span<const Statistic> parts);

namespace detail {
void require_two_patches(std::size_t patches);
}  // namespace detail

}  // namespace isokern::sky
