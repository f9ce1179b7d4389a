#pragma once

// Everything that the library asks of a GPU passes through here, from any thread.

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <isokern/core/detail/inline.hpp>
#include <mutex>
#include <optional>
#include <string>

namespace isokern::detail {

/// Kokkos' launches share caches and scratch that it does not lock, so threads queue their kernels
/// one at a time. The kernels themselves may still overlap.
inline std::unique_lock<std::mutex> turn_to_launch() {
  static std::mutex turn;
  return std::unique_lock(turn);
}

/// A thread of a team that has a multiprocessor and all its scratch, which is several times what
/// Kokkos grants. It has the names of a member of Kokkos' teams.
struct LargeTeamMember {
  int team;
  int teams;
  int rank;
  int size;
  std::byte* scratch;

  [[nodiscard]] ISOKERN_INLINE int league_rank() const { return team; }
  [[nodiscard]] ISOKERN_INLINE int league_size() const { return teams; }
  [[nodiscard]] ISOKERN_INLINE int team_rank() const { return rank; }
  [[nodiscard]] ISOKERN_INLINE int team_size() const { return size; }
  ISOKERN_INLINE static void team_barrier() {
#ifdef __CUDA_ARCH__
    __syncthreads();
#endif
  }
};

/// What Kokkos itself offers on any GPU.
template <class Exec>
struct AnyGpu {
  /// How many can be resident at once.
  static int threads(const Exec& exec) { return exec.concurrency(); }
  /// An estimate, by which kernels only share out their work.
  static int multiprocessors(const Exec& exec) { return std::max(threads(exec) / 2048, 1); }

  template <class Functor>
  static void for_each(const std::string& label, const Exec& exec, std::int64_t count,
                       const Functor& functor) {
    const auto lock = turn_to_launch();
    Kokkos::parallel_for(label, lightweight(Range(exec, 0, count)), functor);
  }

  template <class Functor>
  static void scan(const std::string& label, const Exec& exec, std::int64_t count,
                   const Functor& functor) {
    const auto lock = turn_to_launch();
    Kokkos::parallel_scan(label, Range(exec, 0, count), functor);
  }

  template <class LaunchBounds, class Functor>
  static void launch_teams(const std::string& label, const Exec& exec, int teams, int threads,
                           int vector_lanes, std::size_t scratch_bytes, const Functor& functor) {
    const auto lock = turn_to_launch();
    Kokkos::TeamPolicy<Exec, LaunchBounds> policy(exec, teams, threads, vector_lanes);
    policy.set_scratch_size(0, Kokkos::PerTeam(static_cast<int>(scratch_bytes)));
    Kokkos::parallel_for(label, lightweight(policy), functor);
  }

 private:
  using Range = Kokkos::RangePolicy<Exec, Kokkos::IndexType<std::int64_t>>;

  /// Has a functor travel as a kernel argument. Otherwise Kokkos sends one of over 512 bytes
  /// through constant memory, which waits for the previous such kernel.
  template <class Policy>
  static auto lightweight(const Policy& policy) {
    return Kokkos::Experimental::require(policy,
                                         Kokkos::Experimental::WorkItemProperty::HintLightWeight);
  }
};

/// A vendor's own interface may add to that. A test stands in for it, to see every launch without a
/// card.
template <class Exec>
struct Gpu : AnyGpu<Exec> {};

#ifdef KOKKOS_ENABLE_CUDA
template <int Threads, class Functor>
__global__ void __launch_bounds__(Threads, 1)
    large_team_kernel(const __grid_constant__ Functor functor) {
  extern __shared__ __align__(16) std::byte large_team_scratch[];
  functor(LargeTeamMember{static_cast<int>(blockIdx.x), static_cast<int>(gridDim.x),
                          static_cast<int>(threadIdx.x), Threads, large_team_scratch});
}

template <>
struct Gpu<Kokkos::Cuda> : AnyGpu<Kokkos::Cuda> {
  using Exec = Kokkos::Cuda;

  static int multiprocessors(const Exec& exec) {
    return exec.cuda_device_prop().multiProcessorCount;
  }

  /// The most scratch of a large team.
  static std::size_t large_scratch(const Exec& exec) {
    return exec.cuda_device_prop().sharedMemPerBlockOptin;
  }

  /// Calls `functor(const LargeTeamMember&)` in each of the `Threads` threads of `teams` teams.
  template <int Threads, class Functor>
  static void launch_large_teams(const std::string& label, const Exec& exec, int teams,
                                 std::size_t scratch_bytes, const Functor& functor) {
    const auto lock = turn_to_launch();
    select(exec);
    const auto kernel = large_team_kernel<Threads, Functor>;
    require_success(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                         static_cast<int>(scratch_bytes)));
    std::uint64_t launch = 0;
    Kokkos::Tools::beginParallelFor(label, Kokkos::Tools::Experimental::device_id(exec), &launch);
    kernel<<<teams, Threads, scratch_bytes, exec.cuda_stream()>>>(functor);
    Kokkos::Tools::endParallelFor(launch);
    require_success(cudaGetLastError());
  }

  /// Makes the card of `exec` this thread's current one, which CUDA's own calls go by.
  static void select(const Exec& exec);

  static void require_success(cudaError_t error);

  /// An instance with a stream of its own, on the card of `exec`.
  static Exec another_instance(const Exec& exec);

  /// Queues a copy to the card. `from` may be changed or freed on return.
  static void upload(const Exec& exec, void* to, const void* from, std::size_t bytes);

  /// Work on a second instance, which may overlap what `exec` gets in the same scope. It follows
  /// what `exec` had before the scope, and precedes what `exec` gets after it.
  class Overlap {
   public:
    /// The second instance is slow to make, and so is kept in `kept`.
    Overlap(const Exec& exec, std::optional<Exec>& kept);
    Overlap(const Overlap&) = delete;
    Overlap& operator=(const Overlap&) = delete;
    ~Overlap();

    const Exec& instance();

   private:
    const Exec& exec_;
    std::optional<Exec>& kept_;
    cudaEvent_t event_ = nullptr;
    bool used_ = false;
  };
};
#endif

}  // namespace isokern::detail
