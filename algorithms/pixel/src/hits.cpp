#include <isokern/pixel/hits.hpp>

#include "batch.hpp"
#include "gpu/phi_order.hpp"
#include "hit_position.hpp"

namespace isokern::pixel {
namespace detail {
namespace {

struct GatherHits {
  const PlacedHit* placed;
  const std::uint32_t* cluster;
  float* local_x;
  float* local_y;
  float* x;
  float* y;
  float* z;
  float* r;
  std::int16_t* iphi;

  KOKKOS_FUNCTION void operator()(std::int64_t index) const {
    const PlacedHit hit = placed[cluster[index]];
    local_x[index] = hit.local_x;
    local_y[index] = hit.local_y;
    x[index] = hit.x;
    y[index] = hit.y;
    z[index] = hit.z;
    r[index] = hit.r;
    iphi[index] = hit.iphi;
  }
};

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

template <class Exec>
void resize(const Exec& exec, Hits<Exec>& hits, std::int64_t events, int layers,
            std::size_t count) {
  hits.events = events;
  hits.layers = layers;
  hits.bin_offsets.resize(exec, events * layers * phi_bins + 1);
  hits.cluster.resize(exec, count);
  for (auto* array : {&hits.local_x, &hits.local_y, &hits.x, &hits.y, &hits.z, &hits.r}) {
    array->resize(exec, count);
  }
  hits.iphi.resize(exec, count);
}

}  // namespace
}  // namespace detail

template <class Exec>
void find_hits(const Exec& exec, const Digis<Exec>& digis, const Clusters<Exec>& clusters,
               const Detector<Exec>& detector, const HitOptions& options, Hits<Exec>& hits,
               Workspace<Exec>& workspace) {
  using namespace detail;
  const Region region("isokern::pixel::find_hits");
  check_clusters_of(digis, clusters);
  require_size("detector", detector.size(), clusters.modules);
  require(detector.size() == 0 || detector.modules() != nullptr,
          "hits need a detector with a geometry");
  check_table("phi bins", clusters.events, std::int64_t{detector.layers()} * phi_bins);
  for (const double value : options.beam) require(is_finite(value), "the beam is at ", value);

  const std::int64_t count = clusters.count();
  resize(exec, hits, clusters.events, detector.layers(), count);
  if (count == 0) return fill_zero(exec, hits.bin_offsets);

  WorkspaceScope<Exec> scope(exec, workspace);
  const PackedDigis<Exec> columns(digis, scope);
  ClusterSums* sums = scope.template take_zeroed<ClusterSums>(count).data();
  PlacedHit* placed = scope.template take<PlacedHit>(count).data();
  std::uint32_t* keys = scope.template take<std::uint32_t>(count).data();
  for_each("isokern::pixel::find_hits::sum", exec, digis.module.size(),
           SumCharges{columns.module.data(), columns.row.data(), columns.col.data(),
                      columns.charge.data(), clusters.of_digi.data(), clusters.box.data(),
                      detector.modules(), options.estimator, concurrency(exec) == 1, sums});
  for_each("isokern::pixel::find_hits::place", exec, count,
           PlaceHits{clusters.module.data(), clusters.charge.data(), clusters.box.data(), sums,
                     detector.modules(), options, placed, keys});

  const PhiOrder order{clusters.module_offsets.data(),
                       detail::Access::outlines(detector),
                       static_cast<int>(detector.size()),
                       hits.layers,
                       keys,
                       hits.bin_offsets.data(),
                       hits.cluster.data()};
  order_by_phi(exec, workspace.schedule(), static_cast<int>(hits.events * hits.layers), order);
  for_each(
      "isokern::pixel::find_hits::gather", exec, count,
      GatherHits{placed, hits.cluster.data(), hits.local_x.data(), hits.local_y.data(),
                 hits.x.data(), hits.y.data(), hits.z.data(), hits.r.data(), hits.iphi.data()});
}

#define ISOKERN_INSTANTIATE(Exec)                                                 \
  template void find_hits(const Exec&, const Digis<Exec>&, const Clusters<Exec>&, \
                          const Detector<Exec>&, const HitOptions&, Hits<Exec>&,  \
                          Workspace<Exec>&);
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::pixel
