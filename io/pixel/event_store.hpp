#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "io/pixel/spool.hpp"

namespace isokern::io {

/// Takes rows in any order of their `event` member, and gives back one event at a time with its
/// rows in the order they came. All but the last `rows_in_memory` wait in a file, so a table is
/// parsed once, may come from a pipe, and may be larger than memory.
template <class Row>
class EventStore {
 public:
  explicit EventStore(std::size_t rows_in_memory = std::size_t{1} << 20)
      : rows_in_memory_(rows_in_memory) {}

  void add(const Row& row) {
    if (rows_.size() == rows_in_memory_) {
      index_rows();
      file_.append(rows_);
      spilled_ += std::ssize(rows_);
      rows_.clear();
    }
    rows_.push_back(row);
  }

  /// Call once, after the last `add`.
  void close() { index_rows(); }

  [[nodiscard]] std::int64_t size() const { return spilled_ + std::ssize(rows_); }

  /// Those that have rows, in ascending order.
  [[nodiscard]] std::vector<std::uint64_t> events() const {
    std::vector<std::uint64_t> ids;
    ids.reserve(pieces_.size());
    for (const auto& entry : pieces_) ids.push_back(entry.first);
    return ids;
  }

  [[nodiscard]] std::vector<Row> rows_of(std::uint64_t event) const {
    std::vector<Row> rows;
    const auto entry = pieces_.find(event);
    if (entry == pieces_.end()) return rows;
    for (const auto [first, count] : entry->second) {
      rows.resize(rows.size() + count);
      const auto place = std::span(rows).last(count);
      if (first < spilled_) {
        file_.read(first, place);
      } else {
        std::copy_n(rows_.begin() + (first - spilled_), count, place.begin());
      }
    }
    return rows;
  }

 private:
  struct Piece {
    std::int64_t first;
    std::int64_t count;
  };

  void index_rows() {
    if (!std::ranges::is_sorted(rows_, {}, &Row::event)) {
      std::ranges::stable_sort(rows_, {}, &Row::event);
    }
    for (auto begin = rows_.begin(); begin != rows_.end();) {
      const auto end = std::ranges::upper_bound(begin, rows_.end(), begin->event, {}, &Row::event);
      pieces_[begin->event].push_back({spilled_ + (begin - rows_.begin()), end - begin});
      begin = end;
    }
  }

  std::size_t rows_in_memory_;
  std::vector<Row> rows_;
  Spool<Row> file_;
  std::int64_t spilled_ = 0;
  std::map<std::uint64_t, std::vector<Piece>> pieces_;
};

}  // namespace isokern::io
