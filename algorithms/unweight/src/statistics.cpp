#include <algorithm>
#include <cmath>
#include <isokern/unweight/statistics.hpp>

namespace isokern::unweight {

Statistics& Statistics::operator+=(double weight) {
  ++trials;
  nonzero += weight != 0 ? 1 : 0;
  negative += weight < 0 ? 1 : 0;
  largest = std::max(largest, std::abs(weight));
  sum += weight;
  sum_abs += std::abs(weight);
  sum_squares += weight * weight;
  return *this;
}

Statistics& Statistics::operator+=(const Statistics& other) {
  trials += other.trials;
  nonzero += other.nonzero;
  negative += other.negative;
  largest = std::max(largest, other.largest);
  sum += other.sum;
  sum_abs += other.sum_abs;
  sum_squares += other.sum_squares;
  return *this;
}

double Statistics::cross_section() const {
  return trials == 0 ? 0 : sum.value() / static_cast<double>(trials);
}

double Statistics::error() const {
  if (trials < 2) return 0;
  const auto n = static_cast<double>(trials);
  const double mean = cross_section();
  return std::sqrt(std::max(sum_squares.value() / n - mean * mean, 0.0) / (n - 1));
}

double Statistics::efficiency() const {
  return largest == 0 ? 0 : sum_abs.value() / largest / static_cast<double>(trials);
}

double Statistics::effective_size() const {
  const double squares = sum_squares.value();
  return squares == 0 ? 0 : sum.value() / squares * sum.value();
}

}  // namespace isokern::unweight
