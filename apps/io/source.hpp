#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

struct gzFile_s;

namespace isokern::io {

/// The size for a reader's buffer. A fuzzer's inputs are short, and must still cross its end.
constexpr std::size_t buffer_bytes([[maybe_unused]] std::size_t usual) {
#ifdef FUZZING_BUILD_MODE_UNSAFE_FOR_PRODUCTION
  return 512;
#else
  return usual;
#endif
}

inline void drop_byte_order_mark(std::string_view& text) {
  constexpr std::string_view mark = "\xEF\xBB\xBF";
  if (text.starts_with(mark)) text.remove_prefix(mark.size());
}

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
