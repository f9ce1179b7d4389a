// Inverts the user's own Views, in whatever layout the backend prefers, and a subview of them.
#include <iostream>
#include <isokern/linalg/invert.hpp>

int main(int argc, char** argv) {
  using namespace isokern;
  using Exec = Kokkos::DefaultExecutionSpace;
  using Kokkos::ALL;
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Exec exec;
  Workspace<Exec> workspace;

  const Kokkos::View<double***> a("a", 1000, 6, 6);
  const Kokkos::View<linalg::Status*> status("status", 1000);
  for (int i = 0; i < 6; ++i) Kokkos::deep_copy(exec, Kokkos::subview(a, ALL, i, i), 4.0);
  linalg::invert(exec, a, a, status, workspace);

  const auto corner = Kokkos::subview(a, ALL, std::pair(0, 3), std::pair(0, 3));
  linalg::invert(exec, corner, corner, status, workspace);

  exec.fence();
  const auto host = Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), a);
  std::cout << host(999, 0, 0) << ' ' << host(999, 5, 5) << '\n';  // Prints: 4 0.25
}
