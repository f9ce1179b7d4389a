// The format is that of numpy.lib.format, versions 1 to 3: a magic string, a version, the length of
// a header, the header (a Python dict of descr, fortran_order and shape), and the raw numbers.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cstring>

#include "io/error.hpp"
#include "io/npy/arrays.hpp"
#include "io/source.hpp"

namespace isokern::io {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view magic = "\x93NUMPY";
constexpr std::size_t max_header_bytes = std::size_t{1} << 16;

struct NumberType {
  std::string_view code;
  std::size_t bytes;
  double (*load)(const char*);
};

template <class T>
constexpr NumberType number_type(std::string_view code) {
  return {code, sizeof(T), [](const char* bytes) {
            T value;
            std::memcpy(&value, bytes, sizeof(T));
            return static_cast<double>(value);
          }};
}

constexpr std::array number_types{
    number_type<double>("f8"),        number_type<float>("f4"),
    number_type<std::int64_t>("i8"),  number_type<std::int32_t>("i4"),
    number_type<std::int16_t>("i2"),  number_type<std::int8_t>("i1"),
    number_type<std::uint64_t>("u8"), number_type<std::uint32_t>("u4"),
    number_type<std::uint16_t>("u2"), number_type<std::uint8_t>("u1")};

std::string read_exactly(Source& source, std::size_t count) {
  std::string bytes(count, '\0');
  if (source.read(bytes) < count) {
    throw InputError(source.path(), "the file is cut off; copy or save it again");
  }
  return bytes;
}

class Header {
 public:
  explicit Header(Source& source) : path_(source.path()) {
    std::string start(magic.size() + 2, '\0');
    source.read(start);
    const char version = start[magic.size()];
    if (!start.starts_with(magic) || version < 1 || version > 3) {
      throw InputError(path_, "it is not a .npy file of version 1 to 3; write it with numpy.save");
    }
    std::uint32_t length = 0;
    const std::string field = read_exactly(source, version == 1 ? 2 : 4);
    std::memcpy(&length, field.data(), field.size());
    if (length > max_header_bytes) fail();
    text_ = read_exactly(source, length);
    std::ranges::replace(text_, '"', '\'');
    std::erase(text_, ' ');
  }

  [[nodiscard]] bool fortran_order() const { return after("fortran_order").starts_with("True"); }
  [[nodiscard]] bool big_endian() const { return after("descr").starts_with("'>"); }

  [[nodiscard]] const NumberType& type() const {
    const std::string_view descr = after("descr");
    for (const NumberType& type : number_types) {
      if (descr.find(fmt::format("{}'", type.code)) == 2) return type;
    }
    throw InputError(path_,
                     fmt::format("its type is {:.40}, expected float64, float32 or integers; "
                                 "save array.astype(float)",
                                 descr.substr(0, descr.find(','))));
  }

  [[nodiscard]] Shape shape() const {
    std::string_view rest = after("shape");
    if (!rest.starts_with('(') || rest.find(')') == std::string_view::npos) fail();
    rest = rest.substr(1, rest.find(')') - 1);
    Shape shape;
    while (!rest.empty()) {
      std::int64_t& extent = shape.emplace_back();
      const auto [stop, error] = std::from_chars(&rest.front(), &rest.back() + 1, extent);
      rest.remove_prefix(stop - &rest.front());
      if (rest.starts_with(',')) rest.remove_prefix(1);
      if (error != std::errc() || extent < 0) fail();
    }
    return shape;
  }

 private:
  [[noreturn]] void fail() const {
    throw InputError(path_, "the .npy header is damaged; write the file again with numpy.save");
  }

  [[nodiscard]] std::string_view after(std::string_view key) const {
    const std::string label = fmt::format("'{}':", key);
    const std::size_t found = text_.find(label);
    if (found == std::string::npos) fail();
    return std::string_view(text_).substr(found + label.size());
  }

  std::string path_;
  std::string text_;
};

/// `values`, in which the first index runs fastest, with the last running fastest.
std::vector<double> to_c_order(const Shape& shape, const std::vector<double>& values) {
  std::vector<double> reordered(values.size());
  for (std::size_t from = 0; from < values.size(); ++from) {
    std::size_t to = 0;
    std::size_t rest = from;
    for (const std::int64_t extent : shape) {
      to = to * extent + rest % extent;
      rest /= extent;
    }
    reordered[to] = values[from];
  }
  return reordered;
}

}  // namespace

NumberArray read_npy(const std::string& path) {
  Source source(path);
  const Header header(source);
  const NumberType& type = header.type();
  const bool swapped = header.big_endian();
  NumberArray array{path, header.shape(), {}};
  for (std::int64_t left = count_values(path, array.shape); left > 0; left -= 8192) {
    std::string bytes = read_exactly(source, std::min<std::int64_t>(left, 8192) * type.bytes);
    for (char* number = bytes.data(); number != bytes.data() + bytes.size(); number += type.bytes) {
      if (swapped) std::reverse(number, number + type.bytes);
      array.values.push_back(type.load(number));
    }
  }
  if (char extra = 0; source.read({&extra, 1}) > 0) {
    throw InputError(path, fmt::format("more follows its {} numbers; save one array to a file",
                                       describe(array.shape)));
  }
  if (header.fortran_order()) array.values = to_c_order(array.shape, array.values);
  return array;
}

template <class Real>
void write_npy(Output& output, const Shape& shape, std::span<const Real> values) {
  std::string header =
      fmt::format("{{'descr': '<f{}', 'fortran_order': False, 'shape': ({}{}), }}", sizeof(Real),
                  fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  // The numbers start at a multiple of 64 bytes.
  header.append(63 - (magic.size() + 4 + header.size()) % 64, ' ') += '\n';
  output.write(magic);
  output.write(
      std::string{1, 0, static_cast<char>(header.size()), static_cast<char>(header.size() >> 8)});
  output.write(header);
  output.write({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
}

template void write_npy(Output&, const Shape&, std::span<const float>);
template void write_npy(Output&, const Shape&, std::span<const double>);

}  // namespace isokern::io
