#include <fmt/compile.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <isokern/core/detail/math.hpp>

#include "io/column.hpp"
#include "io/error.hpp"
#include "io/formats.hpp"
#include "io/npy/arrays.hpp"
#include "io/print.hpp"
#include "io/table/table.hpp"

namespace isokern::io {
namespace {

constexpr std::size_t max_word_bytes = 4096;
constexpr std::string_view header_rule =
    "a .mats file starts with three whole numbers: count rows columns";

/// The words of a text, without comments. A line may be of any length.
class Words {
 public:
  Words(const std::string& path, const TableOptions& options) : path_(path), options_(options) {
    for (const unsigned char c :
         {' ', '\t', '\n', '\v', '\f', '\r', '\0', options.separator, options.comment[0]})
      ends_word_[c] = true;
  }

  /// Calls `take` with each word until it returns false, and returns the rest, as Parser::parse
  /// does.
  std::string_view scan(std::string_view text, Stop stop, Part& part, const auto& take) const {
    const bool may_go_on = stop == Stop::anywhere;
    const char* const end = text.data() + text.size();
    for (const char* at = text.data(); at != end;) {
      const char* next = at;
      while (next != end && !ends_word_[static_cast<unsigned char>(*next)]) ++next;
      if (next != at) {
        if (static_cast<std::size_t>(next - at) > max_word_bytes)
          fail(part, {at, next}, "is too long for a number");
        if (next == end && may_go_on) return {at, end};
        if (!take(std::string_view(at, next))) return {next, end};
      } else if (*next == '\0') {
        refuse_nul_bytes(path_);
      } else if (*next == options_.comment[0]) {
        next += first_line({at, end}).bare;
        if (next == end && may_go_on) return {at, 1};
      } else {
        ++next;
        if (*at == '\r' && next == end && may_go_on) return {at, end};
        if (*at == '\n' || (*at == '\r' && (next == end || *next != '\n'))) ++part.tally.lines;
      }
      at = next;
    }
    return {};
  }

  [[nodiscard]] std::optional<double> number(std::string_view word) const {
    return parse_number(word, options_.decimal == ',');
  }

  [[noreturn]] void fail(const Part& part, std::string_view word,
                         std::string_view complaint) const {
    const bool punctuated = word.find_first_of(",;\"") != std::string::npos;
    throw InputError(path_, part.before.lines + part.tally.lines + 1,
                     fmt::format("'{}' {}{}", word.substr(0, 40), complaint,
                                 punctuated ? "; use decimal points, and only spaces or tabs "
                                              "between numbers, or give --separator or --decimal"
                                            : ""));
  }

 private:
  const std::string& path_;
  const TableOptions& options_;
  std::array<bool, 256> ends_word_{};
};

/// Leaves `source` after the header, and counts its lines in `part`.
Shape read_header(Source& source, const Words& words, Part& part) {
  Shape shape;
  const auto take = [&](std::string_view word) {
    const double extent = words.number(word).value_or(-1);
    if (!(extent >= 0 && extent < 0x1p62) || extent != std::trunc(extent))
      words.fail(part, word, fmt::format("is not a size; {}", header_rule));
    shape.push_back(static_cast<std::int64_t>(extent));
    return shape.size() < 3;
  };
  for (std::size_t room = buffer_bytes(1U << 16); room <= std::size_t{1} << 24; room *= 2) {
    std::string_view text = source.peek(room);
    const std::size_t size = text.size();
    if (text.find('\0') != std::string_view::npos) refuse_nul_bytes(source.path());
    drop_byte_order_mark(text);
    shape.clear();
    part.tally = {};
    const std::string_view rest =
        words.scan(text, size < room ? Stop::at_file_end : Stop::anywhere, part, take);
    if (shape.size() == 3) {
      source.skip(size - rest.size());
      return shape;
    }
    if (size < room)
      throw InputError(source.path(), fmt::format("it ends too soon; {}", header_rule));
  }
  throw InputError(source.path(), "no header starts within the limit of 16 MiB");
}

}  // namespace

NumberArray read_mats(const InputFile& file, Source& source) {
  const std::string& path = source.path();
  require_plain_text(path, source.peek(signature_bytes));
  source.decode_from(file.options.encoding);
  skip_lines(source, file.options.skip_rows);
  const Words words(path, file.options);
  Part header;
  header.before.lines = file.options.skip_rows;
  NumberArray array{path, read_header(source, words, header), {}};
  header.tally.lines += file.options.skip_rows;
  const std::int64_t expected = count_values(path, array.shape);
  if (const auto extent = source.extent())
    array.values.reserve(std::min(expected, extent->size / 2 + 1));

  advise_huge_pages(array.values.data(), array.values.capacity() * sizeof(double));

  const auto parse = [&](std::string_view text, Stop stop, Part& part) {
    return words.scan(text, stop, part, [&](std::string_view word) {
      const std::optional<double> value =
          file.options.missing.is_empty_or_added(word) ? NAN : words.number(word);
      if (!value) words.fail(part, word, "is not a float64 number");
      if (part.before.rows + part.tally.rows++ == expected) {
        words.fail(part, word,
                   fmt::format("follows the {} numbers that the header states; correct the header",
                               describe(array.shape)));
      }
      part.add(*value);
      return true;
    });
  };
  const auto take = [&](Parts parts) {
    for (Part* part : parts) {
      const auto values = part->records<double>();
      array.values.insert(array.values.end(), values.begin(), values.end());
    }
  };
  parse_in_chunks(source, *file.workers, header.tally, {parse, take, expected});
  if (std::ssize(array.values) < expected) {
    throw InputError(path, fmt::format("the header states {} = {} numbers but {} follow; the file "
                                       "is cut off or the header is wrong",
                                       describe(array.shape), expected, array.values.size()));
  }
  return array;
}

template <class Real>
void write_mats(Output& output, const Shape& shape, std::span<const Real> values,
                Workers& workers) {
  std::int64_t count = 1;
  for (std::size_t axis = 0; axis + 2 < shape.size(); ++axis) count *= shape[axis];
  const auto columns = static_cast<std::size_t>(shape.back());
  output.write(fmt::format("{}\t{}\t{}\n", count, shape[shape.size() - 2], columns));
  print_in_order(workers, output, values.size(), 1U << 13,
                 [&](std::string& text, std::size_t begin, std::size_t end) {
                   constexpr std::size_t longest_number = 32;
                   text.resize((end - begin) * longest_number);
                   char* next = text.data();
                   for (std::size_t k = begin; k < end; ++k) {
                     next = fmt::format_to(next, FMT_COMPILE("{}"), detail::canonical(values[k]));
                     *next++ = (k + 1) % columns == 0 ? '\n' : '\t';
                   }
                   text.resize(next - text.data());
                 });
}

template void write_mats(Output&, const Shape&, std::span<const float>, Workers&);
template void write_mats(Output&, const Shape&, std::span<const double>, Workers&);

}  // namespace isokern::io
