#include "batch.hpp"
#include "expansion.hpp"
#include "layer_graph.hpp"
#include "stages.hpp"
#include "triplet_cuts.hpp"

namespace isokern::pixel {
namespace detail {
namespace {

struct LayerCuts {
  double theta_squared;  ///< If a triplet's second hit is in this layer.
  double max_dca;        ///< If its first is.
  std::int64_t pairs;    ///< That start here.
};

/// The source of an Expansion whose items are inner doublets.
struct ConnectionSource {
  const float* x;
  const float* y;
  const float* z;
  const float* r;
  const std::uint16_t* layer;
  const Doublet* doublets;
  Length doublet_count;
  const DoubletRun* runs;
  int rows;
  const LayerCuts* layers;
  double min_pt;
  double max_curvature;
  std::uint32_t* offsets;  ///< Between the passes, each doublet's count.
  Connection* connections;

  [[nodiscard]] ISOKERN_INLINE Point point(std::uint32_t hit) const { return {x[hit], y[hit]}; }

  /// Calls `visit(outer)` for each doublet that may follow `inner`, in rising order.
  template <class Visit>
  ISOKERN_INLINE void each_follower(int inner, const Visit& visit) const {
    const auto [first, second] = doublets[inner];
    const LayerCuts& cuts = layers[layer[second]];
    const int pairs = static_cast<int>(cuts.pairs);
    if (pairs == 0) return;
    const RzSegment segment{r[first], z[first], min_pt * (double{r[second]} - r[first]),
                            min_pt * (double{z[second]} - z[first]), cuts.theta_squared};
    for (int row = 0; row < pairs; ++row) {
      const DoubletRun run = runs[std::int64_t{second} * rows + row];
      for (std::uint32_t outer = run.begin; outer < run.end; ++outer) {
        const std::uint32_t third = doublets[outer].outer;
        if (segment.is_aligned_with(r[third], z[third]) &&
            is_circle_from_beam(point(first), point(second), point(third), max_curvature,
                                layers[layer[first]].max_dca)) {
          visit(outer);
        }
      }
    }
  }

  struct Part {
    const ConnectionSource& source;
    Range items;
    bool is_last;

    [[nodiscard]] ISOKERN_INLINE std::int64_t count(int inner) const {
      std::uint32_t followers = 0;
      source.each_follower(inner, [&](std::uint32_t /*outer*/) { ++followers; });
      return source.offsets[inner] = followers;
    }

    [[nodiscard]] ISOKERN_INLINE std::int64_t recount(int inner) const {
      return source.offsets[inner];
    }

    [[nodiscard]] ISOKERN_INLINE std::int64_t write(int inner, std::int64_t place) const {
      const std::int64_t followers = recount(inner);
      source.offsets[inner] = static_cast<std::uint32_t>(place);
      if (followers == 0) return 0;
      source.each_follower(inner, [&](std::uint32_t outer) {
        source.connections[place++] = {static_cast<std::uint32_t>(inner), outer};
      });
      return followers;
    }

    ISOKERN_INLINE void placed(std::int64_t /*begin*/, std::int64_t end) const {
      if (is_last) source.offsets[source.doublet_count.get()] = static_cast<std::uint32_t>(end);
    }
  };

  [[nodiscard]] ISOKERN_INLINE Part part(int index, int parts) const {
    return {*this, items_of_part({0, static_cast<int>(doublet_count.get())}, index, parts),
            index == parts - 1};
  }
};

std::vector<LayerCuts> cuts_by_layer(const ConnectionOptions& options,
                                     std::span<const LayerPair> pairs, int layers,
                                     std::span<const int> barrel) {
  const std::vector<int> starting = pairs_by_inner_layer(pairs, layers);
  std::vector<LayerCuts> cuts;
  for (int layer = 0; layer < layers; ++layer) {
    const int rank = barrel_rank(barrel, layer);
    const double theta = rank >= 0 ? options.theta_barrel : options.theta_disc;
    cuts.push_back(
        {theta * theta, rank == 0 ? options.max_dca_first : options.max_dca, starting[layer]});
  }
  return cuts;
}

}  // namespace

template <class Exec>
void queue_connections(Pipeline<Exec>& pipeline, const Hits<Exec>& hits,
                       const Doublets<Exec>& doublets, const ConnectionOptions& options,
                       Connections<Exec>& connections) {
  const Exec& exec = pipeline.exec();
  check_options(options);
  check_doublets_of(hits, doublets);
  check_list("doublets", doublets.list.size());
  connections.offsets.resize(exec, doublets.list.size() + 1);
  connections.killed.resize(exec, 0);
  ConnectionSource source{
      hits.x.data(),
      hits.y.data(),
      hits.z.data(),
      hits.r.data(),
      hits.layer.data(),
      doublets.list.data(),
      pipeline.length(doublet_list, doublets.list.size()),
      doublets.runs.data(),
      runs_per_hit(doublets.pairs, hits.layers),
      connections.plans.hold(
          exec, cuts_by_layer(options, doublets.pairs, hits.layers, hits.barrel_layers)),
      options.min_pt,
      options.max_curvature,
      connections.offsets.data(),
      nullptr};
  Expansion expansion(pipeline, connection_list, source.doublet_count);
  const std::int64_t room = expansion.count("isokern::pixel::connect_doublets::count", source);
  check_list("connections", room);
  connections.list.resize(exec, room);
  source.connections = connections.list.data();
  expansion.write("isokern::pixel::connect_doublets::write", source);
}

}  // namespace detail

template <class Exec>
void connect_doublets(const Exec& exec, const Hits<Exec>& hits, const Doublets<Exec>& doublets,
                      const ConnectionOptions& options, Connections<Exec>& connections,
                      Workspace<Exec>& workspace) {
  const detail::Region region("isokern::pixel::connect_doublets");
  detail::Pipeline pipeline(exec, workspace);
  detail::queue_connections(pipeline, hits, doublets, options, connections);
}

#define ISOKERN_INSTANTIATE(Exec)                                                          \
  template void detail::queue_connections(Pipeline<Exec>&, const Hits<Exec>&,              \
                                          const Doublets<Exec>&, const ConnectionOptions&, \
                                          Connections<Exec>&);                             \
  template void connect_doublets(const Exec&, const Hits<Exec>&, const Doublets<Exec>&,    \
                                 const ConnectionOptions&, Connections<Exec>&, Workspace<Exec>&);
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::pixel
