#pragma once

// One small matrix, by one thread of the user's own kernel or of the host. The calls are those of
// team.hpp, with the same bits.
//
// They work on the thread's stack, in about 2 MostRows^2 numbers. A matrix of more rows than
// `MostRows` gets Outcome::invalid_argument, so say for instance `serial::invert<20>(a)`.

#include <isokern/linalg/detail/one_matrix.hpp>

namespace isokern::linalg {
namespace detail {

inline constexpr int usual_most_rows = 8;

template <class A, int MostRows>
class StackMemory {
 public:
  /// Null if `a` is too large.
  ISOKERN_INLINE void* for_matrix(const A& a) {
    return view_of(a).extent(0) <= MostRows ? bytes_ : nullptr;
  }

 private:
  alignas(scratch_alignment) std::byte bytes_[bytes_for_one<RealOf<A>>(MostRows)];
};

}  // namespace detail

namespace serial {

/// Inverts `a` in place, as team::invert does.
template <int MostRows = detail::usual_most_rows, MatrixInput A>
KOKKOS_FUNCTION Status invert(const A& a, Structure structure = Structure::general) {
  detail::StackMemory<A, MostRows> memory;
  return detail::invert_one(detail::SoleMember{}, a, structure, memory.for_matrix(a));
}

/// Factors `a` in place, as team::factor does.
template <int MostRows = detail::usual_most_rows, MatrixInput A, AnyView Order>
KOKKOS_FUNCTION Status factor(const A& a, const Order& row_order,
                              Structure structure = Structure::general) {
  detail::StackMemory<A, MostRows> memory;
  return detail::factor_one(detail::SoleMember{}, a, row_order, structure, memory.for_matrix(a));
}

/// Solves with the factors, as team::solve does. It needs no memory, and so takes any size.
template <AnyView Lu, AnyView Order, AnyView RightSides>
KOKKOS_FUNCTION Status solve(const Lu& lu, const Order& row_order, const RightSides& right_sides) {
  return detail::solve_one(detail::SoleMember{}, lu, row_order, right_sides);
}

/// The mean and the variance of team::gaussian_forms.
template <int MostRows = detail::usual_most_rows, AnyView A, MatrixInput B, class C, class D>
KOKKOS_FUNCTION Forms<RealOf<B>> gaussian_forms(const A& a, const B& b, const C& c, const D& d,
                                                RealOf<B> e = 0) {
  detail::StackMemory<B, MostRows> memory;
  return detail::forms_of_one(detail::SoleMember{}, a, b, c, d, e, memory.for_matrix(b));
}

}  // namespace serial
}  // namespace isokern::linalg
