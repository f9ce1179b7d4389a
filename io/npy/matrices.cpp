#include "io/npy/matrices.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <isokern/linalg/types.hpp>
#include <utility>

#include "io/error.hpp"

namespace isokern::io {
namespace {

Shape without_ones(Shape shape) {
  std::erase(shape, 1);
  return shape;
}

/// `length` numbers for each matrix of `b`, as columns, rows or a plain list.
std::vector<double> read_vectors(const InputFile& folder, const std::string& stem,
                                 const SquareMatrices& b, int length) {
  NumberArray array = read_array(folder, stem);
  Shape expected(b.shape.begin(), b.shape.end() - 2);
  expected.insert(expected.end(), {length, 1});
  if (without_ones(array.shape) != without_ones(expected)) {
    throw InputError(array.path, fmt::format("it is {}, expected {} to go with {}",
                                             describe(array.shape), describe(expected), b.path));
  }
  return std::move(array.values);
}

}  // namespace

SquareMatrices::SquareMatrices(NumberArray array) : NumberArray(std::move(array)) {
  if (shape.size() < 2 || shape.back() != shape[shape.size() - 2]) {
    throw InputError(path, fmt::format("it is {}, expected square matrices", describe(shape)));
  }
  if (shape.back() < 1 || shape.back() > linalg::max_size) {
    throw InputError(path, fmt::format("its matrices have {} rows, expected 1 to {}", shape.back(),
                                       linalg::max_size));
  }
  size = static_cast<int>(shape.back());
  count = std::ssize(values) / size / size;
}

std::optional<std::string> find_array(const std::string& folder, const std::string& stem) {
  std::error_code unknown;
  if (!std::filesystem::is_directory(folder, unknown))
    throw InputError(folder, "it is not a folder");
  std::optional<std::string> found;
  for (const char* format : {".mats", ".npy"}) {
    std::string path = std::filesystem::path(folder) / (stem + format);
    if (!std::filesystem::exists(path, unknown)) path += ".gz";
    if (!std::filesystem::exists(path, unknown)) continue;
    if (found)
      throw InputError(folder, fmt::format("it has both {} and {}; remove one", *found, path));
    found = path;
  }
  return found;
}

NumberArray read_array(const InputFile& folder, const std::string& stem) {
  if (const auto path = find_array(folder.path, stem))
    return read_array({*path, folder.options, *folder.workers});
  throw InputError(folder.path, fmt::format("it has no {0}.mats, {0}.mats.gz or {0}.npy", stem));
}

SquareMatrices read_matrices(std::span<const InputFile> files) {
  SquareMatrices all(read_array(files.front()));
  for (const InputFile& file : files.subspan(1)) {
    const SquareMatrices more(read_array(file));
    if (more.size != all.size) {
      throw InputError(more.path, fmt::format("its matrices have {} rows, but those of {} have {}",
                                              more.size, all.path, all.size));
    }
    all.count += more.count;
    all.shape = {all.count, all.size, all.size};
    count_values(more.path, all.shape);
    all.values.insert(all.values.end(), more.values.begin(), more.values.end());
  }
  return all;
}

GaussianFolder::GaussianFolder(const InputFile& folder)
    : b(read_array(folder, "b")),
      a(read_vectors(folder, "a", b, b.size)),
      c(read_vectors(folder, "c", b, b.size)),
      d(read_vectors(folder, "d", b, b.size)),
      e(read_vectors(folder, "e", b, 1)) {}

}  // namespace isokern::io
