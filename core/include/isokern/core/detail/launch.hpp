#pragma once

// Launches over a range. Any thread may make one at any time.

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <atomic>
#include <cstdint>
#include <isokern/core/detail/backends.hpp>
#include <isokern/core/detail/floating_point.hpp>
#include <isokern/core/detail/gpu.hpp>
#include <isokern/core/detail/host_threads.hpp>
#include <isokern/core/detail/simd_level.hpp>
#include <string>

namespace isokern::detail {

/// The threads that a launch from here can run at once. Use it in place of `exec.concurrency()`,
/// which does not know where the caller stands.
template <class Exec>
int concurrency(const Exec& exec) {
  if constexpr (is_gpu<Exec>) {
    return Gpu<Exec>::threads(exec);
  } else {
    return host_threads(exec);
  }
}

/// Cuts [0, count) evenly among the threads of a CPU backend, and calls `work(begin, end)` in each,
/// at this processor's level of SIMD.
template <class Exec, class Work>
void for_each_stretch(const std::string& label, const Exec& exec, std::int64_t count,
                      const Work& work) {
  if (count <= 0) return;
  const auto parts = static_cast<int>(std::min<std::int64_t>(count, host_threads(exec)));
  const auto stretch = [&](int part) {
    at_simd_level(work, count * part / parts, count * (part + 1) / parts);
  };
  run_parts(label, exec, parts, PartOfWork(stretch));
}

/// The work of a stretch. It does not name the backend, so that all of a CPU's share its code.
template <class Functor>
auto each_index_of_stretch(const Functor& functor) {
  return [&functor](std::int64_t begin, std::int64_t end) {
    // No store can alias a copy, so it stays in registers.
    const Functor own = functor;  // NOLINT(performance-unnecessary-copy-initialization)
    for (std::int64_t i = begin; i < end; ++i) own(i);
  };
}

/// Calls `functor(i)` for i in [0, count).
template <class Exec, class Functor>
void for_each(const std::string& label, const Exec& exec, std::int64_t count,
              const Functor& functor) {
  if constexpr (is_gpu<Exec>) {
    if (count > 0) Gpu<Exec>::for_each(label, exec, count, functor);
  } else {
    for_each_stretch(label, exec, count, each_index_of_stretch(functor));
  }
}

/// As for_each on a host backend, for large tasks of uneven cost: idle threads take the next one.
/// `functor` may call host-only code, and chooses its level of SIMD itself.
template <class Exec, class Functor>
void for_each_task(const std::string& label, const Exec& exec, std::int64_t count,
                   const Functor& functor) {
  static_assert(!is_gpu<Exec>);
  std::atomic<std::int64_t> next = 0;
  const auto take_tasks = [&](int /*part*/) {
    for (std::int64_t task = next++; task < count; task = next++) functor(task);
  };
  const auto parts = static_cast<int>(std::min<std::int64_t>(count, host_threads(exec)));
  if (parts > 0) run_parts(label, exec, parts, PartOfWork(take_tasks));
}

/// The scope of a public call: a profiling region, in the default floating-point mode.
class Region {
 public:
  explicit Region(const std::string& label) { Kokkos::Profiling::pushRegion(label); }
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
  ~Region() { Kokkos::Profiling::popRegion(); }

 private:
  DefaultFloatingPoint mode_;
};

}  // namespace isokern::detail
