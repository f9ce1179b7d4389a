#pragma once

namespace isokern::detail {

/// Lets tests reach, with small inputs and no GPU, the paths of large ones. No result depends on
/// it.
struct TestKnobs {
  /// The threads of each team on a host.
  int team_threads = 1;
  /// If not 0, caps the scratch that a kernel plans for, so that it overflows into global memory.
  int scratch_bytes = 0;
  /// Has CUDA sort as other GPUs do, without CUB.
  bool plain_sort = false;
};

/// Those of the calls that this thread makes.
inline thread_local TestKnobs test_knobs;

}  // namespace isokern::detail
