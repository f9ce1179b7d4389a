#pragma once

// Files of square matrices, and the folders that hold them beside their vectors. Failures throw
// InputError.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "io/npy/arrays.hpp"

namespace isokern::io {

/// Row-major matrices of one size. All axes before the last two count them.
struct SquareMatrices : NumberArray {
  std::int64_t count = 0;
  int size = 0;

  explicit SquareMatrices(NumberArray array);
};

/// The one of `stem`.mats, .mats.gz, .npy and .npy.gz that `folder` has. A file beside its own gzip
/// copy is preferred to it; a .mats beside a .npy is an error.
std::optional<std::string> find_array(const std::string& folder, const std::string& stem);

/// As find_array, but absence is an error too.
NumberArray read_array(const InputFile& folder, const std::string& stem);

/// Those of all `files`, which must be of one size.
SquareMatrices read_matrices(std::span<const InputFile> files);

/// The terms of a' (b + diag c)^-1 d and e - a' (b + diag c)^-1 a.
struct GaussianFolder {
  SquareMatrices b;
  std::vector<double> a;
  std::vector<double> c;
  std::vector<double> d;
  std::vector<double> e;

  explicit GaussianFolder(const InputFile& folder);
};

}  // namespace isokern::io
