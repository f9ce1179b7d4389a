#pragma once

// Which backends this Kokkos has, and every difference between the Kokkos versions we support.

#include <Kokkos_Core.hpp>
#include <isokern/core/detail/floating_point.hpp>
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
#ifdef KOKKOS_ENABLE_THREADS
#define ISOKERN_IF_THREADS(...) __VA_ARGS__
#else
#define ISOKERN_IF_THREADS(...)
#endif

#ifdef KOKKOS_ENABLE_CUDA
#define ISOKERN_IF_CUDA(...) __VA_ARGS__
#else
#define ISOKERN_IF_CUDA(...)
#endif

#ifdef KOKKOS_ENABLE_HIP
#define ISOKERN_IF_HIP(...) __VA_ARGS__
#else
#define ISOKERN_IF_HIP(...)
#endif

/// These expand `MACRO(Exec)` for each backend; sources instantiate their templates with them.
#define ISOKERN_FOR_EACH_HOST(MACRO)       \
  ISOKERN_IF_SERIAL(MACRO(Kokkos::Serial)) \
  ISOKERN_IF_OPENMP(MACRO(Kokkos::OpenMP)) ISOKERN_IF_THREADS(MACRO(Kokkos::Threads))
#define ISOKERN_FOR_EACH_GPU(MACRO) \
  ISOKERN_IF_CUDA(MACRO(Kokkos::Cuda)) ISOKERN_IF_HIP(MACRO(isokern::detail::hip::HIP))
#define ISOKERN_FOR_EACH_BACKEND(MACRO) ISOKERN_FOR_EACH_HOST(MACRO) ISOKERN_FOR_EACH_GPU(MACRO)

namespace isokern::detail {

#if KOKKOS_VERSION >= 40000
namespace hip = Kokkos;
#else
namespace hip = Kokkos::Experimental;
#endif

template <class Exec>
inline constexpr bool is_gpu = !std::is_same_v<typename Exec::memory_space, Kokkos::HostSpace>;

/// A backend without tuned kernels runs the plain ones, whatever Schedule it is asked for.
template <class Exec>
inline constexpr bool has_tuned_schedule = false;
ISOKERN_IF_SERIAL(template <> inline constexpr bool has_tuned_schedule<Kokkos::Serial> = true;)
ISOKERN_IF_OPENMP(template <> inline constexpr bool has_tuned_schedule<Kokkos::OpenMP> = true;)
ISOKERN_IF_CUDA(template <> inline constexpr bool has_tuned_schedule<Kokkos::Cuda> = true;)

/// Host memory that kernels can read and write as they do `Space`, and that copies need not stage.
/// A GPU's memory that has no entry here does not compile.
template <class Space>
struct Pinned;
template <>
struct Pinned<Kokkos::HostSpace> : std::type_identity<Kokkos::HostSpace> {};
#ifdef KOKKOS_ENABLE_CUDA
template <class Space>
  requires std::is_same_v<typename Space::execution_space, Kokkos::Cuda>
struct Pinned<Space> : std::type_identity<Kokkos::CudaHostPinnedSpace> {};
#endif
#ifdef KOKKOS_ENABLE_HIP
template <>
struct Pinned<hip::HIPSpace> : std::type_identity<hip::HIPHostPinnedSpace> {};
#endif

template <class Exec>
using PinnedSpace = typename Pinned<typename Exec::memory_space>::type;

/// Waits for this instance alone. Host kernels have ended when their launch returns, and Kokkos'
/// fence would wait for those of other threads.
template <class Exec>
void fence([[maybe_unused]] const char* label, [[maybe_unused]] const Exec& exec) {
  if constexpr (is_gpu<Exec>) {
    const DefaultFloatingPoint mode;  // CUDA's driver does arithmetic while it waits.
#if KOKKOS_VERSION >= 30500
    exec.fence(label);
#else
    exec.fence();
#endif
  }
}

#if defined(KOKKOS_ENABLE_OPENMP) && KOKKOS_VERSION < 40000
/// Before version 4, the OpenMP backend keeps its pool in a variable of the thread that started
/// Kokkos. It launches, opens regions of its own and frees the pool only on a thread that has it.
inline auto& pool_of_this_thread() { return Kokkos::Impl::t_openmp_instance; }
inline bool kokkos_knows_this_thread() { return pool_of_this_thread() != nullptr; }
#else
inline void*& pool_of_this_thread() {
  thread_local void* unused = nullptr;
  return unused;
}
inline bool kokkos_knows_this_thread() { return true; }
#endif

#ifdef KOKKOS_ENABLE_THREADS
/// The Threads backend launches and stops only on the thread that started it.
inline bool started_threads_backend() {
#if KOKKOS_VERSION >= 40300
  return Kokkos::Impl::ThreadsInternal::is_process();
#else
  return Kokkos::Impl::ThreadsExec::is_process();
#endif
}
#endif

/// What starts Kokkos without its warnings, which old versions print to standard output.
inline auto quiet_settings(int threads, [[maybe_unused]] int card) {
#if KOKKOS_VERSION >= 30700
  Kokkos::InitializationSettings settings;
  settings.set_disable_warnings(true);
  if (threads > 0) settings.set_num_threads(threads);
#else
  Kokkos::InitArguments settings;
  settings.disable_warnings = true;
  if (threads > 0) settings.num_threads = threads;
  ISOKERN_IF_CUDA(settings.device_id = card;)  // It knows fewer launchers than later ones do.
#endif
  return settings;
}

/// Starts Kokkos on as many of `threads` as can be had; 0 leaves the count to OpenMP.
/// Throws std::runtime_error if the build needs a card and has no usable one.
/// This and finalize_kokkos work inside an OpenMP region too, and keep the caller's settings.
void initialize_quietly(int threads);
void finalize_kokkos();

inline std::string kokkos_version() {
  return std::to_string(KOKKOS_VERSION / 10000) + "." + std::to_string(KOKKOS_VERSION / 100 % 100) +
         "." + std::to_string(KOKKOS_VERSION % 100);
}

}  // namespace isokern::detail
