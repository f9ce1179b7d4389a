#pragma once

#include <isokern/core/detail/backends.hpp>
#include <isokern/core/error.hpp>
#include <isokern/core/workspace.hpp>
#include <span>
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

/// `values` where kernels can read them: in place on a host, or else a copy in `frame`.
template <class T, class Exec>
Array<const T, Exec> reach(std::span<const T> values, [[maybe_unused]] detail::Frame<Exec>& frame) {
  if constexpr (detail::is_gpu<Exec>) {
    return frame.take_copy(values);
  } else {
    return Array<const T, Exec>(values.data(), values.size());
  }
}

}  // namespace isokern::jobs
