#include <array>
#include <isokern/core/detail/scan.hpp>
#include <isokern/core/detail/sort.hpp>
#include <isokern/pixel/association.hpp>

#include "batch.hpp"
#include "particle_tally.hpp"

namespace isokern::pixel {
namespace detail {
namespace {

/// Returns false, having done nothing, if the links are not in order.
template <class Exec>
bool associate_sorted(const Exec& exec, const Digis<Exec>& digis, const Clusters<Exec>& clusters,
                      const LinkColumns& links, Association<Exec>& association,
                      Workspace<Exec>& workspace) {
  WorkspaceScope<Exec> scope(exec, workspace);
  const std::int64_t count = clusters.count();
  const std::size_t size = links.events.items;
  // The flag follows the total, so that one copy fetches both.
  const auto counts = scope.template take<std::uint32_t>(count + 2);
  fill_zero(exec, Array<std::uint32_t, Exec>(counts.data() + count, 2));
  const IndexLinks index{links, scope.template take<std::uint32_t>(size),
                         scope.template take_zeroed<Range>(clusters.events * clusters.modules),
                         counts.data() + count + 1};
  const auto table_size = static_cast<std::uint32_t>(size + size / 4 + 1);
  const Tallies tallies{
      scope.template take<ClusterTally>(count),       counts,
      scope.template take<std::uint64_t>(table_size), table_size,
      scope.template take<std::uint32_t>(size),       scope.template take<std::uint32_t>(size)};
  const LinkFinder finder{take_events(digis.event_offsets, scope), packed(digis.module, scope),
                          packed(digis.row, scope), packed(digis.col, scope), index};
  for_each("isokern::pixel::associate::index", exec, size, IndexAndClear{index, tallies});
  for_each("isokern::pixel::associate::presume", exec, count,
           PresumeParticles{finder, clusters.first_digi.view(), clusters.size.view(), tallies});
  for_each(
      "isokern::pixel::associate::count", exec, digis.module.size(),
      CountExceptions{finder, clusters.duplicates.keep.view(), clusters.of_digi.view(), tallies});
  exclusive_sum<std::uint32_t>(exec, Array<std::uint32_t, Exec>(counts.data(), count + 1));

  std::array<std::uint32_t, 2> report{};
  download(exec, Array<std::uint32_t, Exec>(counts.data() + count, report.size()), report.data());
  const auto [shares, unsorted] = report;
  if (unsorted != 0) return false;
  association.leaders.resize(exec, count);
  association.offsets.resize(exec, count + 1);
  association.shares.resize(exec, shares);
  for_each("isokern::pixel::associate::rank", exec, count + 1,
           RankParticles{tallies, links.particle, count, association.leaders.view(),
                         association.offsets.view(), association.shares.view()});
  return true;
}

/// A sorted copy, which lives as long as `scope`.
template <class Exec>
LinkColumns sort_links(const Exec& exec, const LinkColumns& links, WorkspaceScope<Exec>& scope,
                       Workspace<Exec>& workspace) {
  const std::size_t size = links.events.items;
  const auto keys = scope.template take<std::uint64_t>(size);
  const auto order = scope.template take<std::uint32_t>(size);
  // The sorted keys are not needed, so the particles replace them.
  const GatherLinks gather{links,
                           order,
                           scope.template take<std::uint32_t>(size),
                           scope.template take<std::uint16_t>(size),
                           scope.template take<std::uint16_t>(size),
                           keys};
  const int place_bits = 32 + bit_width(links.events.count * (links.modules + 1));
  for (const bool by_particle : {true, false}) {
    for_each("isokern::pixel::associate::key", exec, size,
             KeyLinks{links, by_particle, keys, order});
    sort_by_key<std::uint64_t, std::uint32_t>(exec, keys, order, by_particle ? 64 : place_bits,
                                              workspace);
  }
  for_each("isokern::pixel::associate::gather", exec, size, gather);
  return {links.events, gather.module, gather.row, gather.col, gather.particle, links.modules};
}

/// The steps of list_by_particle, around two stable sorts.
struct ReorderShares {
  enum class Step { key_by_particle, key_by_event, gather };

  Step step;
  const Share* by_cluster;
  const std::uint32_t* module_offsets;
  std::int64_t modules;
  int events;
  std::uint64_t* keys;
  std::uint32_t* order;
  Share* by_particle;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    if (step == Step::key_by_particle) order[i] = i;
    const Share share = by_cluster[order[i]];
    if (step == Step::key_by_particle) {
      keys[i] = share.particle;
    } else if (step == Step::key_by_event) {
      const auto has_begun = [&](int event) {
        return module_offsets[event * modules] <= share.cluster;
      };
      keys[i] = partition_point({1, events}, has_begun) - 1;
    } else {
      by_particle[i] = share;
    }
  }
};

}  // namespace
}  // namespace detail

template <class Exec>
void associate(const Exec& exec, const Digis<Exec>& digis, const Clusters<Exec>& clusters,
               const Links<Exec>& links, Association<Exec>& association,
               Workspace<Exec>& workspace) {
  using namespace detail;
  const Region region("isokern::pixel::associate");
  check_clusters_of(digis, clusters);
  const std::size_t size = links.module.size();
  require_size("links.row", links.row.size(), size);
  require_size("links.col", links.col.size(), size);
  require_size("links.particle", links.particle.size(), size);
  require_size("links.event_offsets", links.event_offsets.size(), digis.event_offsets.size());
  check_event_offsets("links", links.event_offsets, size);

  WorkspaceScope<Exec> scope(exec, workspace);
  LinkColumns columns{take_events(links.event_offsets, scope),
                      packed(links.module, scope),
                      packed(links.row, scope),
                      packed(links.col, scope),
                      packed(links.particle, scope),
                      static_cast<std::uint32_t>(clusters.modules)};
  if (associate_sorted(exec, digis, clusters, columns, association, workspace)) return;
  columns = sort_links(exec, columns, scope, workspace);
  associate_sorted(exec, digis, clusters, columns, association, workspace);
}

template <class Exec>
void list_by_particle(const Exec& exec, const Clusters<Exec>& clusters,
                      const Association<Exec>& association, GrowingArray<Share, Exec>& shares,
                      Workspace<Exec>& workspace) {
  using namespace detail;
  using Step = ReorderShares::Step;
  const Region region("isokern::pixel::list_by_particle");
  require_size("association.leaders", association.leaders.size(), clusters.count());
  require(&shares != &association.shares, "shares must not be the association's own list");
  const std::size_t size = association.shares.size();
  shares.resize(exec, size);
  WorkspaceScope<Exec> scope(exec, workspace);
  const auto keys = scope.template take<std::uint64_t>(size);
  const auto order = scope.template take<std::uint32_t>(size);
  const auto run = [&](Step step) {
    for_each("isokern::pixel::list_by_particle::reorder", exec, size,
             ReorderShares{step, association.shares.data(), clusters.module_offsets.data(),
                           clusters.modules, static_cast<int>(clusters.events), keys.data(),
                           order.data(), shares.data()});
  };
  run(Step::key_by_particle);
  sort_by_key<std::uint64_t, std::uint32_t>(exec, keys, order, 64, workspace);
  if (clusters.events > 1) {
    run(Step::key_by_event);
    sort_by_key<std::uint64_t, std::uint32_t>(exec, keys, order, bit_width(clusters.events - 1),
                                              workspace);
  }
  run(Step::gather);
}

#define ISOKERN_INSTANTIATE(Exec)                                                              \
  template void associate(const Exec&, const Digis<Exec>&, const Clusters<Exec>&,              \
                          const Links<Exec>&, Association<Exec>&, Workspace<Exec>&);           \
  template void list_by_particle(const Exec&, const Clusters<Exec>&, const Association<Exec>&, \
                                 GrowingArray<Share, Exec>&, Workspace<Exec>&);
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::pixel
