#pragma once

#include <cstdint>
#include <isokern/core/detail/inline.hpp>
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

 private:
  template <int Stride, class Real, int Items>
  ISOKERN_INLINE static void multiply(const Real* values, int remaining, double (&weights)[Items]) {
    Real loaded[Items];
    ISOKERN_UNROLL_ON_GPU
    for (int k = 0; k < Items; ++k) loaded[k] = k * Stride < remaining ? values[k * Stride] : 0;
    ISOKERN_UNROLL_ON_GPU
    for (int k = 0; k < Items; ++k) weights[k] *= loaded[k];
  }
};

}  // namespace isokern::detail
