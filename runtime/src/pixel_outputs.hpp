#pragma once

// A batch's results on a backend, and the stages that can go on from them.

#include <isokern/core/detail/launch.hpp>
#include <isokern/pixel/association.hpp>
#include <isokern/pixel/reconstruct.hpp>
#include <isokern/pixel/unpack.hpp>
#include <mutex>

#include "call.hpp"
#include "pixel_columns.hpp"

namespace isokern::runtime {

/// Room for the outputs of all stages.
template <class Exec>
struct PixelStages : pixel::Reconstruction<Exec> {
  pixel::Unpacked<Exec> words;
  pixel::Association<Exec> association;
  GrowingArray<pixel::Share, Exec> by_particle;
  Workspace<Exec> mirror;          ///< Holds a GPU's outputs in pinned memory.
  Workspace<Exec> checked_mirror;  ///< Likewise, its CheckedColumns.
};

/// The members of PixelSetup whose names start with `lists_`.
struct Listed {
  bool doublets, connections, labels, words;
};

/// Points spans at copies of a GPU's arrays. These are complete after `finish`, and valid until
/// `mirror` is next used.
template <class Exec>
class PinnedCopier {
 public:
  PinnedCopier(const Exec& exec, Schedule schedule, Workspace<Exec>& mirror)
      : call_(exec, schedule), scope_(exec, mirror) {}

  template <class T>
  void copy(std::span<const T>& column, std::span<const T> values) {
    const std::span<T> room = scope_.template take_pinned<T>(values.size());
    call_.copy_back(values.data(), room, true);
    column = room;
  }

  void finish() { call_.finish(); }

 private:
  Call<Exec> call_;
  detail::WorkspaceScope<Exec> scope_;
};

template <class Exec>
PixelResults host_copy(const Exec& exec, Schedule schedule, const PixelResultsInPlace& from,
                       const PixelParts& parts) {
  Call call(exec, schedule);
  const auto copy = [&](auto& column, const auto& values) {
    if constexpr (detail::is_gpu<Exec>) {
      column.resize(values.size());
      call.copy_back(values.data(), std::span(column));
    } else {
      column.assign(values.begin(), values.end());
    }
  };
  auto to = with_each_column<PixelResults>(from, parts, copy);
  call.finish();
  return to;
}

template <class Exec>
class OutputsOn final : public PixelOutputs {
 public:
  OutputsOn(const Exec& exec, Schedule schedule, const Listed& listed)
      : exec_(exec), schedule_(schedule), listed_(listed), own_(std::make_shared<Room>(schedule)) {}

  [[nodiscard]] const PixelResultsInPlace& in_place() const override { return arrays; }
  [[nodiscard]] PixelResultsInPlace on_host(const PixelParts& parts) const override {
    if constexpr (detail::is_gpu<Exec>) {
      PinnedCopier copier(exec_, schedule_, stages().mirror);
      auto copy = with_each_column<PixelResultsInPlace>(
          arrays, parts, [&](auto& column, auto values) { copier.copy(column, values); });
      copier.finish();
      return copy;
    } else {
      return with_each_column<PixelResultsInPlace>(arrays, parts, point_to);
    }
  }
  [[nodiscard]] PixelResults fetch(const PixelParts& parts) const override {
    return host_copy(exec_, schedule_, arrays, parts);
  }

  [[nodiscard]] const CheckedColumns& checked() const override {
    const std::scoped_lock lock(checking_);
    if (!checked_) checked_ = readable_for_checks();
    return *checked_;
  }

  [[nodiscard]] const HitSurvey& survey() const override { return sampled; }

  [[nodiscard]] std::unique_ptr<PixelOutputs> go_on(const TrackStep& step) const override {
    detail::require(hits_ != nullptr, "doublets and tracks need hits, and so a geometry");
    const int first = std::min(stages_done_, static_cast<int>(step.stage));
    detail::require(first > 0 || !step.pairs.empty(), "doublets need layer pairs");
    Call<Exec> call(exec_, schedule_);
    auto next = std::make_unique<OutputsOn>(exec_, schedule_, listed_);
    next->share(*this, static_cast<TrackStage>(first));
    next->run_up_to(step, call.workspace());
    call.finish();
    return next;
  }

  /// What these outputs may write to.
  [[nodiscard]] PixelStages<Exec>& stages() const { return **own_; }

  // Each of these makes `arrays` show what has been written to `stages()`.
  void note_words() {
    each_words_column(arrays.words, stages().words, point_to);
    if (!listed_.words) arrays.words = {{}, {}, {}, {}, {}, {}, arrays.words.counts};
  }

  void note_duplicates() {
    each_duplicates_column(arrays.duplicates, stages().clusters.duplicates, point_to);
    if (!listed_.labels) arrays.duplicates.keep = {};
  }

  void note_clusters() {
    clusters_ = own_;
    note_duplicates();
    each_clusters_column(arrays.clusters, stages().clusters, point_to);
    if (!listed_.labels) arrays.clusters.of_digi = {};
  }

  void note_hits() {
    hits_ = own_;
    each_hits_column(arrays.hits, stages().hits, point_to);
  }

  void note(TrackStage stage) {
    stages_done_ = static_cast<int>(stage) + 1;
    if (stage == TrackStage::doublets) {
      doublets_ = own_;
      each_doublets_column(arrays.doublets, stages().doublets, point_to);
      if (!listed_.doublets) arrays.doublets.list = {};
    } else if (stage < TrackStage::ntuplets) {
      connections_ = own_;
      const pixel::Connections<Exec>& found = stages().connections;
      arrays.connections = {static_cast<std::int64_t>(found.list.size()), {}, {}, {}};
      point_to(arrays.connections.killed, found.killed);
      if (listed_.connections) each_connections_column(arrays.connections, found, point_to);
    } else {
      tracks_ = own_;
      each_tracks_column(arrays.tracks, stages().tracks, point_to);
      if (!listed_.doublets) arrays.tracks.doublets = {};
    }
  }

  /// Takes over what `earlier` found before its hits.
  const pixel::Clusters<Exec>& share_clusters(const OutputsOn& earlier) {
    detail::require(earlier.clusters_ != nullptr, "hits need clusters");
    share(earlier, TrackStage::doublets);
    return (*clusters_)->clusters;
  }

  /// Every stage after the last that has run, up to that of `step`.
  void run_up_to(const TrackStep& step, Workspace<Exec>& workspace) {
    if (checks_barrel_layers &&
        (step.stage > TrackStage::doublets || step.doublets.size_cuts.enabled)) {
      check_default_barrel(sampled, Spelling::keywords);
      checks_barrel_layers = false;
    }
    for (int next = stages_done_; next <= static_cast<int>(step.stage); ++next) {
      const auto stage = static_cast<TrackStage>(next);
      const bool is_left_out = stage == TrackStage::fishbone && !step.tracks.with_fishbone;
      if (is_left_out && stage != step.stage) continue;
      run(stage, step, workspace);
      note(stage);
    }
  }

  PixelResultsInPlace arrays;
  pixel::Detector<Exec> detector{0};
  HitSurvey sampled;
  bool checks_barrel_layers = false;

 private:
  /// Two are kept, since a caller's loop holds the last results while it asks for the next.
  using Room = Lease<PixelStages<Exec>, 2>;

  [[nodiscard]] CheckedColumns readable_for_checks() const {
    CheckedColumns columns{arrays.words.counts, {}, arrays.tracks.status, {}, {}};
    if (stages_done_ > static_cast<int>(TrackStage::connections))
      columns.repeats = arrays.duplicates.repeats;
    if (arrays.tracks.width > TrackLengths::longest_usual) {
      columns.fate = arrays.tracks.fate;
      columns.length = arrays.tracks.length;
    }
    if constexpr (detail::is_gpu<Exec>) {
      const auto copy_each = [&](auto&... each) {
        if ((each.empty() && ...)) return;
        PinnedCopier copier(exec_, schedule_, stages().checked_mirror);
        (copier.copy(each, each), ...);
        copier.finish();
      };
      copy_each(columns.word_counts, columns.repeats, columns.event_status, columns.fate,
                columns.length);
    }
    return columns;
  }

  /// Takes over what `earlier` found before the stage `end`.
  void share(const OutputsOn& earlier, TrackStage end) {
    arrays = earlier.arrays;
    detector = earlier.detector;
    sampled = earlier.sampled;
    checks_barrel_layers = earlier.checks_barrel_layers;
    stages_done_ = static_cast<int>(end);
    clusters_ = earlier.clusters_;
    hits_ = earlier.hits_;
    const auto take = [&](TrackStage stage, auto& room, const auto& from, auto& part) {
      if (end > stage) {
        room = from;
      } else {
        part = {};
      }
    };
    take(TrackStage::doublets, doublets_, earlier.doublets_, arrays.doublets);
    take(TrackStage::connections, connections_, earlier.connections_, arrays.connections);
    take(TrackStage::ntuplets, tracks_, earlier.tracks_, arrays.tracks);
  }

  void run(TrackStage stage, const TrackStep& step, Workspace<Exec>& workspace) {
    const pixel::Hits<Exec>& hits = (*hits_)->hits;
    const pixel::TrackOptions& options = step.tracks;
    if (stage == TrackStage::doublets) {
      pixel::find_doublets(exec_, hits, step.pairs, step.doublets, stages().doublets, workspace);
      return;
    }
    const pixel::Doublets<Exec>& doublets = (*doublets_)->doublets;
    if (stage == TrackStage::connections) {
      pixel::connect_doublets(exec_, hits, doublets, options.connections, stages().connections,
                              workspace);
    } else if (stage == TrackStage::fishbone) {
      pixel::apply_fishbone(exec_, hits, doublets, options.fishbone, own_connections(), workspace);
    } else if (stage == TrackStage::ntuplets) {
      pixel::find_ntuplets(exec_, hits, doublets, (*connections_)->connections, options.ntuplets,
                           stages().tracks, workspace);
    } else if (stage == TrackStage::fit) {
      pixel::fit_tracks(exec_, hits, detector, options.fit, own_tracks(), workspace);
    } else {
      pixel::select_tracks(exec_, hits, doublets, options.quality, own_tracks(), workspace);
    }
  }

  [[nodiscard]] auto copier() const {
    return [this](auto& to, const auto& from) {
      to.resize(exec_, from.size());
      detail::copy(exec_, from.view(), to.view());
    };
  }

  // The fishbone, the fit and selection change what they are given, and so get a copy of what is
  // shared.
  pixel::Connections<Exec>& own_connections() {
    if (connections_ != own_) {
      each_connections_column(stages().connections, (*connections_)->connections, copier());
    }
    return stages().connections;
  }

  pixel::Tracks<Exec>& own_tracks() {
    pixel::Tracks<Exec>& tracks = stages().tracks;
    if (tracks_ != own_) {
      each_tracks_column(tracks, (*tracks_)->tracks, copier());
    }
    return tracks;
  }

  Exec exec_;
  Schedule schedule_;
  Listed listed_;
  std::shared_ptr<Room> own_;
  /// Where each of these lies; null until it is found. The words lie with the clusters, and the
  /// association with those or else with the hits.
  std::shared_ptr<Room> clusters_, hits_, doublets_, connections_, tracks_;
  int stages_done_ = 0;  ///< Of TrackStage.
  mutable std::mutex checking_;
  mutable std::optional<CheckedColumns> checked_;
};

}  // namespace isokern::runtime
