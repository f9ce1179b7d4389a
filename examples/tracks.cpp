// One particle's hits in four barrel layers, and the track that is fitted to them.
#include <cmath>
#include <iomanip>
#include <iostream>
#include <isokern/pixel/hit_table.hpp>
#include <isokern/pixel/tracks.hpp>

int main(int argc, char** argv) {
  using namespace isokern;
  using Exec = Kokkos::DefaultExecutionSpace;
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const Exec exec;
  Workspace<Exec> workspace;

  pixel::TrackOptions options;
  options.fit.field = 2 * pixel::gev_per_tesla_cm;
  const double radius = 1.5 / options.fit.field;  // Of a particle of 1.5 GeV.
  std::vector<float> x, y, z;
  for (const double r : {3, 7, 11, 16}) {
    const double turn = std::asin(r / (2 * radius));
    x.push_back(static_cast<float>(r * std::cos(0.4 - turn)));
    y.push_back(static_cast<float>(r * std::sin(0.4 - turn)));
    z.push_back(static_cast<float>(1 + 2 * radius * turn * std::sinh(0.7)));
  }
  pixel::MeasuredHits<Exec> measured;
  measured.event_offsets = {0, 4};
  measured.layer = to_device(exec, std::vector<std::uint16_t>{0, 1, 2, 3});
  measured.x = to_device(exec, x);
  measured.y = to_device(exec, y);
  measured.z = to_device(exec, z);

  const pixel::Detector<Exec> no_geometry(0);
  const std::vector<pixel::LayerPair> pairs = pixel::cms_phase1_pairs();
  pixel::Hits<Exec> hits;
  pixel::Doublets<Exec> doublets;
  pixel::Connections<Exec> connections;
  pixel::Tracks<Exec> tracks;
  order_hits(exec, measured, no_geometry, {}, hits, workspace);
  find_doublets(exec, hits, pairs, {}, doublets, workspace);
  connect_doublets(exec, hits, doublets, options.connections, connections, workspace);
  apply_fishbone(exec, hits, doublets, options.fishbone, connections, workspace);
  find_ntuplets(exec, hits, doublets, connections, options.ntuplets, tracks, workspace);
  fit_tracks(exec, hits, no_geometry, options.fit, tracks, workspace);
  select_tracks(exec, hits, doublets, options.quality, tracks, workspace);

  const auto fates = to_host(exec, tracks.fate);
  const auto fits = to_host(exec, tracks.fit);
  for (std::size_t k = 0; k < fates.size(); ++k) {
    if (fates[k] != pixel::Fate::good) continue;
    std::cout << std::setprecision(3) << fits[k].pt << ' ' << fits[k].eta << ' ' << fits[k].charge
              << '\n';  // Prints: 1.5 0.7 1
  }
}
