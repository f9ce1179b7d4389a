#pragma once

#include <cstddef>
#include <cstdint>
#include <isokern/core/error.hpp>
#include <span>
#include <string>
#include <type_traits>

namespace isokern::unweight {

enum class Precision { float32, float64 };

/// `device` is the memory of the backend in use, which on a host backend is the host's.
enum class Memory { host, device };

/// One factor of a batch's weights, such as its matrix elements. It does not own the values.
struct Factor {
  const void* data = nullptr;
  std::size_t size = 0;
  Precision precision = Precision::float64;
  Memory memory = Memory::host;
};

/// An event's weight is the product of its factors, taken in float64 from left to right, times
/// `constant`. There must be at least one factor, and all of one length.
struct Batch {
  std::span<const Factor> factors;
  double constant = 1;
};

/// A factor over a contiguous range of float or double, such as a vector or a rank-1 View.
template <class Range>
Factor factor(const Range& values, Memory memory) {
  using Real = std::remove_cvref_t<decltype(*values.data())>;
  static_assert(std::is_same_v<Real, float> || std::is_same_v<Real, double>);
  if constexpr (requires { values.span_is_contiguous(); }) {
    detail::require(values.span_is_contiguous(), "a factor must be a contiguous View");
  }
  return {values.data(), values.size(),
          std::is_same_v<Real, float> ? Precision::float32 : Precision::float64, memory};
}

template <class Range>
Factor on_host(const Range& values) {
  return factor(values, Memory::host);
}

template <class Range>
Factor on_device(const Range& values) {
  return factor(values, Memory::device);
}

/// The largest magnitude that a weight may have; sums of squares then cannot overflow.
inline constexpr double max_weight = 1e140;

/// A weight is NaN, infinite or beyond `max_weight`.
class InvalidWeight : public InvalidArgument {
 public:
  explicit InvalidWeight(std::int64_t index)
      : InvalidArgument("the weight of event " + std::to_string(index) +
                        " is NaN, infinite or beyond 1e140"),
        index_(index) {}

  /// The index in the stream of the first such event.
  [[nodiscard]] std::int64_t index() const { return index_; }

 private:
  std::int64_t index_;
};

}  // namespace isokern::unweight
