#pragma once

#include <cstddef>
#include <cstdint>
#include <isokern/core/error.hpp>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>

namespace isokern::unweight {

/// The type of a factor's values.
enum class Precision { float32, float64 };

/// Where a factor's values lie.
enum class Memory {
  host,
  device,  ///< That of the backend in use, which on a host backend is the host's.
  gpu,     ///< A GPU's, which a host backend refuses.
};

/// One factor of a batch's weights, such as its matrix elements. It does not own the values.
struct Factor {
  const void* data = nullptr;
  std::size_t size = 0;
  Precision precision = Precision::float64;
  Memory memory = Memory::host;
  std::int64_t stride = 1;  ///< From one value to the next.
};

/// An event's weight is the product of its factors, taken in float64 from left to right, times
/// `constant`. There must be at least one factor, and all of one length.
struct Batch {
  std::span<const Factor> factors;
  double constant = 1;
};

/// A factor over a rank-1 View of float or double, in any layout. It knows its own memory.
template <class View>
  requires requires { typename View::memory_space; }
Factor factor(const View& values) {
  using Real = typename View::non_const_value_type;
  static_assert(static_cast<int>(View::traits::rank) == 1 &&
                    (std::is_same_v<Real, float> || std::is_same_v<Real, double>),
                "isokern: a factor is a View of rank 1 that holds float or double");
  // Both the host and a GPU reach managed and pinned memory.
  constexpr bool is_own_mirror =
      std::is_same_v<typename View::memory_space,
                     typename View::traits::host_mirror_space::memory_space>;

  const bool is_on_host = std::string_view(View::memory_space::name()) == "Host";
  const Memory memory = is_on_host ? Memory::host : is_own_mirror ? Memory::device : Memory::gpu;
  return {values.data(), values.size(),
          std::is_same_v<Real, float> ? Precision::float32 : Precision::float64, memory,
          values.size() > 1 ? static_cast<std::int64_t>(values.stride(0)) : 1};
}

/// A factor over a contiguous range, such as a vector or a span. A View overrules `memory`.
template <class Range>
Factor factor(const Range& values, [[maybe_unused]] Memory memory) {
  if constexpr (requires { typename Range::memory_space; }) {
    return factor(values);
  } else {
    using Real = std::remove_cvref_t<decltype(*values.data())>;
    static_assert(std::is_same_v<Real, float> || std::is_same_v<Real, double>);
    return {values.data(), values.size(),
            std::is_same_v<Real, float> ? Precision::float32 : Precision::float64, memory};
  }
}

/// The factor whose values are the contiguous range `values`, on the host. They are not copied.
template <class Range>
Factor on_host(const Range& values) {
  return factor(values, Memory::host);
}

/// The same for a range in the memory of the backend.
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
