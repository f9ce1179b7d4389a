// The likelihood and its gradient on isokern::linalg. With C = K + noise, the factors of C give its
// determinant and w = C^-1 (values - mean), and the derivative by any parameter is the sum of
// (w w' - C^-1) dC / 2 over all entries. A thread sums a row, and then one adds up the rows, in
// order.

#include <algorithm>
#include <isokern/core/detail/launch.hpp>
#include <isokern/linalg/factor.hpp>
#include <vector>

#include "../gpu/inverse_tiles.hpp"
#include "dense_rows.hpp"
#include "round.hpp"

namespace isokern::gp::detail {
namespace {

struct SetTerms {
  Batch batch;

  ISOKERN_INLINE void operator()(std::int64_t k) const {
    set_terms(*batch.problems.form, batch.problems.row(batch.places[k].problem), batch.terms[k]);
  }
};

/// A thread takes a row, so that neighbours take neighbouring entries.
template <RowWork Work>
struct EachRow {
  Batch batch;
  int most_rows;

  ISOKERN_INLINE void operator()(std::int64_t index) const {
    const std::int64_t matrix = index / most_rows;
    const auto i = static_cast<int>(index % most_rows);
    if (i >= batch.places[matrix].rows) return;
    DenseRows<double>(batch, matrix, i).run(Work);
  }
};

template <RowWork Work, class Exec>
void for_each_row(const char* label, const Batch& batch, std::int64_t count, int most_rows,
                  const core::WorkspaceScope<Exec>& scope) {
  if constexpr (!core::is_gpu<Exec> && core::has_tuned_schedule<Exec>) {
    if (scope.schedule() == Schedule::tuned) {
      const int tasks = core::ceil_div(most_rows, rows_a_task);
      return core::for_each_task(label, scope.exec(), count * tasks, [&](std::int64_t task) {
        const auto top = static_cast<int>(task % tasks) * rows_a_task;
        ISOKERN_CALL_FOR_LEVEL(rows_on_lanes(Work, batch, task / tasks, top));
      });
    }
  }
  if constexpr (core::is_gpu<Exec> && core::has_tuned_schedule<Exec> && Work == RowWork::invert) {
    if (scope.schedule() == Schedule::tuned && most_rows >= least_rows_for_tiles) {
      return invert_in_tiles(label, scope.exec(), batch, count, most_rows);
    }
  }
  core::for_each(label, scope.exec(), count * most_rows, EachRow<Work>{batch, most_rows});
}

/// Runs two pieces of work that do not depend on each other. A GPU fills the waits of `beside`,
/// which gets the instance to use, with the arithmetic of `bulk`.
template <class Exec, class Beside, class Bulk>
void side_by_side(core::WorkspaceScope<Exec>& scope, const Beside& beside, const Bulk& bulk) {
  if constexpr (core::is_gpu<Exec> && core::has_tuned_schedule<Exec>) {
    typename core::Gpu<Exec>::Overlap overlap(scope.exec(), scope.second_instance());
    beside(overlap.instance());
    bulk();
  } else {
    beside(scope.exec());
    bulk();
  }
}

struct FinishProblems {
  Batch batch;
  const double* log_determinants;
  const linalg::Status* factor_status;

  ISOKERN_INLINE void operator()(std::int64_t k) const {
    const Problems& problems = batch.problems;
    const Form& form = *problems.form;
    const Place place = batch.places[k];
    if (const Status status = status_of(k); status != Status::ok)
      return problems.fail(place.problem, status);
    const double* values = problems.values + problems.stretch(place.problem).first;
    const double* parameters = problems.row(place.problem);
    double squares = 0;
    double by_noise = 0;
    double by_mean = 0;
    LeftOut left_out;
    for (int i = 0; i < place.rows; ++i) {
      const double weight = batch.weights[place.rows_before + i];
      const double precision = batch.inverse_row(place, i)[i];
      squares = core::fma(weight, values[i] - parameters[form.mean()], squares);
      by_noise += core::fma(weight, weight, -precision);
      by_mean += weight;
      if (problems.leaves_out) left_out.add(weight, precision);
    }
    double* gradient = problems.gradient(place.problem);
    for (int parameter = 0; parameter < form.noise(); ++parameter) {
      double sum = 0;
      for (int i = 0; i < place.rows; ++i) sum += batch.sums_of(place, parameter)[i];
      gradient[parameter] = sum;
    }
    gradient[form.noise()] = 0.5 * parameters[form.noise()] * by_noise;
    gradient[form.mean()] = by_mean;
    const double of_values = Evidence{squares}.log_likelihood(place.rows);
    problems.finish(place.problem, of_values - 0.5 * log_determinants[k], left_out);
  }

  [[nodiscard]] ISOKERN_INLINE Status status_of(std::int64_t k) const {
    using linalg::Outcome;
    const Outcome factors = factor_status[k].outcome;
    if (!batch.problems.is_valid(batch.places[k].problem) || factors == Outcome::not_finite)
      return Status::not_finite;
    return factors == Outcome::ok ? Status::ok : Status::not_positive_definite;
  }
};

template <class Exec>
void evaluate_batch(const Exec& exec, const Round& round, const std::vector<Place>& places,
                    Workspace<Exec>& workspace) {
  std::vector<int> rows(places.size());
  std::ranges::transform(places, rows.begin(), &Place::rows);
  const auto [least, most] = std::ranges::minmax(rows);
  const std::int64_t count = std::ssize(places);
  const auto sizes =
      least == most ? linalg::Sizes<Exec>(count, most) : linalg::Sizes<Exec>(exec, rows);

  core::WorkspaceScope<Exec> scope(exec, workspace);
  const auto matrices = scope.template take<double>(sizes.entries());
  const auto weights = scope.template take<double>(sizes.rows());
  const auto log_determinants = scope.template take<double>(count);
  const linalg::Factors<double, Exec> factors{{matrices},
                                              scope.template take<int>(sizes.rows()),
                                              scope.template take<linalg::Status>(count)};
  const Batch batch{round.problems,
                    scope.take_copy(places).data(),
                    scope.template take<Terms>(count).data(),
                    matrices.data(),
                    scope.template take<double>(sizes.entries()).data(),
                    weights.data(),
                    scope.template take<double>(sizes.rows() * round.parameters).data(),
                    core::is_gpu<Exec> ? 32 : 8};

  core::for_each("isokern::gp::likelihood::terms", exec, count, SetTerms{batch});
  for_each_row<RowWork::fill>("isokern::gp::likelihood::fill", batch, count, most, scope);
  const linalg::Matrices<const double, Exec> lower{matrices, {.triangle = linalg::Triangle::lower}};
  linalg::factor<double>(exec, sizes, lower, linalg::Structure::positive_definite, factors,
                         workspace);
  side_by_side(
      scope,
      [&](const Exec& other) {
        linalg::log_determinant<double>(other, sizes, factors, log_determinants);
        linalg::solve<double>(other, sizes, factors, 1, {weights});
      },
      [&] {
        for_each_row<RowWork::invert>("isokern::gp::likelihood::invert", batch, count, most, scope);
      });
  for_each_row<RowWork::sum>("isokern::gp::likelihood::sum_rows", batch, count, most, scope);
  core::for_each("isokern::gp::likelihood::finish", exec, count,
                 FinishProblems{batch, log_determinants.data(), factors.status.data()});
  // Mixed sizes own memory that the kernels read.
  if (least != most) core::fence("isokern::gp::likelihood::batch", exec);
}

}  // namespace

template <class Exec>
void evaluate_densely(const Exec& exec, const Round& round, Workspace<Exec>& workspace) {
  std::vector<Place> places;
  Place next{};
  for (const int problem : round.chosen) {
    const std::int64_t rows = round.count_of(problem);
    const std::int64_t numbers = 2 * (next.entries_before + rows * rows) +
                                 (next.rows_before + rows) * (round.parameters + 2);
    if (!places.empty() && 8 * numbers > round_bytes<Exec>) {
      evaluate_batch(exec, round, places, workspace);
      places.clear();
      next = {};
    }
    places.push_back({next.entries_before, next.rows_before, problem, static_cast<int>(rows)});
    next.entries_before += rows * rows;
    next.rows_before += rows;
  }
  if (!places.empty()) evaluate_batch(exec, round, places, workspace);
}

#define ISOKERN_INSTANTIATE(Exec) \
  template void evaluate_densely(const Exec&, const Round&, Workspace<Exec>&);
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::gp::detail
