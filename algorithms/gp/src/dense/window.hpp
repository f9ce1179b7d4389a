#pragma once

// Forgetting the oldest reading in O(n^2).
//
// Without its first row L has one column too many, and plane rotations fold that column into the
// others. This is an update, never a downdate, so it is backward stable; and since a row is formed
// from fresh covariances and leaves after one window of steps, errors cannot pile up. The
// weights are solved afresh from the values: rotated, they would keep the rounding error of a huge
// value long after it had left.

#include "row.hpp"

namespace isokern::gp::detail {

struct Rotation {
  double cos;
  double sin;

  /// The new `entry`; `spare` keeps what is still to be folded in.
  ISOKERN_INLINE double apply(double entry, double& spare) const {
    const double rotated = core::fma(cos, entry, sin * spare);
    spare = flush(core::fma(cos, spare, -(sin * entry)));
    return flush(rotated);
  }
};

/// Removes the first row and column of L, moving the rest up and to the left. Until its turn
/// comes, a reading's place among the weights holds its mean given the earlier ones.
template <class Team>
ISOKERN_INLINE void fold_first_column(const Team& team, const Prior& prior, const Slot& slot,
                                      Progress& progress, double* spare) {
  const int rows = progress.factored--;
  double* means = slot.weights();
  parallel_for(TeamThreadRange(team, 1, rows), [&](int i) {
    spare[i] = slot.column(0)[i];
    means[i] = prior.mean;
  });
  progress.evidence = {};
  team.team_barrier();
  for (int j = 1; j < rows; ++j) {
    const double* from = slot.column(j);
    double* to = slot.column(j - 1);
    const double tangent = spare[j] * from[j];
    const double cos = 1 / core::sqrt(core::fma(tangent, tangent, 1.0));
    const Rotation rotation{cos, tangent * cos};
    const double reciprocal = from[j] * cos;
    const double weight = (slot.value(j) - means[j]) * reciprocal;
    progress.evidence.add(reciprocal, weight, slot.value(j) - prior.mean);
    parallel_for(TeamThreadRange(team, j + 1, rows), [&](int i) {
      const double entry = rotation.apply(from[i], spare[i]);
      means[i] = core::fma(entry, weight, means[i]);
      to[i - 1] = entry;
    });
    if (team.team_rank() == 0) {
      to[j - 1] = reciprocal;
      slot.weights()[j - 1] = weight;
    }
    team.team_barrier();
  }
}

/// `buffer` is the team's room for a number a reading.
template <class Team>
ISOKERN_INLINE void drop_oldest(const Team& team, const Prior& prior, const Slot& slot,
                                Progress& progress, double* buffer) {
  if (progress.factored > 0) fold_first_column(team, prior, slot, progress, buffer);

  --progress.readings;
  const int numbers = progress.readings * slot.reading_size();
  for (int start = 0; start < numbers; start += team.team_size()) {
    const int k = start + team.team_rank();
    const double moved = k < numbers ? slot.reading(1)[k] : 0.0;
    team.team_barrier();
    if (k < numbers) slot.reading(0)[k] = moved;
  }
  team.team_barrier();

  // The cause of a failure may just have left. No row succeeds twice, so on average this is O(n^2).
  progress.status = Status::ok;
  factor_remaining_rows(team, prior, slot, progress, buffer);
}

}  // namespace isokern::gp::detail
