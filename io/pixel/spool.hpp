#pragma once

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <span>
#include <string>
#include <system_error>
#include <vector>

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
    const auto bytes = static_cast<ssize_t>(in_file * sizeof(Record));
    check(bytes == 0 || pread(fileno(file_.get()), records.data(), bytes,
                              static_cast<off_t>(first * sizeof(Record))) == bytes);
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

  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  static void check(bool done) {
    if (done) return;
    throw std::system_error(errno, std::generic_category(),
                            "cannot use a temporary file; set TMPDIR to a folder with room");
  }

  void spill() {
    if (!file_) {
      std::error_code no_folder;
      std::string name = std::filesystem::temp_directory_path(no_folder) / "isokern-XXXXXX";
      check(!no_folder);
      const int descriptor = mkstemp(name.data());
      check(descriptor >= 0);
      unlink(name.c_str());
      file_.reset(fdopen(descriptor, "w+b"));
    }
    check(file_ &&
          std::fwrite(tail_.data(), sizeof(Record), tail_.size(), file_.get()) == tail_.size() &&
          std::fflush(file_.get()) == 0);
    spilled_ += tail_.size();
    tail_.clear();
  }

  std::vector<Record> tail_;
  std::unique_ptr<std::FILE, Close> file_;
  std::size_t spilled_ = 0;
};

}  // namespace isokern::io
