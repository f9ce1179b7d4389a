// The size classes of L D L' on a GPU.

#include "schedules.hpp"
#include "team/ldl_panels.hpp"
#include "team/ldl_registers.hpp"

namespace isokern::linalg::detail {

template <class Exec, class Real>
void eliminate_on_gpu(const Exec& exec, const Sizes<Exec>& sizes, const Ldl<Real>& problem,
                      Workspace<Exec>& workspace) {
  using Kokkos::LaunchBounds;
  constexpr int lanes = default_lanes<Exec>;
  for_each_part<Real>(sizes, 128, [&](const Queue& part) {
    ldl_in_panels<lanes, 32, 128, 1, LaunchBounds<128, 4>>(exec, part, problem, workspace);
  });
  LdlInRegisters<Real, 16, 8>{sizes.queue(64, 128), problem}
      .template launch<lanes, LaunchBounds<256, 2>>(exec);
  LdlInRegisters<Real, 8, 8>{sizes.queue(32, 64), problem}
      .template launch<lanes, LaunchBounds<64, 8>>(exec);
  LdlInRegisters<Real, 4, 8>{sizes.queue(16, 32), problem}
      .template launch<lanes, LaunchBounds<128, 3>>(exec);
  LdlInRegisters<Real, 4, 4>{sizes.queue(8, 16), problem}
      .template launch<lanes, LaunchBounds<128, 7>>(exec);
  LdlInRegisters<Real, 2, 4>{sizes.queue(-1, 8), problem}
      .template launch<lanes, LaunchBounds<128, 7>>(exec);
}

template void eliminate_on_gpu(const Kokkos::Cuda&, const Sizes<Kokkos::Cuda>&, const Ldl<float>&,
                               Workspace<Kokkos::Cuda>&);
template void eliminate_on_gpu(const Kokkos::Cuda&, const Sizes<Kokkos::Cuda>&, const Ldl<double>&,
                               Workspace<Kokkos::Cuda>&);

}  // namespace isokern::linalg::detail
