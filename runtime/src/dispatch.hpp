#pragma once

#include <isokern/core/detail/backends.hpp>
#include <isokern/core/error.hpp>
#include <isokern/core/workspace.hpp>
#include <isokern/runtime/backend.hpp>
#include <span>
#include <string>

namespace isokern::runtime {

/// Returns `job(exec)` for the default instance of `backend`.
template <class Job>
auto on_backend(Backend backend, const Job& job) {
  ISOKERN_IF_SERIAL(if (backend == Backend::serial) return job(Kokkos::Serial());)
  ISOKERN_IF_OPENMP(if (backend == Backend::openmp) return job(Kokkos::OpenMP());)
  ISOKERN_IF_CUDA(if (backend == Backend::cuda) return job(Kokkos::Cuda());)
  throw InvalidArgument("this build has no backend " + std::string(name(backend)));
}

/// Whether kernels on `Exec` can use `values` where they are.
template <class Exec, class T>
bool in_reach(std::span<T> values) {
  if (values.empty()) return true;
  const bool on_gpu = is_on_gpu(values.data());
  detail::require(detail::is_gpu<Exec> || !on_gpu,
                  "an array is in a GPU's memory, but the backend is ", Exec::name());
  return on_gpu == detail::is_gpu<Exec>;
}

/// An input where kernels can read it: in place, or else a copy in `scope`.
template <class T, class Exec>
Array<const T, Exec> reach(std::span<const T> values, detail::WorkspaceScope<Exec>& scope) {
  if (in_reach<Exec>(values)) return Array<const T, Exec>(values.data(), values.size());
  return scope.take_copy(values);
}

/// Where kernels write an output: in place, or else in `scope`, until it is delivered.
template <class T, class Exec>
Array<T, Exec> room_for(std::span<T> values, detail::WorkspaceScope<Exec>& scope) {
  if (in_reach<Exec>(values)) return Array<T, Exec>(values.data(), values.size());
  return scope.template take<T>(values.size());
}

/// Completes an output, and waits for `exec`.
template <class T, class Exec>
void deliver(const Exec& exec, const Array<T, Exec>& room, std::span<T> values) {
  if (room.data() == values.data()) return detail::fence("isokern::runtime::deliver", exec);
  detail::download(exec, room, values.data());
}

}  // namespace isokern::runtime
