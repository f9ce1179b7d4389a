#pragma once

namespace isokern {

/// Which kernels do a call's work. The results have the same bits either way.
enum class Schedule {
  /// Those tuned for the backend. Where it has none, or they would gain little, the plain ones.
  tuned,
  /// The statement of each algorithm in plain Kokkos.
  plain,
};

}  // namespace isokern
