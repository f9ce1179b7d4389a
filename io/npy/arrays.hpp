#pragma once

// Arrays of numbers, as .mats text or NumPy's .npy. docs/matrix-files.md describes both.

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "io/output.hpp"
#include "io/source.hpp"
#include "io/table/options.hpp"

namespace isokern::io {

/// The most numbers that a file may hold: 16 GiB as float64.
inline constexpr std::int64_t max_array_values = std::int64_t{1} << 31;

using Shape = std::vector<std::int64_t>;

struct NumberArray {
  std::string path;
  Shape shape;
  std::vector<double> values;  ///< The last index runs fastest. May hold NaN and infinities.
};

/// Whether the name ends in .npy or .npy.gz.
bool is_npy(const std::string& path);

/// These throw InputError. Memory is taken as numbers arrive, not on a header's word.
NumberArray read_array(const InputFile& file);
NumberArray read_mats(const InputFile& file, Source& source);
NumberArray read_npy(Source& source);

/// Real is float or double. In .mats, all axes before the last two become the count.
template <class Real>
void write_mats(Output& output, const Shape& shape, std::span<const Real> values,
                Workers& workers = Workers::one());
template <class Real>
void write_npy(Output& output, const Shape& shape, std::span<const Real> values);

/// As in "5 x 3 x 3".
std::string describe(const Shape& shape);

/// The product of `shape`. Throws InputError if it is past the limit.
std::int64_t count_values(const std::string& path, const Shape& shape);

}  // namespace isokern::io
