#include "matrices.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

// NOLINTBEGIN(readability-identifier-naming): Fortran's names.
extern "C" {
void sgesv_(const int*, const int*, float*, const int*, int*, float*, const int*, int*);
void dgesv_(const int*, const int*, double*, const int*, int*, double*, const int*, int*);
void dgeqrf_(const int*, const int*, double*, const int*, double*, double*, const int*, int*);
void dorgqr_(const int*, const int*, const int*, double*, const int*, const double*, double*,
             const int*, int*);
void dgemm_(const char*, const char*, const int*, const int*, const int*, const double*,
            const double*, const int*, const double*, const int*, const double*, double*,
            const int*, std::size_t, std::size_t);
}
// NOLINTEND(readability-identifier-naming)

namespace isokern::linalg::test {
namespace {

/// A B - C, or A B' - C.
Values multiply(int n, const Values& a, const Values& b, const char* transpose_b, Values c) {
  const int columns = static_cast<int>(c.size()) / n;
  const double one = 1;
  const double minus_one = -1;
  dgemm_("N", transpose_b, &n, &columns, &n, &one, a.data(), &n, b.data(), &n, &minus_one, c.data(),
         &n, 1, 1);
  return c;
}

Values random_orthogonal(Engine& engine, int n) {
  Values q = random_values(engine, n * n);
  const int size = 64 * n;
  Values tau(n);
  Values work(size);
  int info = 0;
  dgeqrf_(&n, &n, q.data(), &n, tau.data(), work.data(), &size, &info);
  dorgqr_(&n, &n, &n, q.data(), &n, tau.data(), work.data(), &size, &info);
  return q;
}

}  // namespace

Values random_values(Engine& engine, std::size_t count) {
  std::uniform_real_distribution<double> uniform(-1, 1);
  Values values(count);
  for (double& value : values) value = uniform(engine);
  return values;
}

Values random_matrix(Engine& engine, int n, double condition, Structure structure) {
  if (n == 0) return {};
  Values left = random_orthogonal(engine, n);
  const Values right = structure == Structure::general ? random_orthogonal(engine, n) : left;
  for (int j = 1; j < n; ++j) {
    const double singular_value = std::pow(condition, -j / (n - 1.0));
    for (int i = 0; i < n; ++i) left[j * n + i] *= singular_value;
  }
  Values a = multiply(n, left, right, "T", Values(left.size()));
  for (int j = 0; structure == Structure::positive_definite && j < n; ++j) {
    for (int i = 0; i < j; ++i) a[j * n + i] = a[i * n + j];
  }
  return a;
}

template <class Real>
Job<Real> random_job(Operation operation, Structure structure, const std::vector<int>& sizes,
                     double condition) {
  Engine engine(sizes.size());
  const auto append = [](std::vector<Real>& to, const Values& values) {
    to.insert(to.end(), values.begin(), values.end());
  };
  Job<Real> job{.operation = operation, .options = {structure}, .sizes = sizes};
  job.columns = operation == Operation::factor ? 3 : 0;
  for (const int n : sizes) {
    append(job.matrices, random_matrix(engine, n, condition, structure));
    append(job.right_sides, random_values(engine, n * job.columns));
    if (operation != Operation::gaussian_forms) continue;
    append(job.a, random_values(engine, n));
    append(job.d, random_values(engine, n));
    append(job.e, random_values(engine, 1));
    for (const double c : random_values(engine, n)) job.c.push_back(std::abs(c) / condition);
  }
  return job;
}
template Job<float> random_job(Operation, Structure, const std::vector<int>&, double);
template Job<double> random_job(Operation, Structure, const std::vector<int>&, double);

double one_norm(int n, const Values& a) {
  double norm = 0;
  for (std::size_t start = 0; start < a.size(); start += n) {
    double sum = 0;
    for (int i = 0; i < n; ++i) sum += std::abs(a[start + i]);
    norm = std::isnan(sum) ? sum : std::max(norm, sum);
  }
  return norm;
}

double residual(int n, const Values& a, const Values& x, const Values& b) {
  return one_norm(n, multiply(n, a, x, "N", b)) / (one_norm(n, a) * one_norm(n, x));
}

Values identity(int n) {
  Values values(n * n);
  for (int i = 0; i < n; ++i) values[i * n + i] = 1;
  return values;
}

template <class Real>
Values lapack_solve(int n, const Values& a, const Values& b) {
  std::vector<Real> lu(a.begin(), a.end());
  std::vector<Real> x(b.begin(), b.end());
  std::vector<int> swaps(n);
  const int columns = static_cast<int>(b.size()) / n;
  int info = 0;
  if constexpr (sizeof(Real) == 4) {
    sgesv_(&n, &columns, lu.data(), &n, swaps.data(), x.data(), &n, &info);
  } else {
    dgesv_(&n, &columns, lu.data(), &n, swaps.data(), x.data(), &n, &info);
  }
  if (info != 0) throw std::runtime_error("LAPACK finds the matrix singular");
  return {x.begin(), x.end()};
}
template Values lapack_solve<float>(int, const Values&, const Values&);
template Values lapack_solve<double>(int, const Values&, const Values&);

}  // namespace isokern::linalg::test
