#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

struct z_stream_s;  // NOLINT(readability-identifier-naming)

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

/// The bytes of a file, a pipe or, for "-", standard input, unpacked if they are gzip. A gzip file
/// may have several members, with zeros between or after them, and nothing else. Failures throw
/// InputError, and so does a binary format that nothing here reads.
class Source {
 public:
  explicit Source(const std::string& path);
  /// Of `bytes`, which messages call `name`.
  Source(std::string name, std::string bytes);

  /// From here on gives UTF-8, converted from `encoding`, which is one of iconv's. Empty does
  /// nothing.
  void decode_from(const std::string& encoding);

  /// The next `count` bytes, or all that are left, which stay to be read. Valid until the next
  /// call.
  std::string_view peek(std::size_t count);
  /// Passes over bytes that `peek` has shown.
  void skip(std::size_t count) { passed_ += count; }

  /// Where the bytes that are left lie.
  struct Extent {
    int descriptor;
    std::int64_t offset;
    std::int64_t size;
  };
  /// Nothing unless they are in a regular file, as they are.
  [[nodiscard]] std::optional<Extent> extent() const;

  /// Goes to a byte of a regular file that is read as it is.
  void seek(std::int64_t offset);

  /// Fills `buffer` unless the file ends first, and returns the count; 0 means the end. A cut-off
  /// gzip stream gives all that it holds, and then throws TruncatedInput in place of that 0.
  std::size_t read(std::span<char> buffer);

  [[nodiscard]] const std::string& path() const { return path_; }
  /// Whether the file is gzip, and how many of its own bytes have been taken.
  [[nodiscard]] bool packed() const { return inflation_ != nullptr; }
  [[nodiscard]] std::int64_t bytes_taken() const { return fetched_ - std::ssize(unread_); }

 private:
  std::size_t read_unpacked(std::span<char> buffer);
  std::size_t fetch(std::span<char> buffer);
  /// These two return false at the end of the file.
  bool refill();
  bool start_member();
  std::size_t unpack(std::span<char> buffer);

  std::string path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  std::unique_ptr<z_stream_s, void (*)(z_stream_s*)> inflation_;
  std::vector<char> buffer_;
  std::string_view unread_;  ///< Of `buffer_`.
  std::int64_t fetched_ = 0;
  bool in_member_ = false;
  std::string peeked_;
  std::size_t passed_ = 0;  ///< Of `peeked_`.
  std::shared_ptr<void> converter_;
  std::string encoding_;
  std::string undecoded_;
};

/// Fills `buffer` from `offset` in an extent, on any thread.
void read_at(const std::string& path, const Source::Extent& extent, std::int64_t offset,
             std::span<char> buffer);

/// For messages: advice to give --encoding if `text` is not UTF-8, and else nothing.
std::string_view encoding_advice(std::string_view text);

}  // namespace isokern::io
