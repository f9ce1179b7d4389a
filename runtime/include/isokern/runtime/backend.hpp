#pragma once

// Jobs take arrays as spans. Unless one is said to be on the host, it may lie in the memory of the
// GPU, where the CUDA backend uses it in place. A job returns when its results are complete, except
// under an OnStream. Any thread may run one.

#include <cstddef>
#include <cstdint>
#include <exception>
#include <isokern/core/schedule.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace isokern::runtime {

/// The execution spaces of Kokkos.
enum class Space { serial, openmp, threads, cuda };

/// Where a job runs, and whether it takes the tuned or the plain kernels.
struct Backend {
  Space space = Space::serial;
  Schedule schedule = Schedule::tuned;

  [[nodiscard]] bool is_gpu() const { return space == Space::cuda; }
  /// The same backend with the plain kernels.
  [[nodiscard]] Backend plain() const { return {space, Schedule::plain}; }
  bool operator==(const Backend&) const = default;
};

/// The backends of this build, slowest first.
std::vector<Backend> backends();
/// The last of `backends()`.
Backend fastest();

/// Such as "cuda", or "cuda:plain" with the plain schedule.
std::string name(Backend backend);

/// The reverse of `name`; "plain" alone is the fastest backend with that schedule. Throws
/// InvalidArgument if this build has no such backend.
Backend parse_backend(std::string_view text);

/// Whether `text` is the `name` of a backend of this build.
bool has_backend(std::string_view text);

/// Why a build for CUDA cannot run here; empty if it can, or if the build is for the CPU. It starts
/// CUDA.
std::string gpu_fault();

/// The instructions that the CPU backends use here: "baseline", "avx2" or "avx512".
std::string_view simd_level();

/// The processor or card that `backend` runs on. Needs a ScopeGuard.
std::string describe(Backend backend);

/// The version of the Kokkos that the library was built with.
std::string kokkos_version();

/// Whether `error` reports a failed allocation, of the host's memory or a backend's.
bool is_out_of_memory(const std::exception& error);

/// Whether `address` is in a GPU's memory, which without CUDA it never is. It needs a ScopeGuard.
bool is_on_gpu(const void* address);
/// The CUDA stream on which jobs run, or 0 without CUDA. It needs a ScopeGuard.
std::uintptr_t cuda_stream();

/// Copies to the host from wherever `from` lies, after the jobs queued so far.
void fetch_bytes(std::span<const std::byte> from, void* to);

/// A copy of `values` on the host, taken after the jobs queued so far.
template <class T>
std::vector<T> fetch(std::span<const T> values) {
  std::vector<T> copy(values.size());
  fetch_bytes(std::as_bytes(values), copy.data());
  return copy;
}

/// Jobs keep their temporary memory, so that a repeated one allocates none. This frees all of it
/// that no job or object is using.
void release_memory();

/// Keeps Kokkos running, unless it already was. Jobs run, and the objects that they return are
/// destroyed, while one exists.
class ScopeGuard {
 public:
  /// Takes as many of `threads` as can be had; 0 leaves the count to OpenMP.
  explicit ScopeGuard(int threads = 0);
  ScopeGuard(const ScopeGuard&) = delete;
  ScopeGuard& operator=(const ScopeGuard&) = delete;
  ~ScopeGuard();

 private:
  bool owns_kokkos_;
};

/// Puts the GPU jobs that this thread runs in its scope in order with the caller's `stream`, a
/// cudaStream_t: after what that holds now, and before what it gets after the scope. A job of
/// linear algebra or of a bank whose arrays are all on the GPU then returns without waiting.
class OnStream {
 public:
  explicit OnStream(std::uintptr_t stream);
  OnStream(const OnStream&) = delete;
  OnStream& operator=(const OnStream&) = delete;
  ~OnStream();

  /// Whether this thread is in the scope of one.
  static bool is_active();

 private:
  std::uintptr_t stream_;
};

}  // namespace isokern::runtime
