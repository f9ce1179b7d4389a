#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "io/pixel/batch.hpp"
#include "io/pixel/files.hpp"
#include "io/pixel/raw.hpp"

namespace isokern::io {

/// Raw files, which are `PixelFiles::digis`, and perhaps links, as batches. Events are numbered
/// from 0 through all the files. Failures throw InputError.
class RawEvents {
 public:
  /// Reads the links. `geometry` may be null, and the detector then has so many `modules`.
  RawEvents(const PixelFiles& files, const Geometry* geometry, std::size_t modules);

  /// Makes `batch` hold the next events, up to the one that brings it to `words`. False if there
  /// are none.
  bool next(std::int64_t words, PixelBatch& batch);
  void load_links(bool with_pt, PixelBatch& batch) const;

  [[nodiscard]] RawReader& reader() { return reader_; }
  [[nodiscard]] const PixelRows& links() const { return links_; }
  [[nodiscard]] bool has_links() const { return !links_.files.empty(); }

 private:
  RawReader reader_;
  PixelRows links_;
  std::optional<EventsByNumber> link_events_;
  std::vector<std::uint32_t> link_modules_;  ///< For each of the links' keys.
  std::vector<std::uint64_t> module_ids_;
  std::size_t most_events_;
};

}  // namespace isokern::io
