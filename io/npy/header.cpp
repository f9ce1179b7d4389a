#include "io/npy/header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "io/error.hpp"
#include "io/table/cells.hpp"

namespace isokern::io {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::size_t max_header_bytes = std::size_t{1} << 20;
constexpr std::int64_t max_item_bytes = std::int64_t{1} << 26;

/// The bytes of a whole number or a float, in this machine's order.
std::uint64_t bits_at(const char* at, std::int64_t bytes, bool swapped) {
  char copy[8] = {};
  swapped ? std::reverse_copy(at, at + bytes, copy) : std::copy_n(at, bytes, copy);
  return std::bit_cast<std::uint64_t>(copy);
}

std::int64_t with_sign(std::uint64_t bits, std::int64_t bytes) {
  const auto unused = static_cast<int>(64 - 8 * bytes);
  return static_cast<std::int64_t>(bits << unused) >> unused;
}

/// Takes the header's Python literal apart from the front.
class Literal {
 public:
  Literal(const std::string& path, std::string_view text) : path_(path), text_(text) {}

  void go_to(std::string_view key) {
    const std::size_t found = std::min(text_.rfind(fmt::format("'{}':", key)) + 1, text_.size());
    const std::size_t at = found != 0 ? found : text_.rfind(fmt::format("\"{}\":", key)) + 1;
    if (at == 0) fail();
    rest_ = text_.substr(at + key.size() + 2);
  }

  bool skip(std::string_view word) {
    rest_ = trim(rest_);
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  std::string string() {
    const char quote = skip("'") ? '\'' : skip("\"") ? '"' : '\0';
    const std::size_t end = rest_.find(quote);
    if (quote == '\0' || end == std::string_view::npos) fail();
    std::string text(rest_.substr(0, end));
    rest_.remove_prefix(end + 1);
    skip(",");
    return text;
  }

  Shape shape() {
    if (!skip("(")) fail();
    Shape extents;
    while (!skip(")")) {
      const std::size_t end = std::min(rest_.find_first_of(",)L"), rest_.size());
      if (extents.emplace_back(parse_integer<std::int64_t>(rest_.substr(0, end)).value_or(-1)) < 0)
        fail();
      rest_.remove_prefix(end);
      skip("L");
      skip(",");
    }
    return extents;
  }

  void add_field(std::string name, bool may_be_array, NpyHeader& header) {
    NpyField field{std::move(name), string(), header.item_bytes};
    if (field.type.size() < 2) fail();
    if (field.type[1] == 'O')
      throw InputError(path_,
                       "it holds Python objects; save numbers, or strings of a fixed length");
    const std::string_view size = std::string_view(field.type).substr(2, field.type.find('[') - 2);
    field.bytes = parse_integer<std::int32_t>(size).value_or(-1);
    if (field.type[1] == 'U') field.bytes *= 4;
    field.is_array = may_be_array && trim(rest_).starts_with('(');
    const std::int64_t count = field.is_array ? count_values(path_, shape()) : 1;
    if (field.bytes < 0 || field.bytes > max_item_bytes) fail();
    header.item_bytes += field.bytes * count;
    if (header.item_bytes > max_item_bytes) fail();
    if (!may_be_array || !field.name.empty()) header.fields.push_back(std::move(field));
  }

  [[noreturn]] void fail() const {
    throw InputError(
        path_,
        "the .npy header is damaged, or has nested records; write the file again with numpy.save");
  }

 private:
  const std::string& path_;
  std::string_view text_;
  std::string_view rest_;
};

}  // namespace

bool NpyField::is_number() const {
  const bool is_whole = (type[1] == 'i' || type[1] == 'u') && (bytes == 1 || bytes == 2);
  return !is_array &&
         (is_whole || (std::string_view("fiu").find(type[1]) != std::string_view::npos &&
                       (bytes == 4 || bytes == 8)));
}

double NpyField::number(const char* at) const {
  const std::uint64_t bits = bits_at(at, bytes, type[0] == '>');
  if (type[1] == 'i') return static_cast<double>(with_sign(bits, bytes));
  if (type[1] == 'u') return static_cast<double>(bits);
  return bytes == 8 ? std::bit_cast<double>(bits)
                    : std::bit_cast<float>(static_cast<std::uint32_t>(bits));
}

std::string NpyField::text(const char* at) const {
  const bool swapped = type[0] == '>';
  if (is_number() && type[1] == 'f') return fmt::format("{}", number(at));
  if (is_number()) {
    const std::uint64_t bits = bits_at(at, bytes, swapped);
    return type[1] == 'i' ? std::to_string(with_sign(bits, bytes)) : std::to_string(bits);
  }
  if (is_array || (type[1] != 'S' && type[1] != 'U')) return {};
  std::string characters(at, bytes);
  if (type[1] == 'U') {
    Source wide("a string", std::move(characters));
    wide.decode_from(swapped ? "UTF-32BE" : "UTF-32LE");
    characters = wide.peek(bytes);
  }
  return std::string(trim(std::string_view(characters).substr(0, characters.find('\0'))));
}

void refuse_cut_off(const std::string& path) {
  throw InputError(path, "the file is cut off; copy or save it again");
}

NpyHeader read_npy_header(Source& source) {
  const std::string& path = source.path();
  const auto take = [&](std::size_t count) {
    std::string bytes(count, '\0');
    if (source.read(bytes) < count) refuse_cut_off(path);
    return bytes;
  };
  const std::string start(source.peek(npy_magic.size() + 2));
  const char version = start.size() > npy_magic.size() ? start[npy_magic.size()] : '\0';
  if (!start.starts_with(npy_magic) || version < 1 || version > 3) {
    throw InputError(path, "it is not a .npy file of version 1 to 3; write it with numpy.save");
  }
  source.skip(start.size());
  const std::string size = take(version == 1 ? 2 : 4);
  const std::uint64_t length = bits_at(size.data(), std::ssize(size), false);
  if (length > max_header_bytes) Literal(path, {}).fail();
  const std::string text = take(length);
  Literal literal(path, text);

  NpyHeader header;
  literal.go_to("descr");
  if (!literal.skip("[")) {
    literal.add_field("", false, header);
  } else {
    for (; literal.skip("("); literal.skip(",")) {
      literal.add_field(literal.string(), true, header);
      if (!literal.skip(")")) literal.fail();
    }
    if (!literal.skip("]") || header.fields.empty()) literal.fail();
  }
  literal.go_to("fortran_order");
  header.fortran_order = literal.skip("True");
  literal.go_to("shape");
  header.shape = literal.shape();
  return header;
}

}  // namespace isokern::io
