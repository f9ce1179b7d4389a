#include <algorithm>

#include "batch.hpp"
#include "doublet_search.hpp"
#include "layer_graph.hpp"
#include "stages.hpp"

namespace isokern::pixel {
namespace detail {
namespace {

SizePlan plan_size_cuts(const SizeCuts& cuts, int inner_rank, int outer_rank) {
  if (!cuts.enabled || inner_rank < 0) return {SizeRule::none, 0, 0, 0};
  const int exempts = inner_rank == 0 && cuts.exempt_inner_ladders ? 1 : 0;
  if (outer_rank >= 0) {
    return {SizeRule::like_outer_length, 0,
            inner_rank == 0 ? cuts.max_difference_first : cuts.max_difference, exempts};
  }
  const int least = inner_rank == 0   ? cuts.min_length_first
                    : inner_rank == 1 ? cuts.min_length_second
                                      : 0;
  return {SizeRule::like_slope, least, cuts.max_from_slope, exempts};
}

std::vector<PairPlan> plan_pairs(std::span<const LayerPair> pairs, const SizeCuts& size_cuts,
                                 int layers, std::span<const int> barrel) {
  std::vector<PairPlan> plans;
  std::vector<int> rows_of_layer(layers);
  for (const LayerPair& pair : pairs) {
    plans.push_back({pair.inner, pair.outer, std::min(pair.max_diphi, 32768),
                     rows_of_layer[pair.inner]++, pair.min_z, pair.max_z, pair.max_dr,
                     plan_size_cuts(size_cuts, barrel_rank(barrel, pair.inner),
                                    barrel_rank(barrel, pair.outer))});
  }
  return plans;
}

}  // namespace

template <class Exec>
void queue_doublets(Pipeline<Exec>& pipeline, const Hits<Exec>& hits,
                    std::span<const LayerPair> pairs, const DoubletOptions& options,
                    Doublets<Exec>& doublets) {
  const Exec& exec = pipeline.exec();
  check_cuts(pairs, options, hits.layers);
  require_size("hits.bin_offsets", hits.bin_offsets.size(),
               hits.events * hits.layers * phi_bins + 1);

  // Enough parts to keep every thread busy, however few the events.
  const std::int64_t searches = hits.events * std::ssize(pairs);
  const std::int64_t teams = ceil_div(Expansion<Exec>::wanted_parts(pipeline),
                                      parts_a_team<Exec> * std::max<std::int64_t>(searches, 1));
  const auto parts = static_cast<int>(parts_a_team<Exec> * std::min<std::int64_t>(teams, 32));
  check_table("parts of layer pairs", hits.events, std::ssize(pairs) * parts);

  const int rows = runs_per_hit(pairs, hits.layers);
  // `pairs` may be these very ones.
  doublets.pairs = std::vector(pairs.begin(), pairs.end());
  doublets.pair_offsets.resize(exec, searches + 1);
  doublets.runs.resize(exec, rows * hits.count());
  if (searches == 0) fill_zero(exec, doublets.pair_offsets);
  DoubletSource source{
      {hits.bin_offsets.data(), hits.z.data(), hits.r.data(), hits.iphi.data(), hits.length.data(),
       hits.module.data(), static_cast<int>(hits.count()), hits.layers},
      doublets.plans.hold(
          exec, plan_pairs(doublets.pairs, options.size_cuts, hits.layers, hits.barrel_layers)),
      static_cast<int>(doublets.pairs.size()),
      parts,
      {options.max_z0, 4 * options.min_radius * options.min_radius,
       options.size_cuts.length_per_slope},
      pipeline.template take<std::uint64_t>(hits.count() * rows * PartnerSearch::memos),
      rows,
      doublets.runs.data(),
      doublets.pair_offsets.data(),
      nullptr};
  Expansion expansion(pipeline, doublet_list, pipeline.length(cluster_list, hits.count()),
                      searches * parts);
  doublets.list.resize(exec, expansion.count("isokern::pixel::find_doublets::count", source));
  source.doublets = doublets.list.data();
  expansion.write("isokern::pixel::find_doublets::write", source);
}

}  // namespace detail

template <class Exec>
void find_doublets(const Exec& exec, const Hits<Exec>& hits, std::span<const LayerPair> pairs,
                   const DoubletOptions& options, Doublets<Exec>& doublets,
                   Workspace<Exec>& workspace) {
  const detail::Region region("isokern::pixel::find_doublets");
  detail::Pipeline pipeline(exec, workspace);
  detail::queue_doublets(pipeline, hits, pairs, options, doublets);
}

#define ISOKERN_INSTANTIATE(Exec)                                                         \
  template void detail::queue_doublets(Pipeline<Exec>&, const Hits<Exec>&,                \
                                       std::span<const LayerPair>, const DoubletOptions&, \
                                       Doublets<Exec>&);                                  \
  template void find_doublets(const Exec&, const Hits<Exec>&, std::span<const LayerPair>, \
                              const DoubletOptions&, Doublets<Exec>&, Workspace<Exec>&);
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::pixel
