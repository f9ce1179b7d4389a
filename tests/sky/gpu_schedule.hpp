#pragma once

#include "gpu/schedule.hpp"
#include "gpu/space_schedule.hpp"
#include "job.hpp"
#include "support/backends.hpp"

namespace isokern::test {

/// Runs the GPU's kernels with warps of two host threads, where a backend has those. Only those of
/// one geometry are compiled.
template <class Exec, bool InSpace>
struct GpuSchedule {
  const Exec& exec;
  Workspace<Exec>& workspace;

  void operator()([[maybe_unused]] const sky::detail::SphereJob& job) const {
    if constexpr (test_lanes<Exec> == 2 && !InSpace) sky::detail::count_with_warps<2>(exec, job);
  }
  void operator()([[maybe_unused]] const sky::detail::SpaceCount& count) const {
    if constexpr (test_lanes<Exec> == 2 && InSpace)
      sky::detail::count_with_warps<2>(exec, count, workspace);
  }
};

}  // namespace isokern::test
