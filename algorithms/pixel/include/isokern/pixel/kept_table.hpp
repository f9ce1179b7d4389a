#pragma once

#include <algorithm>
#include <cstddef>
#include <isokern/core/growing_array.hpp>
#include <span>
#include <vector>

namespace isokern::pixel::detail {

/// A stage's cuts in the memory of `Exec`. They stay with its outputs, because sending them again
/// would cost a single event as much as a kernel does.
template <class Exec>
class KeptTable {
 public:
  /// A copy of `table`, whose type has no padding.
  template <class T>
  const T* hold(const Exec& exec, const std::vector<T>& table) {
    const auto bytes = std::as_bytes(std::span(table));
    if (!std::ranges::equal(bytes, held_)) {
      held_.clear();
      copy_.resize(exec, bytes.size());
      isokern::detail::upload(exec, bytes, copy_);
      held_.assign(bytes.begin(), bytes.end());
    }
    return reinterpret_cast<const T*>(copy_.data());
  }

 private:
  std::vector<std::byte> held_;
  GrowingArray<std::byte, Exec> copy_;
};

}  // namespace isokern::pixel::detail
