#include <isokern/core/detail/packing.hpp>
#include <isokern/sky/pair_counts.hpp>

#include "cpu/schedule.hpp"
#include "gpu/schedule.hpp"
#include "job.hpp"
#include "plain.hpp"

namespace isokern::sky {
namespace {

namespace core = isokern::detail;

struct SimdWorker {
  detail::Job job;
  detail::Weighed* histograms;
  std::int64_t stride;

  void operator()(std::int64_t worker) const {
    detail::Weighed* own = histograms + worker * stride;
    if (job.sums.weights != nullptr) return detail::count_with_simd(job, own);
    detail::count_with_simd(job, reinterpret_cast<std::int64_t*>(own));
  }
};

template <class Exec>
void count_on_cpu(const Exec& exec, const detail::Job& job, Workspace<Exec>& workspace) {
  const auto workers = std::min<std::int64_t>(core::concurrency(exec), job.tasks);
  // Four counts fit in one weighed entry. The gap keeps two threads out of one cache line.
  const std::int64_t stride = job.bins / (job.sums.weights != nullptr ? 1 : 4) + 8;
  core::WorkspaceScope<Exec> scope(exec, workspace);
  const auto histograms = scope.template take<detail::Weighed>(workers * stride);
  core::for_each_task("isokern::sky::count_pairs::simd", exec, workers,
                      SimdWorker{job, histograms.data(), stride});
}

/// Runs a job by the workspace's schedule.
template <class Exec>
struct RunJob {
  const Exec& exec;
  Workspace<Exec>& workspace;

  void operator()(const detail::Job& job) const {
    const auto tuned = [&]<class Tuned>(const Tuned& on) {
      if constexpr (core::is_gpu<Tuned>) {
        detail::count_with_warps<core::default_lanes<Tuned>>(on, job);
      } else {
        count_on_cpu(on, job, workspace);
      }
    };
    core::by_schedule(exec, workspace.schedule(), tuned, [&] { detail::count_plainly(exec, job); });
  }
};

template <class Exec>
void count(const Exec& exec, const Catalogue<Exec>& first, const Catalogue<Exec>* second,
           const Bins& bins, const CountOptions& options,
           const StridedArray<std::int64_t, Exec>& counts, Workspace<Exec>& workspace) {
  const core::Region region("isokern::sky::count_pairs");
  core::require_size("counts", counts.size(), bins.size());
  core::WorkspaceScope<Exec> scope(exec, workspace);
  const core::PackedOutput<std::int64_t, Exec> output(counts, scope);
  const detail::DeviceHistogram sums{.counts = output.data(),
                                     .bins = static_cast<int>(bins.size())};
  const detail::Job job = detail::make_job(exec, first, second, bins, options, sums, scope);
  core::fill_zero(exec, output.array());
  RunJob<Exec>{exec, workspace}(job);
  output.copy_back();
}

}  // namespace

template <class Exec>
void count_pairs(const Exec& exec, const Catalogue<Exec>& catalogue, const Bins& bins,
                 const CountOptions& options, const StridedArray<std::int64_t, Exec>& counts,
                 Workspace<Exec>& workspace) {
  count<Exec>(exec, catalogue, nullptr, bins, options, counts, workspace);
}

template <class Exec>
void count_pairs(const Exec& exec, const Catalogue<Exec>& first, const Catalogue<Exec>& second,
                 const Bins& bins, const CountOptions& options,
                 const StridedArray<std::int64_t, Exec>& counts, Workspace<Exec>& workspace) {
  count(exec, first, &second, bins, options, counts, workspace);
}

template <class Exec>
PairTotals total_pairs(const Exec& exec, const Catalogue<Exec>& catalogue, const Bins& bins,
                       const CountOptions& options, Workspace<Exec>& workspace) {
  return detail::total_with<Exec>(exec, catalogue, nullptr, bins, options, workspace,
                                  RunJob<Exec>{exec, workspace});
}

template <class Exec>
PairTotals total_pairs(const Exec& exec, const Catalogue<Exec>& first,
                       const Catalogue<Exec>& second, const Bins& bins, const CountOptions& options,
                       Workspace<Exec>& workspace) {
  return detail::total_with(exec, first, &second, bins, options, workspace,
                            RunJob<Exec>{exec, workspace});
}

#define ISOKERN_INSTANTIATE(Exec)                                                                  \
  template void count_pairs(const Exec&, const Catalogue<Exec>&, const Bins&, const CountOptions&, \
                            const StridedArray<std::int64_t, Exec>&, Workspace<Exec>&);            \
  template void count_pairs(const Exec&, const Catalogue<Exec>&, const Catalogue<Exec>&,           \
                            const Bins&, const CountOptions&,                                      \
                            const StridedArray<std::int64_t, Exec>&, Workspace<Exec>&);            \
  template PairTotals total_pairs(const Exec&, const Catalogue<Exec>&, const Bins&,                \
                                  const CountOptions&, Workspace<Exec>&);                          \
  template PairTotals total_pairs(const Exec&, const Catalogue<Exec>&, const Catalogue<Exec>&,     \
                                  const Bins&, const CountOptions&, Workspace<Exec>&);
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::sky
