#pragma once

#include <isokern/core/detail/backends.hpp>
#include <isokern/core/error.hpp>
#include <string>

#include "jobs/runtime.hpp"

namespace isokern::jobs {

/// Returns `job(exec)` for the default instance of `backend`.
template <class Job>
auto on_backend(Backend backend, const Job& job) {
  ISOKERN_IF_SERIAL(if (backend == Backend::serial) return job(Kokkos::Serial());)
  ISOKERN_IF_OPENMP(if (backend == Backend::openmp) return job(Kokkos::OpenMP());)
  ISOKERN_IF_CUDA(if (backend == Backend::cuda) return job(Kokkos::Cuda());)
  throw InvalidArgument("this build has no backend " + std::string(name(backend)));
}

}  // namespace isokern::jobs
