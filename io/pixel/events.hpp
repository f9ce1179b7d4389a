#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/pixel/batch.hpp"
#include "io/pixel/files.hpp"

namespace isokern::io {

/// Files of digis, and perhaps of links, as batches in ascending order of event. The constructor
/// reads and checks all files; it throws InputError.
class PixelEvents {
 public:
  /// `geometry` may be null, and must outlive this.
  PixelEvents(const PixelFiles& files, const Geometry* geometry);

  /// The next events, up to the one that brings their digis and links to `rows`; none at the end.
  std::span<const Event> next(std::int64_t rows);
  /// Makes `batch` hold `events`.
  void load(std::span<const Event> events, bool with_pt, PixelBatch& batch) const;

  /// The part of the events that `next` has given.
  [[nodiscard]] double done() const { return list_.share_taken(); }

  [[nodiscard]] const PixelRows& digis() const { return digis_; }
  [[nodiscard]] const PixelRows& links() const { return links_; }
  [[nodiscard]] bool has_links() const { return !links_.files.empty(); }
  [[nodiscard]] const std::vector<FileReport>& joined_files() const { return joined_files_; }
  [[nodiscard]] std::span<const EventField> further_fields() const { return list_.further_fields; }
  [[nodiscard]] bool has_packed_module_ids() const { return codes_.are_packed; }
  /// Those of the links' packed channels; nothing if they have none.
  [[nodiscard]] std::optional<int> channel_bits() const { return channel_bits_; }

  /// A batch's charges are the file's times this power of ten: 1 if they are all whole numbers,
  /// else the highest that keeps them within 32 bits.
  [[nodiscard]] double charge_scale() const { return charge_scale_; }

 private:
  struct Rows {
    Column<PixelRow> digis;
    Column<PixelRow> links;
  };

  void read_files(const PixelFiles& files);
  void read_trackml(const PixelFiles& files, std::size_t k, Table& cells,
                    std::optional<std::uint64_t> number);
  void check_other_columns() const;
  [[nodiscard]] int find_channel_bits() const;
  void read_event(const Event& event, Rows& rows) const;
  [[nodiscard]] std::int64_t size_of_links(const Event& event) const;
  [[nodiscard]] std::vector<std::uint64_t> fired_modules(std::span<const Event> events) const;
  /// Calls `visit(k, rows)` for each of `events`, on several threads.
  void each_event(std::span<const Event> events,
                  const std::function<void(std::size_t, Rows&)>& visit) const;

  Workers& workers_;
  const Geometry* geometry_;
  PixelRows digis_;
  PixelRows links_;
  std::vector<FileReport> joined_files_;
  EventList list_;
  ModuleCodes codes_;
  std::optional<int> channel_bits_;
  double charge_scale_ = 1;
};

}  // namespace isokern::io
