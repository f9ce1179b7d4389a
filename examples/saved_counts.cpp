// Counts the pairs of a lattice in a periodic box, saves them, and rebins them after loading.
#include <iostream>
#include <isokern/runtime/count_files.hpp>
#include <isokern/runtime/sky.hpp>

int main() {
  using namespace isokern;
  const runtime::ScopeGuard guard;
  std::vector<double> x, y, z;
  for (int k = 0; k < 1000; ++k) {
    x.push_back(k % 10);
    y.push_back(k / 10 % 10);
    z.push_back(k / 100 % 10);
  }
  const auto bins = sky::Bins::smu(sky::linear_edges(0.5, 4.5, 8), 10, {.box = {{10, 10, 10}}});
  const runtime::CorrelationJob job{.first = {{.x = x, .y = y, .z = z}}};
  count_files::save(runtime::correlate(runtime::fastest(), job, bins).counts, "lattice.h5");

  const sky::Counts wide = count_files::load("lattice.h5").rebinned(2);
  std::cout << wide.multipoles({0}).values[0] << '\n';  // Prints: 0.323534
}
