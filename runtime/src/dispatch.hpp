#pragma once

#include <isokern/core/detail/backends.hpp>
#include <isokern/core/error.hpp>
#include <isokern/runtime/backend.hpp>

namespace isokern::runtime {

/// Returns `job(exec)` for the default instance of `backend`.
template <class Job>
auto on_backend(Backend backend, const Job& job) {
  detail::require(Kokkos::is_initialized(), "a job needs a runtime::ScopeGuard");
  ISOKERN_IF_SERIAL(if (backend.space == Space::serial) return job(Kokkos::Serial());)
  ISOKERN_IF_OPENMP(if (backend.space == Space::openmp) return job(Kokkos::OpenMP());)
  ISOKERN_IF_THREADS(if (backend.space == Space::threads) return job(Kokkos::Threads());)
  ISOKERN_IF_CUDA(if (backend.space == Space::cuda) return job(Kokkos::Cuda());)
  throw InvalidArgument("this build has no backend " + name(backend));
}

}  // namespace isokern::runtime
