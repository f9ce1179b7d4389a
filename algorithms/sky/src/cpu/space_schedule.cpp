#include <memory>

#include "cell_counter.hpp"
#include "edge.hpp"
#include "schedule.hpp"
#include "walker.hpp"

namespace isokern::sky::detail::ISOKERN_SIMD_LEVEL {
namespace {

template <class Amount>
class SpaceCounter {
 public:
  SpaceCounter(const SpaceJob& job, ThreadHistogram<SpaceGeometry, Amount>& histogram,
               const SpaceReader& reader)
      : cells_(job, histogram, reader), job_(job), reader_(reader), histogram_(histogram) {
    block_.job = &job;
  }

  void count_leaf(const Task& task, std::int64_t index, const Encounter<SpaceGeometry>& encounter) {
    const Ball& leaf = job_.second.node(0, index);
    const SpaceFilter filter = reader_.filter(job_.geometry, *task.tile, leaf, encounter.span);
    const Displacements d = job_.geometry.displacements(*task.tile, leaf);
    if (encounter.kind == Meeting::overlapping || !is_faster_by_edge(filter, d)) {
      return cells_.count(task, index, filter);
    }
    block_.load_tile(task);
    block_.load_leaf<Amount>(leaf, index);
    block_.make_terms(leaf, edge_filter(d));
    count_by_edge(block_, filter.rows, whole_amount<Amount>(*task.tile, leaf), histogram_);
  }

  void flush() { cells_.flush(); }

 private:
  /// A pass over an edge costs the same for any pair, and a cell counter pays for those in range.
  [[nodiscard]] bool is_faster_by_edge(const SpaceFilter& filter, const Displacements& d) const {
    if (job_.geometry.mode != Mode::r || job_.separation_scale != 0 || !filter.is_usable())
      return false;
    const double depth = (job_.geometry.reach.most - norm(d.centre)) / d.radius;
    return filter.rows.size() <= std::clamp(3 + 12 * depth, 0.0, 12.0);
  }

  static Filter edge_filter(const Displacements& d) {
    Filter filter = make_filter(-1 * d.centre, d.radius);
    const double longest = norm(d.centre) + d.radius + d.noise;
    filter.error += static_cast<float>(4 * longest * (edge_tolerance * longest + d.noise));
    return filter;
  }

  CellCounter<Amount> cells_;
  SimdBlock<SpaceGeometry> block_{};
  const SpaceJob& job_;
  const SpaceReader& reader_;
  ThreadHistogram<SpaceGeometry, Amount>& histogram_;
};

template <class Amount>
void count(const Pass& pass, const RotaView& rota, Amount* cells) {
  const auto walker = std::make_unique<SimdWalker<SpaceGeometry, Amount, SpaceCounter<Amount>>>(
      pass.job, cells, pass.reader);
  for (std::int64_t visit = 0; (visit = core::atomic_add(rota.next_visit, 1)) < rota.visit_count;) {
    walker->work_on(rota.stints[rota.visits[visit]], rota.next_tasks + rota.visits[visit]);
  }
  walker->counter().flush();
  walker->finish();
}

}  // namespace

void count_with_simd(const Pass& pass, const RotaView& rota, std::int64_t* cells) {
  count(pass, rota, cells);
}
void count_with_simd(const Pass& pass, const RotaView& rota, Weighed* cells) {
  count(pass, rota, cells);
}

}  // namespace isokern::sky::detail::ISOKERN_SIMD_LEVEL
