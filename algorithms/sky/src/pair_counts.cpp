#include <isokern/core/detail/packing.hpp>
#include <isokern/sky/pair_counts.hpp>

#include "cpu/schedule.hpp"
#include "gpu/schedule.hpp"
#include "gpu/space_schedule.hpp"
#include "job.hpp"
#include "plain.hpp"

namespace isokern::sky {
namespace {

namespace core = isokern::detail;

/// Calls `count(histogram)` in each of `workers` threads.
template <class Exec, class Count>
void count_on_cpu(const Exec& exec, std::int64_t workers, const detail::DeviceHistogram& sums,
                  core::WorkspaceScope<Exec>& scope, const Count& count) {
  // Four counts fit in one weighed entry. The gap keeps two threads out of one cache line.
  const std::int64_t stride = sums.bins / (sums.weights != nullptr ? 1 : 4) + 8;
  detail::Weighed* histograms = scope.template take<detail::Weighed>(workers * stride).data();
  core::for_each_task("isokern::sky::count_pairs::simd", exec, workers, [&](std::int64_t worker) {
    detail::Weighed* own = histograms + worker * stride;
    sums.weights != nullptr ? count(own) : count(reinterpret_cast<std::int64_t*>(own));
  });
}

template <class Exec>
void count_tuned(const Exec& exec, const detail::SphereJob& job, Workspace<Exec>& workspace) {
  if (job.separation_scale != 0) return detail::count_plainly(exec, job);
  if constexpr (core::is_gpu<Exec>) {
    detail::count_with_warps<core::default_lanes<Exec>>(exec, job);
  } else {
    core::WorkspaceScope<Exec> scope(exec, workspace);
    const auto workers = std::min<std::int64_t>(core::concurrency(exec), job.whole.tasks());
    count_on_cpu(exec, workers, job.sums, scope,
                 [&](auto* histogram) { detail::count_with_simd(job, histogram); });
  }
}

template <class Exec>
void count_tuned(const Exec& exec, const detail::SpaceCount& count, Workspace<Exec>& workspace) {
  if constexpr (core::is_gpu<Exec>) {
    detail::count_with_warps<core::default_lanes<Exec>>(exec, count, workspace);
  } else {
    core::WorkspaceScope<Exec> scope(exec, workspace);
    const float* thresholds = scope.take_copy(detail::thresholds_of(count.bins)).data();
    const detail::Pass pass = make_pass(count, thresholds, 0, count.job.geometry.rows.bins);
    const int threads = core::concurrency(exec);
    const detail::RotaView rota =
        upload_rota(make_rota(count, pass.job.geometry, threads, 1), scope);
    count_on_cpu(exec, std::min<std::int64_t>(threads, rota.visit_count), pass.job.sums, scope,
                 [&](auto* histogram) { detail::count_with_simd(pass, rota, histogram); });
  }
}

detail::SphereJob job_of(const detail::SphereJob& job) { return job; }
detail::SpaceJob job_of(const detail::SpaceCount& count) { return count.job; }

/// Runs a count by the workspace's schedule.
template <class Exec>
struct RunJob {
  const Exec& exec;
  Workspace<Exec>& workspace;

  template <class Count>
  void operator()(const Count& count) const {
    core::by_schedule(
        exec, workspace.schedule(), [&](const auto& on) { count_tuned(on, count, workspace); },
        [&] { detail::count_plainly(exec, job_of(count)); });
  }
};

template <class Exec>
void count(const Exec& exec, detail::Pairs<Exec> pairs,
           const StridedArray<std::int64_t, Exec>& counts, Workspace<Exec>& workspace) {
  const core::Region region("isokern::sky::count_pairs");
  core::require_size("counts", counts.size(), pairs.bins.size());
  pairs.check();
  pairs.options.same_point = 0;
  core::WorkspaceScope<Exec> scope(exec, workspace);
  const core::PackedOutput<std::int64_t, Exec> output(counts, scope);
  core::fill_zero(exec, output.array());
  detail::add_pairs(pairs, {.counts = output.data(), .bins = static_cast<int>(pairs.bins.size())},
                    0, scope, RunJob<Exec>{exec, workspace});
  output.copy_back();
}

}  // namespace

template <class Exec>
void count_pairs(const Exec& exec, const Catalogue<Exec>& catalogue, const Bins& bins,
                 const CountOptions& options, const StridedArray<std::int64_t, Exec>& counts,
                 Workspace<Exec>& workspace) {
  count<Exec>(exec, {catalogue, nullptr, bins, options}, counts, workspace);
}

template <class Exec>
void count_pairs(const Exec& exec, const Catalogue<Exec>& first, const Catalogue<Exec>& second,
                 const Bins& bins, const CountOptions& options,
                 const StridedArray<std::int64_t, Exec>& counts, Workspace<Exec>& workspace) {
  count<Exec>(exec, {first, &second, bins, options}, counts, workspace);
}

template <class Exec>
PairTotals total_pairs(const Exec& exec, const Catalogue<Exec>& catalogue, const Bins& bins,
                       const CountOptions& options, Workspace<Exec>& workspace) {
  return detail::total_with<Exec>(exec, {catalogue, nullptr, bins, options}, workspace,
                                  RunJob<Exec>{exec, workspace});
}

template <class Exec>
PairTotals total_pairs(const Exec& exec, const Catalogue<Exec>& first,
                       const Catalogue<Exec>& second, const Bins& bins, const CountOptions& options,
                       Workspace<Exec>& workspace) {
  return detail::total_with<Exec>(exec, {first, &second, bins, options}, workspace,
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
