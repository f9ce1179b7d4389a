#pragma once

// How work reaches the threads of a CPU backend, from whatever thread and OpenMP region it comes.

#include <cstddef>
#include <isokern/core/detail/backends.hpp>
#include <string>

namespace isokern::detail {

/// Kokkos' OpenMP backend has room for no more.
inline constexpr int max_host_threads = 512;

template <class Exec>
inline constexpr bool has_several_threads = true;
ISOKERN_IF_SERIAL(template <> inline constexpr bool has_several_threads<Kokkos::Serial> = false;)

/// Whether this thread can set the backend's other threads to work. It cannot inside an OpenMP
/// region, or if a fork has copied it without them.
bool can_open_region();

/// The threads that a launch from here may use: 1 inside the caller's own OpenMP region.
template <class Exec>
int host_threads(const Exec& exec);

/// A reference to something that is called with the number of a part.
class PartOfWork {
 public:
  template <class Work>
  explicit PartOfWork(const Work& work)
      : work_(&work),
        call_([](const void* erased, int part) { (*static_cast<const Work*>(erased))(part); }) {}

  void operator()(int part) const { call_(work_, part); }

 private:
  const void* work_;
  void (*call_)(const void*, int);
};

/// Calls `work(part)` for each part in [0, parts), in the default floating-point mode, and returns
/// when all are done. `parts` is from 1 to `host_threads(exec)`. Parts may run one after another,
/// so none may wait for another. If parts throw, one of their exceptions reaches the caller.
template <class Exec>
void run_parts(const std::string& label, const Exec& exec, int parts, PartOfWork work);

/// Unset memory of this thread's own, 16-byte aligned, and valid until the thread's next call.
std::byte* thread_scratch(std::size_t bytes);

}  // namespace isokern::detail
