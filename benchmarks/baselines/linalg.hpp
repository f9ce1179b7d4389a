#pragma once

// The usual ways to invert a batch of matrices, and to find a' (B + diag c)^-1 d for each.

#include <cstdint>
#include <ctime>
#include <functional>
#include <string>
#include <vector>

namespace isokern::bench::linalg {

inline double seconds_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec + 1e-9 * time.tv_nsec;
}

enum class Job { inverse, mean };

/// Packed column-major matrices and packed vectors, in the memory of the route that gets them.
template <class Real>
struct Operands {
  std::vector<int> sizes;
  const Real* b;
  const Real* a;
  const Real* c;
  const Real* d;
  Real* out;  ///< The inverses, or the means.
};

struct Steps {
  std::function<void()> timed;
  std::function<void()> before = [] {};  ///< Restores what `timed` overwrites.
  std::function<void()> after = [] {};   ///< Brings the last results to `out`.
};

/// One way to do a job. `plan` allocates all that it needs; its operands must outlive the steps.
template <class Real>
struct Route {
  Job job;
  std::string name;
  std::function<Steps(const Operands<Real>&)> plan;
  int largest = 1024;
  bool takes_mixed_sizes = false;
  bool pivots = true;  ///< If not, it gets matrices that need no pivoting.
  int least = 8;       ///< The smallest size that is measured.
};

/// Loops over LAPACK and Eigen, on one thread.
template <class Real>
std::vector<Route<Real>> cpu_routes();

/// KokkosKernels as its users call it: on a GPU in team scratch, and on a CPU interleaved for SIMD,
/// with and without the time to interleave. It neither pivots nor reports a failure.
template <class Real, class Exec>
std::vector<Route<Real>> kokkos_kernels_routes();

/// cuBLAS and cuSOLVER, on the default instance of Kokkos::Cuda.
template <class Real>
std::vector<Route<Real>> cuda_routes();

}  // namespace isokern::bench::linalg
