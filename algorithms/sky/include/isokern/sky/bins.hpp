#pragma once

#include <cstdint>
#include <isokern/sky/detail/edges.hpp>
#include <span>
#include <vector>

namespace isokern::sky {

class Bins;

namespace detail {
/// Whether the first bin holds a separation of zero.
bool holds_zero(const Bins& bins);
}  // namespace detail

/// Bins of separation in degrees. Each holds its lower edge and not its upper one, except that an
/// upper edge of 180 is inclusive. A separation less than 1e-12 degrees below an edge is on it.
class Bins {
 public:
  static constexpr std::int64_t max_size = 1'000'000;

  /// Throws InvalidArgument unless `edges` rise strictly, within [0, 180], and make 1 to `max_size`
  /// bins.
  explicit Bins(std::vector<double> edges);
  static Bins linear(double low, double high, std::int64_t size);
  static Bins logarithmic(double low, double high, std::int64_t size);

  [[nodiscard]] std::size_t size() const { return edges_.size() - 1; }
  [[nodiscard]] std::span<const double> edges() const { return edges_; }

 private:
  friend struct detail::Access;
  friend bool detail::holds_zero(const Bins& bins);
  std::vector<double> edges_;
  detail::EdgeTable table_;
};

}  // namespace isokern::sky
