#include <algorithm>

#include "batch.hpp"
#include "layer_graph.hpp"
#include "path_search.hpp"
#include "stages.hpp"

namespace isokern::pixel {
namespace detail {

template <class Exec>
void queue_ntuplets(Pipeline<Exec>& pipeline, const Hits<Exec>& hits,
                    const Doublets<Exec>& doublets, const Connections<Exec>& connections,
                    const NtupletOptions& options, Tracks<Exec>& tracks) {
  const Exec& exec = pipeline.exec();
  check_options(options);
  check_connections_of(hits, doublets, connections);
  const std::vector<int> heights = layer_heights(doublets.pairs, hits.layers);
  const std::vector<bool> starts =
      start_layers(options.start_layers, hits.barrel_layers, hits.layers);
  std::vector<LayerRole> roles;
  int highest = 0;
  for (int layer = 0; layer < hits.layers; ++layer) {
    roles.push_back({heights[layer], starts[layer] ? 1 : 0});
    highest = std::max(highest, heights[layer]);
  }

  const Length links = pipeline.length(connection_list, connections.list.size());
  const int least_steps = std::min(options.min_hits - 2, highest + 1);
  const PathGraph graph{
      {hits.bin_offsets.data(), hits.layers * phi_bins, static_cast<int>(hits.events)},
      hits.layer.data(),
      tracks.plans.hold(exec, roles),
      doublets.list.data(),
      connections.offsets.data(),
      connections.list.data(),
      connections.killed.size() == 0 ? nullptr : connections.killed.data(),
      least_steps,
      pipeline.template take<std::uint32_t>(links.room * (least_steps + 1)),
      pipeline.template zeros<std::uint64_t>(hits.events)};
  for (int height = 1; height < highest; ++height) {
    pipeline.for_each("isokern::pixel::find_ntuplets::paths", links, CountPaths{graph, height});
  }

  NtupletSource source{graph,
                       links,
                       static_cast<std::uint64_t>(options.max_ntuplets),
                       pipeline.template take<std::uint32_t>(links.room),
                       pipeline.template zeros<std::uint32_t>(doublets.list.size()),
                       {}};
  Expansion expansion(pipeline, track_list, links);
  const std::int64_t room = expansion.count("isokern::pixel::find_ntuplets::count", source);
  check_list("ntuplets", room);
  tracks.width = highest + 1;
  resize(exec, tracks, room);
  tracks.fit.resize(exec, 0);
  tracks.event_offsets.resize(exec, hits.events + 1);
  tracks.status.resize(exec, hits.events);
  source.tracks = {tracks.width, tracks.length.data(), tracks.hits.data(), tracks.doublets.data()};
  expansion.write("isokern::pixel::find_ntuplets::write", source);
  pipeline.for_each("isokern::pixel::find_ntuplets::follow", pipeline.length(track_list, room),
                    FollowPaths{source});
  for_each("isokern::pixel::find_ntuplets::finish", exec, std::max(room, hits.events + 1),
           FinishNtuplets{source, pipeline.length(track_list, room), tracks.fate.data(),
                          tracks.event_offsets.data(), tracks.status.data()});
}

}  // namespace detail

template <class Exec>
void find_ntuplets(const Exec& exec, const Hits<Exec>& hits, const Doublets<Exec>& doublets,
                   const Connections<Exec>& connections, const NtupletOptions& options,
                   Tracks<Exec>& tracks, Workspace<Exec>& workspace) {
  const detail::Region region("isokern::pixel::find_ntuplets");
  detail::Pipeline pipeline(exec, workspace);
  detail::queue_ntuplets(pipeline, hits, doublets, connections, options, tracks);
}

#define ISOKERN_INSTANTIATE(Exec)                                                                 \
  template void detail::queue_ntuplets(Pipeline<Exec>&, const Hits<Exec>&, const Doublets<Exec>&, \
                                       const Connections<Exec>&, const NtupletOptions&,           \
                                       Tracks<Exec>&);                                            \
  template void find_ntuplets(const Exec&, const Hits<Exec>&, const Doublets<Exec>&,              \
                              const Connections<Exec>&, const NtupletOptions&, Tracks<Exec>&,     \
                              Workspace<Exec>&);
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::pixel
