#pragma once

#include <isokern/core/workspace.hpp>
#include <isokern/linalg/batch.hpp>
#include <optional>

#include "matrix_threads.hpp"

namespace isokern::linalg::detail {

/// Runs the size queues of a batch. That of the largest matrices goes to the caller's instance, and
/// the others to a second one, where they fill the gaps that it leaves. To the caller, all the work
/// is in order on its own instance.
template <class Exec>
class Queues {
 public:
  /// Matrices of over `largest` rows are left to the caller.
  Queues(const Exec& exec, const Sizes<Exec>& sizes, Workspace<Exec>& workspace, int largest)
      : exec_(exec), sizes_(sizes), largest_(largest), scope_(exec, workspace) {
    if (queue_of(sizes).items != nullptr) overlap_.emplace(exec, scope_.second_instance());
  }

  /// Launches `Kernel` on the sizes in (above, up_to]. Its registers are capped so that `Teams`
  /// teams of `Threads` threads can share a multiprocessor.
  template <class Kernel, int Threads, int Teams, class Problem>
  void launch(int above, int up_to, const Problem& problem) {
    if (above >= largest_) return;
    const Queue queue = queue_of(sizes_, above, min(up_to, largest_));
    if (queue.count == 0) return;
    Kernel{queue, problem}.template launch<default_lanes<Exec>, TeamBounds<Threads, Teams>>(
        overlap_ && queue.first != 0 ? overlap_->instance() : exec_);
  }

 private:
  const Exec& exec_;
  const Sizes<Exec>& sizes_;
  int largest_;
  WorkspaceScope<Exec> scope_;
  std::optional<typename Gpu<Exec>::Overlap> overlap_;
};

}  // namespace isokern::linalg::detail
