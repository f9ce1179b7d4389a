// pixel/STAGE:SAMPLE/METHOD/BACKEND, with the data on the device and the workspace warm.

#include <functional>
#include <memory>

#include "baselines/pixel_duplicates.hpp"
#include "pixel/stages.hpp"
#include "pixel/tracks_bench.hpp"
#include "support/harness.hpp"

namespace isokern::bench {
namespace {

/// A sample on a backend. Making one takes longer than timing it, so the latest is kept.
template <class Exec>
struct Loaded {
  explicit Loaded(PixelSample made) : sample(std::move(made)), stages(sample) {}

  PixelSample sample;
  Stages<Exec> stages;
};

struct Latest {
  std::string name;
  std::shared_ptr<void> loaded;
};

template <class Exec>
struct Source {
  std::string name;
  std::function<PixelSample()> make;
  std::shared_ptr<Latest> latest;
  /// Fixed, because a search for the count would repeat the check, which is slow too.
  int iterations = detail::is_gpu<Exec> ? 200 : 20;

  [[nodiscard]] Loaded<Exec>& load() const {
    if (latest->name != name + Exec::name()) {
      latest->loaded.reset();
      *latest = {name + Exec::name(), std::make_shared<Loaded<Exec>>(make())};
    }
    return *static_cast<Loaded<Exec>*>(latest->loaded.get());
  }
};

void report(benchmark::State& state, const pixel::DigiTable& digis) {
  using benchmark::Counter;
  const auto each = Counter::kIsIterationInvariantRate | Counter::kInvert;
  state.counters["per_event"] = Counter(static_cast<double>(digis.events()), each);
  state.counters["per_digi"] = Counter(static_cast<double>(digis.size()), each);
}

template <class Exec>
void time_stage(benchmark::State& state, Loaded<Exec>& loaded, Stage stage, Schedule schedule) {
  loaded.stages.follow(schedule);
  loaded.stages.spoil(stage);
  for ([[maybe_unused]] const auto iteration : state) loaded.stages.run(stage);
  report(state, loaded.sample.digis);
  check(state, loaded.stages.correct());
}

std::vector<int> module_starts(const pixel::DigiTable& digis) {
  std::vector<int> starts;
  for (std::int64_t event = 0; event < digis.events(); ++event) {
    for (auto k = digis.event_offsets[event]; k < digis.event_offsets[event + 1]; ++k) {
      if (k == digis.event_offsets[event] || digis.module[k] != digis.module[k - 1]) {
        starts.push_back(static_cast<int>(k));
      }
    }
  }
  starts.push_back(static_cast<int>(digis.size()));
  return starts;
}

template <DuplicateMethod Method, class Exec>
void time_baseline(benchmark::State& state, const Loaded<Exec>& loaded) {
  using Kernel = DropDuplicates<Method>;
  const Exec exec;
  const pixel::DigiTable& table = loaded.sample.digis;
  const pixel::Digis<Exec> digis = pixel::upload(exec, table);
  const auto starts = to_device(exec, module_starts(table));
  const auto keep = to_device(exec, std::vector<std::uint8_t>(table.size(), 2));
  const int modules = static_cast<int>(starts.size()) - 1;
  // The teams get the size that suits the sample, and the global maps as many as run at once.
  const int warps = table.events() == 1 || table.size() > 64 * std::int64_t{modules} ? 8
                    : Kernel::scratch_bytes == 0                                     ? 2
                                                                                     : 4;
  const int resident =
      detail::is_gpu<Exec> ? exec.concurrency() / (32 * warps) : exec.concurrency();
  const int teams = Kernel::in_global ? std::min(modules, resident) : modules;
  const auto maps = allocate<std::uint32_t>(exec, "isokern::bench::maps",
                                            Kernel::in_global ? teams * Kernel::map_words : 0);
  detail::fill_zero(exec, maps);
  const Kernel kernel{starts.data(),    modules,     digis.row.data(),
                      digis.col.data(), maps.data(), keep.data()};
  const auto run = [&] {
    detail::launch_warp_teams<detail::default_lanes<Exec>>(
        "isokern::bench::drop_duplicates", exec, {teams, warps, Kernel::scratch_bytes}, kernel);
    detail::fence("isokern::bench::pixel", exec);
  };
  run();
  for ([[maybe_unused]] const auto iteration : state) run();
  report(state, table);
  check(state, to_host(exec, keep) == loaded.stages.kept_digis());
}

template <class Exec, class Body>
void add_job(const std::string& stage, const Source<Exec>& source, const std::string& method,
             Body body) {
  add("pixel/" + stage + ":" + source.name + "/" + method + "/" + Exec::name(),
      [=](benchmark::State& state) { body(state, source.load()); })
      ->Iterations(source.iterations)
      ->Unit(benchmark::kMicrosecond);
}

template <class Exec>
void add_stage(const std::string& name, Stage stage, const Source<Exec>& source,
               Schedule schedule = Schedule::tuned) {
  add_job(name, source, method_name(schedule), [=](benchmark::State& state, Loaded<Exec>& loaded) {
    time_stage(state, loaded, stage, schedule);
  });
}

template <class Exec>
void add_duplicates(const Source<Exec>& source) {
  using Method = DuplicateMethod;
  add_stage("duplicates", Stage::duplicates, source);
  add_job("duplicates", source, "all-pairs", time_baseline<Method::all_pairs, Exec>);
  add_job("duplicates", source, "bits-by-or", time_baseline<Method::bits_by_or, Exec>);
  add_job("duplicates", source, "bits-by-cas", time_baseline<Method::bits_by_cas, Exec>);
  add_job("duplicates", source, "bytes-in-global", time_baseline<Method::bytes_in_global, Exec>);
}

template <class Exec>
void add_events(const std::string& name, PixelSample (*make)(int),
                const std::shared_ptr<Latest>& latest) {
  // One event takes a GPU so little time that a single stall of the host would decide a short run.
  const int often = detail::is_gpu<Exec> ? 3000 : 20;
  for (const int events : {1, detail::is_gpu<Exec> ? 256 : 16}) {
    Source<Exec> source{name + "-x" + std::to_string(events), [=] { return make(events); }, latest};
    if (events == 1) source.iterations = often;
    add_duplicates(source);
    add_stage("clusters", Stage::clusters, source);
    add_stage("association", Stage::association, source);
    add_stage("hits", Stage::hits, source);
    add_stage("doublets", Stage::doublets, source);
    add_stage("chain", Stage::chain, source);
    add_stage("clusters", Stage::clusters, source, Schedule::plain);
    add_stage("hits", Stage::hits, source, Schedule::plain);
  }
  const Source<Exec> full{name + "-full-module", [=] { return with_full_module(make(1)); }, latest,
                          often};
  add_duplicates(full);
  add_stage("clusters", Stage::clusters, full);
}

template <class Exec>
void add_backend(const std::shared_ptr<Latest>& latest) {
  if (has_cms_event()) add_events<Exec>("cms", cms_events, latest);
  add_events<Exec>("simulated", simulated_events, latest);
  const int digis = 1 << (detail::is_gpu<Exec> ? 20 : 16);
  for (const int occupancy : {16, 64, 256, 1024, 4096}) {
    add_duplicates<Exec>({std::to_string(occupancy) + "-a-module",
                          [=] { return even_modules(digis / occupancy, occupancy); }, latest});
  }
}

}  // namespace

void register_benchmarks() {
  const auto latest = std::make_shared<Latest>();
#define ISOKERN_ADD(Exec) add_backend<Exec>(latest);
  ISOKERN_FOR_EACH_BACKEND(ISOKERN_ADD)
  register_track_benchmarks();
}

}  // namespace isokern::bench
