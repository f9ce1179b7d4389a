#pragma once

// Jobs take arrays as spans. Unless one is said to be on the host, it may lie in the memory of the
// GPU, where the CUDA backend uses it in place. A job returns when its results are complete.

#include <cstddef>
#include <cstdint>
#include <exception>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace isokern::runtime {

enum class Backend { serial, openmp, cuda };

/// The backends of this build, slowest first.
std::vector<Backend> backends();

std::string_view name(Backend backend);

/// Throws InvalidArgument unless this build has a backend called `text`.
Backend parse_backend(std::string_view text);

/// The processor or card that `backend` runs on. Needs a ScopeGuard.
std::string describe(Backend backend);

std::string kokkos_version();

/// Whether `error` reports a failed allocation, of the host's memory or a backend's.
bool is_out_of_memory(const std::exception& error);

/// These need a ScopeGuard too. Without CUDA nothing is on a GPU, and the stream and the device are
/// 0.
bool is_on_gpu(const void* address);
std::uintptr_t cuda_stream();
int cuda_device();

/// Copies to the host from wherever `from` lies.
void fetch_bytes(std::span<const std::byte> from, void* to);

template <class T>
std::vector<T> fetch(std::span<const T> values) {
  std::vector<T> copy(values.size());
  fetch_bytes(std::as_bytes(values), copy.data());
  return copy;
}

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

}  // namespace isokern::runtime
