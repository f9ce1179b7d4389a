#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace isokern::generators {

/// Event weights whose magnitudes are log-normal with median 1.
struct WeightModel {
  double sigma = 1.5;
  double negative = 0;  ///< The probability that a non-zero weight is negative.
  double zero = 0;      ///< The probability that an event fails its cuts.

  /// The expected weight.
  [[nodiscard]] double cross_section() const;
};

std::vector<double> event_weights(std::size_t count, const WeightModel& model, std::uint64_t seed);

/// A Les Houches file laid out as MadGraph's are: an event of six particles and nine `<wgt>` for
/// each of `weights`, whose mean is stated as the cross section.
std::string les_houches_text(std::span<const double> weights);

}  // namespace isokern::generators
