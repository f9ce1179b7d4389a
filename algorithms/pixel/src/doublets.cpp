#include <algorithm>

#include "batch.hpp"
#include "cpu/doublet_filter.hpp"
#include "expansion.hpp"
#include "layer_graph.hpp"
#include "stages.hpp"

namespace isokern::pixel {
namespace detail {
namespace {

/// The source of an Expansion whose items are inner hits. Each layer pair of each event has the
/// same number of parts.
struct DoubletSource {
  HitColumns hits;
  const PairPlan* plans;
  int pairs;
  int parts_a_search;
  CommonCuts cuts;
  std::uint64_t* memos;  ///< Those of each row in turn.
  int rows;
  DoubletRun* runs;
  std::int64_t* pair_offsets;
  bool has_memos;  ///< Already.
  Doublet* doublets;

  struct Part : LayerSearch {
    const DoubletSource& source;
    int index;
    bool is_last;

    [[nodiscard]] ISOKERN_INLINE std::int64_t count(int inner) const {
      if (!source.has_memos) {
        LayerSearch::count(inner, [](const PartnerSearch& search, Range candidates) {
          return search.passing(candidates);
        });
      }
      return recount(inner);
    }

    [[nodiscard]] ISOKERN_INLINE std::int64_t recount(int inner) const { return run_of(inner).end; }

    [[nodiscard]] ISOKERN_INLINE std::int64_t write(int inner, std::int64_t place) const {
      const std::uint32_t partners = run_of(inner).end;
      if (partners != 0)
        from(inner).write(memos + inner, hits.count, inner, source.doublets + place);
      const auto begin = static_cast<std::uint32_t>(place);
      run_of(inner) = {begin, begin + partners};
      return partners;
    }

    ISOKERN_INLINE void placed(std::int64_t begin, std::int64_t end) const {
      std::int64_t* offsets = source.pair_offsets + index / source.parts_a_search;
      if (index % source.parts_a_search == 0) offsets[0] = begin;
      if (is_last) offsets[1] = end;
    }
  };

  [[nodiscard]] ISOKERN_INLINE Part part(int index, int parts) const {
    const int search = index / parts_a_search;
    const PairPlan pair = plans[search % pairs];
    const std::uint32_t* event = hits.bin_offsets + search / pairs * hits.layers * phi_bins;
    const std::uint32_t* inner_bins = event + pair.inner * phi_bins;
    const Range layer{static_cast<int>(inner_bins[0]), static_cast<int>(inner_bins[phi_bins])};
    return {{hits, cuts, items_of_part(layer, index % parts_a_search, parts_a_search), pair,
             event + pair.outer * phi_bins,
             memos + std::int64_t{pair.row} * PartnerSearch::memos * hits.count, runs, rows},
            *this,
            index,
            index == parts - 1};
  }
};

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
      false,
      nullptr};
  const auto all_parts = static_cast<int>(searches * parts);
  source.has_memos =
      pipeline.run_tuned_on_cpu("isokern::pixel::find_doublets::filter", all_parts, [&](Range own) {
        for (int part = own.begin; part < own.end; ++part) {
          ISOKERN_CALL_FOR_LEVEL(count_by_filter(source.part(part, all_parts)));
        }
      });
  Expansion expansion(pipeline, doublet_list, pipeline.length(cluster_list, hits.count()),
                      all_parts);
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
