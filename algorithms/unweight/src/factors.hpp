#pragma once

// From a batch's factors, wherever they are, to what a kernel multiplies.

#include <cstdint>
#include <cstring>
#include <isokern/core/detail/launch.hpp>
#include <isokern/core/detail/math.hpp>
#include <isokern/core/detail/packing.hpp>

#include "product.hpp"

namespace isokern::detail {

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
    if (factor.size == size && factor.data != nullptr) continue;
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
  if (factor.memory == unweight::Memory::gpu) {
    require(is_gpu<Exec>, "a factor is in a GPU's memory, but the backend is ", Exec::name());
  }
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
