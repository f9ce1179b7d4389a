// sky/JOB/METHOD/BACKEND, from arrays on the host to counts on the host: upload and sort included.

#include <algorithm>
#include <chrono>
#include <functional>
#include <isokern/sky/pair_counts.hpp>

#include "baselines/sky.hpp"
#include "sky/jobs.hpp"
#include "sky/space_jobs.hpp"
#include "support/harness.hpp"
#include "support/peak_memory.hpp"

namespace isokern::bench {
namespace {

using Totals = std::vector<sky::PairTotals>;

template <class Exec>
sky::Points<Exec> uploaded(const io::Catalogue& rows, detail::WorkspaceScope<Exec>& scope) {
  return {scope.take_copy(rows.ra), scope.take_copy(rows.dec), scope.take_copy(rows.weight),
          scope.take_copy(rows.patch)};
}

template <class Exec>
sky::Points<Exec> uploaded(const SpaceRows& rows, detail::WorkspaceScope<Exec>& scope) {
  const auto copy = [&](const auto& column) { return scope.take_copy(column); };
  return {copy(rows.ra),       copy(rows.dec),      copy(rows.weight), copy(rows.patch),
          copy(rows.distance), copy(rows.redshift), rows.omega_m,      copy(rows.x),
          copy(rows.y),        copy(rows.z)};
}

/// Keeps its memory from one run to the next.
template <class Exec>
class Counter {
 public:
  explicit Counter(Schedule schedule = Schedule::tuned) : workspace_(schedule) {}

  template <class Job>
  Totals run(const Job& job) {
    catalogues_.resize(job.catalogues.size());
    for (std::size_t k = 0; k < catalogues_.size(); ++k) {
      detail::WorkspaceScope<Exec> scope(exec_, workspace_);
      catalogues_[k].assign(exec_, uploaded(job.catalogues[k], scope), workspace_);
    }
    Totals totals;
    for (const auto& term : job.terms) {
      const auto& first = catalogues_[term.first];
      const auto& second = catalogues_[term.second];
      totals.push_back(&first == &second
                           ? sky::total_pairs(exec_, first, job.bins, {}, workspace_)
                           : sky::total_pairs(exec_, first, second, job.bins, {}, workspace_));
    }
    return totals;
  }

 private:
  Exec exec_;
  Workspace<Exec> workspace_;
  std::vector<sky::Catalogue<Exec>> catalogues_;
};

double seconds_of(const std::function<void()>& run) {
  const auto start = std::chrono::steady_clock::now();
  run();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

/// Reports the time of the `first` run if that took seconds, and else the median of some more.
void report_time(benchmark::State& state, double first, const std::function<void()>& run) {
  std::vector<double> seconds{first};
  if (first < 1) {
    seconds.resize(std::clamp(static_cast<int>(0.3 / seconds_of(run)), 1, 100));
    for (double& each : seconds) each = seconds_of(run);
    std::sort(seconds.begin(), seconds.end());
  }
  for ([[maybe_unused]] const auto iteration : state) {
    state.SetIterationTime(seconds[seconds.size() / 2]);
  }
}

/// `body` runs once, since a search for the number of iterations would make its job many times.
void add_once(const std::string& name, const std::function<void(benchmark::State&)>& body) {
  benchmark::RegisterBenchmark(("sky/" + name).c_str(), body)
      ->UseManualTime()
      ->Iterations(1)
      ->Unit(benchmark::kMillisecond);
}

template <class Exec, class Job>
void time_isokern(benchmark::State& state, const Job& job, Schedule schedule) {
  Counter<Exec> counter(schedule);
  Totals totals;
  const auto run = [&] { totals = counter.run(job); };
  double first = 0;
  {
    const PeakMemory memory;
    first = seconds_of(run);
    state.counters["peak_bytes"] = static_cast<double>(memory.bytes());
  }
  report_time(state, first, run);
  mark_origin(state, job.generated);
  check(state, job.matches(totals));
}

using Method = baseline::PairCounts (*)(const baseline::SkyPairs&, const baseline::ChordTable&);

void time_baseline(benchmark::State& state, Method method, bool exact) {
  SkyJob job = course_job();
  // Without recorded counts, a baseline and the library check each other.
  if (job.terms[0].expected.size() == 1) {
    const Totals totals = Counter<Kokkos::DefaultExecutionSpace>().run(job);
    for (std::size_t k = 0; k < totals.size(); ++k) job.terms[k].expected = counts_of(totals[k]);
  }
  const baseline::ChordTable table(job.bins.edges());
  std::vector<std::vector<baseline::UnitVector>> points;
  points.reserve(job.catalogues.size());
  for (const auto& rows : job.catalogues)
    points.push_back(baseline::unit_vectors(rows.ra, rows.dec));
  std::vector<baseline::PairCounts> counts(job.terms.size());
  const auto run = [&] {
    for (std::size_t k = 0; k < counts.size(); ++k) {
      counts[k] = method({points[job.terms[k].first], points[job.terms[k].second]}, table);
    }
  };
  report_time(state, seconds_of(run), run);
  mark_origin(state, job.generated);
  std::int64_t wrong_bins = 0;
  std::int64_t lost_pairs = 0;
  for (std::size_t k = 0; k < counts.size(); ++k) {
    for (std::size_t bin = 0; bin < job.bins.size(); ++bin) {
      wrong_bins += counts[k][bin] != job.terms[k].expected[bin] ? 1 : 0;
      lost_pairs += job.terms[k].expected[bin] - counts[k][bin];
    }
  }
  state.counters["wrong_bins"] = static_cast<double>(wrong_bins);
  check(state, lost_pairs == 0 && (!exact || wrong_bins == 0));
}

void add_baseline(const std::string& name, Method method, bool exact) {
  add_once("course/" + name, [=](benchmark::State& state) { time_baseline(state, method, exact); });
}

template <class Exec, class MakeJob>
void add_job(const std::string& name, MakeJob make, Schedule schedule = Schedule::tuned) {
  add_once(name + "/" + method_name(schedule) + "/" + Exec::name(),
           [=](benchmark::State& state) { time_isokern<Exec>(state, make(), schedule); });
}

template <class Exec, class MakeJob>
void add_variants(const std::string& name, MakeJob make) {
  add_job<Exec>(name, make);
  add_job<Exec>(name + "-weights", [=] { return with_weights(make()); });
  add_job<Exec>(name + "-patches", [=] { return with_patches(make()); });
}

template <class Exec>
void add_jobs_in_space() {
  add_variants<Exec>("desi", desi_job);
  add_job<Exec>("desi-signed", desi_signed_job);
  add_job<Exec>("desi-rppi", desi_rppi_job);
  add_job<Exec>("box-smu", box_job);
  add_job<Exec>("box-r200", box_r200_job);
  add_job<Exec>("box-r25", box_r25_job);
  add_job<Exec>("mr19-rppi", mr19_job);
  add_job<Exec>("mr19-rppi", mr19_job, Schedule::plain);
  if constexpr (detail::is_gpu<Exec>) {
    add_job<Exec>("desi", desi_job, Schedule::plain);
    add_job<Exec>("2m-by-40m-split", [] { return large_survey_job(true); });
    add_job<Exec>("2m-by-40m-joined", [] { return large_survey_job(false); });
  }
}

template <class Exec>
void add_backend() {
  add_jobs_in_space<Exec>();
  add_variants<Exec>("course", course_job);
  add_variants<Exec>("survey", survey_job);
  for (const Schedule schedule : {Schedule::tuned, Schedule::plain}) {
    add_job<Exec>("100k-by-500k", [] { return whole_sky_job(100'000); }, schedule);
  }
  if constexpr (detail::is_gpu<Exec>) {
    add_job<Exec>("course", course_job, Schedule::plain);
    add_job<Exec>("1m-by-5m", [] { return whole_sky_job(1'000'000); });
    add_job<Exec>("10m-by-50m", [] { return whole_sky_job(10'000'000); });
  }
}

}  // namespace

void register_benchmarks() {
#define ISOKERN_ADD(Exec) add_backend<Exec>();
  ISOKERN_FOR_EACH_BACKEND(ISOKERN_ADD)
  add_baseline("scalar-loop/Serial", baseline::count_with_scalar_loop, true);
#ifdef KOKKOS_ENABLE_CUDA
  add_baseline("float64-tiles/Cuda", baseline::count_with_float64_tiles, true);
  const Method global_atomics = [](const auto& pairs, const auto& table) {
    return baseline::count_with_global_atomics(pairs, static_cast<int>(table.upper_edges.size()));
  };
  add_baseline("global-atomics/Cuda", global_atomics, false);
#endif
}

}  // namespace isokern::bench
