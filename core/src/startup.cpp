#include <pthread.h>

#include <algorithm>
#include <cstdlib>
#include <future>
#include <isokern/core/detail/card.hpp>
#include <isokern/core/detail/floating_point.hpp>
#include <isokern/core/detail/host_threads.hpp>
#include <isokern/core/detail/simd_level.hpp>
#include <optional>
#include <stdexcept>
#include <string>

#ifdef KOKKOS_ENABLE_OPENMP
#include <omp.h>
#endif

namespace isokern::detail {
namespace {

/// A fork copies the record of a thread's helpers but not the helpers, so a region would hang.
thread_local bool lost_helpers_in_fork = false;
const int fork_handler = pthread_atfork(nullptr, nullptr, [] {
  if (!Kokkos::is_initialized()) return;
  lost_helpers_in_fork = true;
  pool_of_this_thread() = nullptr;  // Or Kokkos would open one to free a View.
});

#ifdef KOKKOS_ENABLE_OPENMP
/// Kokkos fails to start unless it gets all the threads that it asks for, and changes the caller's
/// thread count. This settles on a count that can be had, and restores the caller's settings.
class SettledThreads {
 public:
  /// `wanted` of 0 leaves the count to Kokkos' variable, or else to OpenMP.
  explicit SettledThreads(int wanted) {
    if (const char* text = std::getenv(variable)) callers_variable_ = text;
    if (wanted == 0 && callers_variable_) {
      wanted = static_cast<int>(std::strtol(callers_variable_->c_str(), nullptr, 10));
    }
    omp_set_dynamic(0);
    const CallersFloatingPoint mode;
#pragma omp parallel num_threads(std::min(wanted > 0 ? wanted : callers_count_, max_host_threads))
#pragma omp single
    count_ = omp_get_num_threads();
    omp_set_num_threads(count_);
    if (callers_variable_) setenv(variable, std::to_string(count_).c_str(), 1);
  }
  SettledThreads(const SettledThreads&) = delete;
  SettledThreads& operator=(const SettledThreads&) = delete;
  ~SettledThreads() {
    omp_set_num_threads(callers_count_);
    omp_set_dynamic(callers_dynamic_);
    if (callers_variable_) setenv(variable, callers_variable_->c_str(), 1);
  }

  [[nodiscard]] int count() const { return count_; }

 private:
  static constexpr const char* variable = "KOKKOS_NUM_THREADS";

  std::optional<std::string> callers_variable_;
  int callers_count_ = omp_get_max_threads();
  int callers_dynamic_ = omp_get_dynamic();
  int count_ = 1;
};
#endif

/// Kokkos opens OpenMP regions to start and to stop, which a new thread always can.
template <class Work>
void outside_regions(const Work& work) {
  ISOKERN_IF_OPENMP(if (!can_open_region()) return std::async(std::launch::async, work).get();)
  work();
}

/// Passes from the thread that starts Kokkos to the one that stops it.
std::remove_reference_t<decltype(pool_of_this_thread())> pool = nullptr;

void initialize_here(int threads) {
  simd_level();  // A bad ISOKERN_SIMD is refused before any work.
  const CardSearch card = find_card();
  if (!card.fault.empty()) {
    throw std::runtime_error(
        "this program is built on a Kokkos for CUDA, which needs a GPU for every backend, and " +
        card.fault);
  }
#ifdef KOKKOS_ENABLE_OPENMP
  const SettledThreads settled(threads);
  if (threads > 0) threads = settled.count();
#endif
  const DefaultFloatingPoint mode;
  Kokkos::initialize(quiet_settings(threads, card.number));
  pool = pool_of_this_thread();
}

void finalize_here() {
  // Each thread of the pool frees its own part, so all of them must come.
  ISOKERN_IF_OPENMP(const int dynamic = omp_get_dynamic(); omp_set_dynamic(0);)
  if (pool != nullptr) pool_of_this_thread() = pool;
  Kokkos::finalize();
  ISOKERN_IF_OPENMP(omp_set_dynamic(dynamic);)
}

}  // namespace

bool can_open_region() {
  return !lost_helpers_in_fork ISOKERN_IF_OPENMP(&&omp_get_level() == 0)
      ISOKERN_IF_THREADS(&&started_threads_backend());
}

void initialize_quietly(int threads) {
  outside_regions([=] { initialize_here(threads); });
}

void finalize_kokkos() {
  ISOKERN_IF_THREADS(if (!can_open_region()) return;)  // Its threads then end with the process.
  outside_regions(finalize_here);
}

}  // namespace isokern::detail
