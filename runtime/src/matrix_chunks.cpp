#include "matrix_chunks.hpp"

#include <algorithm>
#include <isokern/core/error.hpp>

namespace isokern::runtime {
namespace {

constexpr std::int64_t most_entries_of_all = std::int64_t{1} << 60;

std::int64_t checked_size(int size) {
  detail::require(size >= 0 && size <= linalg::max_size, "a matrix has ", size,
                  " rows, expected 0 to ", linalg::max_size);
  return size;
}

std::vector<MatrixChunk> split_uniform(std::int64_t count, std::int64_t n,
                                       std::int64_t most_entries) {
  const std::int64_t each = std::max<std::int64_t>(n * n, 1);
  detail::require(count >= 0 && count <= most_entries_of_all / each, "the number of matrices is ",
                  count);
  const std::int64_t most = std::max<std::int64_t>(most_entries / each, 1);
  std::vector<MatrixChunk> chunks;
  for (std::int64_t first = 0; first < count || chunks.empty(); first += most) {
    const std::int64_t own = std::min(most, count - first);
    chunks.push_back({{first, own}, {first * n, own * n}, {first * n * n, own * n * n}});
  }
  return chunks;
}

}  // namespace

std::vector<MatrixChunk> split(const MatrixShapes& shapes, std::int64_t most_entries) {
  if (shapes.sizes.empty()) {
    return split_uniform(shapes.count, checked_size(shapes.size), most_entries);
  }
  std::vector<MatrixChunk> chunks(1);
  for (const int size : shapes.sizes) {
    const std::int64_t n = checked_size(size);
    const MatrixChunk last = chunks.back();
    if (last.items.size > 0 && last.entries.size + n * n > most_entries) {
      chunks.push_back({{last.items.end()}, {last.rows.end()}, {last.entries.end()}});
    }
    chunks.back().items.size += 1;
    chunks.back().rows.size += n;
    chunks.back().entries.size += n * n;
  }
  return chunks;
}

std::int64_t MatrixShapes::rows() const {
  return split(*this, most_entries_of_all).back().rows.end();
}

std::int64_t MatrixShapes::entries() const {
  return split(*this, most_entries_of_all).back().entries.end();
}

}  // namespace isokern::runtime
