#include "io/npy/arrays.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "io/error.hpp"
#include "io/formats.hpp"

namespace isokern::io {

bool is_npy(const std::string& path) { return path.ends_with(".npy") || path.ends_with(".npy.gz"); }

NumberArray read_array(const InputFile& file) {
  Source source(file.path);
  const bool is_binary = recognise(source.path(), source.peek(signature_bytes)) == Format::npy;
  return is_binary || is_npy(file.path) ? read_npy(source) : read_mats(file, source);
}

std::string describe(const Shape& shape) {
  return shape.empty() ? "1" : fmt::format("{}", fmt::join(shape, " x "));
}

std::int64_t count_values(const std::string& path, const Shape& shape) {
  // An empty axis does not excuse the others, which callers multiply too.
  std::int64_t product = 1;
  for (const std::int64_t extent : shape) {
    if (extent > max_array_values / product) {
      throw InputError(path, fmt::format("{} numbers are more than the limit of {}; split the file",
                                         describe(shape), max_array_values));
    }
    product *= std::max<std::int64_t>(extent, 1);
  }
  return std::ranges::count(shape, 0) > 0 ? 0 : product;
}

}  // namespace isokern::io
