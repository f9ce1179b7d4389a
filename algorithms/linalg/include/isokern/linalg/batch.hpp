#pragma once

// A batch in a flat array, whose matrices may differ in size; views.hpp has those of one size as a
// View. With a flat array, `Real` is float or double and is given, as in `invert<double>(exec,
// ...)`.
//
// In all of isokern::linalg, no function waits for `exec`, and none allocates once its workspace
// has grown. Each throws InvalidArgument for an array of the wrong length or extents. A matrix's
// results depend on its values alone: not on the backend, the storage or the rest of the batch.

#include <concepts>
#include <cstdint>
#include <isokern/core/array.hpp>
#include <isokern/linalg/detail/queue.hpp>
#include <isokern/linalg/types.hpp>
#include <span>
#include <vector>

namespace isokern::linalg {

template <class Exec>
class Sizes;

namespace detail {

/// The matrices whose size is in (above, up_to].
template <class Exec>
Queue queue_of(const Sizes<Exec>& sizes, int above = -1, int up_to = max_size);

template <class T, class MemorySpace>
struct MatricesIn {
  Kokkos::View<T*, MemorySpace> values;
  Storage storage = {};

  template <std::same_as<const T> Const>
  operator MatricesIn<Const, MemorySpace>() const {
    return {values, storage};
  }
};

}  // namespace detail

/// How many rows each matrix of a batch has, from 0 to max_size. Make it once and reuse it.
template <class Exec>
class Sizes {
 public:
  /// `count` matrices of one size.
  Sizes(std::int64_t count, int size);
  /// Mixed sizes, given on the host. They are sorted into queues here; the matrices never move.
  Sizes(const Exec& exec, std::span<const int> sizes);

  /// The number of matrices.
  [[nodiscard]] std::int64_t count() const { return count_; }
  /// The rows of the largest matrix.
  [[nodiscard]] int largest() const { return largest_; }
  /// The sum of the sizes: the length of an array that packs a vector for each matrix.
  [[nodiscard]] std::int64_t rows() const { return rows_; }
  /// The sum of their squares: the length of an array that packs the matrices.
  [[nodiscard]] std::int64_t entries() const { return entries_; }

 private:
  friend detail::Queue detail::queue_of<>(const Sizes& sizes, int above, int up_to);

  std::int64_t count_ = 0;
  int largest_ = 0;
  std::int64_t rows_ = 0;
  std::int64_t entries_ = 0;
  std::vector<int> falling_sizes_;
  Array<detail::Item, Exec> items_;
};

/// The values of a batch, in the memory of backend `Exec`: `{array}` if they are packed and
/// column-major, else `{array, storage}`. Padding is never read or written.
template <class T, class Exec>
using Matrices = detail::MatricesIn<T, typename Exec::memory_space>;

}  // namespace isokern::linalg
