#pragma once

#include <Kokkos_Core.hpp>
#include <isokern/core/detail/strict_arithmetic.hpp>
#include <isokern/core/exact_sum.hpp>

namespace isokern {
namespace detail {

/// Joins the threads' sums a limb at a time, since a whole one is more than a team can exchange.
struct TeamSum {
  template <class Member>
  KOKKOS_FUNCTION static void join(const Member& team, ExactSum& own) {
    int lowest = limb_count;
    int highest = -1;
    for (int k = 0; k < limb_count; ++k) {
      if (own.limbs_[k] == 0) continue;
      lowest = min(lowest, k);
      highest = k;
    }
    team.team_reduce(Kokkos::Min<int>(lowest));
    team.team_reduce(Kokkos::Max<int>(highest));
    for (int k = lowest; k <= highest; ++k)
      team.team_reduce(Kokkos::Sum<std::int64_t>(own.limbs_[k]));
    own.carry();
  }
};

}  // namespace detail

/// The exact sum of the finite doubles `term(i)` for i in [0, count), in every thread of a Kokkos
/// team, all of which call this. It does not depend on the size of the team.
template <class Member, class Term>
KOKKOS_FUNCTION ExactSum team_exact_sum(const Member& team, int count, const Term& term) {
  ExactSum own;
  Kokkos::parallel_for(Kokkos::TeamThreadRange(team, count), [&](int i) { own += term(i); });
  detail::TeamSum::join(team, own);
  return own;
}

}  // namespace isokern
