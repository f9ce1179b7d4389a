#pragma once

// Launches of plain team kernels. Any thread may make one at any time.

#include <cstddef>
#include <isokern/core/detail/launch.hpp>
#include <isokern/core/detail/team_loops.hpp>
#include <isokern/core/detail/test_knobs.hpp>
#include <string>

namespace isokern::detail {

struct TeamShape {
  int teams;
  int threads;  ///< In each team on a GPU. A CPU's teams have one, since it has so few.
  std::size_t scratch_bytes = 0;
  int vector_lanes = 1;  ///< Of each thread on a GPU.
};

/// The most scratch that a team may plan for. Every card and every release of Kokkos grants it.
template <class Exec>
std::size_t scratch_limit() {
  const std::size_t granted = std::size_t{is_gpu<Exec> ? 42 : 31} << 10;
  return test_knobs.scratch_bytes != 0 ? test_knobs.scratch_bytes : granted;
}

/// A GPU kernel's teams have up to `Threads` threads. Its registers are capped so that `Resident`
/// such teams share a multiprocessor where their scratch allows; 0 leaves that to the compiler.
template <int Threads = 256, int Resident = 0>
struct TeamBounds {
  static constexpr int threads = Threads;

  // Kokkos takes the second number as a demand, and throws on a card where that many teams' scratch
  // and threads do not fit. One team of all their threads gives the same cap, and demands nothing.
  // Up to 256 threads fit with any number of registers.
  using ForKokkos = std::conditional_t<
      Resident != 0, Kokkos::LaunchBounds<min(Resident* Threads, 1024), 1>,
      std::conditional_t<(Threads > 256), Kokkos::LaunchBounds<Threads>, Kokkos::LaunchBounds<>>>;
};

/// The work of a stretch of teams, as in for_each.
template <class Kernel>
auto each_team_of_stretch(const TeamShape& shape, const Kernel& kernel) {
  return [&shape, &kernel](std::int64_t begin, std::int64_t end) {
    const Kernel own = kernel;  // NOLINT(performance-unnecessary-copy-initialization)
    std::byte* scratch = thread_scratch(shape.scratch_bytes);
    for (auto team = static_cast<int>(begin); team < end; ++team) {
      own(SoleMember{team, shape.teams, scratch});
    }
  };
}

/// Deals the teams to the threads of a CPU backend, each of which is a whole team.
template <class Exec, class Kernel>
void launch_sole_members(const std::string& label, const Exec& exec, const TeamShape& shape,
                         const Kernel& kernel) {
  for_each_stretch(label, exec, shape.teams, each_team_of_stretch(shape, kernel));
}

template <class Kernel>
struct InDefaultMode {
  Kernel kernel;

  template <class Member>
  void operator()(const Member& member) const {
    const DefaultFloatingPoint mode;
    if constexpr (has_tuned_schedule<typename Member::execution_space>) {
      kernel(member);  // Only tests come here.
    } else {
      at_simd_level([&] { kernel(member); });
    }
  }
};

/// Kokkos' own teams of `shape.threads` on a CPU backend.
template <class Exec, class Kernel>
void launch_host_teams(const std::string& label, const Exec& exec, const TeamShape& shape,
                       const Kernel& kernel) {
  if (shape.teams == 0) return;
  Kokkos::TeamPolicy<Exec> policy(exec, shape.teams, shape.threads);
  policy.set_scratch_size(
      0, Kokkos::PerTeam(static_cast<int>(shape.scratch_bytes + scratch_alignment)));
  Kokkos::parallel_for(label, policy, InDefaultMode<Kernel>{kernel});
}

/// Calls `kernel(member)` in every thread of `shape.teams` teams.
template <class Bounds = TeamBounds<>, class Exec, class Kernel>
void launch_teams(const std::string& label, const Exec& exec, const TeamShape& shape,
                  const Kernel& kernel) {
  if constexpr (is_gpu<Exec>) {
    if (shape.teams == 0) return;
    Gpu<Exec>::template launch_teams<typename Bounds::ForKokkos>(
        label, exec, shape.teams, shape.threads, shape.vector_lanes,
        shape.scratch_bytes + scratch_alignment, kernel);
  } else {
    if constexpr (has_several_threads<Exec>) {
      const int threads = test_knobs.team_threads;
      if ((threads > 1 || !has_tuned_schedule<Exec>) && concurrency(exec) > 1) {
        return launch_host_teams(label, exec, {shape.teams, threads, shape.scratch_bytes}, kernel);
      }
    }
    launch_sole_members(label, exec, shape, kernel);
  }
}

/// The next of the tasks that teams take from one `counter`, in every thread of the team.
template <class Team>
ISOKERN_INLINE std::int64_t next_task(const Team& team, std::int64_t* counter) {
  using namespace team_loops;
  std::int64_t task = 0;
  single(PerTeam(team), [&](std::int64_t& taken) { taken = atomic_add(counter, 1); }, task);
  return task;
}

/// How many teams of `threads` keep the backend busy, for a kernel whose teams loop over its items.
template <class Exec>
int teams_to_fill(const Exec& exec, int threads, std::int64_t items) {
  const int resident = is_gpu<Exec> ? max(concurrency(exec) / threads, 1) : concurrency(exec);
  return static_cast<int>(min<std::int64_t>(items, resident));
}

}  // namespace isokern::detail
