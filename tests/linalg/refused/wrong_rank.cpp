#include <isokern/linalg/invert.hpp>

using Exec = Kokkos::DefaultExecutionSpace;

void invert(const Kokkos::View<double**>& a, isokern::Workspace<Exec>& workspace) {
  isokern::linalg::invert(Exec(), a, a, {}, workspace);
}
