#pragma once

// An array of any layout, as compiled code takes it. No Kokkos here.

#include <cstdint>
#include <type_traits>

namespace isokern::detail {

/// Entry (k, i, j) lies at k strides[0] + i strides[1] + j strides[2]. An array of a lower rank has
/// extents of 1 at the end. It is packed if i varies fastest and k slowest, with no gaps.
template <class T>
struct Strided {
  T* data = nullptr;
  std::int64_t extents[3] = {0, 1, 1};
  std::int64_t strides[3] = {1, 1, 1};

  [[nodiscard]] std::int64_t size() const { return extents[0] * extents[1] * extents[2]; }

  /// A packed array of these extents at `start`.
  template <class Other>
  [[nodiscard]] Strided<Other> packed_at(Other* start) const {
    return {start, {extents[0], extents[1], extents[2]}, {extents[1] * extents[2], 1, extents[1]}};
  }

  [[nodiscard]] bool is_packed() const {
    const Strided packed = packed_at(data);
    for (int axis = 0; axis < 3; ++axis) {
      if (extents[axis] > 1 && strides[axis] != packed.strides[axis]) return size() == 0;
    }
    return true;
  }

  /// Whether an axis has a stride of 0, so that several entries lie in one place.
  [[nodiscard]] bool repeats_entries() const {
    for (int axis = 0; axis < 3; ++axis) {
      if (extents[axis] > 1 && strides[axis] == 0) return size() != 0;
    }
    return false;
  }

  /// The entries whose k is in [first, first + count).
  [[nodiscard]] Strided items(std::int64_t first, std::int64_t count) const {
    Strided part = *this;
    if (data != nullptr) part.data += first * strides[0];
    part.extents[0] = count;
    return part;
  }

  [[nodiscard]] Strided<const T> read_only() const {
    return {data, {extents[0], extents[1], extents[2]}, {strides[0], strides[1], strides[2]}};
  }
};

/// Copies between two arrays of the same extents in the memory of `exec`, and does not wait for it.
/// `Word` is an unsigned integer of 2, 4 or 8 bytes.
template <class Word, class Exec>
void copy_words(const Exec& exec, const Strided<const Word>& from, const Strided<Word>& to);

template <class T>
inline constexpr bool can_copy_strided = sizeof(T) > 1 &&
                                         alignof(T) >= (sizeof(T) < 8 ? sizeof(T) : 8);

/// The same for entries of any such type. Those of over 8 bytes must be in arrays of rank 1.
template <class T, class Exec>
void copy_strided(const Exec& exec, const Strided<const T>& from, const Strided<T>& to) {
  using Word = std::conditional_t<sizeof(T) == 2, std::uint16_t,
                                  std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>>;
  static_assert(can_copy_strided<T>);
  constexpr std::int64_t words = sizeof(T) / sizeof(Word);  // NOLINT(bugprone-sizeof-expression)
  const auto as_words = [](auto* data, const auto& array) {
    const auto& [count, rows, columns] = array.extents;
    return Strided<std::remove_pointer_t<decltype(data)>>{
        data,
        {count, rows * words, columns},
        {array.strides[0] * words, words > 1 ? 1 : array.strides[1], array.strides[2]}};
  };
  copy_words<Word>(exec, as_words(reinterpret_cast<const Word*>(from.data), from),
                   as_words(reinterpret_cast<Word*>(to.data), to));
}

}  // namespace isokern::detail
