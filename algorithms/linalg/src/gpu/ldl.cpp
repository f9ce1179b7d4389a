// The size classes of L D L' on a GPU. Each shape is the fastest of several timed on an H200.

#include "../schedules.hpp"
#include "ldl_panels.hpp"
#include "ldl_registers.hpp"
#include "queues.hpp"

namespace isokern::linalg::detail {
namespace {

template <class Real, bool StoresFactors>
struct InRegisters {
  template <int Grid, int Tile, int WorkersPerThread = 1>
  using Kernel = LdlInRegisters<Real, StoresFactors, Grid, Tile, WorkersPerThread>;

  template <class Exec>
  static void launch(Queues<Exec>& queues, const Ldl<Real>& problem) {
    constexpr bool single = sizeof(Real) == 4;
    queues.template launch<Kernel<16, 12>, 256, single ? 2 : 1>(144, 192, problem);
    queues.template launch<Kernel<16, 9>, 256, single ? 3 : 2>(128, 144, problem);
    using UpTo128 = std::conditional_t<single, Kernel<8, 16>, Kernel<16, 8, 2>>;
    queues.template launch<UpTo128, UpTo128::threads, single ? 4 : 2>(96, 128, problem);
    queues.template launch<Kernel<8, 12>, 64, single ? 6 : 4>(72, 96, problem);
    queues.template launch<Kernel<8, 9>, 64, single ? 10 : 6>(64, 72, problem);
    queues.template launch<Kernel<8, 8, single ? 2 : 1>, single ? 128 : 64, single ? 3 : 8>(
        48, 64, problem);
    queues.template launch<Kernel<4, 12>, 128, single ? 3 : 2>(40, 48, problem);
    queues.template launch<Kernel<4, 10>, 128, single ? 4 : 2>(32, 40, problem);
    queues.template launch<Kernel<4, 8>, 128, single ? 5 : 3>(StoresFactors ? 20 : 24, 32, problem);
    if constexpr (!StoresFactors) {
      queues.template launch<Kernel<4, 6>, 128, single ? 6 : 4>(20, 24, problem);
    }
    queues.template launch<Kernel<4, 5>, 128, single ? 7 : 5>(18, 20, problem);
    queues.template launch<Kernel<2, 9>, 128, single ? 4 : 2>(16, 18, problem);
    queues.template launch<Kernel<2, 8>, 128, single ? 5 : 3>(8, 16, problem);
    queues.template launch<Kernel<2, 4>, 128, single ? 7 : 5>(4, 8, problem);
    queues.template launch<Kernel<2, 2>, 128, 8>(-1, 4, problem);
  }
};

}  // namespace

template <class Exec, class Real>
void eliminate_on_gpu(const Exec& exec, const Sizes<Exec>& sizes, const Ldl<Real>& problem,
                      Workspace<Exec>& workspace) {
  using InPanels = LdlInPanels<default_lanes<Exec>, 32, 128>;
  const bool tensor_cores = sizes.largest() > 128 && may_use_tensor_cores<Real>(exec);
  const int most_in_registers = tensor_cores ? 128 : 192;
  Queues queues(exec, sizes, workspace, most_in_registers);
  for_each_part(
      sizes, most_in_registers, InPanels::template bytes_each<Real>,
      [&](const Queue& part) { InPanels::run(exec, part, problem, tensor_cores, workspace); });
  if (problem.factors.data != nullptr) return InRegisters<Real, true>::launch(queues, problem);
  InRegisters<Real, false>::launch(queues, problem);
}

#define ISOKERN_INSTANTIATE(Exec)                                                     \
  template void eliminate_on_gpu(const Exec&, const Sizes<Exec>&, const Ldl<float>&,  \
                                 Workspace<Exec>&);                                   \
  template void eliminate_on_gpu(const Exec&, const Sizes<Exec>&, const Ldl<double>&, \
                                 Workspace<Exec>&);
ISOKERN_FOR_EACH_GPU(ISOKERN_INSTANTIATE)

}  // namespace isokern::linalg::detail
