#pragma once

// Matrices are packed one after another, and so are their vectors. Real is float or double. Batches
// on the host go through a GPU in groups, so they need not fit in its memory.

#include <cstdint>
#include <isokern/linalg/types.hpp>
#include <isokern/runtime/backend.hpp>
#include <span>
#include <vector>

namespace isokern::runtime {

struct PhaseSeconds {
  double upload = 0;
  double compute = 0;
  double download = 0;
};

struct MatrixShapes {
  std::span<const int> sizes;  ///< On the host.
  linalg::Layout layout = linalg::Layout::row_major;
  linalg::Triangle triangle = linalg::Triangle::both;
};

template <class Real>
struct InverseArrays {
  std::span<Real> matrices;  ///< May be the input.
  std::span<linalg::Status> status;
  std::span<Real> condition;
};

/// As linalg::invert.
template <class Real>
PhaseSeconds invert_into(Backend backend, const MatrixShapes& shapes,
                         std::span<const Real> matrices, const linalg::InvertOptions& options,
                         const InverseArrays<Real>& inverses);

/// Any of `c`, `d` and `e` may be empty, which stands for zeros.
template <class Real>
struct GaussianTerms {
  std::span<const Real> a;
  std::span<const Real> b;
  std::span<const Real> c;
  std::span<const Real> d;
  std::span<const Real> e;
};

template <class Real>
struct FormArrays {
  std::span<Real> mean;      ///< a' (b + diag c)^-1 d
  std::span<Real> variance;  ///< e - a' (b + diag c)^-1 a
  std::span<linalg::Status> status;
};

/// As linalg::gaussian_forms.
template <class Real>
PhaseSeconds gaussian_forms_into(Backend backend, const MatrixShapes& shapes,
                                 const GaussianTerms<Real>& terms, const FormArrays<Real>& forms);

// The same for row-major matrices, with results that own their memory.

template <class Real>
struct Inverted {
  std::vector<Real> matrices;
  std::vector<linalg::Status> status;
  std::vector<Real> condition;
  PhaseSeconds seconds;
};

/// The inverses take the place of `matrices`, so move it in if you can.
template <class Real>
Inverted<Real> invert(Backend backend, std::span<const int> sizes, std::vector<Real> matrices,
                      const linalg::InvertOptions& options,
                      linalg::Triangle triangle = linalg::Triangle::both) {
  Inverted<Real> result{std::move(matrices),
                        std::vector<linalg::Status>(sizes.size()),
                        std::vector<Real>(sizes.size()),
                        {}};
  result.seconds =
      invert_into<Real>(backend, {.sizes = sizes, .triangle = triangle}, result.matrices, options,
                        {result.matrices, result.status, result.condition});
  return result;
}

template <class Real>
struct GaussianForms {
  std::vector<Real> mean;
  std::vector<Real> variance;
  std::vector<linalg::Status> status;
  PhaseSeconds seconds;
};

template <class Real>
GaussianForms<Real> gaussian_forms(Backend backend, std::span<const int> sizes,
                                   const GaussianTerms<Real>& terms,
                                   linalg::Triangle triangle = linalg::Triangle::both) {
  GaussianForms<Real> result{std::vector<Real>(sizes.size()),
                             std::vector<Real>(sizes.size()),
                             std::vector<linalg::Status>(sizes.size()),
                             {}};
  result.seconds = gaussian_forms_into<Real>(backend, {.sizes = sizes, .triangle = triangle}, terms,
                                             {result.mean, result.variance, result.status});
  return result;
}

}  // namespace isokern::runtime
