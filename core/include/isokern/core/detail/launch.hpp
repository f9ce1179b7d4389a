#pragma once

#include <Kokkos_Core.hpp>
#include <cstdint>
#include <isokern/core/detail/backends.hpp>
#include <string>

namespace isokern::detail {

/// Has a functor travel as a kernel argument. Otherwise Kokkos sends one of over 512 bytes through
/// constant memory, which waits for the previous such kernel.
template <class Policy>
auto lightweight(const Policy& policy) {
  return Kokkos::Experimental::require(policy,
                                       Kokkos::Experimental::WorkItemProperty::HintLightWeight);
}

/// Calls `functor(i)` for i in [0, count).
template <class Exec, class Functor>
void for_each(const std::string& label, const Exec& exec, std::int64_t count,
              const Functor& functor) {
  using Policy = Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>>;
  if (count > 0) Kokkos::parallel_for(label, lightweight(Policy(exec, 0, count)), functor);
}

/// As for_each on a host backend, for large tasks of uneven cost: idle threads take the next one.
/// `functor` may call host-only code.
template <class Exec, class Functor>
void for_each_task(const std::string& label, const Exec& exec, std::int64_t count,
                   const Functor& functor) {
  static_assert(!is_gpu<Exec>);
  using Policy =
      Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>, Kokkos::Schedule<Kokkos::Dynamic>>;
  if (count > 0) Kokkos::parallel_for(label, Policy(exec, 0, count).set_chunk_size(1), functor);
}

/// A profiling region, for the length of a scope.
class Region {
 public:
  explicit Region(const std::string& label) { Kokkos::Profiling::pushRegion(label); }
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
  ~Region() { Kokkos::Profiling::popRegion(); }
};

}  // namespace isokern::detail
