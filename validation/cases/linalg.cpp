#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <isokern/core/detail/random.hpp>
#include <isokern/runtime/detail/stopwatch.hpp>
#include <isokern/runtime/growing.hpp>
#include <isokern/runtime/linalg.hpp>
#include <limits>
#include <numeric>

#include "validation/cases/family.hpp"

namespace isokern::cases {
namespace {

using linalg::Method;
using linalg::Structure;

/// Small and large, on both sides of the sizes at which schedules change.
std::vector<int> mixed_sizes() {
  std::vector<int> sizes{64, 65, 100, 128, 129, 200, 257};
  for (int k = 0; k < 120; ++k) sizes.push_back(1 + k % 40);
  return sizes;
}

double draw(int stream, std::size_t index) { return 2 * detail::uniform(4, stream, index) - 1; }

/// Entries in (-1, 1), with the size added to one in each row so that every matrix is well
/// conditioned: on the diagonal if `symmetric`, and else beside it, where only pivoting finds it.
template <class Real>
std::vector<Real> random_matrices(const std::vector<int>& sizes, bool symmetric) {
  std::vector<Real> matrices;
  for (const int n : sizes) {
    const std::size_t start = matrices.size();
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j < n; ++j) {
        const double entry = draw(0, start + (symmetric && j > i ? j * n + i : i * n + j));
        matrices.push_back(
            static_cast<Real>(entry + (j == (symmetric ? i : (i + 1) % n) ? n + 1 : 0)));
      }
    }
  }
  return matrices;
}

bool all_ok(const std::vector<linalg::Status>& statuses) {
  return std::ranges::all_of(statuses, [](auto s) { return s.outcome == linalg::Outcome::ok; });
}

/// The largest entry of |A X - I|; NaN if any is.
template <class Real>
double residual(const std::vector<int>& sizes, const Real* a, const Real* x) {
  double largest = 0;
  for (const int n : sizes) {
    for (int i = 0; i < n; ++i) {
      std::vector<double> row(n);
      row[i] = -1;
      for (int k = 0; k < n; ++k) {
        for (int j = 0; j < n; ++j) row[j] += double{a[i * n + k]} * x[k * n + j];
      }
      for (const double entry : row) {
        if (std::isnan(entry)) return entry;
        largest = std::max(largest, std::abs(entry));
      }
    }
    a += n * n;
    x += n * n;
  }
  return largest;
}

template <class Real>
constexpr double tolerance = 256 * std::numeric_limits<Real>::epsilon();

template <class Real, Structure structure, Method method = Method::automatic>
Answer inverses(runtime::Backend backend) {
  const std::vector<int> sizes = mixed_sizes();
  const auto a = random_matrices<Real>(sizes, structure == Structure::positive_definite);
  const auto x = runtime::invert(
      backend, sizes, a, {.spd = structure == Structure::positive_definite, .method = method});
  return {Digest().add(x.matrices).add(x.condition),
          all_ok(x.status) && residual(sizes, a.data(), x.matrices.data()) < tolerance<Real>};
}

/// Factors of both kinds, seen in solutions, and the verdict on a matrix whose last row is a
/// multiple of its first. All have several blocks of columns on a GPU.
Answer large_matrices(runtime::Backend backend) {
  constexpr int n = 290;
  const std::vector<int> sizes{n};
  Digest digest;
  bool matches = true;
  std::vector<double> a;
  for (const bool spd : {true, false}) {
    a = random_matrices<double>(sizes, spd);
    std::vector<double> row_sums(n);
    for (int k = 0; k < n * n; ++k) row_sums[k / n] += a[k];
    std::vector<double> ones(n);
    std::vector<linalg::Status> status(1);
    runtime::MatrixJobs<double>{backend, sizes, {.spd = spd}}.solve(a, 1, row_sums, ones, status);
    digest.add(ones);
    matches &= all_ok(status) && std::ranges::all_of(ones, [](double one) {
                 return std::abs(one - 1) < tolerance<double>;
               });
  }
  std::transform(a.begin(), a.begin() + n, a.end() - n, [](double entry) { return entry / 3; });
  const auto x = runtime::invert(backend, sizes, a, {});
  return {digest.add(x.matrices),
          matches && x.status[0].outcome == linalg::Outcome::nearly_singular};
}

/// With a = (B + diag c) x, the forms are x.d and e - x.a, known without solving anything.
struct PlantedForms {
  std::vector<int> sizes;
  std::vector<double> a, b, c, d, e, mean, variance;

  explicit PlantedForms(const std::vector<int>& rows)
      : sizes(rows), b(random_matrices<double>(sizes, true)) {
    const double* entry = b.data();
    for (const int n : sizes) {
      const std::size_t start = a.size();
      std::vector<double> x(n);
      for (int i = 0; i < n; ++i) x[i] = draw(1, start + i) / n;
      mean.push_back(0);
      variance.push_back(e.emplace_back(draw(2, start)));
      for (int i = 0; i < n; ++i) {
        a.push_back(c.emplace_back(1 + draw(3, start + i)) * x[i]);
        for (const double weight : x) a.back() += *entry++ * weight;
        mean.back() += x[i] * d.emplace_back(draw(4, start + i));
        variance.back() -= x[i] * a.back();
      }
    }
  }

  [[nodiscard]] runtime::GaussianForms<double> run(runtime::Backend backend) const {
    return runtime::gaussian_forms<double>(backend, sizes, {a, b, c, d, e});
  }

  /// The same, after each call of `append` has given a row to every matrix that lacks one.
  [[nodiscard]] runtime::GaussianForms<double> run_by_rows(runtime::Backend backend) const {
    const auto growing = runtime::growing_matrices<double>(backend, std::ssize(sizes));
    for (int i = 0; i < std::ranges::max(sizes); ++i) {
      std::vector<std::int64_t> unfinished;
      std::vector<double> rows;
      std::vector<double> diagonal;
      const double* matrix = b.data();
      const double* own_c = c.data();
      for (std::int64_t k = 0; k < std::ssize(sizes); ++k) {
        const int n = sizes[k];
        if (i < n) {
          unfinished.push_back(k);
          rows.insert(rows.end(), matrix + i * n, matrix + i * n + i + 1);
          diagonal.push_back(own_c[i]);
        }
        matrix += n * n;
        own_c += n;
      }
      growing->append(unfinished, {rows}, {diagonal}, {});
    }
    std::vector<std::int64_t> all(sizes.size());
    std::iota(all.begin(), all.end(), 0);
    runtime::GaussianForms<double> forms;
    forms.mean.resize(all.size());
    forms.variance.resize(all.size());
    forms.status.resize(all.size());
    growing->gaussian_forms(all, {a}, {d}, e, forms.mean, forms.variance, forms.status);
    return forms;
  }

  /// The largest difference; NaN if any is.
  [[nodiscard]] double error(const runtime::GaussianForms<double>& forms) const {
    double largest = 0;
    for (std::size_t k = 0; k < sizes.size(); ++k) {
      if (std::isnan(forms.mean[k] + forms.variance[k])) return NAN;
      largest = std::max(
          {largest, std::abs(forms.mean[k] - mean[k]), std::abs(forms.variance[k] - variance[k])});
    }
    return largest;
  }
};

template <bool by_rows>
Answer gaussian_forms(runtime::Backend backend) {
  const PlantedForms planted(mixed_sizes());
  const auto forms = by_rows ? planted.run_by_rows(backend) : planted.run(backend);
  return {Digest().add(forms.mean).add(forms.variance),
          all_ok(forms.status) && planted.error(forms) < tolerance<double>};
}

/// A singular matrix and a NaN between two good ones, which need a row swap.
Answer failures(runtime::Backend backend) {
  const std::vector<double> a{0, 2, -4, 0, 1, 1, 1, 1, NAN, 0, 0, 1, 0, 2, -4, 0};
  const auto x = runtime::invert(backend, {4, 2}, a, {});
  const std::span<const double> entries(x.matrices);
  const std::vector<double> inverse{0, -0.25, 0.5, 0};
  Digest digest;
  for (const auto& [outcome, step] : x.status) digest.add(outcome).add(step);
  return {digest.add(entries),
          x.status[1].outcome == linalg::Outcome::singular &&
              x.status[2].outcome == linalg::Outcome::not_finite &&
              std::ranges::all_of(entries.subspan(4, 8), [](double v) { return std::isnan(v); }) &&
              std::ranges::equal(entries.first(4), inverse) &&
              std::ranges::equal(entries.last(4), inverse)};
}

/// The inverse of [[1, t], [0, 2]] is [[1, -t / 2], [0, 1 / 2]], for a subnormal t. The numbers are
/// made and compared as bits, since this code runs in the caller's floating-point mode.
template <class Real, class Bits>
bool keeps_subnormals(runtime::Backend backend, Digest& digest) {
  constexpr Bits t = 0x2468;
  constexpr Bits sign = Bits{1} << (8 * sizeof(Bits) - 1);
  const auto x =
      runtime::invert<Real>(backend, std::vector{2}, {1, std::bit_cast<Real>(t), 0, 2}, {});
  digest.add(x.matrices);
  return all_ok(x.status) && std::bit_cast<Bits>(x.matrices[1]) == (sign | t / 2);
}

/// Subnormal inputs, intermediate values and results, which a thread that flushes them gets wrong.
/// There are enough forms for every thread to take some.
Answer subnormals(runtime::Backend backend) {
  constexpr std::size_t count = 4096;
  constexpr std::uint64_t t = 0x2468;
  const std::vector<double> a(count, 3);
  const std::vector<double> b(count, 2);
  const std::vector<double> d(count, std::bit_cast<double>(t));
  const auto forms = runtime::gaussian_forms<double>(backend, {count, 1}, {a, b, {}, d, {}});
  const auto is_right = [](double mean) { return std::bit_cast<std::uint64_t>(mean) == 3 * t / 2; };
  Digest digest;
  digest.add(forms.mean);
  const bool doubles = keeps_subnormals<double, std::uint64_t>(backend, digest);
  const bool floats = keeps_subnormals<float, std::uint32_t>(backend, digest);
  return {digest, doubles && floats && std::ranges::all_of(forms.mean, is_right)};
}

/// A matrix for each status that an ordinary one never meets.
Answer doubts(runtime::Backend backend) {
  constexpr int n = 40;
  // Singular; well conditioned in other units; and Wilkinson's, whose last column doubles each
  // step.
  std::vector<double> a{0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 1, 0x1p70, 1, 1};
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) a.push_back(j == i || j == n - 1 ? 1 : j < i ? -1 : 0);
  }
  const auto x = runtime::invert(backend, std::vector{3, 2, n}, a, {});
  const auto lopsided =
      runtime::invert<double>(backend, std::vector{2}, {4, 100, 1, 3}, {.spd = true});
  return {Digest().add(x.matrices).add(lopsided.matrices),
          x.status[0].outcome == linalg::Outcome::nearly_singular &&
              x.status[1].outcome == linalg::Outcome::ok && x.matrices[9] == -0x1p-70 &&
              x.status[2].outcome == linalg::Outcome::unstable &&
              lopsided.status[0].outcome == linalg::Outcome::not_symmetric};
}

std::vector<Validation> validations() {
  constexpr std::uint64_t forms_digest = 0x859798a450d38d4f;  // However the rows arrive.
  return {
      {"inverse", 0x103e6a4bcc44b87f, inverses<double, Structure::general>},
      {"inverse_float32", 0x8024be3ee6b7d09e, inverses<float, Structure::general>},
      {"inverse_spd", 0xf703560be7492b90, inverses<double, Structure::positive_definite>},
      {"inverse_kokkos_kernels", 0xf4124db4b6ede7dc,
       inverses<double, Structure::general, Method::kokkos_kernels>},
      {"large_matrices", 0x2fac97935f69723a, large_matrices},
      {"gaussian_forms", forms_digest, gaussian_forms<false>},
      {"growing_forms", forms_digest, gaussian_forms<true>},
      {"failures", 0x8bfae987145ed992, failures},
      {"doubts", 0xfc5e0184cc496b09, doubts},
      {"subnormals", 0xb0610b6e9aed6c7d, subnormals},
  };
}

Demonstration demonstrate(runtime::Backend backend) {
  std::vector<int> sizes(2000);
  for (std::size_t k = 0; k < sizes.size(); ++k) sizes[k] = static_cast<int>(1 + k * 37 % 64);
  const PlantedForms planted(sizes);
  const auto a = random_matrices<double>(sizes, false);
  const runtime::Stopwatch stopwatch;
  const auto x = runtime::invert(backend, sizes, a, {});
  const auto forms = planted.run(backend);
  const double seconds = stopwatch.seconds();

  const double inverse_error = residual(sizes, a.data(), x.matrices.data());
  const double form_error = planted.error(forms);
  return {
      fmt::format("{} inverses and as many Gaussian forms, of mixed sizes from 1 to 64",
                  sizes.size()),
      {fmt::format("largest entry of |A X - I| {:.1e}", inverse_error),
       fmt::format("first a'(B + C)^-1 d {:.15f}, planted {:.15f}", forms.mean[0], planted.mean[0]),
       fmt::format("largest error of a mean or a variance {:.1e}", form_error)},
      "every error is within 256 roundings",
      inverse_error < tolerance<double> && form_error < tolerance<double>,
      seconds};
}

}  // namespace

Family linear_algebra() { return {"linalg", validations, demonstrate}; }

}  // namespace isokern::cases
