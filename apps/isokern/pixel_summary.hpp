#pragma once

#include <array>
#include <cstdint>
#include <isokern/runtime/pixel.hpp>
#include <vector>

#include "invocation.hpp"
#include "pixel_source.hpp"
#include "pixel_truth.hpp"

namespace isokern::cli {

/// What the summary of `pixel` says of all batches.
class PixelSummary {
 public:
  /// `detector` is null if the chain ends with clusters. All must outlive this.
  PixelSummary(const runtime::PixelSetup& setup, const SourceTraits& source,
               const io::Geometry* detector, const pixel::ValidationOptions& validation);

  /// `first_event` is the place of the batch's first among all the events. `truth` may be null.
  void add(const io::PixelBatch& batch, std::size_t first_event,
           const runtime::PixelResultsInPlace& results, const BatchTruth* truth);
  void sum_over(const distributed::Communicator& ranks);
  void report(Invocation& invocation) const;

  [[nodiscard]] const pixel::TrackQuality& track_quality() const { return track_quality_; }
  [[nodiscard]] const runtime::TrackLengths& track_lengths() const { return track_lengths_; }
  [[nodiscard]] runtime::PixelTally tally() const;
  [[nodiscard]] bool has_failed_events() const { return !failed_.empty(); }

 private:
  struct FailedEvent {
    std::uint64_t place;
    io::EventKey key;
  };

  void add_tracks(const io::PixelBatch& batch, std::size_t first_event,
                  const runtime::PixelResultsInPlace& results, const BatchTruth* truth);
  void report_words(Invocation& invocation) const;
  void report_clusters(Invocation& invocation) const;
  void report_doublets(Json& summary) const;
  void report_tracks(Invocation& invocation) const;
  void report_failures(Invocation& invocation, std::int64_t limit) const;

  const runtime::PixelSetup& setup_;
  const SourceTraits& source_;
  const io::Geometry* detector_;

  std::int64_t events_ = 0;
  std::array<std::int64_t, pixel::word_kinds> words_{};
  std::int64_t table_digis_ = 0;
  std::int64_t repeated_pixels_ = 0;
  std::int64_t digis_on_repeated_pixels_ = 0;
  std::int64_t clusters_ = 0;
  std::int64_t rounded_charges_ = 0;
  std::array<std::int64_t, 4> clusters_by_particles_{};
  std::vector<std::int64_t> hits_per_layer_;
  std::vector<runtime::PairQuality> pairs_;
  std::int64_t connections_ = 0;
  std::int64_t killed_ = 0;
  std::array<std::int64_t, pixel::fate_names.size()> fates_{};
  runtime::TrackLengths track_lengths_;
  pixel::TrackQuality track_quality_;
  std::vector<FailedEvent> failed_;
};

/// "event 7", or "event 7 (run 2, lumi 5)" if it takes those to tell it from others.
std::string name_of_event(const io::EventKey& key, const SourceTraits& source);

}  // namespace isokern::cli
