// The clusters of one small event, in which one pixel is read out twice.
#include <iostream>
#include <isokern/pixel/clusters.hpp>

int main(int argc, char** argv) {
  using namespace isokern;
  using Exec = Kokkos::DefaultExecutionSpace;
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Exec exec;
  Workspace<Exec> workspace;

  pixel::DigiTable event;
  event.add(0, 10, 10, 500);  // Module, row, column, charge.
  event.add(0, 11, 11, 700);
  event.add(1, 3, 4, 200);
  event.add(1, 3, 4, 100);
  event.end_event();

  const pixel::Detector<Exec> detector(exec, std::vector<pixel::Module>(2));
  pixel::ClusterOptions options;
  options.duplicates = pixel::DuplicatePolicy::sum;
  pixel::Clusters<Exec> clusters;
  if (!find_clusters(exec, upload(exec, event), detector, options, clusters, workspace).ok())
    return 1;
  for (const auto charge : to_host(exec, clusters.charge)) std::cout << charge << ' ';
  std::cout << '\n';  // Prints: 1200 300
}
