#pragma once

#include <functional>
#include <optional>

#include "io/formats.hpp"
#include "io/source.hpp"
#include "io/table/binary_table.hpp"
#include "io/table/options.hpp"
#include "io/temporary.hpp"

namespace isokern::io {

/// The tables of a FITS, HDF5 or .npy file. One that is gzip, or comes through a pipe, is first
/// copied to a temporary file. Failures throw InputError.
class BinaryFile {
 public:
  BinaryFile(const InputFile& file, Source source, Format format);

  /// Those that --hdu names; without it, the one that is `wanted`, or else the first.
  [[nodiscard]] std::vector<BinaryTable*> choose(
      const std::function<bool(const Columns&)>& wanted) const;

 private:
  Source source_;
  std::string hdu_;
  std::optional<TemporaryFile> copy_;
  BinaryTables tables_;
};

}  // namespace isokern::io
