#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>

struct gzFile_s;

namespace isokern::io {

/// The bytes of a file or pipe, unpacked if it is gzip. Failures throw InputError.
class Source {
 public:
  explicit Source(std::string path);

  /// Fills `buffer` unless the file ends first, and returns the count; 0 means the end. A cut-off
  /// gzip stream gives all that it holds, and then throws TruncatedInput in place of that 0.
  std::size_t read(std::span<char> buffer);

  [[nodiscard]] const std::string& path() const { return path_; }
  /// Whether the file is gzip, and how many of its own bytes have been taken.
  [[nodiscard]] bool packed() const;
  [[nodiscard]] std::int64_t bytes_taken() const;

 private:
  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
};

}  // namespace isokern::io
