#pragma once

#include <algorithm>
#include <memory>
#include <span>
#include <vector>

#include "io/temporary.hpp"

namespace isokern::io {

/// A list of records that is written once and then read any number of times. About a
/// block of them stay in memory; the rest go to a nameless file in the temporary folder.
/// Failures throw std::system_error.
template <class Record>
class Spool {
 public:
  void append(std::span<const Record> records) {
    if (tail_.size() >= block) spill();
    tail_.insert(tail_.end(), records.begin(), records.end());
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

  class Cursor {
   public:
    explicit Cursor(const Spool& spool) : spool_(spool) {}

    /// Null at the end; valid until the next call.
    const Record* next() {
      if (place_ == spool_.size()) return nullptr;
      if (place_ % block == 0) {
        loaded_.resize(std::min(block, spool_.size() - place_));
        spool_.read(place_, loaded_);
      }
      return &loaded_[place_++ % block];
    }

   private:
    const Spool& spool_;
    std::vector<Record> loaded_;
    std::size_t place_ = 0;
  };

 private:
  static constexpr std::size_t block = 1 << 16;

  void spill() {
    if (!file_) file_ = std::make_unique<TemporaryFile>();
    file_->write(spilled_ * sizeof(Record), std::as_bytes(std::span(tail_)));
    spilled_ += tail_.size();
    tail_.clear();
  }

  std::vector<Record> tail_;
  std::unique_ptr<TemporaryFile> file_;
  std::size_t spilled_ = 0;
};

}  // namespace isokern::io
