// Each thread of the user's own kernel draws a small covariance and finds a Gaussian form with it.
// The sum over all threads has the same bits on every backend.
#include <cstdio>
#include <isokern/core/exact_sum.hpp>
#include <isokern/core/math.hpp>
#include <isokern/core/random.hpp>
#include <isokern/linalg/serial.hpp>

int main(int argc, char** argv) {
  namespace linalg = isokern::linalg;
  const Kokkos::ScopeGuard kokkos(argc, argv);

  isokern::ExactSum total;
  Kokkos::parallel_reduce(
      "forms", 10'000,
      KOKKOS_LAMBDA(int k, isokern::ExactSum& sum) {
        const double r = isokern::math::exp(-isokern::random::uniform(/*seed*/ 1, /*stream*/ 0, k));
        double entries[] = {2, r, r, 2};
        double ones[] = {1, 1};
        const Kokkos::View<double[2][2], Kokkos::AnonymousSpace> b(entries);
        const Kokkos::View<double[2], Kokkos::AnonymousSpace> a(ones);
        sum += linalg::serial::gaussian_forms(a, b, linalg::Zeros{}, a).mean;
      },
      total);
  std::printf("%.17g\n", total.value());  // Prints: 7630.9550785746005
}
