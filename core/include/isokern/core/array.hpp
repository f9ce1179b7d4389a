#pragma once

#include <Kokkos_Core.hpp>
#include <cstddef>
#include <isokern/core/detail/backends.hpp>
#include <isokern/core/error.hpp>
#include <isokern/core/views.hpp>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

namespace isokern {

/// A contiguous array in the memory of backend `Exec`. Any contiguous rank-1 View in that memory
/// converts to it, and `Array<T, Exec>(pointer, size)` wraps memory that the caller owns.
template <class T, class Exec>
using Array = Kokkos::View<T*, typename Exec::memory_space>;

namespace detail {

enum class Direction {
  to_device,
  to_host,
  on_device,
  from_pinned,  ///< To the device, from memory that the caller leaves alone until it has waited.
};

// Compiled once a backend: every Kokkos::deep_copy call site instantiates kernels of its own.
// Neither need wait for `exec`, but the source of a copy to the device is free on return.
template <class Exec>
void copy_bytes(const Exec& exec, void* to, const void* from, std::size_t bytes, Direction way);
template <class Exec>
void fill_bytes(const Exec& exec, void* to, unsigned char value, std::size_t bytes);

template <class Exec, class View>
void fill_zero(const Exec& exec, const View& array) {
  fill_bytes(exec, array.data(), 0, array.size() * sizeof(typename View::value_type));
}

/// Copies all of `from` to the start of `to`; both are in the memory of `exec`.
template <class Exec, class From, class To>
void copy(const Exec& exec, const From& from, const To& to) {
  static_assert(std::is_same_v<typename From::non_const_value_type, typename To::value_type>);
  copy_bytes(exec, to.data(), from.data(), from.size() * sizeof(typename To::value_type),
             Direction::on_device);
}

/// Copies all of `host` to the start of `to`. `host` may be reused on return.
template <class Exec, class Range, class View>
void upload(const Exec& exec, const Range& host, const View& to) {
  using T = typename View::value_type;
  const std::span<const T> values(host);
  copy_bytes(exec, to.data(), values.data(), values.size_bytes(), Direction::to_device);
}

/// Copies all of `from` to `host` and waits for `exec`.
template <class Exec, class View>
void download(const Exec& exec, const View& from, typename View::non_const_value_type* host) {
  copy_bytes(exec, host, from.data(), from.size() * sizeof(*host), Direction::to_host);
  fence("isokern::core::download", exec);
}

/// Entry `index` of `from`; waits for `exec`.
template <class Exec, class View>
typename View::non_const_value_type read(const Exec& exec, const View& from, std::size_t index) {
  typename View::non_const_value_type value{};
  copy_bytes(exec, &value, from.data() + index, sizeof(value), Direction::to_host);
  fence("isokern::core::download", exec);
  return value;
}

}  // namespace detail

/// A new array with unset entries.
template <class T, class Exec>
Array<T, Exec> allocate(const Exec& exec, const std::string& label, std::size_t size) {
  return Array<T, Exec>(Kokkos::view_alloc(exec, Kokkos::WithoutInitializing, label), size);
}

/// A new array holding a copy of the contiguous host range `host`, which may be reused on return.
template <class Exec, class Range>
Array<typename Range::value_type, Exec> to_device(const Exec& exec, const Range& host) {
  auto array = allocate<typename Range::value_type>(exec, "isokern::core::to_device", host.size());
  detail::upload(exec, host, array);
  return array;
}

/// A copy of `array` on the host; waits for `exec`. A View of rank 1 may have gaps. One of a higher
/// rank gives its entries as they lie in memory, and throws InvalidArgument if it has any.
template <class Exec, class View>
std::vector<typename View::non_const_value_type> to_host(const Exec& exec, const View& array) {
  using T = typename View::non_const_value_type;
  if constexpr (AnyView<View>) {
    if (array.size() > 1 && !array.span_is_contiguous()) {
      if constexpr (detail::rank_of<View> == 1 && detail::can_copy_strided<T>) {
        const auto from = detail::checked_strided<const T, 1, Exec>(array);
        const auto packed = allocate<T>(exec, "isokern::core::to_host", array.size());
        detail::copy_strided(exec, from, from.packed_at(packed.data()));
        return to_host(exec, packed);
      }
      throw InvalidArgument("to_host cannot pack this View, which has gaps; use Kokkos::deep_copy");
    }
  }
  std::vector<T> host(array.size());
  detail::download(exec, array, host.data());
  return host;
}

}  // namespace isokern
