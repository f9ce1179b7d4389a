#include "io/pixel/binary_input.hpp"

#include <fmt/format.h>

#include "io/error.hpp"
#include "io/formats.hpp"

namespace isokern::io {
namespace {

/// What `error` says after the name of the file.
std::string_view cause_in(const InputError& error, const std::string& path) {
  return std::string_view(error.what()).substr(path.size() + 2);
}

}  // namespace

bool OpenFile::is_binary() {
  const std::string_view start = source.peek(signature_bytes);
  // UTF-16 has zero bytes too, but no two in a row where it holds a table.
  return file.options.encoding.empty() && recognise(source.path(), start) == Format::text &&
         start.find(std::string_view("\0\0", 2)) != std::string_view::npos;
}

BinaryInput::BinaryInput(Source source, std::string format)
    : source_(std::move(source)), format_(std::move(format)) {}

bool BinaryInput::at_end() {
  try {
    return source_.peek(1).empty();
  } catch (const InputError& error) {
    fail(offset_, cause_in(error, path()));
  }
}

void BinaryInput::require_end() {
  if (!at_end()) refuse(offset_, "more bytes follow where the file should end");
}

void BinaryInput::fill(std::span<char> bytes, std::string_view what) {
  while (!bytes.empty()) {
    std::size_t count = 0;
    try {
      count = source_.read(bytes);
    } catch (const InputError& error) {
      fail(offset_, cause_in(error, path()));
    }
    if (count == 0) {
      fail(offset_,
           fmt::format("the file ends within {}; it is cut off, or is not {}", what, format_));
    }
    offset_ += static_cast<std::int64_t>(count);
    bytes = bytes.subspan(count);
  }
}

void BinaryInput::refuse(std::int64_t at, std::string_view cause) const {
  fail(at, fmt::format("{}; the file is damaged, or is not {}", cause, format_));
}

void BinaryInput::fail(std::int64_t at, std::string_view message) const {
  throw InputError(path(), fmt::format("at byte {}{}: {}", at,
                                       source_.packed() ? " of the unpacked data" : "", message));
}

}  // namespace isokern::io
