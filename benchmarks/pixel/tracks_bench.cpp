// pixel/STAGE:SAMPLE/METHOD/BACKEND for the way from raw words to tracks, with CMS's size cuts.

#include "pixel/tracks_bench.hpp"

#include <algorithm>
#include <functional>
#include <isokern/pixel/unpack.hpp>

#include "pixel/raw_samples.hpp"
#include "pixel/samples.hpp"
#include "support/harness.hpp"
#include "validation/cases/pixel_audit.hpp"
#include "validation/cases/tracks.hpp"
#include "validation/pixel_fetch.hpp"

namespace isokern::bench {
namespace {

/// Those before `whole` are the parts of it, in their order.
enum Stage {
  unpack,
  clusters,
  hits,
  doublets,
  connections,
  fishbone,
  ntuplets,
  fit,
  selection,
  whole
};

/// Raw batches on a backend, with outputs that no earlier benchmark has filled.
template <class Exec>
class TrackStages {
 public:
  TrackStages(const RawBatches& sample, Schedule schedule)
      : sample_(sample),
        options_(chain_options(sample.setup)),
        detector_(exec_, sample.setup.modules),
        readout_(exec_, sample.setup.cabling, sample.setup.gains ? &*sample.setup.gains : nullptr,
                 sample.setup.modules),
        workspace_(schedule) {
    for (const auto& batch : sample.batches) raw_.push_back(pixel::upload(exec_, batch.raw));
  }

  /// Waits for the stage to end. Each unpacking takes the next batch.
  void run(int stage) {
    if (stage == unpack || stage == whole) {
      batch_ = (batch_ + 1) % raw_.size();
      pixel::unpack(exec_, raw_[batch_], readout_, words_);
    }
    queue(stage);
    detail::fence("isokern::bench::pixel", exec_);
  }

  /// Checks every word, and the first and the last event against the references.
  [[nodiscard]] bool correct() const {
    const generators::RawSample& batch = sample_.batches[batch_];
    runtime::PixelResults results = fetch(exec_, out_, status_);
    runtime::each_words_column(results.words, words_, copier_to_host(exec_));
    const std::int64_t stride = std::max<std::int64_t>(batch.raw.events() - 1, 1);
    return cases::words_agree(batch, results) &&
           cases::audit(sample_.setup, batch.digis, nullptr, results, stride).empty();
  }

  [[nodiscard]] std::int64_t good_tracks() const {
    return std::ranges::count(to_host(exec_, out_.tracks.fate), pixel::Fate::good);
  }

 private:
  void queue(int stage) {
    if (!options_.tracks) return;
    const pixel::TrackOptions& cuts = *options_.tracks;
    Workspace<Exec>& room = workspace_;
    switch (stage) {
      case clusters:
        status_ =
            find_clusters(exec_, words_.digis(), detector_, options_.clusters, out_.clusters, room);
        return;
      case hits:
        return find_hits(exec_, words_.digis(), out_.clusters, detector_, options_.hits, out_.hits,
                         room);
      case doublets:
        return find_doublets(exec_, out_.hits, options_.pairs, options_.doublets, out_.doublets,
                             room);
      case connections:
        return connect_doublets(exec_, out_.hits, out_.doublets, cuts.connections, out_.connections,
                                room);
      case fishbone:
        return apply_fishbone(exec_, out_.hits, out_.doublets, cuts.fishbone, out_.connections,
                              room);
      case ntuplets:
        return find_ntuplets(exec_, out_.hits, out_.doublets, out_.connections, cuts.ntuplets,
                             out_.tracks, room);
      case fit: return fit_tracks(exec_, out_.hits, detector_, cuts.fit, out_.tracks, room);
      case selection:
        return select_tracks(exec_, out_.hits, out_.doublets, cuts.quality, out_.tracks, room);
      case whole:
        status_ = reconstruct(exec_, words_.digis(), detector_, options_, out_, room);
        return;
      default: return;
    }
  }

  Exec exec_;
  const RawBatches& sample_;
  pixel::ChainOptions options_;
  pixel::Detector<Exec> detector_;
  pixel::Readout<Exec> readout_;
  Workspace<Exec> workspace_;
  std::vector<pixel::RawEvents<Exec>> raw_;
  std::size_t batch_ = 0;
  pixel::Unpacked<Exec> words_;
  pixel::Reconstruction<Exec> out_;
  pixel::Status status_;
};

template <class Exec>
void time_stage(benchmark::State& state, const RawBatches& sample, Stage stage, Schedule schedule) {
  using benchmark::Counter;
  TrackStages<Exec> stages(sample, schedule);
  for (int before = 0; stage != whole && before < stage; ++before) stages.run(before);
  for (std::size_t warming = 0; warming < 2 * sample.batches.size(); ++warming) stages.run(stage);
  for ([[maybe_unused]] const auto iteration : state) stages.run(stage);
  for (int after = stage + 1; after < whole; ++after) stages.run(after);
  const auto events = static_cast<double>(sample.batches[0].raw.events());
  state.counters["per_event"] =
      Counter(events, Counter::kIsIterationInvariantRate | Counter::kInvert);
  state.counters["good_tracks"] = static_cast<double>(stages.good_tracks()) / events;
  check(state, stages.correct());
}

/// The latest sample is kept, since making one takes longer than timing it.
const RawBatches& sample_named(const std::string& name, const std::function<RawBatches()>& make) {
  static std::pair<std::string, RawBatches> latest;
  if (latest.first != name) latest = {name, make()};
  return latest.second;
}

template <class Exec>
void add_events(const std::string& name, RawBatches (*copies)(int), RawBatches (*varied)()) {
  const auto add_row = [](const std::string& job, Stage stage, const std::string& sample,
                          int events, const std::function<RawBatches()>& make,
                          Schedule schedule = Schedule::tuned) {
    const int on_gpu = events == 1 ? 3000 : 100;
    add("pixel/" + job + ":" + sample + "/" + method_name(schedule) + "/" + Exec::name(),
        [=](benchmark::State& state) {
          time_stage<Exec>(state, sample_named(sample, make), stage, schedule);
        })
        ->Iterations(detail::is_gpu<Exec> ? on_gpu : std::max(200 / events, 1))
        ->Unit(benchmark::kMicrosecond);
  };
  for (const int events : {1, detail::is_gpu<Exec> ? 256 : 16}) {
    const std::string sample = name + "-x" + std::to_string(events);
    const auto make = [=] { return copies(events); };
    for (const auto& [job, stage] : {std::pair{"unpack", unpack},
                                     {"sized_doublets", doublets},
                                     {"connections", connections},
                                     {"fishbone", fishbone},
                                     {"ntuplets", ntuplets},
                                     {"fit", fit},
                                     {"selection", selection},
                                     {"raw_to_tracks", whole}}) {
      add_row(job, stage, sample, events, make);
    }
    add_row("raw_to_tracks", whole, sample, events, make, Schedule::plain);
    if (detail::is_gpu<Exec>) continue;  // It has no other kernels for these.
    add_row("sized_doublets", doublets, sample, events, make, Schedule::plain);
    add_row("connections", connections, sample, events, make, Schedule::plain);
    add_row("fit", fit, sample, events, make, Schedule::plain);
  }
  add_row("raw_to_tracks", whole, name + "-varied", 1, varied);
}

template <class Exec>
void add_backend() {
  if (has_cms_event()) add_events<Exec>("cms", cms_raw_events, varied_cms_raw_events);
  add_events<Exec>("simulated", simulated_raw_events, varied_simulated_raw_events);
}

}  // namespace

void register_track_benchmarks() {
#define ISOKERN_ADD(Exec) add_backend<Exec>();
  ISOKERN_FOR_EACH_BACKEND(ISOKERN_ADD)
}

}  // namespace isokern::bench
