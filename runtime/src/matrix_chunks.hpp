#pragma once

#include <cstdint>
#include <isokern/runtime/linalg.hpp>
#include <span>
#include <vector>

namespace isokern::runtime {

struct Range {
  std::int64_t first = 0;
  std::int64_t size = 0;

  [[nodiscard]] std::int64_t end() const { return first + size; }
  /// The part of an array with `width` entries for each of these. One that was left out stays
  /// empty.
  template <class T>
  [[nodiscard]] std::span<T> of(std::span<T> all, std::int64_t width = 1) const {
    return all.empty() ? all : all.subspan(first * width, size * width);
  }
};

/// Consecutive matrices, and their parts of the packed vectors and matrices.
struct MatrixChunk {
  Range items;
  Range rows;
  Range entries;
};

/// At least one chunk, which may be empty. None has over `most_entries` unless one matrix has.
/// Throws InvalidArgument for a bad count or size.
std::vector<MatrixChunk> split(const MatrixShapes& shapes, std::int64_t most_entries);

}  // namespace isokern::runtime
