#pragma once

#include <cstdint>
#include <isokern/core/exact_sum.hpp>

namespace isokern::unweight {

/// Counts and exact sums over all weights seen. They do not depend on batching or order.
/// Each figure derived from them is 0 where there are too few events to define it.
struct Statistics {
  std::int64_t trials = 0;  ///< Zero weights count.
  std::int64_t nonzero = 0;
  std::int64_t negative = 0;
  double largest = 0;  ///< Of |w|.
  ExactSum sum;
  ExactSum sum_abs;
  ExactSum sum_squares;  ///< Of w * w, each rounded to a double.

  /// Adds one finite weight.
  Statistics& operator+=(double weight);
  /// Adds the weights of `other`, exactly.
  Statistics& operator+=(const Statistics& other);

  /// The mean weight.
  [[nodiscard]] double cross_section() const;
  /// The standard error of that mean. The squares are rounded, so a spread under about 1e-8 of the
  /// mean is lost.
  [[nodiscard]] double error() const;
  /// The mean |w| over the largest: the fraction that LargestWeight is expected to keep.
  [[nodiscard]] double efficiency() const;
  /// (sum of w)^2 / sum of w^2: the number of equal weights that would be as precise.
  [[nodiscard]] double effective_size() const;
};

}  // namespace isokern::unweight
