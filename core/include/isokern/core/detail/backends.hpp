#pragma once

// Which backends this Kokkos has, and every difference between the Kokkos versions we support.

#include <Kokkos_Core.hpp>
#include <string>
#include <type_traits>

#ifdef KOKKOS_ENABLE_SERIAL
#define ISOKERN_IF_SERIAL(...) __VA_ARGS__
#else
#define ISOKERN_IF_SERIAL(...)
#endif
#ifdef KOKKOS_ENABLE_OPENMP
#define ISOKERN_IF_OPENMP(...) __VA_ARGS__
#else
#define ISOKERN_IF_OPENMP(...)
#endif
#ifdef KOKKOS_ENABLE_CUDA
#define ISOKERN_IF_CUDA(...) __VA_ARGS__
#else
#define ISOKERN_IF_CUDA(...)
#endif

/// Expands `MACRO(Exec)` for each backend; sources instantiate their templates with it.
#define ISOKERN_FOR_EACH_BACKEND(MACRO)    \
  ISOKERN_IF_SERIAL(MACRO(Kokkos::Serial)) \
  ISOKERN_IF_OPENMP(MACRO(Kokkos::OpenMP)) \
  ISOKERN_IF_CUDA(MACRO(Kokkos::Cuda))

namespace isokern::detail {

template <class Exec>
inline constexpr bool is_gpu = !std::is_same_v<typename Exec::memory_space, Kokkos::HostSpace>;

/// Host memory that kernels on `Exec` can read and write, and that copies need not stage.
#ifdef KOKKOS_ENABLE_CUDA
template <class Exec>
using PinnedSpace =
    std::conditional_t<is_gpu<Exec>, Kokkos::CudaHostPinnedSpace, Kokkos::HostSpace>;
#else
template <class Exec>
using PinnedSpace = Kokkos::HostSpace;
#endif

/// Waits for this instance alone.
template <class Exec>
void fence([[maybe_unused]] const char* label, const Exec& exec) {
#if KOKKOS_VERSION >= 30500
  exec.fence(label);
#else
  exec.fence();
#endif
}

/// Starts Kokkos without its warnings, which old versions print to standard output.
/// `threads` of 0 leaves the count to OpenMP.
inline void initialize_quietly(int threads) {
#if KOKKOS_VERSION >= 30700
  Kokkos::InitializationSettings settings;
  settings.set_disable_warnings(true);
  if (threads > 0) settings.set_num_threads(threads);
#else
  Kokkos::InitArguments settings;
  settings.disable_warnings = true;
  if (threads > 0) settings.num_threads = threads;
#endif
  Kokkos::initialize(settings);
}

inline std::string kokkos_version() {
  return std::to_string(KOKKOS_VERSION / 10000) + "." + std::to_string(KOKKOS_VERSION / 100 % 100) +
         "." + std::to_string(KOKKOS_VERSION % 100);
}

}  // namespace isokern::detail
