// Pairs in a periodic box of side 8, on a cubic lattice of spacing 1.
#include <iostream>
#include <isokern/sky/pair_counts.hpp>

int main(int argc, char** argv) {
  using namespace isokern;
  using Exec = Kokkos::DefaultExecutionSpace;
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Exec exec;
  Workspace<Exec> workspace;

  const Kokkos::View<double* [3]> xyz("xyz", 512);
  const auto host = Kokkos::create_mirror_view(xyz);
  for (int k = 0; k < 512; ++k) {
    for (int axis = 0; axis < 3; ++axis) host(k, axis) = (k >> 3 * axis) % 8;
  }
  Kokkos::deep_copy(xyz, host);
  const auto column = [&](int axis) { return Kokkos::subview(xyz, Kokkos::ALL, axis); };
  const sky::Catalogue<Exec> points(exec, {.x = column(0), .y = column(1), .z = column(2)},
                                    workspace);

  // Each point has 6 neighbours at 1, 12 at the root of 2, and 8 at the root of 3.
  const auto bins = sky::Bins::r({0.5, 1.2, 1.5, 1.8}, {.box = {{8, 8, 8}}});
  const sky::PairTotals pairs = sky::total_pairs(exec, points, bins, {}, workspace);
  for (std::size_t bin = 0; bin < bins.size(); ++bin) std::cout << pairs.count(bin) << ' ';
  std::cout << '\n';  // Prints: 1536 3072 2048
}
