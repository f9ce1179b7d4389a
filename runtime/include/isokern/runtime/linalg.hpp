#pragma once

// Matrices are packed one after another, and so are their vectors. Real is float or double. Batches
// on the host go through a GPU in chunks, so they need not fit in its memory. The headers of the
// same names in <isokern/linalg/> state the contracts in full.

#include <cstdint>
#include <isokern/linalg/types.hpp>
#include <isokern/runtime/backend.hpp>
#include <isokern/runtime/options.hpp>
#include <span>
#include <vector>

namespace isokern::runtime {

template <>
inline constexpr auto words_for<linalg::Triangle> =
    std::to_array<Word<linalg::Triangle>>({{"both", linalg::Triangle::both},
                                           {"lower", linalg::Triangle::lower},
                                           {"upper", linalg::Triangle::upper}});
template <>
inline constexpr auto words_for<linalg::Method> = std::to_array<Word<linalg::Method>>(
    {{"auto", linalg::Method::automatic}, {"kokkos-kernels", linalg::Method::kokkos_kernels}});

/// What is known of a batch's matrices, and how they are inverted. `each_option` describes these.
struct MatrixOptions {
  /// Cholesky factors and Gaussian forms take this for granted.
  bool spd = false;
  linalg::Triangle triangle = linalg::Triangle::both;
  linalg::Method method = linalg::Method::automatic;

  static constexpr Option triangle_option{
      "triangle",
      "Read only this triangle of a symmetric matrix, or read both and check that they agree"};

  void each_option(const auto& visit) {
    visit(spd, Option{"spd",
                      "Treat the matrices as symmetric positive definite, which needs no pivoting "
                      "and makes the inverses exactly symmetric"});
    visit(triangle, triangle_option);
    visit(
        method,
        Option{
            "method",
            "Invert with isokern's own kernels (auto), or with the slower ones of KokkosKernels"});
  }
};

/// The number, sizes and layout of a batch's matrices.
struct MatrixShapes {
  /// `count` matrices of one size.
  MatrixShapes(std::int64_t count, int size) : count(count), size(size) {}
  /// A matrix of each of `sizes`, which are on the host and must outlive this.
  MatrixShapes(std::span<const int> sizes) : count(std::ssize(sizes)), sizes(sizes) {}
  MatrixShapes(const std::vector<int>& sizes) : MatrixShapes(std::span(sizes)) {}

  /// Of all matrices together. They throw InvalidArgument for a bad count or size.
  [[nodiscard]] std::int64_t rows() const;
  [[nodiscard]] std::int64_t entries() const;

  std::int64_t count;
  int size = 0;
  std::span<const int> sizes;
  linalg::Layout layout = linalg::Layout::row_major;
};

/// The time of each phase of a job, in seconds.
struct PhaseSeconds {
  double upload = 0;
  double compute = 0;
  double download = 0;
};

/// The inputs of `gaussian_forms`. Any of `c`, `d` and `e` may be empty, which stands for zeros.
template <class Real>
struct GaussianTerms {
  std::span<const Real> a;
  std::span<const Real> b;
  std::span<const Real> c;
  std::span<const Real> d;
  std::span<const Real> e;
  /// Whether `b` is a single matrix that serves the whole batch, which must be of one size.
  bool shares_b = false;
};

/// The jobs on one batch. An array of results may be the input of the same shape.
template <class Real>
struct MatrixJobs {
  using Statuses = std::span<linalg::Status>;

  Backend backend;
  MatrixShapes shapes;
  MatrixOptions options = {};
  /// If not null, a job waits after each phase, and adds its time here.
  PhaseSeconds* seconds = nullptr;

  /// `condition` may be empty.
  void invert(std::span<const Real> matrices, std::span<Real> inverses, Statuses status,
              std::span<Real> condition = {}) const;
  /// Each matrix has `columns` right sides, in the layout of the shapes.
  void solve(std::span<const Real> matrices, std::int64_t columns,
             std::span<const Real> right_sides, std::span<Real> solutions, Statuses status) const;
  /// Writes the lower triangle L of each A = L L'.
  void cholesky(std::span<const Real> matrices, std::span<Real> lower, Statuses status) const;
  /// `sign` may be empty.
  void log_determinant(std::span<const Real> matrices, std::span<Real> log_magnitude,
                       std::span<Real> sign, Statuses status) const;
  /// mean = a' (b + diag c)^-1 d and variance = e - a' (b + diag c)^-1 a; either may be empty.
  void gaussian_forms(const GaussianTerms<Real>& terms, std::span<Real> mean,
                      std::span<Real> variance, Statuses status) const;
};

// Two of them with timed phases, and results that own their memory.

/// What `invert` returns, with an entry of `status` and `condition` for each matrix.
template <class Real>
struct Inverted {
  std::vector<Real> matrices;
  std::vector<linalg::Status> status;
  std::vector<Real> condition;
  PhaseSeconds seconds;
};

/// The inverses take the place of `matrices`, so move it in if you can.
template <class Real>
Inverted<Real> invert(Backend backend, const MatrixShapes& shapes, std::vector<Real> matrices,
                      const MatrixOptions& options = {}) {
  Inverted<Real> result{std::move(matrices),
                        std::vector<linalg::Status>(shapes.count),
                        std::vector<Real>(shapes.count),
                        {}};
  MatrixJobs<Real>{backend, shapes, options, &result.seconds}.invert(
      result.matrices, result.matrices, result.status, result.condition);
  return result;
}

/// What `gaussian_forms` returns, with an entry for each matrix.
template <class Real>
struct GaussianForms {
  std::vector<Real> mean;
  std::vector<Real> variance;
  std::vector<linalg::Status> status;
  PhaseSeconds seconds;
};

/// As MatrixJobs::gaussian_forms, with results that own their memory.
template <class Real>
GaussianForms<Real> gaussian_forms(Backend backend, const MatrixShapes& shapes,
                                   const GaussianTerms<Real>& terms,
                                   linalg::Triangle triangle = linalg::Triangle::both) {
  GaussianForms<Real> result{std::vector<Real>(shapes.count),
                             std::vector<Real>(shapes.count),
                             std::vector<linalg::Status>(shapes.count),
                             {}};
  MatrixJobs<Real>{backend, shapes, {.triangle = triangle}, &result.seconds}.gaussian_forms(
      terms, result.mean, result.variance, result.status);
  return result;
}

}  // namespace isokern::runtime
