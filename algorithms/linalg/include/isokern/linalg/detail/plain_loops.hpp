#pragma once

// What the plain statements share. They run on any Kokkos team, with any vector length, or on a
// SoleMember. Every thread of the team calls each function, and gets its result.

#include <isokern/core/detail/team_loops.hpp>
#include <isokern/linalg/detail/scaling.hpp>
#include <isokern/linalg/detail/symmetry.hpp>

namespace isokern::linalg::detail {

using namespace team_loops;

/// Calls `visit(i, j)` for each entry of a matrix, and ends with a barrier.
template <class Team, class Visit>
ISOKERN_INLINE void for_each_entry(const Team& team, int rows, int columns, const Visit& visit) {
  parallel_for(TeamThreadRange(team, columns), [&](int j) {
    parallel_for(ThreadVectorRange(team, rows), [&](int i) { visit(i, j); });
  });
  team.team_barrier();
}

/// The largest of the unsigned `value_of(i)`, or 0. It ends with a barrier.
template <class Team, class Value>
ISOKERN_INLINE auto largest_of(const Team& team, int count, const Value& value_of) {
  using T = decltype(value_of(0));
  T largest = 0;
  parallel_reduce(
      TeamVectorRange(team, count), [&](int i, T& own) { own = max(own, value_of(i)); },
      Kokkos::Max<T, Kokkos::AnonymousSpace>(largest));
  team.team_barrier();
  return largest;
}

/// A team with the members of OneThread. Each loop ends with a barrier.
template <class Team>
struct TeamLoops {
  const Team& team;

  template <class Visit>
  ISOKERN_INLINE void for_each(int count, const Visit& visit) const {
    parallel_for(TeamVectorRange(team, count), [&](int i) { visit(i); });
    barrier();
  }
  template <class Visit>
  ISOKERN_INLINE void for_one(int /*i*/, const Visit& visit) const {
    for_each(1, [&](int /*only*/) { visit(); });
  }
  template <class Key>
  [[nodiscard]] ISOKERN_INLINE std::uint64_t least(int count, const Key& key_of) const {
    return ~largest_of(team, count, [&](int i) { return ~static_cast<std::uint64_t>(key_of(i)); });
  }
  template <class Term>
  [[nodiscard]] ISOKERN_INLINE int sum(int count, const Term& term) const {
    int total = 0;
    parallel_reduce(TeamVectorRange(team, count), [&](int i, int& own) { own += term(i); }, total);
    barrier();
    return total;
  }
  ISOKERN_INLINE void barrier() const { team.team_barrier(); }
  ISOKERN_INLINE static bool any(bool vote) { return vote; }
};

template <class Real>
ISOKERN_INLINE Matrix<Real> matrix_of(const KernelView<Real**>& view) {
  return {view.data(), 1, view.extent_int(0)};
}

template <class Real>
ISOKERN_INLINE std::uint32_t largest_in_row(const Matrix<Real>& a, int n, int i) {
  std::uint32_t largest = 0;
  for (int j = 0; j < n; ++j) largest = max(largest, magnitude(a(i, j)));
  return largest;
}

/// Whether a matrix whose largest magnitude is `largest` must be scaled before it is eliminated.
template <class Team, class Real>
ISOKERN_INLINE bool has_small_row(const Team& team, const Matrix<Real>& a, int n,
                                  std::uint32_t largest) {
  const unsigned found = largest_of(team, n, [&](int i) -> unsigned {
    // One large entry clears a row.
    std::uint32_t of_row = 0;
    for (int j = 0; j < n && (of_row == 0 || is_small_row<Real>(of_row, largest)); ++j) {
      of_row = max(of_row, magnitude(a(i, i + j < n ? i + j : i + j - n)));
    }
    return is_small_row<Real>(of_row, largest);
  });
  return found != 0;
}

template <class Team, class Real>
ISOKERN_INLINE Asymmetry find_asymmetry(const Team& team, const Matrix<const Real>& b,
                                        const OptionalVector<Real>& c, int n) {
  return {largest_of(team, n, [&](int i) { return asymmetry_of(b, c, n, {i, n}).size; })};
}

}  // namespace isokern::linalg::detail
