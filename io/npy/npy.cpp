#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "io/error.hpp"
#include "io/npy/arrays.hpp"
#include "io/npy/header.hpp"

namespace isokern::io {
namespace {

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

NumberArray read_npy(Source& source) {
  const std::string& path = source.path();
  const NpyHeader header = read_npy_header(source);
  const NpyField& type = header.fields.front();
  if (!type.name.empty() || !type.is_number()) {
    throw InputError(
        path,
        fmt::format(
            "its type is '{}', expected float64, float32 or integers; save array.astype(float)",
            type.name.empty() ? type.type.substr(0, 40) : "a record"));
  }
  NumberArray array{path, header.shape, {}};
  std::string bytes;
  for (std::int64_t left = count_values(path, array.shape); left > 0; left -= 8192) {
    bytes.resize(std::min<std::int64_t>(left, 8192) * type.bytes);
    if (source.read(bytes) < bytes.size()) refuse_cut_off(path);
    for (std::size_t at = 0; at < bytes.size(); at += type.bytes)
      array.values.push_back(type.number(&bytes[at]));
  }
  if (char extra = 0; source.read({&extra, 1}) > 0) {
    throw InputError(path, fmt::format("more follows its {} numbers; save one array to a file",
                                       describe(array.shape)));
  }
  if (header.fortran_order) array.values = to_c_order(array.shape, array.values);
  return array;
}

template <class Real>
void write_npy(Output& output, const Shape& shape, std::span<const Real> values) {
  std::string header =
      fmt::format("{{'descr': '<f{}', 'fortran_order': False, 'shape': ({}{}), }}", sizeof(Real),
                  fmt::join(shape, ", "), shape.size() == 1 ? "," : "");
  // The numbers start at a multiple of 64 bytes.
  header.append(63 - (npy_magic.size() + 4 + header.size()) % 64, ' ') += '\n';
  output.write(npy_magic);
  output.write(
      std::string{1, 0, static_cast<char>(header.size()), static_cast<char>(header.size() >> 8)});
  output.write(header);
  output.write({reinterpret_cast<const char*>(values.data()), values.size_bytes()});
}

template void write_npy(Output&, const Shape&, std::span<const float>);
template void write_npy(Output&, const Shape&, std::span<const double>);

}  // namespace isokern::io
