#pragma once

// The sensitivity of a matrix (see trust.hpp), estimated from its LU factors in O(n^2).
//
// The inverse is the sum over k of y z' / U(k, k), where U y and L' z are zero above row k, and
// y(k) = z(k) = 1. If the matrix is nearly singular one term outweighs the rest, and rounding in
// the factors changes its pivot by about epsilon times the sum over s of
//   max |z(i) L(i, s)| max |U(s, j) y(j)|.
// That over the pivot is the estimate, and scaling rows or columns does not change it. It is taken
// for the last pivot, the one that lost most by cancellation, the smallest for its column, and the
// one in each stretch of steps whose term a probe finds largest.
//
// That probe is lu_probe with entries h(k) and g(k) in place of 1. They are so large that no
// h(i) g(j) is below an L(i, s) U(s, j), and so follow the units of the rows and columns. It can
// overstate a term by far, but hardly understates one, so it alone clears a matrix whose only fault
// is its units.

#include <isokern/core/workspace.hpp>
#include <isokern/linalg/detail/trust.hpp>

#include "gpu/matrix_threads.hpp"

namespace isokern::linalg::detail {

/// A team kernel. Elimination marks as nearly singular every matrix that lu_probe cannot vouch
/// for; this clears those that do not deserve it.
template <class Real>
struct ClearSuspects {
  /// `work` holds this many numbers for each row of the batch.
  static constexpr int room = 5;

  struct Scratch {
    std::uint64_t keys[2];
  };

  Queue queue;
  Operand<Real> lu;
  Status* status;
  double* work;

  /// The estimate for pivot k, in every thread.
  template <class Team>
  ISOKERN_INLINE static double estimate(const Team& team, const Matrix<Real>& factors, int k,
                                        double* sums) {
    double* const z = sums + k;
    double* const largest_of_u = z + k;
    double* const largest_of_l = largest_of_u + k;
    for (int i = team.rank(); i < 4 * k; i += team.size()) sums[i] = 0;
    team.barrier();
    for (int j = k; j > 0; --j) {
      const double y_j = j == k ? 1 : sums[j] / factors(j, j);
      const double z_j = j == k ? 1 : z[j];
      for (int s = team.rank(); s < j; s += team.size()) {
        const double of_u = factors(s, j) * y_j;
        const double of_l = factors(j, s) * z_j;
        sums[s] -= of_u;
        z[s] -= of_l;
        largest_of_u[s] = max(largest_of_u[s], abs(of_u));
        largest_of_l[s] = max(largest_of_l[s], abs(of_l));
      }
      team.barrier();
    }
    double total = 0;
    for (int s = 0; s < k; ++s) {
      total += max(abs(z[s]), largest_of_l[s]) * max(abs(sums[s]), largest_of_u[s]);
    }
    team.barrier();
    return total / abs(factors(k, k));
  }

  /// A step with the size of its claim to be examined. The largest claim has the largest key.
  ISOKERN_INLINE static std::uint64_t key_of(double claim, int k) {
    return std::uint64_t{magnitude(claim)} << 32 | k;
  }

  /// Leaves the probe's terms in `terms`, and returns the largest, in every thread.
  template <class Team>
  ISOKERN_INLINE static double probe(const Team& team, const Matrix<Real>& factors, int n,
                                     double* of_l, double* terms) {
    double* const of_u = of_l + n;
    double* const least_h = of_u + n;
    double* const least_g = least_h + n;
    for (int i = team.rank(); i < 4 * n; i += team.size()) of_l[i] = 0;
    double largest = 0;
    for (int k = 0; k < n; ++k) {
      team.barrier();
      const double r = 1 / double{factors(k, k)};
      double h = least_h[k];
      double g = abs(least_g[k] * r);
      if (h * g == 0) {
        h = h != 0 ? h : g != 0 ? 1 / g : 1;
        g = 1 / h;
      } else if (h * g < 1) {
        const double to_one = 1 / sqrt(h * g);
        h *= to_one;
        g *= to_one;
      }
      const double q = of_l[k] + (of_l[k] < 0 ? -h : h);
      const double p = of_u[k] * r + (of_u[k] * r < 0 ? -g : g);
      const double term = is_finite(p * q) ? abs(p * q) : infinity<double>();
      if (team.rank() == 0) terms[k] = term;
      largest = max(largest, term);
      const double over_h = 1 / h;
      for (int i = k + 1 + team.rank(); i < n; i += team.size()) {
        const double l = factors(i, k);
        const double u = factors(k, i);
        of_l[i] -= l * q;
        of_u[i] -= u * p;
        least_h[i] = max(least_h[i], abs(l) * h);
        least_g[i] = max(least_g[i], abs(u) * over_h);
      }
    }
    team.barrier();
    return largest;
  }

  template <class Team>
  ISOKERN_INLINE Status examine(const Team& team, const Item& item) const {
    std::uint64_t* const keys = team.template scratch<Scratch>()->keys;
    const Matrix<Real> factors = lu[item];
    const int n = item.size;
    double* const room_of_item = work + room * item.rows_before;
    double* const terms = room_of_item + 4 * n;
    const double limit = sensitivity_limit<Real>(n);
    if (probe_margin * probe(team, factors, n, room_of_item, terms) < limit) return {};
    if (team.rank() == 0) keys[0] = keys[1] = 0;
    team.barrier();
    std::uint64_t own[2] = {};
    for (int k = team.rank(); k < n; k += team.size()) {
      Real cancelled = 0;
      Real above = 0;
      for (int s = 0; s < k; ++s) {
        cancelled = max(cancelled, abs(factors(k, s) * factors(s, k)));
        above = max(above, abs(factors(s, k)));
      }
      own[0] = max(own[0], key_of(cancelled / factors(k, k), k));
      own[1] = max(own[1], key_of(above / factors(k, k), k));
    }
    for (int i = 0; i < 2; ++i) {
      own[i] = team.warp_max(own[i]);
      if (team.lane() == 0) atomic_max(keys + i, own[i]);
    }
    team.barrier();
    const auto most_cancelled = static_cast<int>(keys[0]);
    const auto smallest = static_cast<int>(keys[1]);
    constexpr int stretches = 16;
    const int stretch = ceil_div(n, stretches);
    ISOKERN_NO_UNROLL
    for (int first = 0; first < n; first += stretch) {
      const int end = min(first + stretch, n);
      int probed = first;
      for (int k = first; k < end; ++k) probed = terms[k] > terms[probed] ? k : probed;
      ISOKERN_NO_UNROLL
      for (int k = first; k < end; ++k) {
        const bool chosen = k == n - 1 || k == most_cancelled || k == smallest ||
                            (k == probed && 4 * terms[k] > limit);
        if (!chosen) continue;
        // For a small matrix, the sensitivity itself is about four times the estimate.
        const Status verdict =
            sensitivity_status<Real>(4 * estimate(team, factors, k, room_of_item), n);
        if (verdict.outcome != Outcome::ok) return verdict;
      }
    }
    return {};
  }

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    const std::int64_t each = ceil_div(queue.count, team.count());
    const std::int64_t end = min(queue.count, (team.index() + 1) * each);
    for (std::int64_t start = team.index() * each; start < end; start += Team::lanes) {
      const std::int64_t own = start + team.lane();
      std::uint32_t suspects =
          team.ballot(own < end && status[queue[own].index].outcome == Outcome::nearly_singular);
      for (; suspects != 0; suspects &= suspects - 1) {
        const Item item = queue[start + lowest_bit(suspects)];
        const Status verdict = examine(team, item);
        if (team.rank() == 0) status[item.index] = verdict;
      }
    }
  }
};

template <int Lanes, class Exec, class Real>
void clear_suspects(const Exec& exec, const Sizes<Exec>& sizes, const Operand<Real>& lu,
                    Status* status, Workspace<Exec>& workspace) {
  using Kernel = ClearSuspects<Real>;
  WorkspaceScope<Exec> scope(exec, workspace);
  double* work = scope.template take<double>(Kernel::room * sizes.rows()).data();
  const auto teams = static_cast<int>(min<std::int64_t>(sizes.count(), is_gpu<Exec> ? 4096 : 256));
  const int warps = min(sizes.largest() / 64 + 1, 8);
  launch_warp_teams<Lanes>("isokern::linalg::factor::clear_suspects", exec,
                           {teams, warps, sizeof(typename Kernel::Scratch)},
                           Kernel{queue_of(sizes), lu, status, work});
}

}  // namespace isokern::linalg::detail
