#pragma once

// Deals a batch to the threads of a CPU backend.

#include <isokern/core/detail/launch.hpp>
#include <isokern/core/workspace.hpp>
#include <isokern/linalg/batch.hpp>

#include "schedule.hpp"

namespace isokern::linalg::detail::cpu {

/// Calls `work(part, scratch)` on parts of `batch` matrices. Each thread has `bytes` of scratch,
/// and takes the next part until none is left.
template <class Exec, class Work>
void share_queue(const char* label, const Exec& exec, const Queue& queue, std::int64_t batch,
                 std::size_t bytes, const Work& work, Workspace<Exec>& workspace) {
  const std::int64_t threads = min<std::int64_t>(concurrency(exec), ceil_div(queue.count, batch));
  bytes = round_up(bytes, vector_alignment);
  WorkspaceScope<Exec> scope(exec, workspace);
  std::byte* scratch = scope.template take<std::byte>(threads * bytes + vector_alignment).data();
  scratch += -reinterpret_cast<std::uintptr_t>(scratch) % vector_alignment;
  std::int64_t next = 0;
  for_each_task(label, exec, threads, [&](std::int64_t thread) {
    for (std::int64_t start = 0; (start = atomic_add(&next, batch)) < queue.count;) {
      work(Queue{queue.items, queue.first + start, min(batch, queue.count - start), queue.largest},
           scratch + thread * bytes);
    }
  });
}

/// The same for all of a batch, where `bytes_for(n)` is the scratch for matrices of up to n rows.
template <class Exec, class Bytes, class Work>
void share_batch(const char* label, const Exec& exec, const Sizes<Exec>& sizes,
                 const Bytes& bytes_for, const Work& work, Workspace<Exec>& workspace) {
  const auto share = [&](int above, int up_to, int batch) {
    const Queue queue = queue_of(sizes, above, up_to);
    if (queue.count != 0)
      share_queue(label, exec, queue, batch, bytes_for(queue.largest), work, workspace);
  };
  constexpr int small = 32;
  // Every thread gets scratch for its queue's largest matrix, so large ones go in classes.
  constexpr int large = 512;
  int up_to = sizes.largest();
  for (; up_to > large; up_to /= 2) share(up_to / 2, up_to, 1);
  share(small, max(up_to, small), 1);
  share(-1, small, 64);
}

}  // namespace isokern::linalg::detail::cpu
