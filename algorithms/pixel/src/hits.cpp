#include <isokern/pixel/hits.hpp>

#include "batch.hpp"
#include "gpu/phi_order.hpp"
#include "hit_position.hpp"
#include "stages.hpp"

namespace isokern::pixel {
namespace detail {
namespace {

template <class Exec>
void order_by_phi(const Exec& exec, [[maybe_unused]] Schedule schedule, int teams,
                  const PhiOrder& order) {
  constexpr const char* label = "isokern::pixel::find_hits::order";
  if constexpr (is_gpu<Exec> && has_tuned_schedule<Exec>) {
    if (schedule == Schedule::tuned)
      return order_by_warps<default_lanes<Exec>>(label, exec, teams, order);
  }
  launch_teams(label, exec, {teams, phi_bins, OrderPlainly::scratch_bytes()}, OrderPlainly{order});
}

}  // namespace

template <class Exec>
void queue_hits(Pipeline<Exec>& pipeline, const Digis<Exec>& digis, const Clusters<Exec>& clusters,
                const Detector<Exec>& detector, const HitOptions& options, Hits<Exec>& hits) {
  const Exec& exec = pipeline.exec();
  check_clusters_of(digis, clusters);
  require_size("detector", detector.size(), clusters.modules);
  require(detector.size() == 0 || detector.modules() != nullptr,
          "hits need a detector with a geometry");
  check_table("phi bins", clusters.events, std::int64_t{detector.layers()} * phi_bins);
  for (const double value : options.beam) require(is_finite(value), "the beam is at ", value);

  const std::int64_t count = clusters.count();
  hits.events = clusters.events;
  hits.layers = detector.layers();
  hits.barrel_layers = detector.barrel_layers();
  hits.bin_offsets.resize(exec, hits.events * hits.layers * phi_bins + 1);
  resize(exec, hits, count);
  if (count == 0) return fill_zero(exec, hits.bin_offsets);

  const Length length = pipeline.length(cluster_list, count);
  const PackedDigis<Exec> columns(digis, pipeline.scope());
  const std::int64_t edges = options.estimator == Estimator::edge ? 0 : count;
  auto* sums = reinterpret_cast<ClusterSums*>(pipeline.template zeros<std::byte>(
      count * (sizeof(ClusterSums) + sizeof(std::uint32_t)) + edges * sizeof(AxisSums)));
  auto* col_edges = reinterpret_cast<AxisSums*>(sums + count);
  auto* leads = reinterpret_cast<std::uint32_t*>(col_edges + edges);
  auto* placed = pipeline.template take<HitRecord>(count);
  auto* keys = pipeline.template take<std::uint32_t>(count);
  const SumCharges sum{columns.module.data(),
                       columns.row.data(),
                       columns.col.data(),
                       columns.charge.data(),
                       clusters.of_digi.data(),
                       clusters.box.data(),
                       detector.modules(),
                       options.estimator,
                       concurrency(exec) == 1,
                       sums,
                       col_edges,
                       leads};
  for_each("isokern::pixel::find_hits::sum", exec, digis.module.size(),
           UnlessLost<SumCharges>{length, sum});
  const PlaceHits place{clusters.module.data(),
                        clusters.charge.data(),
                        clusters.box.data(),
                        sums,
                        col_edges,
                        leads,
                        detector.modules(),
                        options,
                        placed,
                        keys,
                        is_gpu<Exec> ? nullptr : pipeline.template take<Point>(count)};
  pipeline.for_each("isokern::pixel::find_hits::place", length, place);
  if constexpr (!is_gpu<Exec>)
    pipeline.for_each("isokern::pixel::find_hits::phi", length, SetPhi{place});

  const PhiOrder order{length,
                       clusters.module_offsets.data(),
                       Access::outlines(detector),
                       static_cast<int>(detector.size()),
                       hits.layers,
                       keys,
                       hits.bin_offsets.data(),
                       hits.cluster.data()};
  order_by_phi(exec, pipeline.workspace().schedule(), static_cast<int>(hits.events * hits.layers),
               order);
  pipeline.for_each("isokern::pixel::find_hits::gather", length, gather_into(hits, placed));
}

}  // namespace detail

template <class Exec>
void find_hits(const Exec& exec, const Digis<Exec>& digis, const Clusters<Exec>& clusters,
               const Detector<Exec>& detector, const HitOptions& options, Hits<Exec>& hits,
               Workspace<Exec>& workspace) {
  const detail::Region region("isokern::pixel::find_hits");
  detail::Pipeline pipeline(exec, workspace);
  detail::queue_hits(pipeline, digis, clusters, detector, options, hits);
}

#define ISOKERN_INSTANTIATE(Exec)                                                              \
  template void detail::queue_hits(Pipeline<Exec>&, const Digis<Exec>&, const Clusters<Exec>&, \
                                   const Detector<Exec>&, const HitOptions&, Hits<Exec>&);     \
  template void find_hits(const Exec&, const Digis<Exec>&, const Clusters<Exec>&,              \
                          const Detector<Exec>&, const HitOptions&, Hits<Exec>&,               \
                          Workspace<Exec>&);
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::pixel
