#pragma once

// Comparing the triangles of a matrix on a team.

#include <isokern/core/workspace.hpp>
#include <isokern/linalg/detail/symmetry.hpp>

#include "matrix_threads.hpp"

namespace isokern::linalg::detail {

/// What a whole team needs in scratch to compare triangles.
struct SymmetryScratch {
  Votes votes;
  std::uint32_t largest;
};

/// For a group whose threads have each compared some pairs exactly.
template <class Threads, class Real>
ISOKERN_INLINE Asymmetry asymmetry_of(const Threads& group, bool saw_difference,
                                      const Matrix<const Real>& b, const OptionalVector<Real>& c,
                                      int n, SymmetryScratch& scratch) {
  if (Threads::is_team && group.rank() == 0) scratch.largest = 0;
  const bool differs = group.any(saw_difference, scratch.votes);
  if (!group.warp_any(differs)) return {};
  return {group.largest(asymmetry_of(b, c, differs ? n : 0, group.slice()).size, scratch.largest)};
}

/// For large matrices. A team takes a strip of columns, and a thread a short run of each row.
template <class Real>
struct SymmetryCheck {
  static constexpr int run = 8;
  static constexpr int strip = 4 * run;

  Queue queue;
  Operand<const Real> matrices;
  OptionalVectors<Real> diagonals;
  Asymmetry* asymmetries;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    const int strips = ceil_div(queue.largest, strip);
    const int position = team.index() / strips;
    const Item item = queue[position];
    const Matrix<const Real> b = matrices[item];
    const OptionalVector<Real> c = diagonals[item];
    const int begin = team.index() % strips * strip;
    Asymmetry found;
    for (int left = begin + team.warp() * run; left < begin + strip; left += team.warps() * run) {
      for (int i = left + team.lane(); i < item.size; i += Team::lanes) {
        bool differs = false;
        ISOKERN_UNROLL
        for (int s = 0; s < run; ++s) differs |= b(i, min(left + s, i)) != b(min(left + s, i), i);
        ISOKERN_NO_UNROLL
        for (int j = left; differs && j < min(left + run, i); ++j) found.add(b, c, i, j);
      }
    }
    const std::uint32_t largest = team.warp_max(found.size);
    if (team.lane() == 0 && largest != 0) atomic_max(&asymmetries[position].size, largest);
  }
};

/// The asymmetry of each matrix of `queue`. `diagonals` are added.
template <int Lanes, class Exec, class Real>
const Asymmetry* find_asymmetries(const Exec& exec, const Queue& queue,
                                  const Operand<const Real>& matrices,
                                  const OptionalVectors<Real>& diagonals,
                                  WorkspaceScope<Exec>& scope) {
  using Kernel = SymmetryCheck<Real>;
  Asymmetry* asymmetries = scope.template take_zeroed<Asymmetry>(queue.count).data();
  const int teams = static_cast<int>(queue.count) * ceil_div(queue.largest, Kernel::strip);
  launch_warp_teams<Lanes>("isokern::linalg::check_symmetry", exec,
                           {teams, Kernel::strip / Kernel::run},
                           Kernel{queue, matrices, diagonals, asymmetries});
  return asymmetries;
}

}  // namespace isokern::linalg::detail
