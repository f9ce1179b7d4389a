#pragma once

// The kernels that run all searches of a fit: one for each start of each sensor.

#include "search.hpp"

namespace isokern::gp::detail {

struct Searches {
  Problems problems;
  double* trials;  ///< The problems' parameters.
  SearchState* states;
  double* numbers;
  Range* ranges;  ///< For each sensor and parameter.

  [[nodiscard]] ISOKERN_INLINE int size() const { return problems.form->parameters; }
  [[nodiscard]] ISOKERN_INLINE Search of(std::int64_t problem) const {
    return {states[problem], numbers + problem * Search::size(size()),
            ranges + problem / problems.each * size(), trials + problem * size(), size()};
  }
};

struct StartSearches {
  Searches searches;
  const Setting* settings;
  const double* given;
  int given_step;  ///< From one sensor's row to the next; 0 if all share one.

  ISOKERN_INLINE void operator()(std::int64_t sensor) const {
    const Problems& problems = searches.problems;
    const Stretch readings = problems.stretches[sensor];
    const Spread spread(problems, readings);
    const int n = searches.size();
    for (int start = 0; start < problems.each; ++start) {
      const std::int64_t problem = sensor * problems.each + start;
      for (int k = 0; k < n; ++k) {
        const Guess guess =
            start_of(*problems.form, k, settings[k], spread, start, given[sensor * given_step + k]);
        searches.ranges[sensor * n + k] = guess.range;
        searches.trials[problem * n + k] = guess.value;
      }
      searches.of(problem).start(readings.count, spread.varies || !readings.is_finite);
    }
  }
};

/// Tells the searches of a round their results, and says which go on.
struct AdvanceSearches {
  Searches searches;
  const std::int32_t* chosen;
  int most_evaluations;
  std::uint8_t* goes_on;

  ISOKERN_INLINE void operator()(std::int64_t k) const {
    const int problem = chosen[k];
    if (!searches.states[problem].is_done()) {
      searches.of(problem).advance(searches.problems.scores[problem].fit.log_likelihood,
                                   searches.problems.gradient(problem), most_evaluations);
    }
    goes_on[k] = searches.states[problem].is_done() ? 0 : 1;
  }
};

/// Writes each sensor's best parameters, and all of its report but the score.
struct ChooseBest {
  /// A later start, or one that has not converged, must be better by this much.
  static constexpr double margin = 1e-5;

  Searches searches;
  double* parameters;
  FitReport* reports;

  ISOKERN_INLINE void operator()(std::int64_t sensor) const {
    const std::int64_t first = sensor * searches.problems.each;
    std::int64_t best = first;
    FitReport report{};
    for (std::int64_t problem = first; problem < first + searches.problems.each; ++problem) {
      report.evaluations += searches.states[problem].evaluations;
      if (merit(problem) > merit(best) + margin) best = problem;
    }
    const int n = searches.size();
    const Phase phase = searches.states[best].phase;
    for (int k = 0; k < n; ++k) {
      const double value = parameters[sensor * n + k] = searches.of(best).best_values()[k];
      const Range& range = searches.ranges[sensor * n + k];
      if (range.low == range.high || phase > Phase::not_converged) continue;
      if (value == range.low) report.at_lower |= 1U << k;
      if (value == range.high) report.at_upper |= 1U << k;
    }
    report.status = status_of(phase, (report.at_lower | report.at_upper) != 0);
    reports[sensor] = report;
  }

  ISOKERN_INLINE static FitStatus status_of(Phase phase, bool at_bound) {
    switch (phase) {
      case Phase::converged: return at_bound ? FitStatus::at_bound : FitStatus::ok;
      case Phase::not_converged: return FitStatus::not_converged;
      case Phase::too_few_readings: return FitStatus::too_few_readings;
      case Phase::no_variation: return FitStatus::no_variation;
      default: return FitStatus::failed;
    }
  }

  [[nodiscard]] ISOKERN_INLINE double merit(std::int64_t problem) const {
    const SearchState& state = searches.states[problem];
    if (state.phase > Phase::not_converged) return -core::infinity<double>();
    return -state.cost - (state.phase == Phase::converged ? 0 : 100 * margin);
  }
};

struct AddScores {
  const Score* scores;
  FitReport* reports;

  ISOKERN_INLINE void operator()(std::int64_t sensor) const {
    reports[sensor].score = scores[sensor];
  }
};

}  // namespace isokern::gp::detail
