#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <algorithm>
#include <numeric>

#include "baselines/linalg.hpp"

// NOLINTBEGIN(readability-identifier-naming): Fortran's names.
extern "C" {
void sgetrf_(const int*, const int*, float*, const int*, int*, int*);
void dgetrf_(const int*, const int*, double*, const int*, int*, int*);
void sgetri_(const int*, float*, const int*, const int*, float*, const int*, int*);
void dgetri_(const int*, double*, const int*, const int*, double*, const int*, int*);
void spotrf_(const char*, const int*, float*, const int*, int*, std::size_t);
void dpotrf_(const char*, const int*, double*, const int*, int*, std::size_t);
void strsv_(const char*, const char*, const char*, const int*, const float*, const int*, float*,
            const int*, std::size_t, std::size_t, std::size_t);
void dtrsv_(const char*, const char*, const char*, const int*, const double*, const int*, double*,
            const int*, std::size_t, std::size_t, std::size_t);
}
// NOLINTEND(readability-identifier-naming)

namespace isokern::bench::linalg {
namespace {

template <class Real>
constexpr auto for_precision(auto single, auto twice) {
  return std::get<sizeof(Real) / 8>(std::pair(single, twice));
}

template <class Real>
Steps lapack_inverse(const Operands<Real>& x) {
  const int n = x.sizes[0];
  return {[&x, n, swaps = std::vector<int>(n), work = std::vector<Real>(64 * n)]() mutable {
    const int room = static_cast<int>(work.size());
    int info = 0;
    for (std::size_t i = 0; i < x.sizes.size(); ++i) {
      Real* out = x.out + i * n * n;
      std::copy_n(x.b + i * n * n, n * n, out);
      for_precision<Real>(sgetrf_, dgetrf_)(&n, &n, out, &n, swaps.data(), &info);
      for_precision<Real>(sgetri_, dgetri_)(&n, out, &n, swaps.data(), work.data(), &room, &info);
    }
  }};
}

template <class Real>
Steps lapack_mean(const Operands<Real>& x) {
  const int n = x.sizes[0];
  return {[&x, n, work = std::vector<Real>(n * (n + 2))]() mutable {
    Real* l = work.data();
    Real* a = l + n * n;
    Real* d = a + n;
    const int one = 1;
    int info = 0;
    for (std::size_t i = 0; i < x.sizes.size(); ++i) {
      std::copy_n(x.b + i * n * n, n * n, l);
      std::copy_n(x.a + i * n, n, a);
      std::copy_n(x.d + i * n, n, d);
      for (int k = 0; k < n; ++k) l[k * n + k] += x.c[i * n + k];
      for_precision<Real>(spotrf_, dpotrf_)("L", &n, l, &n, &info, 1);
      for (Real* vector : {a, d}) {
        for_precision<Real>(strsv_, dtrsv_)("L", "N", "N", &n, l, &n, vector, &one, 1, 1, 1);
      }
      x.out[i] = std::inner_product(a, d, d, Real{0});
    }
  }};
}

template <class Real, int Size>
Steps eigen_inverse(const Operands<Real>& x) {
  return {[&x] {
    using Matrix = Eigen::Matrix<Real, Size, Size>;
    const int n = x.sizes[0];
    Eigen::PartialPivLU<Matrix> lu(n);
    for (std::size_t i = 0; i < x.sizes.size(); ++i) {
      lu.compute(Matrix::Map(x.b + i * n * n, n, n));
      Matrix::Map(x.out + i * n * n, n, n) = lu.inverse();
    }
  }};
}

/// Up to 4 rows, Eigen divides the cofactors by the determinant, with no pivots and no checks.
template <class Real, int Size = 2>
Steps eigen_cofactors(const Operands<Real>& x) {
  if constexpr (Size < 4) {
    if (x.sizes[0] > Size) return eigen_cofactors<Real, Size + 1>(x);
  }
  return {[&x] {
    using Matrix = Eigen::Matrix<Real, Size, Size>;
    for (std::size_t i = 0; i < x.sizes.size(); ++i) {
      Matrix::Map(x.out + i * Size * Size) = Matrix::Map(x.b + i * Size * Size).inverse();
    }
  }};
}

template <class Real, int Size>
Steps eigen_mean(const Operands<Real>& x) {
  return {[&x] {
    using Matrix = Eigen::Matrix<Real, Size, Size>;
    using Vector = Eigen::Matrix<Real, Size, 1>;
    const int n = x.sizes[0];
    Matrix sum(n, n);
    Vector solution(n);
    for (std::size_t i = 0; i < x.sizes.size(); ++i) {
      sum = Matrix::Map(x.b + i * n * n, n, n);
      sum.diagonal() += Vector::Map(x.c + i * n, n);
      const Eigen::LLT<Eigen::Ref<Matrix>> in_place(sum);
      solution = in_place.solve(Vector::Map(x.d + i * n, n));
      x.out[i] = solution.dot(Vector::Map(x.a + i * n, n));
    }
  }};
}

/// A size fixed at compile time makes Eigen up to 1.5 times as fast at 8, and gains little from 16.
template <class Real, Job Which>
Steps eigen(const Operands<Real>& x) {
  if constexpr (Which == Job::inverse) {
    return x.sizes[0] == 8 ? eigen_inverse<Real, 8>(x) : eigen_inverse<Real, Eigen::Dynamic>(x);
  } else {
    return x.sizes[0] == 8 ? eigen_mean<Real, 8>(x) : eigen_mean<Real, Eigen::Dynamic>(x);
  }
}

}  // namespace

template <class Real>
std::vector<Route<Real>> cpu_routes() {
  return {{Job::inverse, "lapack", lapack_inverse<Real>},
          {Job::inverse, "eigen", eigen<Real, Job::inverse>},
          {.job = Job::inverse,
           .name = "eigen_cofactors",
           .plan = eigen_cofactors<Real>,
           .largest = 4,
           .least = 2},
          {Job::mean, "lapack", lapack_mean<Real>},
          {Job::mean, "eigen", eigen<Real, Job::mean>}};
}
template std::vector<Route<float>> cpu_routes();
template std::vector<Route<double>> cpu_routes();

}  // namespace isokern::bench::linalg
