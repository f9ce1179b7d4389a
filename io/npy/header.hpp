#pragma once

// The format is that of numpy.lib.format, versions 1 to 3: a magic string, a version, the length of
// a header, the header (a Python dict of descr, fortran_order and shape), and the raw values.

#include <cstdint>
#include <string>
#include <vector>

#include "io/npy/arrays.hpp"
#include "io/source.hpp"

namespace isokern::io {

inline constexpr std::string_view npy_magic = "\x93NUMPY";

/// A member of the records of an array, or the whole item if its name is empty.
struct NpyField {
  std::string name;
  std::string type;  ///< As NumPy writes it: <f8, |S12.
  std::int64_t offset = 0;
  std::int64_t bytes = 0;
  bool is_array = false;

  [[nodiscard]] bool is_number() const;
  [[nodiscard]] double number(const char* at) const;
  /// Whole numbers keep all their digits. Empty for a type that is neither number nor string.
  [[nodiscard]] std::string text(const char* at) const;
};

struct NpyHeader {
  std::vector<NpyField> fields;
  std::int64_t item_bytes = 0;
  bool fortran_order = false;
  Shape shape;
};

/// Leaves `source` at the first value. Throws InputError.
NpyHeader read_npy_header(Source& source);

[[noreturn]] void refuse_cut_off(const std::string& path);

}  // namespace isokern::io
