#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "io/temporary.hpp"

namespace isokern::io {

/// A list of records that is written once and then read any number of times. About `in_memory` of
/// them stay in memory; the rest go to a nameless file in the temporary folder. Failures throw
/// std::system_error.
template <class Record>
class Spool {
 public:
  Spool() = default;
  explicit Spool(std::size_t in_memory) : in_memory_(in_memory) {}

  void append(std::span<const Record> records) {
    if (tail_.size() >= in_memory_) spill();
    tail_.insert(tail_.end(), records.begin(), records.end());
  }
  void append_all(const Spool& other) {
    for (Cursor cursor(other); cursor.left() > 0;)
      append(cursor.take(std::min(cursor.left(), block)));
  }
  void push_back(const Record& record) { append({&record, 1}); }

  [[nodiscard]] std::size_t size() const { return spilled_ + tail_.size(); }

  /// Fills `records` with those from place `first` on.
  void read(std::size_t first, std::span<Record> records) const {
    const std::size_t in_file = std::min(records.size(), spilled_ - std::min(first, spilled_));
    if (in_file != 0)
      file_->read(first * sizeof(Record), std::as_writable_bytes(records.first(in_file)));
    if (in_file == records.size()) return;
    std::copy_n(tail_.data() + (first + in_file - spilled_), records.size() - in_file,
                records.data() + in_file);
  }

  /// Reads in order. What it returns is valid until its next call.
  class Cursor {
   public:
    explicit Cursor(const Spool& spool) : Cursor(spool, 0, spool.size()) {}
    Cursor(const Spool& spool, std::size_t begin, std::size_t end)
        : spool_(spool), place_(begin), end_(end) {}

    [[nodiscard]] std::size_t left() const { return end_ - place_; }

    /// The next `count`, which must be left.
    std::span<const Record> take(std::size_t count) {
      if (ahead_.size() < count) load(count);
      const std::span<const Record> taken = ahead_.first(count);
      ahead_ = ahead_.subspan(count);
      place_ += count;
      return taken;
    }
    /// Null at the end.
    const Record* next() { return left() == 0 ? nullptr : take(1).data(); }

   private:
    void load(std::size_t count) {
      if (place_ >= spool_.spilled_) {
        ahead_ = std::span(spool_.tail_).subspan(place_ - spool_.spilled_);
        return;
      }
      loaded_.resize(std::min(std::max(count, block), left()));
      spool_.read(place_, loaded_);
      ahead_ = loaded_;
    }

    const Spool& spool_;
    std::size_t place_;
    std::size_t end_;
    std::vector<Record> loaded_;
    std::span<const Record> ahead_;
  };

 private:
  static constexpr std::size_t block = 1 << 16;

  void spill() {
    if (!file_) file_ = std::make_unique<TemporaryFile>();
    file_->write(spilled_ * sizeof(Record), std::as_bytes(std::span(tail_)));
    spilled_ += tail_.size();
    tail_.clear();
  }

  std::size_t in_memory_ = block;
  std::vector<Record> tail_;
  std::unique_ptr<TemporaryFile> file_;
  std::size_t spilled_ = 0;
};

}  // namespace isokern::io
