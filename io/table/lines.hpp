#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/source.hpp"

namespace isokern::io {

inline constexpr std::size_t max_line_bytes = buffer_bytes(1U << 20);

/// The lines of a plain or gzip text file, without their ends (LF, CRLF or CR) and without a
/// byte-order mark. Binary files and lines over `max_line_bytes` throw InputError.
class Lines {
 public:
  explicit Lines(std::string path);

  /// The next line, valid until the next call.
  std::optional<std::string_view> next();

  /// The number of the last line returned, from 1.
  [[nodiscard]] std::int64_t number() const { return number_; }
  [[nodiscard]] const std::string& path() const { return source_.path(); }

 private:
  bool refill();

  Source source_;
  std::vector<char> buffer_;
  std::string_view unread_;
  std::int64_t number_ = 0;
  bool after_carriage_return_ = false;
};

}  // namespace isokern::io
