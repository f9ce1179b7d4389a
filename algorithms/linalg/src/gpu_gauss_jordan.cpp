// The size classes of Gauss-Jordan elimination on a GPU.

#include "schedules.hpp"
#include "team/gauss_jordan_panels.hpp"
#include "team/gauss_jordan_registers.hpp"

namespace isokern::linalg::detail {

template <class Exec, class Real>
void eliminate_on_gpu(const Exec& exec, const Sizes<Exec>& sizes, const GaussJordan<Real>& problem,
                      Workspace<Exec>& workspace) {
  using Kokkos::LaunchBounds;
  constexpr int lanes = default_lanes<Exec>;
  for_each_part<Real>(sizes, 128, [&](const Queue& part) {
    gauss_jordan_in_panels<lanes, 32, 64>(exec, part, problem, workspace);
  });
  // A team has as many parts as the largest matrix of its queue needs.
  for (int up_to = 128; up_to > 32; up_to -= 32) {
    GaussJordanInRegisters<Real, 32, 4>{sizes.queue(up_to - 32, up_to), problem}
        .template launch<lanes, LaunchBounds<512, 1>>(exec);
  }
  GaussJordanInRegisters<Real, 32, 1>{sizes.queue(16, 32), problem}
      .template launch<lanes, LaunchBounds<128, 4>>(exec);
  GaussJordanInRegisters<Real, 16, 1>{sizes.queue(8, 16), problem}
      .template launch<lanes, LaunchBounds<128, 6>>(exec);
  GaussJordanInRegisters<Real, 8, 1>{sizes.queue(-1, 8), problem}
      .template launch<lanes, LaunchBounds<128, 8>>(exec);
}

template void eliminate_on_gpu(const Kokkos::Cuda&, const Sizes<Kokkos::Cuda>&,
                               const GaussJordan<float>&, Workspace<Kokkos::Cuda>&);
template void eliminate_on_gpu(const Kokkos::Cuda&, const Sizes<Kokkos::Cuda>&,
                               const GaussJordan<double>&, Workspace<Kokkos::Cuda>&);

}  // namespace isokern::linalg::detail
