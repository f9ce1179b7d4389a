#include "batch.hpp"
#include "cpu/connect_gathered.hpp"
#include "expansion.hpp"
#include "layer_graph.hpp"
#include "stages.hpp"

namespace isokern::pixel {
namespace detail {
namespace {

/// The source of an Expansion whose items are inner doublets.
struct ConnectionSource {
  ConnectionJob job;
  Length doublet_count;
  bool has_memos;  ///< Already.
  Connection* connections;

  struct Part {
    const ConnectionSource& source;
    const ConnectionJob& job;
    Range items;
    bool is_last;

    [[nodiscard]] ISOKERN_INLINE std::int64_t count(int inner) const {
      if (!source.has_memos) {
        job.offsets[inner] = 0;
        job.each_connected(inner, [&](int follower) { job.record(inner, follower); });
      }
      return recount(inner);
    }

    [[nodiscard]] ISOKERN_INLINE std::int64_t recount(int inner) const {
      return job.offsets[inner];
    }

    [[nodiscard]] ISOKERN_INLINE std::int64_t write(int inner, std::int64_t place) const {
      const std::int64_t connected = recount(inner);
      job.offsets[inner] = static_cast<std::uint32_t>(place);
      if (connected == 0) return 0;
      const auto connect = [&](int follower) {
        source.connections[place++] = {static_cast<std::uint32_t>(inner),
                                       job.follower_of(job.doublets[inner].outer, follower)};
      };
      const std::uint64_t memo = job.memos[inner];
      count_bits(memo) == connected ? each_bit(memo, connect) : job.each_connected(inner, connect);
      return connected;
    }

    ISOKERN_INLINE void placed(std::int64_t /*begin*/, std::int64_t end) const {
      if (is_last) job.offsets[source.doublet_count.get()] = static_cast<std::uint32_t>(end);
    }
  };

  [[nodiscard]] ISOKERN_INLINE Part part(int index, int parts) const {
    return {*this, job, items_of_part({0, static_cast<int>(doublet_count.get())}, index, parts),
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
        {theta * theta, rank == 0 ? options.max_dca_first : options.max_dca, starting[layer], 0});
  }
  for (const LayerPair& pair : pairs) cuts[pair.outer].is_reached = 1;
  return cuts;
}

/// A CPU's tuned way to the memos.
template <class Exec>
void search_gathered(Pipeline<Exec>& pipeline, const ConnectionJob& job, std::int64_t hits,
                     std::int64_t doublets) {
  const Exec& exec = pipeline.exec();
  constexpr const char* label = "isokern::pixel::connect_doublets::gathered";
  WorkspaceScope<Exec> scope(exec, pipeline.workspace());
  const auto offsets = scope.template take<std::uint32_t>(hits + 1);
  const auto each_follower = [&](std::int64_t hit, const auto& visit) {
    if (job.cuts_at(hit).is_reached != 0) job.each_follower(hit, visit);
  };
  for_each(label, exec, hits, [&](std::int64_t hit) {
    std::uint32_t count = 0;
    each_follower(hit, [&](std::uint32_t /*doublet*/) { ++count; });
    offsets(hit) = count;
  });
  exclusive_sum<std::uint32_t>(exec, offsets);

  const std::size_t room = offsets(hits) + GatheredFollowers::block;
  const GatheredFollowers followers{offsets.data(), scope.template take<double>(room).data(),
                                    scope.template take<double>(room).data(),
                                    scope.template take<std::uint32_t>(room).data()};
  std::fill(followers.r + offsets(hits), followers.r + room, 0);
  std::fill(followers.z + offsets(hits), followers.z + room, 0);
  for_each(label, exec, hits, [&](std::int64_t hit) {
    std::uint32_t place = offsets(hit);
    each_follower(hit, [&](std::uint32_t doublet) {
      const std::uint32_t third = job.doublets[doublet].outer;
      followers.r[place] = job.r[third];
      followers.z[place] = job.z[third];
      followers.hits[place++] = third;
    });
  });
  pipeline.run_tuned_on_cpu(label, doublets, [&](Range own) {
    ISOKERN_CALL_FOR_LEVEL(connect_gathered(job, followers, own));
  });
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
  const ConnectionJob job{
      hits.x.data(),
      hits.y.data(),
      hits.z.data(),
      hits.r.data(),
      hits.layer.data(),
      doublets.list.data(),
      doublets.runs.data(),
      runs_per_hit(doublets.pairs, hits.layers),

      connections.plans.hold(
          exec, cuts_by_layer(options, doublets.pairs, hits.layers, hits.barrel_layers)),
      options.min_pt,
      options.max_curvature,
      connections.offsets.data(),
      pipeline.template take<std::uint64_t>(doublets.list.size())};
  ConnectionSource source{job, pipeline.length(doublet_list, doublets.list.size()),
                          pipeline.is_tuned_for_cpu(), nullptr};
  if constexpr (!is_gpu<Exec>) {
    if (source.has_memos) search_gathered(pipeline, job, hits.count(), source.doublet_count.room);
  }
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
