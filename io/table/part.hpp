#pragma once

// What parsing makes of one piece of a text.

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "io/table/labels.hpp"
#include "io/workers.hpp"

namespace isokern::io {

/// Rows of some kind: how many, and the line of the first.
struct Sightings {
  std::int64_t count = 0;
  std::int64_t line = 0;

  void add(std::int64_t at) { line = count++ == 0 ? at : line; }
};

/// What is known of some text once it is parsed. Lines count from its start.
struct Tally {
  std::int64_t lines = 0;
  std::int64_t rows = 0;
  /// A bit for each way of writing that has been met, and that later rows may contradict.
  std::uint32_t signs = 0;

  Sightings headers;  ///< Repeated ones, as in files that were joined.
  Sightings skipped;  ///< For a missing value.
  Sightings commented_rows;
  /// Of numbers such as 1.234: the rows, and a bit for each column that has them, or whole ones.
  Sightings doubtful_points;
  std::uint64_t columns_with_points = 0;
  std::uint64_t columns_with_wholes = 0;
  /// A bit for each word such as "total" that has started a row; that of the last row, if it is
  /// new.
  std::uint32_t totals = 0;
  std::uint32_t last_total = 0;
  std::int64_t last_row_line = 0;

  void append(const Tally& later);
};

/// Aligned, so that threads share no cache line.
struct alignas(64) Part {
  Tally before;  ///< Of all the text before it. While it is parsed, this may lack some.
  Tally tally;
  std::string bytes;                  ///< Of its records, which are all of one type.
  std::array<Labels, 2> labels;       ///< For the texts that records refer to by number.
  std::vector<std::int64_t> skipped;  ///< The rows that were, counted from its first.

  template <class Record>
  void add(const Record& record) {
    bytes.append(reinterpret_cast<const char*>(&record), sizeof(Record));
  }
  template <class Record>
  [[nodiscard]] std::span<Record> records() {
    return {reinterpret_cast<Record*>(bytes.data()), bytes.size() / sizeof(Record)};
  }

  /// Notes that the row which is being parsed is left out.
  void skip_row() {
    tally.skipped.add(tally.lines);
    skipped.push_back(tally.rows);
  }

  void start_after(const Tally& earlier);
};

using Parts = std::span<Part* const>;

/// Adds each part's `labels[which]` to `all`, and returns for each part their numbers there.
std::vector<std::vector<std::uint32_t>> merge_labels(Workers& workers, Parts parts, int which,
                                                     Labels& all);

/// Where each part's records go if they follow `first` others, and then where they end.
std::vector<std::size_t> places_of(Parts parts, std::size_t record_bytes, std::size_t first);

}  // namespace isokern::io
