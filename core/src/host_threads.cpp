#include <algorithm>
#include <atomic>
#include <cstdint>
#include <exception>
#include <isokern/core/detail/floating_point.hpp>
#include <isokern/core/detail/host_threads.hpp>
#include <mutex>
#include <vector>

#ifdef KOKKOS_ENABLE_OPENMP
#include <omp.h>
#endif

namespace isokern::detail {
namespace {

/// Shows work that does not go through Kokkos::parallel_for to profilers as if it did.
class ProfiledKernel {
 public:
  template <class Exec>
  ProfiledKernel(const std::string& label, const Exec& exec) {
    if (!Kokkos::Tools::profileLibraryLoaded()) return;
    Kokkos::Tools::beginParallelFor(label, Kokkos::Tools::Experimental::device_id(exec), &id_);
  }
  ProfiledKernel(const ProfiledKernel&) = delete;
  ProfiledKernel& operator=(const ProfiledKernel&) = delete;
  ~ProfiledKernel() {
    if (Kokkos::Tools::profileLibraryLoaded()) Kokkos::Tools::endParallelFor(id_);
  }

 private:
  std::uint64_t id_ = 0;
};

template <class Exec>
int usable_threads(const Exec& /*exec*/) {
  return 1;
}

/// What the threads of a region share. An exception that left the region would end the process.
struct Progress {
  std::atomic<int> next_part = 0;
  std::atomic<bool> failed = false;
  std::exception_ptr failure;

  /// Keeps the exception being handled, if it is the first.
  void note_failure() {
    if (!failed.exchange(true)) failure = std::current_exception();
  }
};

#ifdef KOKKOS_ENABLE_THREADS
int usable_threads(const Kokkos::Threads& exec) {
  return can_open_region() ? exec.concurrency() : 1;
}

void run_on_threads(const std::string& label, const Kokkos::Threads& exec, int parts,
                    PartOfWork work, Progress& progress) {
  using Policy = Kokkos::RangePolicy<Kokkos::Threads, Kokkos::IndexType<int>>;
  Kokkos::parallel_for(label, Policy(exec, 0, parts).set_chunk_size(1), [&](int part) {
    try {
      const DefaultFloatingPoint mode;
      work(part);
    } catch (...) {
      progress.note_failure();
    }
  });
}
#endif

#ifdef KOKKOS_ENABLE_OPENMP
int usable_threads(const Kokkos::OpenMP& exec) {
  if (!can_open_region()) return 1;
  return std::min(exec.concurrency(), omp_get_thread_limit());
}

/// What each thread of a region does. Part k stays with thread k, and so in its cache, unless
/// OpenMP has granted fewer threads than were asked for: those then take the parts in turn.
struct ShareParts {
  PartOfWork work;
  int parts;
  int asked_for;
  Progress* progress;

  void operator()(int thread) const try {
    const DefaultFloatingPoint mode;
    if (omp_get_num_threads() == asked_for) {
      if (thread < parts) work(thread);
    } else {
      for (int part = 0; (part = progress->next_part++) < parts;) work(part);
    }
  } catch (...) {
    progress->note_failure();
  }
};

void open_region(const std::string& label, const Kokkos::OpenMP& exec, const ShareParts& share) {
  const CallersFloatingPoint mode;
  if (kokkos_knows_this_thread()) {
    using Policy = Kokkos::RangePolicy<Kokkos::OpenMP, Kokkos::IndexType<int>>;
    return Kokkos::parallel_for(label, Policy(exec, 0, share.asked_for).set_chunk_size(1), share);
  }
  // Launches take turns, as in later versions of Kokkos, so as not to crowd the cores.
  static std::mutex turn;
  const std::scoped_lock lock(turn);
  const ProfiledKernel profiled(label, exec);
#pragma omp parallel num_threads(share.asked_for)
  share(omp_get_thread_num());
}

void run_on_threads(const std::string& label, const Kokkos::OpenMP& exec, int parts,
                    PartOfWork work, Progress& progress) {
  open_region(label, exec, {work, parts, exec.concurrency(), &progress});
}
#endif

}  // namespace

template <class Exec>
int host_threads(const Exec& exec) {
  return usable_threads(exec);
}

template <class Exec>
void run_parts(const std::string& label, const Exec& exec, [[maybe_unused]] int parts,
               PartOfWork work) {
  if constexpr (has_several_threads<Exec>) {
    if (parts > 1) {
      Progress progress;
      run_on_threads(label, exec, parts, work, progress);
      if (progress.failure) std::rethrow_exception(progress.failure);
      return;
    }
  }
  // Kokkos would make all threads that launch on one instance take turns.
  const ProfiledKernel profiled(label, exec);
  const DefaultFloatingPoint mode;
  work(0);
}

std::byte* thread_scratch(std::size_t bytes) {
  thread_local std::vector<std::byte> scratch;
  if (scratch.size() < bytes) scratch.resize(bytes);
  return scratch.data();
}

#define ISOKERN_INSTANTIATE(Exec)         \
  template int host_threads(const Exec&); \
  template void run_parts(const std::string&, const Exec&, int, PartOfWork);
ISOKERN_FOR_EACH_HOST(ISOKERN_INSTANTIATE)

}  // namespace isokern::detail
