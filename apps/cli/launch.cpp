#include "cli/launch.hpp"

#include <sched.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <isokern/core/error.hpp>
#include <string_view>
#include <thread>

#ifdef ISOKERN_MPI
#include <isokern/distributed/mpi.hpp>
#endif

namespace isokern::cli {

#ifdef ISOKERN_MPI
Launch::Launch() {
  const auto is_set = [](const char* name) { return std::getenv(name) != nullptr; };
  if (std::ranges::none_of(std::array{"OMPI_COMM_WORLD_SIZE", "PMIX_RANK", "PMI_SIZE"}, is_set))
    return;
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  auto world = std::make_unique<distributed::Mpi>(MPI_COMM_WORLD);
  ranks_on_node_ = world->ranks_on_node();
  ranks_ = std::move(world);
}

Launch::~Launch() {
  if (!ranks_) return;
  // A launcher ends all ranks when one exits with a failure, so none may until rank 0 has said why.
  MPI_Barrier(MPI_COMM_WORLD);
  ranks_.reset();
  MPI_Finalize();
}
#else
Launch::Launch() {
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    const char* size = std::getenv(name);
    detail::require(size == nullptr || std::string_view(size) == "1",
                    "this build has no MPI, so each rank would do the whole job; run it alone, or "
                    "build it from source with MPI");
  }
}

Launch::~Launch() = default;
#endif

int Launch::default_threads() const {
  if (ranks_on_node_ == 1 || std::getenv("OMP_NUM_THREADS") != nullptr) return 0;
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof(allowed), &allowed);
  const int part = static_cast<int>(std::thread::hardware_concurrency()) / ranks_on_node_;
  return std::max(std::min(part, CPU_COUNT(&allowed)), 1);
}

}  // namespace isokern::cli
