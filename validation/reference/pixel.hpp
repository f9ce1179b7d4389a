#pragma once

// The pixel chain for one event, with maps, a flood fill and every pair of hits. It takes only
// plain records from the library.

#include <cstdint>
#include <isokern/pixel/types.hpp>
#include <map>
#include <vector>

namespace isokern::reference {

struct Digi {
  std::uint32_t module;
  int row;
  int col;
  std::int64_t charge;
};

struct Link {
  std::uint32_t module;
  int row;
  int col;
  std::uint64_t particle;
};

struct Cluster {
  std::uint32_t module = 0;
  std::int64_t first_digi = 0;
  std::int64_t charge = 0;
  pixel::Box box{};
  std::vector<Digi> pixels;
};

struct Clustering {
  std::int64_t first_fault = -1;
  std::vector<std::uint8_t> keep;
  std::map<std::uint32_t, pixel::Repeats> repeats;  ///< Of the modules that have any.
  std::vector<std::int32_t> of_digi;
  std::vector<Cluster> clusters;
};

Clustering flood_fill(const std::vector<Digi>& digis, const std::vector<pixel::Module>& modules,
                      const pixel::ClusterOptions& options);

/// For each cluster, its particles in order of rank.
std::vector<std::vector<pixel::Share>> rank_particles(const std::vector<Cluster>& clusters,
                                                      const std::vector<Link>& links);

struct Position {
  double local_x, local_y, x, y, z;
};

Position locate(const Cluster& cluster, const pixel::Module& module,
                const pixel::HitOptions& options);

/// What a hit takes from its cluster besides a position.
struct Shape {
  double sigma_x, sigma_y;
  int length;
  std::uint32_t least_pixel;
};

Shape shape_of(const Cluster& cluster, const pixel::Module& module);

struct Hit {
  int layer;
  double z;
  double r;
  int iphi;
};

std::vector<pixel::Doublet> try_every_pair(const std::vector<Hit>& hits,
                                           const pixel::LayerPair& pair,
                                           const pixel::DoubletOptions& options);

}  // namespace isokern::reference
