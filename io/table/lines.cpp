#include "io/table/lines.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "io/error.hpp"

namespace isokern::io {

Lines::Lines(std::string path)
    : source_(std::move(path)),
      buffer_(max_line_bytes + 1),
      unread_(buffer_.data(), buffer_.data()) {}

bool Lines::refill() {
  const std::size_t kept = unread_.size();
  if (kept == buffer_.size()) {
    throw InputError(path(), number_ + 1, "the line is longer than the limit of 1 MiB");
  }
  std::memmove(buffer_.data(), unread_.data(), kept);
  const std::size_t added = source_.read(std::span(buffer_).subspan(kept));
  unread_ = {buffer_.data(), kept + added};
  if (unread_.find('\0', kept) != std::string_view::npos) {
    throw InputError(path(),
                     "it holds NUL bytes, as UTF-16 and binary files do; save a table as UTF-8 "
                     "text, and give FITS as a file, not a pipe");
  }
  return added > 0;
}

std::optional<std::string_view> Lines::next() {
  if (unread_.empty()) refill();
  if (after_carriage_return_ && unread_.starts_with('\n')) unread_.remove_prefix(1);
  const auto line_length = [this] {
    const auto ends_line = [](char c) { return c == '\n' || c == '\r'; };
    return static_cast<std::size_t>(std::ranges::find_if(unread_, ends_line) - unread_.begin());
  };
  std::size_t length = line_length();
  while (length == unread_.size() && refill()) length = line_length();
  if (unread_.empty()) return std::nullopt;

  std::string_view line = unread_.substr(0, length);
  after_carriage_return_ = unread_.substr(length).starts_with('\r');
  unread_.remove_prefix(std::min(length + 1, unread_.size()));
  ++number_;
  drop_byte_order_mark(line);  // Files joined with cat have several.
  return line;
}

}  // namespace isokern::io
