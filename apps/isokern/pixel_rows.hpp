#pragma once

// The columns and the rows of the tables that `isokern pixel` writes.

#include <isokern/runtime/pixel.hpp>
#include <span>
#include <string>

#include "io/table/csv.hpp"
#include "pixel_source.hpp"

namespace isokern::cli {

/// What decides the tables' columns.
struct PixelLayout {
  const SourceTraits& source;
  const runtime::PixelSetup& setup;
  /// Whether hits are written with all that tracks are made from.
  bool has_hit_details;

  [[nodiscard]] std::string digi_columns() const;
  [[nodiscard]] std::string cluster_columns() const;
  [[nodiscard]] std::string hit_columns() const;
  [[nodiscard]] std::string measured_hit_columns() const;
  [[nodiscard]] std::string track_columns() const;
};

/// Appends the rows of one event of a batch to the text of each table.
class EventRows {
 public:
  EventRows(const PixelLayout& layout, const io::PixelBatch& batch,
            const runtime::PixelResultsInPlace& results, std::span<const pixel::TrackMatch> matches,
            std::size_t event);

  void digis(std::string& text) const;
  void errors(std::string& text) const;
  void clusters(std::string& text) const;
  void repeats(std::string& text) const;
  void labels(std::string& text) const;
  void shares(std::string& text) const;
  void hits(std::string& text) const;
  void measured_hits(std::string& text) const;
  void doublets(std::string& text) const;
  void dump(std::string& text) const;
  void tracks(std::string& text) const;

 private:
  /// The event's digis, or its words, are [begin, end) of the columns.
  struct Digis {
    std::int64_t begin;
    std::int64_t end;
    std::span<const std::uint32_t> module;
    std::span<const std::uint16_t> row;
    std::span<const std::uint16_t> col;
  };

  template <class... Cells>
  void end_row(io::CsvWriter& csv, const Cells&... cells) const;
  void add_hit_details(io::CsvWriter& csv, std::uint32_t hit) const;
  [[nodiscard]] Digis own_digis() const;
  [[nodiscard]] std::uint64_t module_of(std::uint32_t cluster) const;
  /// In the file's unit.
  [[nodiscard]] std::string charge_of(std::uint32_t cluster) const;
  [[nodiscard]] double pt_of(std::uint64_t particle) const;

  const PixelLayout& layout_;
  const io::PixelBatch& batch_;
  const runtime::PixelResultsInPlace& results_;
  const runtime::PixelResultsInPlace::Clusters& clusters_;
  const runtime::PixelResultsInPlace::Hits& hits_;
  std::span<const pixel::TrackMatch> matches_;
  std::int64_t event_;
  std::uint64_t id_;
  std::uint32_t first_;  ///< Of the event's clusters, and of its hits.
  std::uint32_t end_;
  std::vector<std::int64_t> further_keys_;
};

}  // namespace isokern::cli
