#pragma once

// Matrices are row-major and packed one after another, and so are their vectors. Real is float or
// double. Batches go through the device in groups, so they need only fit in the host's memory.

#include <cstdint>
#include <isokern/linalg/types.hpp>
#include <span>
#include <vector>

#include "jobs/runtime.hpp"

namespace isokern::jobs {

struct PhaseSeconds {
  double upload = 0;
  double compute = 0;
  double download = 0;
};

/// The bytes of matrices in a group, unless one matrix alone has more. Results do not depend on it.
inline constexpr std::int64_t default_group_bytes = std::int64_t{1} << 30;

template <class Real>
struct Inverted {
  std::vector<Real> matrices;
  std::vector<linalg::Status> status;
  std::vector<Real> condition;
  PhaseSeconds seconds;
};

/// As linalg::invert. The inverses take the place of `matrices`, so move it in if you can.
template <class Real>
Inverted<Real> invert(Backend backend, std::span<const int> sizes, std::vector<Real> matrices,
                      const linalg::InvertOptions& options,
                      std::int64_t group_bytes = default_group_bytes);

template <class Real>
struct GaussianTerms {
  std::span<const Real> a;
  std::span<const Real> b;  ///< Only the lower triangle is read.
  std::span<const Real> c;
  std::span<const Real> d;
  std::span<const Real> e;
};

template <class Real>
struct GaussianForms {
  std::vector<Real> mean;      ///< a' (b + diag c)^-1 d
  std::vector<Real> variance;  ///< e - a' (b + diag c)^-1 a
  std::vector<linalg::Status> status;
  PhaseSeconds seconds;
};

/// As linalg::gaussian_forms; all five terms are needed.
template <class Real>
GaussianForms<Real> gaussian_forms(Backend backend, std::span<const int> sizes,
                                   const GaussianTerms<Real>& terms,
                                   std::int64_t group_bytes = default_group_bytes);

}  // namespace isokern::jobs
