#pragma once

// Patatrack's raw.bin: for each event a count of FEDs, and for each of those its id, its length in
// bytes and its block.

#include <cstdint>
#include <isokern/pixel/raw_types.hpp>
#include <optional>
#include <string>
#include <vector>

#include "io/pixel/binary_input.hpp"
#include "io/table/roles.hpp"

namespace isokern::io {

/// A FED's id has 12 bits.
inline constexpr std::uint32_t max_feds = 4096;
inline constexpr std::int64_t max_event_words = std::int64_t{1} << 26;

/// Whether a file that starts so looks like one of raw events.
bool starts_as_raw(std::string_view start);

/// Files of raw events, perhaps gzip, read once and in order. It checks how the blocks are
/// packed, and leaves what is in them to `pixel::unpack`. Failures throw InputError.
class RawReader {
 public:
  explicit RawReader(std::vector<std::string> paths);

  /// Makes `batch` hold the next events: at most `events`, up to the one that brings it to `words`
  /// or to half of `pixel::max_batch_size`. False if there are none.
  bool read(pixel::RawTable& batch, std::int64_t words, std::int64_t events = INT64_MAX);

  [[nodiscard]] bool at_end();
  /// How many events have been read, and so the number of the next.
  [[nodiscard]] std::int64_t events() const { return events_; }
  /// The size of the files, in which a pipe counts as empty, and the part of it that has been read.
  [[nodiscard]] std::int64_t bytes() const { return bytes_; }
  [[nodiscard]] double done() const;
  /// Those that have been opened. Their rows are events.
  [[nodiscard]] const std::vector<FileReport>& files() const { return files_; }

 private:
  void read_event(BinaryInput& input, pixel::RawTable& batch);

  std::vector<std::string> paths_;
  std::vector<FileReport> files_;
  std::optional<BinaryInput> input_;
  std::int64_t events_ = 0;
  std::int64_t empty_events_in_a_row_ = 0;
  std::int64_t bytes_ = 0;
  std::int64_t bytes_of_closed_files_ = 0;
};

}  // namespace isokern::io
