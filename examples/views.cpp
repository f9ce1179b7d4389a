// Inverts the user's own Views, in whatever layout the backend prefers, and a subview of them.
#include <iostream>
#include <isokern/linalg/invert.hpp>

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);

  const Kokkos::View<double***> a("a", 1000, 6, 6);  // A thousand matrices of 6 x 6.
  for (int i = 0; i < 6; ++i) Kokkos::deep_copy(Kokkos::subview(a, Kokkos::ALL, i, i), 4.0);
  const Kokkos::View<isokern::linalg::Status*> status("status", 1000);  // Says which ones failed.
  isokern::Workspace<Kokkos::DefaultExecutionSpace> workspace;
  isokern::linalg::invert(Kokkos::DefaultExecutionSpace(), a, a, status, workspace);  // In place.

  const Kokkos::DefaultExecutionSpace exec;
  const auto corner = Kokkos::subview(a, Kokkos::ALL, std::pair(0, 3), std::pair(0, 3));
  isokern::linalg::invert(exec, corner, corner, status, workspace);

  exec.fence();
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), a);
  std::cout << host(999, 0, 0) << ' ' << host(999, 5, 5) << '\n';  // Prints: 4 0.25
}
