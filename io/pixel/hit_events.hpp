#pragma once

#include <cmath>
#include <cstdint>
#include <isokern/pixel/measured_types.hpp>
#include <optional>
#include <span>
#include <vector>

#include "io/pixel/batch.hpp"
#include "io/pixel/files.hpp"
#include "io/pixel/hit_columns.hpp"

namespace isokern::io {

/// Files of hits, which are `PixelFiles::digis`, as batches in ascending order of event. Any
/// `links` are TrackML's truth. The constructor reads and checks all files; it throws InputError.
class HitEvents {
 public:
  /// `geometry` may be null, and must outlive this. Without it the unit of lengths is
  /// `units_per_cm`, or else that of the first file.
  HitEvents(const PixelFiles& files, const Geometry* geometry,
            std::optional<double> units_per_cm = {});

  /// The next events, up to the one that brings their hits to `rows`; none at the end.
  std::span<const Event> next(std::int64_t rows);
  /// Makes `batch` hold `events`.
  void load(std::span<const Event> events, bool with_pt, PixelBatch& batch) const;
  /// The part of the events that `next` has given.
  [[nodiscard]] double done() const { return list_.share_taken(); }

  [[nodiscard]] std::int64_t size() const { return store_.size(); }
  [[nodiscard]] const EventKeys& keys() const { return keys_; }
  [[nodiscard]] const HitFields& fields() const { return fields_; }
  [[nodiscard]] bool has_pt() const { return has_pt_; }
  [[nodiscard]] const std::vector<FileReport>& truth_files() const { return truth_files_; }
  [[nodiscard]] std::span<const EventField> further_fields() const { return list_.further_fields; }

  /// The geometry; without one, the layers, the modules' ids and the unit that the hits show.
  [[nodiscard]] const Geometry& detector() const {
    return geometry_ != nullptr ? *geometry_ : own_;
  }
  /// Where each layer's hits lie.
  [[nodiscard]] std::vector<pixel::HitExtent> layer_extents() const;
  /// Of all the hits' own errors, if they have any.
  [[nodiscard]] float least_sigma() const { return least_sigma_; }

 private:
  /// What is known of the hits with one ModuleKey.
  struct Place : pixel::HitExtent {
    std::uint16_t layer = 0;
    std::uint32_t module = 0;
  };

  void read(Table& table, std::optional<std::uint64_t> number, const InputFile* truth);
  void take(Workers& workers, Parts parts);
  void number_places();

  const Geometry* geometry_;
  Geometry own_;
  EventKeys keys_;
  EventStore<HitRow> store_;
  Labels labels_;              ///< Of ModuleKey.
  std::vector<Place> places_;  ///< For each of those.
  OtherColumns others_;
  HitFields fields_;
  bool has_pt_ = false;
  float least_sigma_ = INFINITY;
  std::vector<FileReport> truth_files_;
  EventList list_;
};

}  // namespace isokern::io
