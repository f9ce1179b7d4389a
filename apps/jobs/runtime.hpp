#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace isokern::jobs {

enum class Backend { serial, openmp, cuda };

/// The backends of this build, slowest first.
std::vector<Backend> backends();

std::string_view name(Backend backend);

/// Throws InvalidArgument unless this build has a backend called `text`.
Backend parse_backend(std::string_view text);

/// The processor or card that `backend` runs on. Needs a Runtime.
std::string describe(Backend backend);

std::string kokkos_version();

/// Keeps Kokkos running, unless it already was. Jobs run, and the objects that they return are
/// destroyed, while one exists and on the thread that made it.
class Runtime {
 public:
  /// `threads` of 0 leaves the count to OpenMP.
  explicit Runtime(int threads = 0);
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime();

 private:
  bool owns_kokkos_;
};

}  // namespace isokern::jobs
