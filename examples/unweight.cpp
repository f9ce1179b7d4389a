// Keeps exactly 100 of 100,000 events, which arrive in batches.
#include <iostream>
#include <isokern/unweight/unweighter.hpp>

int main(int argc, char** argv) {
  using namespace isokern::unweight;
  using Exec = Kokkos::DefaultExecutionSpace;
  const Kokkos::ScopeGuard kokkos(argc, argv);

  Unweighter<Exec> stream(Exec(), {.rule = ExactCount{100}, .seed = 1});
  std::vector<double> matrix_elements(1000);
  for (int k = 0; k < 1000; ++k) matrix_elements[k] = k;
  const std::vector<float> jacobians(1000, 2);
  for (int batch = 0; batch < 100; ++batch) {
    // A generator need only write out the survivors that this returns.
    stream.push({std::vector{on_host(matrix_elements), on_host(jacobians)}});
  }
  const Sample sample = stream.finish();
  std::cout << sample.index.size() << ' ' << sample.statistics.cross_section() << '\n';
  // Prints: 100 999
}
