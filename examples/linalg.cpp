// Inverts a batch of mixed sizes in place. The last matrix is singular, and fails alone.
#include <iostream>
#include <isokern/linalg/invert.hpp>

int main(int argc, char** argv) {
  using namespace isokern;
  using Exec = Kokkos::DefaultExecutionSpace;
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Exec exec;
  Workspace<Exec> workspace;

  const linalg::Sizes<Exec> sizes(exec, std::vector{1, 2, 2});
  const auto values = to_device(exec, std::vector<double>{4, 0, 2, -8, 0, 1, 1, 1, 1});
  const auto status = allocate<linalg::Status>(exec, "status", sizes.count());
  linalg::invert<double>(exec, sizes, {values}, {}, {{values}, status}, workspace);

  for (const double value : to_host(exec, values)) std::cout << value << ' ';
  std::cout << name(to_host(exec, status)[2].outcome) << '\n';
  // Prints: 0.25 0 -0.125 0.5 0 nan nan nan nan singular
}
