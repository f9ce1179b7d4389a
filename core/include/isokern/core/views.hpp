#pragma once

// How the library takes the caller's own Views: in any layout, and subviews too.

#include <Kokkos_Core.hpp>
#include <algorithm>
#include <cstddef>
#include <isokern/core/detail/strided.hpp>
#include <type_traits>

namespace isokern {

template <class View>
concept AnyView = requires(const View& view) {
  typename View::memory_space;
  view.stride(0);
};

namespace detail {

template <AnyView View>
inline constexpr int rank_of = static_cast<int>(View::traits::rank);

/// Says at compile time why kernels that work in `Space` cannot take `View` as an array of `T`.
template <class T, int Rank, class Space, class View>
constexpr void check_view() {
  static_assert(Kokkos::SpaceAccessibility<Space, typename View::memory_space>::accessible,
                "isokern: a View is in a memory space that the execution space cannot reach; copy "
                "it with Kokkos::create_mirror_view_and_copy");
  static_assert(rank_of<View> == Rank, "isokern: a View has the wrong rank for its argument");
  static_assert(std::is_same_v<typename View::non_const_value_type, std::remove_const_t<T>>,
                "isokern: a View holds the wrong type of value for its argument");
  static_assert(std::is_const_v<T> || !std::is_const_v<typename View::value_type>,
                "isokern: a View of constants cannot be an output");
}

template <class T, AnyView View>
Strided<T> strided(const View& view) {
  Strided<T> array{view.data()};
  for (int axis = 0; axis < std::min(rank_of<View>, 3); ++axis) {
    array.extents[axis] = static_cast<std::int64_t>(view.extent(axis));
    array.strides[axis] = static_cast<std::int64_t>(view.stride(axis));
  }
  return array;
}

template <class T, int Rank, class Exec, AnyView View>
Strided<T> checked_strided(const View& view) {
  check_view<T, Rank, typename Exec::memory_space, View>();
  return strided<T>(view);
}

/// A parameter to which a View of a rank from `Rank` to `MostRank` converts; `{}` leaves it out. It
/// does not keep the View alive.
template <class T, class Space, int Rank, int MostRank = Rank>
struct ViewArgument : Strided<T> {
  int rank = Rank;

  ViewArgument() = default;
  ViewArgument(T* values, std::size_t size)
      : Strided<T>{values, {static_cast<std::int64_t>(size), 1, 1}} {}
  template <AnyView View>
  ViewArgument(const View& view) : Strided<T>(strided<T>(view)), rank(rank_of<View>) {
    check_view<T, std::clamp(rank_of<View>, Rank, MostRank), Space, View>();
  }
};

template <class T, class Space>
class StridedArrayIn : public Kokkos::View<T*, Kokkos::LayoutStride, Space> {
 public:
  using Base = Kokkos::View<T*, Kokkos::LayoutStride, Space>;

  StridedArrayIn() = default;
  StridedArrayIn(T* values, std::size_t size) : Base(values, Kokkos::LayoutStride(size, 1)) {}
  template <AnyView View>
  StridedArrayIn(const View& view) : Base(converted(view)) {}

 private:
  template <class View>
  static Base converted(const View& view) {
    check_view<T, 1, Space, View>();
    if constexpr (Kokkos::SpaceAccessibility<Space, typename View::memory_space>::assignable &&
                  rank_of<View> == 1) {
      return Base(view);
    } else {
      return Base(view.data(), Kokkos::LayoutStride(view.extent(0), view.stride(0)));
    }
  }
};

}  // namespace detail

/// Any rank-1 View that backend `Exec` can reach converts to this, such as an Array or a column of
/// a table. One with gaps passes through the workspace.
template <class T, class Exec>
using StridedArray = detail::StridedArrayIn<T, typename Exec::memory_space>;

}  // namespace isokern
