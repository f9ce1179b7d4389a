#include <isokern/core/detail/launch.hpp>
#include <isokern/sky/pair_counts.hpp>

#include "job.hpp"
#include "simd_schedule.hpp"
#include "team_schedule.hpp"

namespace isokern::sky {
namespace {

namespace core = isokern::detail;

struct SimdWorker {
  detail::Job job;
  std::int64_t* histograms;
  std::int64_t stride;

  void operator()(std::int64_t worker) const {
    detail::count_with_simd(job, histograms + worker * stride);
  }
};

template <class Exec>
void count(const Exec& exec, const Catalogue<Exec>& first, const Catalogue<Exec>* second,
           const Bins& bins, const CountOptions& options, Array<std::int64_t, Exec> counts,
           Workspace<Exec>& workspace) {
  const core::Region region("isokern::sky::count_pairs");
  core::Frame<Exec> frame(exec, workspace);
  const std::int64_t workers = exec.concurrency() / core::default_lanes<Exec>;
  const detail::Job job =
      detail::make_job(exec, first, second, bins, options, 16 * workers, counts, frame);
  if constexpr (core::is_gpu<Exec>) {
    detail::count_with_teams<core::default_lanes<Exec>>(exec, job);
  } else {
    // The gap keeps two threads' histograms out of one cache line.
    const std::int64_t stride = job.bins + 16;
    const auto histograms = frame.template take<std::int64_t>(workers * stride);
    core::for_each_task("isokern::sky::count_pairs::simd", exec, std::min(workers, job.tasks),
                        SimdWorker{job, histograms.data(), stride});
  }
}

}  // namespace

template <class Exec>
void count_pairs(const Exec& exec, const Catalogue<Exec>& catalogue, const Bins& bins,
                 const CountOptions& options, Array<std::int64_t, Exec> counts,
                 Workspace<Exec>& workspace) {
  count<Exec>(exec, catalogue, nullptr, bins, options, counts, workspace);
}

template <class Exec>
void count_pairs(const Exec& exec, const Catalogue<Exec>& first, const Catalogue<Exec>& second,
                 const Bins& bins, const CountOptions& options, Array<std::int64_t, Exec> counts,
                 Workspace<Exec>& workspace) {
  // Tiles are the larger unit, so the denser catalogue makes the tighter ones.
  const bool swap = second.size() > first.size();
  count(exec, swap ? second : first, swap ? &first : &second, bins, options, counts, workspace);
}

#define ISOKERN_INSTANTIATE(Exec)                                                                  \
  template void count_pairs(const Exec&, const Catalogue<Exec>&, const Bins&, const CountOptions&, \
                            Array<std::int64_t, Exec>, Workspace<Exec>&);                          \
  template void count_pairs(const Exec&, const Catalogue<Exec>&, const Catalogue<Exec>&,           \
                            const Bins&, const CountOptions&, Array<std::int64_t, Exec>,           \
                            Workspace<Exec>&);
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::sky
