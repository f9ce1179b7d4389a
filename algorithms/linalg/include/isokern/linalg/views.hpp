#pragma once

// Matrices as the caller's own Views, in any layout. A batch has the extents (count, n, n), with
// entry (i, j) of matrix k at `view(k, i, j)`; its vectors have (count, n), and its numbers and
// statuses (count). Inside a kernel, one matrix has (n, n). The values are float or double.

#include <isokern/core/views.hpp>
#include <isokern/linalg/types.hpp>
#include <type_traits>

namespace isokern::linalg {

/// Positive definite matrices of which only one triangle is read.
template <class View>
struct OneTriangle {
  View view;
  Triangle triangle;
};

/// Marks positive definite matrices of which nothing above the diagonal is to be read.
template <AnyView View>
KOKKOS_FUNCTION OneTriangle<View> lower_triangle(const View& view) {
  return {view, Triangle::lower};
}
/// Marks positive definite matrices of which nothing below the diagonal is to be read.
template <AnyView View>
KOKKOS_FUNCTION OneTriangle<View> upper_triangle(const View& view) {
  return {view, Triangle::upper};
}

namespace detail {

template <AnyView View>
KOKKOS_FUNCTION const View& view_of(const View& view) {
  return view;  // NOLINT(bugprone-return-const-ref-from-parameter)
}
template <class View>
KOKKOS_FUNCTION const View& view_of(const OneTriangle<View>& input) {
  return input.view;
}

template <AnyView View>
KOKKOS_FUNCTION Triangle triangle_of(const View& /*view*/) {
  return Triangle::both;
}
template <class View>
KOKKOS_FUNCTION Triangle triangle_of(const OneTriangle<View>& input) {
  return input.triangle;
}

template <class Input>
struct RealOfInput {
  using Type =
      typename std::remove_cvref_t<decltype(view_of(std::declval<Input>()))>::non_const_value_type;
  static_assert(std::is_same_v<Type, float> || std::is_same_v<Type, double>,
                "isokern: matrices must hold float or double");
};

}  // namespace detail

/// A View of matrices, or `lower_triangle` or `upper_triangle` of one.
template <class Input>
concept MatrixInput = requires(const Input& input) { detail::view_of(input); };

/// The type of the entries of a MatrixInput: float or double.
template <class Input>
using RealOf = typename detail::RealOfInput<Input>::Type;

/// Takes any View of that rank which `Exec` can reach.
template <class T, class Exec, int Rank, int MostRank = Rank>
using ViewOf = isokern::detail::ViewArgument<T, typename Exec::memory_space, Rank, MostRank>;

}  // namespace isokern::linalg
