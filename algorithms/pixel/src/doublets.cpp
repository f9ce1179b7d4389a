#include <algorithm>
#include <isokern/core/detail/scan.hpp>
#include <isokern/pixel/doublets.hpp>

#include "batch.hpp"
#include "doublet_search.hpp"

namespace isokern::pixel {
namespace detail {
namespace {

struct PickPairOffsets {
  const std::int64_t* part_offsets;
  int parts;
  std::int64_t* pair_offsets;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    pair_offsets[i] = part_offsets[i * parts];
  }
};

/// Also gives the number of memo rows.
std::pair<std::vector<PairPlan>, int> plan_pairs(std::span<const LayerPair> pairs, int layers) {
  std::vector<PairPlan> plans;
  std::vector<int> rows_of_layer(layers);
  int rows = 0;
  for (const LayerPair& pair : pairs) {
    plans.push_back({pair, rows_of_layer[pair.inner]++});
    rows = std::max(rows, rows_of_layer[pair.inner]);
  }
  return {plans, rows};
}

}  // namespace
}  // namespace detail

template <class Exec>
void find_doublets(const Exec& exec, const Hits<Exec>& hits, std::span<const LayerPair> pairs,
                   const DoubletOptions& options, Doublets<Exec>& doublets,
                   Workspace<Exec>& workspace) {
  using namespace detail;
  const Region region("isokern::pixel::find_doublets");
  check_cuts(pairs, options, hits.layers);
  require_size("hits.bin_offsets", hits.bin_offsets.size(),
               hits.events * hits.layers * phi_bins + 1);

  // Enough parts to keep every thread busy, however few the events.
  const std::int64_t searches = hits.events * std::ssize(pairs);
  const int parts_a_team = is_gpu<Exec> ? 4 : 1;
  const std::int64_t wanted = is_gpu<Exec> ? 65536 : 8 * concurrency(exec);
  const auto parts = static_cast<int>(
      parts_a_team * std::min<std::int64_t>(
                         ceil_div(wanted, parts_a_team * std::max<std::int64_t>(searches, 1)), 32));
  check_table("parts of layer pairs", hits.events, std::ssize(pairs) * parts);

  const auto [plans, memo_rows] = plan_pairs(pairs, hits.layers);
  WorkspaceScope<Exec> scope(exec, workspace);
  const auto part_counts = scope.template take<std::int64_t>(searches * parts + 1);
  const SearchDoublets<false> count{
      {hits.bin_offsets.data(), hits.z.data(), hits.r.data(), hits.iphi.data(),
       static_cast<int>(hits.count()), hits.layers},
      scope.take_copy(plans).data(),
      static_cast<int>(pairs.size()),
      parts,
      parts_a_team,
      options,
      scope.template take<std::uint64_t>(memo_rows * hits.count()).data(),
      part_counts.data(),
      nullptr};
  const TeamShape shape{static_cast<int>(searches * parts / parts_a_team), parts_a_team, 0, 32};
  launch_teams("isokern::pixel::find_doublets::count", exec, shape, count);
  exclusive_sum<std::int64_t>(exec, part_counts);
  doublets.pair_offsets.resize(exec, searches + 1);
  for_each("isokern::pixel::find_doublets::offsets", exec, searches + 1,
           PickPairOffsets{part_counts.data(), parts, doublets.pair_offsets.data()});

  doublets.list.resize(exec, read(exec, part_counts, searches * parts));
  const SearchDoublets<true> write{count.hits,  count.plans,       count.pairs,
                                   parts,       parts_a_team,      options,
                                   count.memos, count.part_counts, doublets.list.data()};
  launch_teams("isokern::pixel::find_doublets::write", exec, shape, write);
}

#define ISOKERN_INSTANTIATE(Exec)                                                         \
  template void find_doublets(const Exec&, const Hits<Exec>&, std::span<const LayerPair>, \
                              const DoubletOptions&, Doublets<Exec>&, Workspace<Exec>&);
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::pixel
