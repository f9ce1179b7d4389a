#include <memory>

#include "cell_counter.hpp"
#include "schedule.hpp"
#include "shell_counter.hpp"
#include "walker.hpp"

namespace isokern::sky::detail::ISOKERN_SIMD_LEVEL {
namespace {

template <class Amount>
class SpaceCounter {
 public:
  SpaceCounter(const SpaceJob& job, ThreadHistogram<SpaceGeometry, Amount>& histogram,
               const SpaceReader& reader)
      : cells_(job, histogram, reader, block_),
        shells_(job, histogram, block_),
        job_(job),
        reader_(reader) {}

  void count_leaf(const Task& task, std::int64_t index, const Encounter<SpaceGeometry>& encounter) {
    const Ball& leaf = job_.second.node(0, index);
    const SpaceFilter filter = reader_.filter(job_.geometry, *task.tile, leaf, encounter.span);
    block_.load_tile(job_, task);
    if (!block_.load_leaf<Amount>(job_, *task.tile, index, filter)) return;
    if (encounter.kind != Meeting::overlapping && is_faster_by_shell(filter, task.tile->radius)) {
      shells_.count(filter, whole_amount<Amount>(*task.tile, leaf));
    } else {
      cells_.count(filter);
    }
  }

  void flush() { cells_.flush(); }

 private:
  /// Whether few of the edges are within a register's reach of any point.
  [[nodiscard]] bool is_faster_by_shell(const SpaceFilter& filter, double tile_radius) const {
    if (job_.geometry.mode != Mode::r || job_.separation_scale != 0 || !filter.is_usable() ||
        filter.rows.size() > ShellCounter<Amount>::most_edges) {
      return false;
    }
    const double* outermost = job_.geometry.rows.edges + filter.rows.last - 1;
    return filter.rows.size() <= 3 || outermost[0] - outermost[-3] > 0.5 * tile_radius;
  }

  SpaceBlock block_{};
  CellCounter<Amount> cells_;
  ShellCounter<Amount> shells_;
  const SpaceJob& job_;
  const SpaceReader& reader_;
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
