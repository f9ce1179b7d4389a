#include "gauss_jordan_lanes.hpp"
#include "gauss_jordan_panels.hpp"
#include "schedule.hpp"

namespace isokern::linalg::detail::cpu::ISOKERN_SIMD_LEVEL {

template <class Real>
std::size_t scratch_bytes(const GaussJordan<Real>& /*problem*/, int largest) {
  const int small = min(largest, largest_in_lanes);
  return max(scratch_bytes_in_lanes<Real>(small), PanelElimination<Real>::scratch_bytes(largest));
}

template <class Real>
void eliminate(const GaussJordan<Real>& problem, const Queue& queue, std::byte* scratch) {
  auto* cells = reinterpret_cast<Real*>(scratch);
  for_each_run<Real>(
      queue, largest_in_lanes, [&](const Queue& run) { eliminate_run(problem, run, cells); },
      [&](const Item& item) { PanelElimination<Real>(problem, item.size, cells).run(item); });
}

template std::size_t scratch_bytes(const GaussJordan<float>&, int);
template std::size_t scratch_bytes(const GaussJordan<double>&, int);
template void eliminate(const GaussJordan<float>&, const Queue&, std::byte*);
template void eliminate(const GaussJordan<double>&, const Queue&, std::byte*);

}  // namespace isokern::linalg::detail::cpu::ISOKERN_SIMD_LEVEL
