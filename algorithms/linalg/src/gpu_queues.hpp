#pragma once

#include <cuda_runtime.h>

#include <isokern/core/workspace.hpp>
#include <isokern/linalg/batch.hpp>
#include <stdexcept>

#include "team/group.hpp"

namespace isokern::linalg::detail {

/// Runs the size queues of a batch. That of the largest matrices goes to the caller's instance, and
/// the others to a second one, where they fill the gaps that it leaves. To the caller, all the work
/// is in order on its own instance.
class Queues {
 public:
  using Exec = Kokkos::Cuda;

  Queues(const Exec& exec, const Sizes<Exec>& sizes, Workspace<Exec>& workspace)
      : exec_(exec), sizes_(sizes), frame_(exec, workspace) {
    if (queue_of(sizes).items == nullptr) return;
    require_success(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming));
    require_success(cudaEventRecord(event_, exec.cuda_stream()));
  }
  Queues(const Queues&) = delete;
  Queues& operator=(const Queues&) = delete;

  /// A failure here is a lost device, which the next Kokkos call reports.
  ~Queues() {
    if (second_ != nullptr) {
      cudaEventRecord(event_, second_->cuda_stream());
      cudaStreamWaitEvent(exec_.cuda_stream(), event_);
    }
    if (event_ != nullptr) cudaEventDestroy(event_);
  }

  /// Launches `Kernel` on the sizes in (above, up_to]. Its registers are capped so that `Teams`
  /// teams of `Threads` threads fit on a multiprocessor.
  template <class Kernel, int Threads, int Teams, class Problem>
  void launch(int above, int up_to, const Problem& problem) {
    const Queue queue = queue_of(sizes_, above, up_to);
    if (queue.count == 0) return;
    Kernel{queue, problem}
        .template launch<default_lanes<Exec>, Kokkos::LaunchBounds<Threads, Teams>>(
            queue.first == 0 ? exec_ : second());
  }

 private:
  static void require_success(cudaError_t error) {
    if (error != cudaSuccess) throw std::runtime_error(cudaGetErrorString(error));
  }

  const Exec& second() {
    if (second_ == nullptr) {
      std::optional<Exec>& kept = frame_.second_instance();
      if (!kept) kept = Kokkos::Experimental::partition_space(exec_, 1)[0];
      require_success(cudaStreamWaitEvent(kept->cuda_stream(), event_));
      second_ = &*kept;
    }
    return *second_;
  }

  const Exec& exec_;
  const Sizes<Exec>& sizes_;
  Frame<Exec> frame_;
  cudaEvent_t event_ = nullptr;
  const Exec* second_ = nullptr;
};

}  // namespace isokern::linalg::detail
