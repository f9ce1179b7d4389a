#pragma once

// The calls of team.hpp and serial.hpp, given their working memory. It is null if there is too
// little.

#include <isokern/core/detail/floating_point.hpp>
#include <isokern/core/detail/strict_arithmetic.hpp>
#include <isokern/linalg/detail/lu_sensitivity.hpp>
#include <isokern/linalg/detail/plain_gauss_jordan.hpp>
#include <isokern/linalg/detail/plain_ldl.hpp>
#include <isokern/linalg/detail/substitution.hpp>
#include <isokern/linalg/views.hpp>

namespace isokern::linalg {

/// In place of a vector of the Gaussian forms.
struct Zeros {};

namespace detail {

/// What any of the calls needs for a matrix of `n` rows.
template <class Real>
ISOKERN_INLINE constexpr std::size_t bytes_for_one(std::size_t n) {
  return max(
      PlainGaussJordan<Real>::scratch_bytes(n) + scratch_size<double>(lu_sensitivity_room * n),
      PlainLdl<Real>::scratch_bytes(n));
}

/// Whether this code keeps subnormal floats, which nvcc's --use_fast_math does not. Unlike
/// -ffast-math, that option defines no macro.
template <class Real>
ISOKERN_INLINE bool has_exact_arithmetic() {
  if constexpr (!in_gpu_code || sizeof(Real) != 4) return true;
  const volatile Real least = least_normal<Real>;
  return magnitude(least * Real{0.5}) != 0;
}

template <class View>
ISOKERN_INLINE bool is_square(const View& a) {
  static_assert(rank_of<View> == 2, "isokern: inside a kernel, a matrix is a View of rank 2");
  return a.extent(0) == a.extent(1);
}

template <class View>
ISOKERN_INLINE bool has_length(const View& vector, int n) {
  static_assert(rank_of<View> == 1, "isokern: inside a kernel, a vector is a View of rank 1");
  return vector.extent_int(0) == n;
}
ISOKERN_INLINE bool has_length(Zeros /*vector*/, int /*n*/) { return true; }

template <class Real, class View>
ISOKERN_INLINE Real entry_of(const View& vector, int i) {
  if constexpr (std::is_same_v<View, Zeros>) {
    return 0;
  } else {
    static_assert(std::is_same_v<typename View::non_const_value_type, Real>,
                  "isokern: a vector must hold the type of its matrix");
    return vector(i);
  }
}

/// The entries of `a`, with a symmetric matrix in the lower triangle.
template <class A>
struct EntriesOf {
  const A& a;

  ISOKERN_INLINE RealOf<A> operator()(int i, int j) const {
    return triangle_of(a) == Triangle::upper ? view_of(a)(j, i) : view_of(a)(i, j);
  }
};

template <class A>
ISOKERN_INLINE bool can_eliminate(const A& a, Structure structure, const void* memory) {
  return memory != nullptr && is_square(view_of(a)) && has_exact_arithmetic<RealOf<A>>() &&
         (structure == Structure::positive_definite || triangle_of(a) == Triangle::both);
}

template <class Team, class A>
ISOKERN_INLINE Status invert_one(const Team& team, const A& a, Structure structure, void* memory) {
  using Real = RealOf<A>;
  if (!can_eliminate(a, structure, memory)) return {Outcome::invalid_argument, 0};
  [[maybe_unused]] const DefaultModeOnCpu mode;
  const int n = view_of(a).extent_int(0);
  const bool symmetric = structure == Structure::positive_definite;
  ScratchSpace scratch(memory);
  const PlainGaussJordan<Real> elimination(
      {symmetric, false, symmetric && triangle_of(a) == Triangle::both}, n, scratch);
  team.team_barrier();
  const Status status = elimination.run(team, EntriesOf<A>{a}).status;
  for_each_entry(team, n, n, [&](int i, int j) { view_of(a)(i, j) = elimination.results()(i, j); });
  return mode.settled(status);
}

template <class Team, class A, class Order>
ISOKERN_INLINE Status factor_one(const Team& team, const A& a, const Order& row_order,
                                 Structure structure, void* memory) {
  using Real = RealOf<A>;
  const auto& lu = view_of(a);
  const int n = lu.extent_int(0);
  if (!can_eliminate(a, structure, memory) || !has_length(row_order, n))
    return {Outcome::invalid_argument, 0};
  [[maybe_unused]] const DefaultModeOnCpu mode;
  ScratchSpace scratch(memory);
  team.team_barrier();
  if (structure == Structure::positive_definite) {
    PlainLdl<Real> elimination(n, scratch);
    const auto no_terms = [](int /*j*/) { return typename PlainLdl<Real>::Terms{}; };
    const Status status =
        elimination.run(team, triangle_of(a) == Triangle::both, EntriesOf<A>{a}, no_terms, 0)
            .status;
    parallel_for(TeamVectorRange(team, n), [&](int k) { row_order(k) = k; });
    for_each_entry(team, n, n, [&](int i, int j) { lu(i, j) = elimination.factor(i, j); });
    return mode.settled(status);
  }
  const PlainGaussJordan<Real> elimination({false, true, false}, n, scratch);
  Status status = elimination.run(team, EntriesOf<A>{a}).status;
  if (status.outcome == Outcome::nearly_singular) {
    double* const work = scratch.take<double>(lu_sensitivity_room * n).data();
    status = LuSensitivity<Team, Real>(team, elimination.results(), n, work).status();
  }
  parallel_for(TeamVectorRange(team, n), [&](int k) { row_order(k) = elimination.row_order(k); });
  for_each_entry(team, n, n, [&](int i, int j) { lu(i, j) = elimination.results()(i, j); });
  return mode.settled(status);
}

template <class Team, class Lu, class Order, class RightSides>
ISOKERN_INLINE Status solve_one(const Team& team, const Lu& lu, const Order& row_order,
                                const RightSides& right_sides) {
  using Real = RealOf<Lu>;
  static_assert(std::is_same_v<typename RightSides::value_type, Real> && rank_of<RightSides> <= 2,
                "isokern: right sides are a vector or a matrix, of the type of the factors");
  const int n = lu.extent_int(0);
  if (!is_square(lu) || !has_length(row_order, n) || right_sides.extent_int(0) != n ||
      !has_exact_arithmetic<Real>()) {
    return {Outcome::invalid_argument, 0};
  }
  [[maybe_unused]] const DefaultModeOnCpu mode;
  const auto order = [&](int k) { return static_cast<int>(row_order(k)); };
  team.team_barrier();
  if constexpr (rank_of<RightSides> == 1) {
    substitute<Real>(TeamLoops<Team>{team}, n, lu, order, right_sides);
  } else {
    parallel_for(TeamThreadRange(team, right_sides.extent_int(1)), [&](int j) {
      substitute<Real>(LaneLoops<Team>{team}, n, lu, order,
                       [&](int i) -> Real& { return right_sides(i, j); });
    });
    team.team_barrier();
  }
  return {};
}

template <class Team, class A, class B, class C, class D>
ISOKERN_INLINE Forms<RealOf<B>> forms_of_one(const Team& team, const A& a, const B& b, const C& c,
                                             const D& d, RealOf<B> e, void* memory) {
  using Real = RealOf<B>;
  const int n = view_of(b).extent_int(0);
  if (!can_eliminate(b, Structure::positive_definite, memory) || !has_length(a, n) ||
      !has_length(c, n) || !has_length(d, n)) {
    return {canonical_nan<Real>(), canonical_nan<Real>(), {Outcome::invalid_argument, 0}};
  }
  [[maybe_unused]] const DefaultModeOnCpu mode;
  ScratchSpace scratch(memory);
  const auto terms_of = [&](int j) {
    return typename PlainLdl<Real>::Terms{entry_of<Real>(a, j), entry_of<Real>(c, j),
                                          entry_of<Real>(d, j)};
  };
  team.team_barrier();
  const Forms<Real> forms =
      PlainLdl<Real>(n, scratch)
          .run(team, triangle_of(b) == Triangle::both, EntriesOf<B>{b}, terms_of, e);
  team.team_barrier();
  return {mode.settled(forms.mean), mode.settled(forms.variance), mode.settled(forms.status)};
}

}  // namespace detail
}  // namespace isokern::linalg
