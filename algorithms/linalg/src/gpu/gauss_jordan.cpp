// The size classes of Gauss-Jordan elimination on a GPU. Each shape is the fastest of several timed
// on an H200.

#include "../schedules.hpp"
#include "gauss_jordan_panels.hpp"
#include "gauss_jordan_registers.hpp"
#include "gauss_jordan_staged.hpp"
#include "queues.hpp"

namespace isokern::linalg::detail {
namespace {

template <class Real, Task Does>
struct InRegisters {
  template <int Columns, int MostParts, int WorkersPerThread = 1>
  using Kernel = GaussJordanInRegisters<Real, Does, Columns, MostParts, WorkersPerThread>;

  /// Staged if that pays.
  template <int Columns, int WorkersPerThread, int Teams, class Exec>
  static void launch_small(Queues<Exec>& queues, int above, const GaussJordan<Real>& problem) {
    if (problem.out.row_major || problem.out.spacing != 1) {
      using Staged = GaussJordanStaged<Real, Does, Columns, WorkersPerThread>;
      return queues.template launch<Staged, 128, Teams>(above, Columns, problem);
    }
    queues.template launch<Kernel<Columns, 1, WorkersPerThread>, 128, Teams>(above, Columns,
                                                                             problem);
  }

  template <class Exec>
  static void launch(Queues<Exec>& queues, const GaussJordan<Real>& problem) {
    constexpr bool single = sizeof(Real) == 4;
    constexpr int rows = single ? 2 : 1;  // For each thread, where registers allow.
    queues.template launch<Kernel<64, 2>, 256, single ? 2 : 1>(96, 128, problem);
    queues.template launch<Kernel<48, 2>, 192, single ? 3 : 2>(72, 96, problem);
    queues.template launch<Kernel<36, 2>, 192, single ? 5 : 2>(64, 72, problem);
    queues.template launch<Kernel<64, 1, rows>, single ? 128 : 64, single ? 3 : 6>(48, 64, problem);
    queues.template launch<Kernel<48, 1, 2>, 128, single ? 3 : 2>(40, 48, problem);
    queues.template launch<Kernel<40, 1, 2>, 128, single ? 4 : 2>(32, 40, problem);
    launch_small<32, 1, single ? 7 : 4>(queues, 24, problem);
    launch_small<24, rows, 5>(queues, 20, problem);
    launch_small<20, 2, single ? 6 : 4>(queues, 16, problem);
    launch_small<16, rows, 6>(queues, 8, problem);
    launch_small<8, rows, Does == Task::factors ? 8 : 7>(queues, 4, problem);
    launch_small<4, rows, single ? 8 : 7>(queues, -1, problem);
  }
};

}  // namespace

template <class Exec, class Real>
void eliminate_on_gpu(const Exec& exec, const Sizes<Exec>& sizes, const GaussJordan<Real>& problem,
                      Workspace<Exec>& workspace) {
  constexpr int most_in_registers = 128;
  Queues queues(exec, sizes, workspace, most_in_registers);
  using InPanels = GaussJordanInPanels<default_lanes<Exec>, 32, 4, Exec, Real>;
  for_each_part(sizes, most_in_registers, InPanels::bytes_each, [&](const Queue& part) {
    InPanels(exec, part, problem, may_use_tensor_cores<Real>(exec), workspace).run();
  });
  with_task(problem, [&]<Task Does> { InRegisters<Real, Does>::launch(queues, problem); });
}

#define ISOKERN_INSTANTIATE(Exec)                                                             \
  template void eliminate_on_gpu(const Exec&, const Sizes<Exec>&, const GaussJordan<float>&,  \
                                 Workspace<Exec>&);                                           \
  template void eliminate_on_gpu(const Exec&, const Sizes<Exec>&, const GaussJordan<double>&, \
                                 Workspace<Exec>&);
ISOKERN_FOR_EACH_GPU(ISOKERN_INSTANTIATE)

}  // namespace isokern::linalg::detail
