#include <fmt/compile.h>

#include <algorithm>
#include <cmath>
#include <isokern/core/detail/math.hpp>
#include <iterator>

#include "io/error.hpp"
#include "io/npy/arrays.hpp"
#include "io/source.hpp"
#include "io/table/cells.hpp"

namespace isokern::io {
namespace {

/// The words of a text file, without `#` comments. A line may be of any length.
class Words {
 public:
  explicit Words(const std::string& path) : source_(path), buffer_(buffer_bytes(1U << 16)) {
    refill();
    drop_byte_order_mark(unread_);
  }

  /// Moves to the next word; false at the end.
  bool next() {
    word_.clear();
    for (bool in_comment = false; !unread_.empty() || refill(); unread_.remove_prefix(1)) {
      const char c = unread_.front();
      if (ends_word(c)) {
        if (!word_.empty()) break;
        if (c == '\r' || (c == '\n' && previous_ != '\r')) ++line_;
        in_comment = c == '#' || (in_comment && c != '\r' && c != '\n');
      } else if (!in_comment) {
        const auto end = std::ranges::find_if(unread_, [](char next) { return ends_word(next); });
        const auto length = static_cast<std::size_t>(end - unread_.begin());
        word_ += unread_.substr(0, length);
        unread_.remove_prefix(length - 1);
        if (word_.size() > max_word_bytes) fail("is too long for a number");
      }
      previous_ = c;
    }
    return !word_.empty();
  }

  [[nodiscard]] const std::string& word() const { return word_; }

  [[noreturn]] void fail(std::string_view complaint) const {
    const bool punctuated = word_.find_first_of(",;\"") != std::string::npos;
    throw InputError(
        source_.path(), line_,
        fmt::format(
            "'{:.40}' {}{}", word_, complaint,
            punctuated ? "; use decimal points, and only spaces or tabs between numbers" : ""));
  }

 private:
  static constexpr std::size_t max_word_bytes = 4096;

  static bool ends_word(char c) {
    return c <= '#' && (c == ' ' || c == '#' || (c >= '\t' && c <= '\r'));
  }

  bool refill() {
    unread_ = {buffer_.data(), source_.read(buffer_)};
    if (unread_.find('\0') != std::string_view::npos) {
      throw InputError(source_.path(),
                       "it holds NUL bytes, as binary and UTF-16 files do; save it as UTF-8 text, "
                       "or end a NumPy file's name in .npy");
    }
    return !unread_.empty();
  }

  Source source_;
  std::vector<char> buffer_;
  std::string_view unread_;
  std::string word_;
  std::int64_t line_ = 1;
  char previous_ = 0;
};

Shape read_header(Words& words, const std::string& path) {
  constexpr std::string_view rule =
      "a .mats file starts with three whole numbers: count rows columns";
  Shape shape;
  while (shape.size() < 3) {
    if (!words.next()) throw InputError(path, fmt::format("it ends too soon; {}", rule));
    const double extent = parse_number(words.word()).value_or(-1);
    if (!(extent >= 0 && extent < 0x1p62) || extent != std::trunc(extent)) {
      words.fail(fmt::format("is not a size; {}", rule));
    }
    shape.push_back(static_cast<std::int64_t>(extent));
  }
  return shape;
}

}  // namespace

NumberArray read_mats(const std::string& path) {
  Words words(path);
  NumberArray array{path, read_header(words, path), {}};
  const std::int64_t expected = count_values(path, array.shape);
  while (words.next()) {
    const auto value = parse_number(words.word());
    if (!value) words.fail("is not a float64 number");
    if (std::ssize(array.values) == expected) {
      words.fail(fmt::format("follows the {} numbers that the header states; correct the header",
                             describe(array.shape)));
    }
    array.values.push_back(*value);
  }
  if (std::ssize(array.values) < expected) {
    throw InputError(path, fmt::format("the header states {} = {} numbers but {} follow; the file "
                                       "is cut off or the header is wrong",
                                       describe(array.shape), expected, array.values.size()));
  }
  return array;
}

template <class Real>
void write_mats(Output& output, const Shape& shape, std::span<const Real> values) {
  std::int64_t count = 1;
  for (std::size_t axis = 0; axis + 2 < shape.size(); ++axis) count *= shape[axis];
  const auto columns = static_cast<std::size_t>(shape.back());
  output.write(fmt::format("{}\t{}\t{}\n", count, shape[shape.size() - 2], columns));
  fmt::memory_buffer line;
  for (std::size_t start = 0; start < values.size(); start += columns) {
    line.clear();
    for (const Real value : values.subspan(start, columns)) {
      fmt::format_to(fmt::appender(line), FMT_COMPILE("{}\t"), detail::canonical(value));
    }
    line[line.size() - 1] = '\n';
    output.write({line.data(), line.size()});
  }
}

template void write_mats(Output&, const Shape&, std::span<const float>);
template void write_mats(Output&, const Shape&, std::span<const double>);

}  // namespace isokern::io
