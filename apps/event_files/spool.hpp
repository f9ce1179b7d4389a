#pragma once

#include <unistd.h>

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <string>
#include <system_error>
#include <vector>

namespace isokern::event_files {

/// A list of records that is written once and then read in order, any number of times. Up to a
/// block of them stay in memory; the rest go to a nameless file in the temporary folder.
/// Failures throw std::system_error.
template <class Record>
class Spool {
 public:
  void append(const Record& record) {
    if (tail_.size() == block) spill();
    tail_.push_back(record);
  }

  class Cursor {
   public:
    explicit Cursor(const Spool& spool) : spool_(spool) {}

    /// Null at the end; valid until the next call.
    const Record* next() {
      const std::size_t place = read_++;
      if (place >= spool_.spilled_) {
        const std::size_t in_tail = place - spool_.spilled_;
        return in_tail < spool_.tail_.size() ? &spool_.tail_[in_tail] : nullptr;
      }
      if (place % block == 0) {
        loaded_.resize(block);
        std::FILE* file = spool_.file_.get();
        check(fseeko(file, static_cast<off_t>(place * sizeof(Record)), SEEK_SET) == 0 &&
              std::fread(loaded_.data(), sizeof(Record), block, file) == block);
      }
      return &loaded_[place % block];
    }

   private:
    const Spool& spool_;
    std::vector<Record> loaded_;
    std::size_t read_ = 0;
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
      std::string name = std::filesystem::temp_directory_path() / "isokern-XXXXXX";
      const int descriptor = mkstemp(name.data());
      check(descriptor >= 0);
      unlink(name.c_str());
      file_.reset(fdopen(descriptor, "w+b"));
    }
    check(file_ && std::fwrite(tail_.data(), sizeof(Record), block, file_.get()) == block &&
          std::fflush(file_.get()) == 0);
    spilled_ += block;
    tail_.clear();
  }

  std::vector<Record> tail_;
  std::unique_ptr<std::FILE, Close> file_;
  std::size_t spilled_ = 0;
};

}  // namespace isokern::event_files
