// The likelihood by one pass of the filter, and its gradient by one pass of the smoother.
//
// With the Hindsight (r, N) just before a reading, the likelihood changes with the mean m and the
// covariance P that the filter predicts there as r.dm + trace(G dP) / 2, where G = r r' - N. A
// part's variance scales its Q. Its length scales its s, along which dm/ds = F m and dP/ds = F P +
// P F' + the white noise, where (F x)[i] = x[i + 1] - x[i].

#include <algorithm>
#include <isokern/core/detail/launch.hpp>

#include "../filter/smoother.hpp"
#include "round.hpp"

namespace isokern::gp::detail {
namespace {

/// By the logarithms of each part's variance and length.
template <class Chain>
struct PartGradients {
  double variance[Chain::most_parts] = {};
  double length[Chain::most_parts] = {};

  ISOKERN_INLINE void add(const Chain& chain, const Transition<Chain>& transition,
                          const Belief<Chain>& predicted, const Hindsight<Chain>& hindsight) {
    const auto g = [&](int i, int j) {
      return core::fma(hindsight.vector[i], hindsight.vector[j], -hindsight.matrix[i][j]);
    };
    for (int part = 0; part < chain.parts(); ++part) {
      const int first = chain.first(part);
      const int last = chain.first(part + 1) - 1;
      const int order = last - first + 1;
      double by_variance = 0;
      double by_s = chain.variance[part] * stationary(order, order - 1, order - 1) * g(last, last);
      for (int i = first; i <= last; ++i) {
        const auto drift = [&](const double* x) { return i < last ? x[i + 1] - x[i] : -x[i]; };
        by_s = core::fma(hindsight.vector[i], drift(predicted.vector), by_s);
        for (int j = 0; j < states_of(chain); ++j)
          by_s = core::fma(g(i, j), drift(predicted.matrix[j]), by_s);
        for (int j = first; j <= i; ++j) {
          const double noise = transition.noise(chain, part, i - first, j - first);
          by_variance = core::fma(g(i, j), j == i ? 0.5 * noise : noise, by_variance);
        }
      }
      variance[part] += by_variance;
      length[part] = core::fma(-transition.step[part].s, by_s, length[part]);
    }
  }
};

/// A worker takes every `workers`-th problem. Its tape holds the belief before each reading.
template <class Chain>
struct FilterLikelihood {
  Problems problems;
  const std::int32_t* chosen;
  int count;
  int workers;
  double* tapes;
  std::int64_t worker_step;  ///< From one tape to the next,
  std::int64_t number_step;  ///< and from one number of a tape to the next.

  ISOKERN_INLINE void operator()(std::int64_t worker) const {
    for (std::int64_t k = worker; k < count; k += workers) {
      const int problem = chosen[k];
      if (!problems.is_valid(problem)) {
        problems.fail(problem, Status::not_finite);
      } else if constexpr (Chain::kind == FilterKind::sum) {
        Terms terms{};
        set_terms(*problems.form, problems.row(problem), terms);
        evaluate(problem, &terms, tapes + worker * worker_step);
      } else {
        evaluate(problem, nullptr, tapes + worker * worker_step);
      }
    }
  }

  ISOKERN_INLINE void evaluate(int problem, const Terms* terms, double* tape) const {
    const Prior prior = make_prior(*problems.form, problems.row(problem), terms, Chain::kind);
    const Stretch readings = problems.stretch(problem);
    const double* times = problems.inputs + readings.first;
    const double* values = problems.values + readings.first;
    Filter<Chain> filter(prior);
    const Chain& chain = filter.chain;
    const std::int64_t record_step = number_step * belief_size(states_of(chain));
    for (int i = 0; i < readings.count; ++i) {
      filter.advance_to(times[i]);
      filter.belief.store(chain, tape + i * record_step, number_step);
      const Status status = filter.observe(values[i], problems.own_noise(readings.first + i));
      if (status != Status::ok) return problems.fail(problem, status);
    }

    Hindsight<Chain> hindsight;
    hindsight.zero(chain);
    PartGradients<Chain> by_part;
    LeftOut left_out;
    double by_noise = 0;
    double by_mean = 0;
    for (int i = readings.count - 1; i >= 0; --i) {
      filter.belief.load(chain, tape + i * record_step, number_step);
      const auto [weight, precision] = hindsight.take_in(
          chain, filter.update_for(values[i], problems.own_noise(readings.first + i)));
      by_noise += core::fma(weight, weight, -precision);
      by_mean += weight;
      if (problems.leaves_out) left_out.add(weight, precision);
      filter.transition.set(chain, i > 0 ? times[i] - times[i - 1] : core::infinity<double>());
      by_part.add(chain, filter.transition, filter.belief, hindsight);
      hindsight.retreat(chain, filter.transition);
    }

    const Form& form = *problems.form;
    double* gradient = problems.gradient(problem);
    for (int k = 0; k < form.parameters; ++k) gradient[k] = 0;
    for (int part = 0; part < chain.parts(); ++part) {
      for (int f = 0; f < form.factors; ++f) {
        if (!has_factor(form.term[part], f)) continue;
        const Expression::Factor& factor = form.factor[f];
        if (factor.variance >= 0) gradient[factor.variance] += by_part.variance[part];
        if (factor.length >= 0) gradient[factor.length] += by_part.length[part];
      }
    }
    gradient[form.noise()] = 0.5 * prior.noise * by_noise;
    gradient[form.mean()] = by_mean;
    problems.finish(problem, filter.evidence.log_likelihood(readings.count), left_out);
  }
};

}  // namespace

template <class Exec>
void evaluate_by_filter(const Exec& exec, const Round& round, FilterKind kind, int states,
                        Workspace<Exec>& workspace) {
  const auto count = static_cast<int>(round.chosen.size());
  std::int64_t longest = 1;
  for (const int problem : round.chosen)
    longest = std::max<std::int64_t>(longest, round.count_of(problem));
  // With a cache line between the tapes of a CPU's threads.
  const std::int64_t tape = longest * belief_size(states) + 8;
  const auto workers = static_cast<int>(std::clamp<std::int64_t>(
      round_bytes<Exec> / 8 / tape, 1, std::max(std::min(count, core::concurrency(exec)), 1)));
  core::WorkspaceScope<Exec> scope(exec, workspace);
  const std::int32_t* chosen = scope.take_copy(round.chosen).data();
  double* tapes = scope.template take<double>(tape * workers).data();
  constexpr bool interleaves = core::is_gpu<Exec>;
  with_chain(kind, [&]<class Chain>(std::type_identity<Chain>) {
    core::for_each("isokern::gp::likelihood::filter", exec, workers,
                   FilterLikelihood<Chain>{round.problems, chosen, count, workers, tapes,
                                           interleaves ? 1 : tape, interleaves ? workers : 1});
  });
}

#define ISOKERN_INSTANTIATE(Exec) \
  template void evaluate_by_filter(const Exec&, const Round&, FilterKind, int, Workspace<Exec>&);
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::gp::detail
