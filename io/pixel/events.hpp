#pragma once

#include <cstdint>
#include <isokern/pixel/tables.hpp>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "io/pixel/event_store.hpp"
#include "io/pixel/geometry.hpp"

namespace isokern::io {

/// A digi or a link as its file has it.
struct PixelRow {
  std::uint64_t event;
  std::uint64_t module;
  std::uint64_t particle;
  double value;  ///< A digi's charge; a link's pt.
  std::uint16_t row;
  std::uint16_t col;
};

/// Whole events, as the library takes them.
struct PixelBatch {
  std::vector<std::uint64_t> event_ids;
  std::vector<std::uint64_t> module_ids;  ///< What the files call each module of the tables.
  pixel::DigiTable digis;
  std::optional<pixel::LinkTable> links;
  /// For each event, the first pt given for each particle.
  std::vector<std::map<std::uint64_t, double>> pt;
};

/// A file of digis, and perhaps one of links, as batches in ascending order of event. The
/// constructor reads and checks both files; it throws InputError.
class PixelEvents {
 public:
  /// `links_path` may be empty. `geometry` may be null, and must outlive this.
  PixelEvents(const std::string& digis_path, const std::string& links_path,
              const Geometry* geometry);

  /// The next events, up to the one that brings their digis and links to `rows`.
  std::optional<PixelBatch> next(std::int64_t rows);

  /// The part of the events that `next` has given.
  [[nodiscard]] double done() const {
    return event_ids_.empty() ? 1 : double(next_event_) / double(event_ids_.size());
  }
  [[nodiscard]] std::int64_t rows() const { return digis_.size() + links_.size(); }
  [[nodiscard]] std::int64_t digis() const { return digis_.size(); }

  /// A batch's charges are the file's times this power of ten: 1 if they are all whole numbers,
  /// else the highest that keeps them within 32 bits.
  [[nodiscard]] double charge_scale() const { return charge_scale_; }
  /// How many charges of the batches so far had more decimals than that keeps.
  [[nodiscard]] std::int64_t rounded_charges() const { return rounded_charges_; }

  /// Signs that a file was misread.
  [[nodiscard]] const std::vector<std::string>& doubts() const { return doubts_; }

 private:
  /// Each returns whether the file has an event column.
  bool read_digis(const std::string& path);
  bool read_links(const std::string& path);
  void append_event(const std::vector<PixelRow>& digis, const std::vector<PixelRow>& links,
                    PixelBatch& batch);

  const Geometry* geometry_;
  EventStore<PixelRow> digis_;
  EventStore<PixelRow> links_;
  bool has_links_;
  bool has_pt_ = false;
  std::optional<std::uint64_t> only_link_event_;  ///< If just one of the files names its event.
  std::vector<std::uint64_t> event_ids_;
  std::size_t next_event_ = 0;
  double charge_scale_ = 1;
  std::int64_t rounded_charges_ = 0;
  std::vector<std::string> doubts_;
};

}  // namespace isokern::io
