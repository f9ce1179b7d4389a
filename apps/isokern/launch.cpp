#include "launch.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <isokern/runtime/detail/launcher.hpp>
#include <thread>

#include "io/workers.hpp"

#ifdef ISOKERN_MPI
#include <isokern/distributed/mpi.hpp>
#endif

namespace isokern::cli {

#ifdef ISOKERN_MPI
namespace {

/// MPI waits in silence until every rank has come, and in a launched script some never may.
void start_mpi() {
  std::promise<void> started;
  const std::jthread notice([waiting = started.get_future()] {
    if (waiting.wait_for(std::chrono::seconds(30)) == std::future_status::ready) return;
    std::fputs(
        "isokern: waiting for the other ranks; if they do not make this call, give --alone\n",
        stderr);
  });
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  started.set_value();
}

}  // namespace

Launch::Launch(bool alone) {
  const auto started_by = launcher::detect(alone);
  if (!started_by) return;
  if (!started_by->serves_mpi) {
    launcher::require_one_process(
        *started_by, "it offers MPI no way to connect them, as mpirun and srun --mpi=pmix do");
    return;
  }
  if (!launcher::claim_rank()) {
    is_later_call_ = started_by->processes > 1;
    return;
  }
  start_mpi();
  auto world = std::make_unique<distributed::Mpi>(MPI_COMM_WORLD);
  node_ = world->first_rank_on_node();
  ranks_on_node_ = world->ranks_on_node();
  world_.ranks = std::move(world);
  if (ranks().size() > 1) return;
  launcher::require_one_process(
      *started_by, "this build's MPI connects them only if its own mpirun starts them");
}

Launch::World::~World() {
  if (!ranks) return;
  // A launcher ends all ranks when one exits with a failure, so none may until rank 0 has said why.
  MPI_Barrier(MPI_COMM_WORLD);
  ranks.reset();
  MPI_Finalize();
}
#else
Launch::Launch(bool alone) {
  if (const auto started_by = launcher::detect(alone)) {
    launcher::require_one_process(*started_by, "this build has no MPI");
  }
}

Launch::World::~World() = default;
#endif

int Launch::default_threads() const {
  if (ranks_on_node_ == 1 || std::getenv("OMP_NUM_THREADS") != nullptr) return 0;
  const int part = static_cast<int>(std::thread::hardware_concurrency()) / ranks_on_node_;
  return std::max(std::min(part, io::usable_cores()), 1);
}

}  // namespace isokern::cli
