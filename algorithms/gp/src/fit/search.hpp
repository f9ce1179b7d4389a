#pragma once

// One bounded quasi-Newton search for the least of a cost, minus the log likelihood. It is a
// machine that is told the cost and the gradient at its trial, and then makes the next trial, so
// that many searches share each round of evaluations.
//
// It is BFGS on the inverse Hessian, with a backtracking line search that is clipped to the bounds.
// A parameter that presses on a bound is eliminated from that matrix until it pulls away. A cost
// flattens out as a logarithm runs towards a bound, so at the end each is also tried on its bound.

#include "starts.hpp"

namespace isokern::gp::detail {

enum class Phase : std::int32_t {
  first,
  along_line,
  on_bound,
  converged,
  not_converged,
  too_few_readings,
  no_variation,
  failed,
};

struct SearchState {
  Phase phase;
  int evaluations;
  double cost;
  double slope;      ///< Of the cost along the direction.
  double step;       ///< The share of the direction that the trial takes.
  double curvature;  ///< A typical entry of the inverse Hessian; 0 while that has learnt nothing.
  std::uint32_t pinned;
  std::uint32_t tried_on_bound;

  [[nodiscard]] ISOKERN_INLINE bool is_done() const { return phase >= Phase::converged; }
};

class Search {
 public:
  /// The numbers that a search of `n` parameters keeps.
  ISOKERN_INLINE static constexpr int size(int n) { return n * (n + 7); }

  /// `values` are the parameters of its trial.
  ISOKERN_INLINE Search(SearchState& state, double* numbers, const Range* ranges, double* values,
                        int n)
      : state_(state),
        ranges_(ranges),
        values_(values),
        n_(n),
        x_(numbers),
        best_values_(numbers + n),
        gradient_(numbers + 2 * n),
        trial_(numbers + 3 * n),
        direction_(numbers + 4 * n),
        low_(numbers + 5 * n),
        high_(numbers + 6 * n),
        inverse_(numbers + 7 * n) {}

  /// The first trial is the present `values`.
  ISOKERN_INLINE void start(int readings, bool values_vary) {
    int free = 0;
    for (int i = 0; i < n_; ++i) {
      const Range& range = ranges_[i];
      trial_[i] = range.position(values_[i]);
      low_[i] = range.position(range.low);
      high_[i] = range.position(range.high);
      best_values_[i] = values_[i];
      free += is_fixed(i) ? 0 : 1;
    }
    state_ = {};
    if (free > 0 && !values_vary) state_.phase = Phase::no_variation;
    if (free > 0 && readings <= free) state_.phase = Phase::too_few_readings;
  }

  /// Takes the trial's log likelihood, which is NaN if it failed, and its gradient, which it may
  /// overwrite.
  ISOKERN_INLINE void advance(double log_likelihood, double* gradient, int most_evaluations) {
    const double cost = -log_likelihood;
    for (int i = 0; i < n_; ++i) gradient[i] *= ranges_[i].unit != 0 ? -ranges_[i].unit : -1.0;
    if (state_.phase == Phase::along_line) {
      follow_line(cost, gradient);
    } else if (state_.phase == Phase::on_bound && !(cost <= state_.cost + rounding())) {
      try_next_bound();
    } else if (core::is_nan(cost)) {
      state_.phase = Phase::failed;
    } else {
      const bool is_first = state_.phase == Phase::first;
      accept(cost, gradient);
      if (is_first) forget();
      choose_direction(!is_first);
    }
    if (++state_.evaluations >= most_evaluations && !state_.is_done())
      state_.phase = Phase::not_converged;
  }

  /// The best that it has found, or its start.
  [[nodiscard]] ISOKERN_INLINE const double* best_values() const { return best_values_; }

 private:
  /// It has converged when no derivative is larger, or a step gains less and promises less than the
  /// next. The cost is a log likelihood, so these are absolute.
  static constexpr double flat = 1e-5;
  static constexpr double small_gain = 1e-7;
  /// Where rounding hides all further gains, it has converged if no more than this was promised.
  static constexpr double hidden_gain = 1e-4;
  static constexpr double longest_step = 2;

  [[nodiscard]] ISOKERN_INLINE double rounding() const {
    return 1e-12 * (1 + core::abs(state_.cost));
  }
  [[nodiscard]] ISOKERN_INLINE bool is_fixed(int i) const { return !(low_[i] < high_[i]); }
  [[nodiscard]] ISOKERN_INLINE bool is_pinned(int i) const { return (state_.pinned >> i & 1) != 0; }
  [[nodiscard]] ISOKERN_INLINE double& inverse(int i, int j) const { return inverse_[i * n_ + j]; }

  ISOKERN_INLINE void set_trial(int i, double x) {
    trial_[i] = core::max(low_[i], core::min(x, high_[i]));
    values_[i] = trial_[i] == x_[i] ? best_values_[i] : ranges_[i].value(trial_[i]);
  }

  ISOKERN_INLINE void accept(double cost, const double* gradient) {
    state_.cost = cost;
    for (int i = 0; i < n_; ++i) {
      x_[i] = trial_[i];
      best_values_[i] = values_[i];
      gradient_[i] = gradient[i];
    }
  }

  ISOKERN_INLINE void set_diagonal(double entry) {
    for (int i = 0; i < n_; ++i) {
      for (int j = 0; j < n_; ++j) inverse(i, j) = i == j && !is_pinned(i) ? entry : 0.0;
    }
  }

  /// The next step goes downhill, by at most 1.
  ISOKERN_INLINE void forget() {
    double steepest = 1;
    for (int i = 0; i < n_; ++i) {
      if (!is_fixed(i)) steepest = core::max(steepest, core::abs(gradient_[i]));
    }
    state_.curvature = 0;
    set_diagonal(1 / steepest);
  }

  ISOKERN_INLINE void pin_or_release() {
    for (int k = 0; k < n_; ++k) {
      const bool presses = is_fixed(k) || (x_[k] <= low_[k] && gradient_[k] >= 0) ||
                           (x_[k] >= high_[k] && gradient_[k] <= 0);
      if (presses == is_pinned(k)) continue;
      state_.pinned ^= 1U << k;
      for (int i = 0; i < n_ && presses && inverse(k, k) > 0; ++i) {
        const double multiplier = inverse(i, k) / inverse(k, k);
        for (int j = 0; j < n_ && i != k; ++j)
          inverse(i, j) = eliminate(inverse(i, j), multiplier, inverse(k, j));
      }
      for (int i = 0; i < n_; ++i) inverse(i, k) = inverse(k, i) = 0;
      if (!presses) inverse(k, k) = 1 / core::max(1.0, core::abs(gradient_[k]));
    }
  }

  ISOKERN_INLINE void choose_direction(bool gained_little) {
    pin_or_release();
    double steepest = 0;
    for (int i = 0; i < n_; ++i) {
      if (!is_pinned(i)) steepest = core::max(steepest, core::abs(gradient_[i]));
    }
    if (steepest <= flat) return try_next_bound();
    double longest = set_direction();
    if (!(state_.slope < 0)) {
      forget();
      longest = set_direction();
    }
    const bool has_learnt = state_.curvature != 0;
    if (gained_little && has_learnt && -state_.slope <= small_gain + rounding())
      return try_next_bound();
    try_step(core::min(1.0, longest_step / longest));
  }

  /// Returns its largest entry.
  ISOKERN_INLINE double set_direction() {
    double longest = 0;
    state_.slope = 0;
    for (int i = 0; i < n_; ++i) {
      direction_[i] = 0;
      for (int j = 0; j < n_; ++j)
        direction_[i] = eliminate(direction_[i], inverse(i, j), gradient_[j]);
      state_.slope = core::fma(direction_[i], gradient_[i], state_.slope);
      longest = core::max(longest, core::abs(direction_[i]));
    }
    return longest;
  }

  ISOKERN_INLINE void try_step(double step) {
    state_.phase = Phase::along_line;
    state_.step = step;
    for (int i = 0; i < n_; ++i) set_trial(i, core::fma(step, direction_[i], x_[i]));
  }

  ISOKERN_INLINE void follow_line(double cost, const double* gradient) {
    double promised = 0;
    for (int i = 0; i < n_; ++i) promised = eliminate(promised, gradient_[i], trial_[i] - x_[i]);
    const double gain = state_.cost - cost;
    if (gain > 0 && gain >= 1e-4 * promised) {
      learn(gradient);
      accept(cost, gradient);
      return choose_direction(gain <= 10 * small_gain + rounding());
    }
    const double along_slope = -state_.slope * state_.step;
    if (along_slope > small_gain / 10 + rounding()) {
      // The least of a parabola, within limits that a failed trial also keeps.
      const double share = 0.5 * along_slope / (along_slope - gain);
      return try_step(state_.step * (share > 0.1 ? core::min(share, 0.5) : 0.1));
    }
    if (-state_.slope <= hidden_gain) return try_next_bound();
    if (state_.curvature == 0) {
      state_.phase = Phase::not_converged;
      return;
    }
    forget();
    choose_direction(false);
  }

  /// The update of BFGS, for the step from `x_` to the trial.
  ISOKERN_INLINE void learn(const double* gradient) {
    const auto moved = [&](int i) { return trial_[i] - x_[i]; };
    const auto change = [&](int i) { return is_pinned(i) ? 0.0 : gradient[i] - gradient_[i]; };
    double bend = 0;
    double change_squared = 0;
    for (int i = 0; i < n_; ++i) {
      bend = core::fma(moved(i), change(i), bend);
      change_squared = core::fma(change(i), change(i), change_squared);
    }
    if (!(bend > 1e-10 * -state_.slope * state_.step)) {
      // The cost falls ever faster, so longer steps are safe.
      for (int k = 0; k < n_ * n_ && state_.step == 1; ++k) inverse_[k] *= 3;
      return;
    }
    if (state_.curvature == 0) set_diagonal(state_.curvature = bend / change_squared);
    double* const response = direction_;
    double form = 0;
    for (int i = 0; i < n_; ++i) {
      response[i] = 0;
      for (int j = 0; j < n_; ++j) response[i] = core::fma(inverse(i, j), change(j), response[i]);
      form = core::fma(change(i), response[i], form);
    }
    for (int i = 0; i < n_; ++i) {
      for (int j = 0; j < n_; ++j) {
        const double crossed = moved(i) * response[j] + response[i] * moved(j);
        inverse(i, j) += ((1 + form / bend) * (moved(i) * moved(j)) - crossed) / bend;
      }
    }
  }

  ISOKERN_INLINE void try_next_bound() {
    for (int k = 0; k < n_; ++k) {
      if (is_pinned(k) || ranges_[k].unit != 0 || (state_.tried_on_bound >> k & 1) != 0) continue;
      state_.tried_on_bound |= 1U << k;
      state_.phase = Phase::on_bound;
      for (int i = 0; i < n_; ++i) set_trial(i, x_[i]);
      return set_trial(k, gradient_[k] >= 0 ? low_[k] : high_[k]);
    }
    state_.phase = Phase::converged;
  }

  SearchState& state_;
  const Range* ranges_;
  double* values_;
  int n_;
  double* x_;
  double* best_values_;
  double* gradient_;
  double* trial_;
  double* direction_;
  double* low_;
  double* high_;
  double* inverse_;
};

}  // namespace isokern::gp::detail
