#pragma once

// One matrix, by a team of the user's own kernel, with the bits and the status of the batched call.
// That holds under any contraction flags; -ffast-math is an error.
//
// Every thread of the team calls, outside any nested parallel loop, and gets the same result. The
// team may have any size and vector length. Each call starts and ends with a barrier. Its Views may
// lie anywhere that the team can reach, in any layout.
//
// `invert`, `factor` and `gaussian_forms` work in the team's scratch, so the policy must ask for
// `scratch_bytes` at level 0 or, for a large matrix, at level 1. They take it after what the kernel
// has taken so far, and give it back. Without it, the status is Outcome::invalid_argument.

#include <isokern/linalg/detail/one_matrix.hpp>

namespace isokern::linalg::team {

/// The scratch that a team needs for matrices of up to `n` rows. Pass it to
/// `set_scratch_size(level, Kokkos::PerTeam(...))`.
template <class Real>
KOKKOS_FUNCTION constexpr std::size_t scratch_bytes(int n) {
  return detail::bytes_for_one<Real>(n) + 2 * detail::scratch_alignment;
}

}  // namespace isokern::linalg::team

namespace isokern::linalg::detail {

/// Null if neither level has enough left.
template <class Member, class A>
ISOKERN_INLINE void* borrow_scratch(const Member& member, const A& a) {
  const std::size_t bytes = bytes_for_one<RealOf<A>>(view_of(a).extent(0)) + scratch_alignment;
  for (int level = 0; level < 2; ++level) {
    const auto copy = member.team_scratch(level);  // The member's own stays as it is.
    if (auto* start = static_cast<std::byte*>(copy.get_shmem(bytes))) {
      return start + -reinterpret_cast<std::uintptr_t>(start) % scratch_alignment;
    }
  }
  return nullptr;
}

}  // namespace isokern::linalg::detail

namespace isokern::linalg::team {

/// Replaces `a` by its inverse.
template <class Member, MatrixInput A>
KOKKOS_FUNCTION Status invert(const Member& member, const A& a,
                              Structure structure = Structure::general) {
  return detail::invert_one(member, a, structure, detail::borrow_scratch(member, a));
}

/// Replaces `a` by its LU factors, and sets the n integers of `row_order`; see Factors.
template <class Member, MatrixInput A, AnyView Order>
KOKKOS_FUNCTION Status factor(const Member& member, const A& a, const Order& row_order,
                              Structure structure = Structure::general) {
  return detail::factor_one(member, a, row_order, structure, detail::borrow_scratch(member, a));
}

/// Replaces `right_sides`, a vector or a matrix, by the solution. The status tells only whether the
/// extents fit: that of the factors is also the solution's.
template <class Member, AnyView Lu, AnyView Order, AnyView RightSides>
KOKKOS_FUNCTION Status solve(const Member& member, const Lu& lu, const Order& row_order,
                             const RightSides& right_sides) {
  return detail::solve_one(member, lu, row_order, right_sides);
}

/// a' (b + diag c)^-1 d and e - a' (b + diag c)^-1 a. `c` and `d` may be `Zeros{}`.
template <class Member, AnyView A, MatrixInput B, class C, class D>
KOKKOS_FUNCTION Forms<RealOf<B>> gaussian_forms(const Member& member, const A& a, const B& b,
                                                const C& c, const D& d, RealOf<B> e = 0) {
  return detail::forms_of_one(member, a, b, c, d, e, detail::borrow_scratch(member, b));
}

}  // namespace isokern::linalg::team
