// Pairs among 41 points on a meridian, a quarter degree apart.
#include <iostream>
#include <isokern/sky/pair_counts.hpp>

int main(int argc, char** argv) {
  using namespace isokern;
  using Exec = Kokkos::DefaultExecutionSpace;
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Exec exec;
  Workspace<Exec> workspace;

  const std::vector<double> ra(41, 10.0);
  std::vector<double> dec(41);
  for (int k = 0; k < 41; ++k) dec[k] = 0.25 * k;
  const sky::Catalogue<Exec> points(exec, {to_device(exec, ra), to_device(exec, dec)}, workspace);

  const auto bins = sky::Bins::linear(0, 1, 4);
  const sky::PairTotals pairs = sky::total_pairs(exec, points, bins, {}, workspace);
  for (std::size_t bin = 0; bin < bins.size(); ++bin) std::cout << pairs.count(bin) << ' ';
  std::cout << '\n';  // Prints: 0 40 39 38
}
