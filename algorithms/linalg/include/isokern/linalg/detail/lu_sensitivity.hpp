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

#include <isokern/linalg/detail/plain_loops.hpp>
#include <isokern/linalg/detail/trust.hpp>

namespace isokern::linalg::detail {

/// Elimination marks as nearly singular every matrix that lu_probe cannot vouch for. This clears
/// those that do not deserve it.
template <class Team, class Real>
class LuSensitivity {
 public:
  /// `work` has room for `lu_sensitivity_room` numbers a row.
  ISOKERN_INLINE LuSensitivity(const Team& team, const Matrix<Real>& factors, int n, double* work)
      : team_(team), loops_{team}, factors_(factors), n_(n), work_(work), terms_(work + 4 * n) {}

  [[nodiscard]] ISOKERN_FUNCTION Status status() const {
    const double limit = sensitivity_limit<Real>(n_);
    if (probe_margin * probe() < limit) return {};
    const int most_cancelled =
        step_with_largest([&](int k, int s) { return factors_(k, s) * factors_(s, k); });
    const int smallest = step_with_largest([&](int k, int s) { return factors_(s, k); });
    constexpr int stretches = 16;
    const int stretch = ceil_div(n_, stretches);
    ISOKERN_NO_UNROLL
    for (int first = 0; first < n_; first += stretch) {
      const int end = min(first + stretch, n_);
      int probed = first;
      for (int k = first; k < end; ++k) probed = terms_[k] > terms_[probed] ? k : probed;
      ISOKERN_NO_UNROLL
      for (int k = first; k < end; ++k) {
        const bool chosen = k == n_ - 1 || k == most_cancelled || k == smallest ||
                            (k == probed && 4 * terms_[k] > limit);
        if (!chosen) continue;
        // For a small matrix, the sensitivity itself is about four times the estimate.
        const Status verdict = sensitivity_status<Real>(4 * estimate(k), n_);
        if (verdict.outcome != Outcome::ok) return verdict;
      }
    }
    return {};
  }

 private:
  /// The step k at which the largest |value(k, s)|, for s < k, is largest for its pivot.
  template <class Value>
  [[nodiscard]] ISOKERN_INLINE int step_with_largest(const Value& value) const {
    return static_cast<int>(largest_of(team_, n_, [&](int k) {
      Real largest = 0;
      for (int s = 0; s < k; ++s) largest = max(largest, abs(value(k, s)));
      return std::uint64_t{magnitude(double{largest / factors_(k, k)})} << 32 | k;
    }));
  }

  /// The estimate for pivot k.
  [[nodiscard]] ISOKERN_INLINE double estimate(int k) const {
    double* const sums = work_;
    double* const z = sums + k;
    double* const largest_of_u = z + k;
    double* const largest_of_l = largest_of_u + k;
    loops_.for_each(4 * k, [&](int i) { sums[i] = 0; });
    for (int j = k; j > 0; --j) {
      const double y_j = j == k ? 1 : sums[j] / factors_(j, j);
      const double z_j = j == k ? 1 : z[j];
      loops_.for_each(j, [&](int s) {
        const auto of_u = rounded_product<double>(factors_(s, j), y_j);
        const auto of_l = rounded_product<double>(factors_(j, s), z_j);
        sums[s] -= of_u;
        z[s] -= of_l;
        largest_of_u[s] = max(largest_of_u[s], abs(of_u));
        largest_of_l[s] = max(largest_of_l[s], abs(of_l));
      });
    }
    double total = 0;
    for (int s = 0; s < k; ++s) {
      total += rounded_product(max(abs(z[s]), largest_of_l[s]), max(abs(sums[s]), largest_of_u[s]));
    }
    loops_.barrier();
    return total / abs(factors_(k, k));
  }

  /// Leaves the probe's terms in `terms_`, and returns the largest.
  [[nodiscard]] ISOKERN_INLINE double probe() const {
    double* const of_l = work_;
    double* const of_u = of_l + n_;
    double* const least_h = of_u + n_;
    double* const least_g = least_h + n_;
    loops_.for_each(4 * n_, [&](int i) { work_[i] = 0; });
    double largest = 0;
    for (int k = 0; k < n_; ++k) {
      const double r = 1 / double{factors_(k, k)};
      double h = least_h[k];
      double g = abs(rounded_product(least_g[k], r));
      if (h * g == 0) {
        h = h != 0 ? h : g != 0 ? 1 / g : 1;
        g = 1 / h;
      } else if (h * g < 1) {
        const double to_one = 1 / sqrt(h * g);
        h = rounded_product(h, to_one);
        g = rounded_product(g, to_one);
      }
      const double gathered = rounded_product(of_u[k], r);
      const double q = of_l[k] + (of_l[k] < 0 ? -h : h);
      const double p = gathered + (gathered < 0 ? -g : g);
      const double term = is_finite(p * q) ? abs(p * q) : infinity<double>();
      single(PerTeam(team_), [&] { terms_[k] = term; });
      largest = max(largest, term);
      const double over_h = 1 / h;
      loops_.for_each(n_ - k - 1, [&](int later) {
        const int i = k + 1 + later;
        const double l = factors_(i, k);
        const double u = factors_(k, i);
        of_l[i] -= rounded_product(l, q);
        of_u[i] -= rounded_product(u, p);
        least_h[i] = max(least_h[i], abs(l) * h);
        least_g[i] = max(least_g[i], abs(u) * over_h);
      });
    }
    return largest;
  }

  const Team& team_;
  TeamLoops<Team> loops_;
  Matrix<Real> factors_;
  int n_;
  double* work_;
  double* terms_;
};

inline constexpr int lu_sensitivity_room = 5;

}  // namespace isokern::linalg::detail
