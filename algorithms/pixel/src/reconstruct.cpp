#include <algorithm>

#include "stages.hpp"

namespace isokern::pixel {
namespace detail {
namespace {

/// One call of `reconstruct`.
template <class Exec>
class Chain {
 public:
  Chain(const Exec& exec, const Digis<Exec>& digis, const Detector<Exec>& detector,
        const ChainOptions& options, Reconstruction<Exec>& out, Workspace<Exec>& workspace)
      : exec_(exec),
        digis_(digis),
        detector_(detector),
        options_(options),
        out_(out),
        workspace_(workspace) {}

  Status run() {
    if (!options_.tracks) forget_tracks();
    if (is_worth_a_bet()) {
      Outcome outcome = Outcome::lost;
      while (outcome == Outcome::lost) outcome = bet();
      if (outcome == Outcome::won) return status_;
    }
    // A pipeline to each stage, so that the next has its temporary memory again.
    each_stage([&](const auto& stage) {
      Pipeline pipeline(exec_, workspace_);
      stage(pipeline);
      if (label_report_ != nullptr) status_ = std::exchange(label_report_, nullptr)->status();
    });
    return status_;
  }

 private:
  enum class Outcome { won, lost, needs_waits };

  /// In a larger batch the waits cost nothing, and exact sizes save memory.
  [[nodiscard]] bool is_worth_a_bet() const {
    constexpr std::int64_t most_digis = 1 << 19;
    constexpr std::int64_t most_searches = 1024;
    const std::int64_t searches =
        (std::ssize(digis_.event_offsets) - 1) * std::ssize(options_.pairs);
    return (is_gpu<Exec> || out_.expected.bets_on_cpu) && digis_.module.size() > 0 &&
           digis_.module.size() <= most_digis && searches > 0 && searches <= most_searches;
  }

  template <class Run>
  void each_stage(const Run& run) {
    run([&](auto& pipeline) {
      label_report_ =
          &queue_clusters(pipeline, digis_, detector_, options_.clusters, out_.clusters);
    });
    run([&](auto& pipeline) {
      queue_hits(pipeline, digis_, out_.clusters, detector_, options_.hits, out_.hits);
    });
    run([&](auto& pipeline) {
      queue_doublets(pipeline, out_.hits, options_.pairs, options_.doublets, out_.doublets);
    });
    if (!options_.tracks) return;
    const TrackOptions& cuts = *options_.tracks;
    run([&](auto& pipeline) {
      queue_connections(pipeline, out_.hits, out_.doublets, cuts.connections, out_.connections);
      if (!cuts.with_fishbone) return;
      queue_fishbone(pipeline, out_.hits, out_.doublets, cuts.fishbone, out_.connections);
    });
    run([&](auto& pipeline) {
      queue_ntuplets(pipeline, out_.hits, out_.doublets, out_.connections, cuts.ntuplets,
                     out_.tracks);
    });
    run([&](auto& pipeline) {
      queue_fits(pipeline, out_.hits, detector_, cuts.fit, out_.tracks);
      queue_selection(pipeline, out_.hits, out_.doublets, cuts.quality, out_.tracks);
    });
  }

  /// A lost bet leaves more room for the list that was too long, so at most one is lost to each.
  Outcome bet() {
    // Past this, a list is no longer small, and may be past a limit.
    constexpr std::int64_t longest_list = 1 << 24;
    ExpectedSizes& expected = out_.expected;
    Pipeline pipeline(exec_, workspace_, expected);
    each_stage([&](const auto& stage) { stage(pipeline); });
    fence("isokern::pixel::reconstruct::report", exec_);
    const LabelReport labels = *std::exchange(label_report_, nullptr);
    status_ = labels.status();
    if (labels.scattered != 0) return Outcome::needs_waits;

    const Lengths lengths{labels.clusters, pipeline.reported(doublet_list),
                          pipeline.reported(connection_list), pipeline.reported(track_list)};
    if (std::ranges::max(lengths) > longest_list) return Outcome::needs_waits;
    // Memory that was cleared piecemeal gave the right results, but the next call would allocate.
    bool won = pipeline.cleared_bytes() <= expected.cleared_bytes;
    if (!won || expected.cleared_bytes > 4 * pipeline.cleared_bytes()) {
      expected.cleared_bytes = pipeline.cleared_bytes();
    }
    for (int list = 0; list < lists; ++list) {
      if (lengths[list] <= expected.lengths[list]) continue;
      expected.lengths[list] = lengths[list] + lengths[list] / 2;
      won = false;
    }
    if (!won) return Outcome::lost;
    cut_to(lengths);
    // After a crowded event the room shrinks again, since empty room costs time too.
    constexpr std::int64_t cheap_room = 1 << 16;
    for (int list = 0; list < lists; ++list) {
      std::int64_t& room = expected.lengths[list];
      if (room > std::max(cheap_room, 8 * lengths[list])) room /= 2;
    }
    return Outcome::won;
  }

  void cut_to(const Lengths& lengths) {
    const std::int64_t hits = lengths[cluster_list];
    const std::int64_t room = out_.hits.count();
    if (room != 0) out_.doublets.runs.resize(exec_, out_.doublets.runs.size() / room * hits);
    resize(exec_, out_.clusters, hits);
    resize(exec_, out_.hits, hits);
    out_.doublets.list.resize(exec_, lengths[doublet_list]);
    if (!options_.tracks) return;
    Connections<Exec>& connections = out_.connections;
    connections.offsets.resize(exec_, lengths[doublet_list] + 1);
    connections.list.resize(exec_, lengths[connection_list]);
    if (options_.tracks->with_fishbone) connections.killed.resize(exec_, lengths[doublet_list]);
    resize(exec_, out_.tracks, lengths[track_list]);
    out_.tracks.fit.resize(exec_, lengths[track_list]);
  }

  void forget_tracks() {
    Connections<Exec>& connections = out_.connections;
    resize_each(exec_, 0, connections.offsets, connections.list, connections.killed,
                out_.tracks.event_offsets, out_.tracks.status, out_.tracks.fit);
    resize(exec_, out_.tracks, 0);
  }

  const Exec& exec_;
  const Digis<Exec>& digis_;
  const Detector<Exec>& detector_;
  const ChainOptions& options_;
  Reconstruction<Exec>& out_;
  Workspace<Exec>& workspace_;
  const LabelReport* label_report_ = nullptr;
  Status status_;
};

}  // namespace
}  // namespace detail

template <class Exec>
Status reconstruct(const Exec& exec, const Digis<Exec>& digis, const Detector<Exec>& detector,
                   const ChainOptions& options, Reconstruction<Exec>& reconstruction,
                   Workspace<Exec>& workspace) {
  const detail::Region region("isokern::pixel::reconstruct");
  return detail::Chain<Exec>(exec, digis, detector, options, reconstruction, workspace).run();
}

#define ISOKERN_INSTANTIATE(Exec)                                                     \
  template Status reconstruct(const Exec&, const Digis<Exec>&, const Detector<Exec>&, \
                              const ChainOptions&, Reconstruction<Exec>&, Workspace<Exec>&);
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::pixel
