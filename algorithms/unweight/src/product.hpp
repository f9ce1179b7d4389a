#pragma once

// From a batch's factors, wherever they are, to what a kernel multiplies.

#include <cstdint>
#include <cstring>
#include <isokern/core/detail/intrinsics.hpp>
#include <isokern/core/detail/launch.hpp>
#include <isokern/core/detail/math.hpp>
#include <isokern/core/detail/packing.hpp>
#include <isokern/unweight/factor.hpp>

namespace isokern::detail {

/// Up to `capacity` factors that a kernel can read.
struct Product {
  static constexpr int capacity = 4;
  const void* data[capacity] = {};
  bool single[capacity] = {};
  bool all_double = true;
  int count = 0;
  double constant = 1;

  void append(const void* values, unweight::Precision precision) {
    data[count] = values;
    single[count++] = precision == unweight::Precision::float32;
    all_double &= precision == unweight::Precision::float64;
  }

  /// The weights of events first, first + Stride, ...; those `remaining` or more beyond get 0.
  template <int Stride, int Items>
  ISOKERN_INLINE void load(std::int64_t first, int remaining, double (&weights)[Items]) const {
    ISOKERN_UNROLL_ON_GPU
    for (double& weight : weights) weight = 1;
    ISOKERN_UNROLL_ON_GPU
    for (int f = 0; f < capacity; ++f) {
      if (f >= count) break;
      if (single[f]) {
        multiply<Stride>(static_cast<const float*>(data[f]) + first, remaining, weights);
      } else {
        multiply<Stride>(static_cast<const double*>(data[f]) + first, remaining, weights);
      }
    }
    ISOKERN_UNROLL_ON_GPU
    for (double& weight : weights) weight *= constant;
  }

  /// The same where none is beyond. A GPU fetches all float64 factors before it waits for any.
  template <int Stride, int Items>
  ISOKERN_INLINE void load_whole(std::int64_t first, double (&weights)[Items]) const {
    if constexpr (Stride == 32) {
      if (all_double) return load_doubles<Stride>(first, weights);
    }
    load<Stride>(first, Stride * Items, weights);
  }

  /// Starts the factors of `event` on their way to a GPU's cache.
  ISOKERN_INLINE void prefetch(std::int64_t event) const {
    ISOKERN_UNROLL_ON_GPU
    for (int f = 0; f < capacity; ++f) {
      if (f < count && all_double) prefetch_global(static_cast<const double*>(data[f]) + event);
    }
  }

 private:
  template <int Stride, int Items>
  ISOKERN_INLINE void load_doubles(std::int64_t first, double (&weights)[Items]) const {
    double loaded[capacity][Items];
    ISOKERN_UNROLL_ON_GPU
    for (int f = 0; f < capacity; ++f) {
      const double* values = static_cast<const double*>(data[f]) + (f < count ? first : 0);
      ISOKERN_UNROLL_ON_GPU
      for (int k = 0; k < Items; ++k) loaded[f][k] = f == 0 || f < count ? values[k * Stride] : 1;
    }
    ISOKERN_UNROLL_ON_GPU
    for (int k = 0; k < Items; ++k) {
      static_assert(capacity == 4);
      weights[k] = loaded[0][k] * loaded[1][k] * loaded[2][k] * loaded[3][k] * constant;
    }
  }

  template <int Stride, class Real, int Items>
  ISOKERN_INLINE static void multiply(const Real* values, int remaining, double (&weights)[Items]) {
    Real loaded[Items];
    ISOKERN_UNROLL_ON_GPU
    for (int k = 0; k < Items; ++k) loaded[k] = k * Stride < remaining ? values[k * Stride] : 0;
    ISOKERN_UNROLL_ON_GPU
    for (int k = 0; k < Items; ++k) weights[k] *= loaded[k];
  }
};

struct WriteProduct {
  Product product;
  double* weights;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    double weight[1];
    product.load<1>(i, 1, weight);
    weights[i] = canonical(weight[0]);
  }
};

/// The number of events in `batch`, once it has been checked.
inline std::int64_t checked_size(const unweight::Batch& batch) {
  require(!batch.factors.empty(), "a batch needs at least one factor");
  require(is_finite(batch.constant), "the constant factor is ", batch.constant);
  const std::size_t size = batch.factors[0].size;
  for (std::size_t f = 0; f < batch.factors.size(); ++f) {
    const unweight::Factor& factor = batch.factors[f];
    require(factor.size == size, "factor ", f, " has ", factor.size, " entries, expected ", size);
    require(factor.data != nullptr || size == 0, "factor ", f, " is a null pointer");
  }
  return static_cast<std::int64_t>(size);
}

template <class Real, class Exec>
const void* packed_factor(const unweight::Factor& factor, WorkspaceScope<Exec>& scope) {
  const auto* values = static_cast<const Real*>(factor.data);
  const auto size = static_cast<std::int64_t>(factor.size);
  if (!is_gpu<Exec> || factor.memory != unweight::Memory::host) {
    return packed(Strided<const Real>{values, {size, 1, 1}, {factor.stride, 1, 1}}, scope).data();
  }
  const std::span<Real> copy = scope.template take_pinned<Real>(size);
  for (std::int64_t k = 0; k < size; ++k) copy[k] = values[k * factor.stride];
  return copy.data();
}

/// The values of `factor` where kernels can read them. A GPU reads a short host factor straight
/// from pinned memory, which is quicker than a transfer followed by a launch.
template <class Exec>
const void* device_input(const unweight::Factor& factor, WorkspaceScope<Exec>& scope) {
  require(is_gpu<Exec> || factor.memory != unweight::Memory::gpu,
          "a factor is in a GPU's memory, but the backend is ", Exec::name());
  if (factor.stride != 1) {
    return factor.precision == unweight::Precision::float32 ? packed_factor<float>(factor, scope)
                                                            : packed_factor<double>(factor, scope);
  }
  if (!is_gpu<Exec> || factor.memory != unweight::Memory::host) return factor.data;
  constexpr std::size_t pinned_limit = std::size_t{1} << 19;
  const std::size_t bytes =
      factor.size * (factor.precision == unweight::Precision::float32 ? 4 : 8);
  if (bytes <= pinned_limit) {
    return std::memcpy(scope.template take_pinned<std::byte>(bytes).data(), factor.data, bytes);
  }
  return scope.take_copy(std::span(static_cast<const std::byte*>(factor.data), bytes)).data();
}

/// The product of a checked batch that is not empty. Leading factors beyond a Product's capacity
/// are multiplied ahead, in the same order. Fence before `scope` ends.
template <class Exec>
Product make_product(const Exec& exec, const unweight::Batch& batch, WorkspaceScope<Exec>& scope) {
  Product product;
  double* leading = nullptr;
  for (const unweight::Factor& factor : batch.factors) {
    if (product.count == Product::capacity) {
      if (leading == nullptr) leading = scope.template take<double>(factor.size).data();
      for_each("isokern::unweight::weigh", exec, factor.size, WriteProduct{product, leading});
      product = {};
      product.append(leading, unweight::Precision::float64);
    }
    product.append(device_input(factor, scope), factor.precision);
  }
  product.constant = batch.constant;
  return product;
}

}  // namespace isokern::detail
