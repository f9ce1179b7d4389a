#pragma once

#include <algorithm>
#include <cstddef>
#include <isokern/core/array.hpp>
#include <utility>

namespace isokern {

/// An output whose size the library decides. Its memory only grows, so passing the same one to a
/// repeated call allocates nothing. `to_host` takes it as it takes an Array.
template <class T, class Exec>
class GrowingArray {
 public:
  using value_type = T;
  using non_const_value_type = T;

  GrowingArray() = default;
  GrowingArray(const GrowingArray&) = delete;
  GrowingArray& operator=(const GrowingArray&) = delete;
  /// Leaves `other` empty, so that filling it again cannot overwrite these entries.
  GrowingArray(GrowingArray&& other) noexcept { *this = std::move(other); }
  GrowingArray& operator=(GrowingArray&& other) noexcept {
    storage_ = std::exchange(other.storage_, {});
    size_ = std::exchange(other.size_, 0);
    return *this;
  }
  ~GrowingArray() = default;

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t capacity() const { return storage_.size(); }
  [[nodiscard]] T* data() const { return storage_.data(); }

  /// The entries, for the caller's own kernels. The next call that fills this overwrites them.
  [[nodiscard]] Array<T, Exec> view() const {
    return Array<T, Exec>(storage_, std::pair<std::size_t, std::size_t>(0, size_));
  }

  /// Keeps the entries if `size` is within the capacity; otherwise all are left unset.
  void resize(const Exec& exec, std::size_t size) {
    if (size > capacity()) {
      const std::size_t grown = std::max(size, capacity() + capacity() / 4);
      if (capacity() != 0) detail::fence("isokern::core::growing_array::grow", exec);
      size_ = 0;
      storage_ = {};
      storage_ = allocate<T>(exec, "isokern::core::growing_array", grown);
    }
    size_ = size;
  }

 private:
  Array<T, Exec> storage_;
  std::size_t size_ = 0;
};

}  // namespace isokern
