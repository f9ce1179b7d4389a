// The likelihood and its gradient on isokern::linalg. With C = K + noise, the factors of C give its
// determinant and w = C^-1 (values - mean), and the derivative by any parameter is the sum of
// (w w' - C^-1) dC / 2 over all entries. A thread sums a row, and then one adds up the rows, in order.

#include <algorithm>
#include <isokern/core/detail/launch.hpp>
#include <isokern/linalg/factor.hpp>
#include <isokern/linalg/invert.hpp>
#include <vector>

#include "problems.hpp"

namespace isokern::gp::detail {
namespace {

/// Where a problem lies in the packed arrays of its batch.
struct Place {
  std::int64_t entries_before;
  std::int64_t rows_before;
  std::int32_t problem;
  std::int32_t rows;
};

struct Batch {
  Problems problems;
  const Place* places;
  int most_rows;
  /// Neighbouring threads of a GPU take neighbouring entries; one of a CPU runs down a column.
  bool by_rows;
  Terms* terms;
  double* matrices;  ///< C, by columns, and later its inverse.
  double* weights;   ///< The values less the mean, and later w.
  double* row_sums;  ///< For each problem and parameter, a number for each row.
  const double* log_determinants;
  const linalg::Status* factor_status;
  const linalg::Status* inverse_status;

  [[nodiscard]] ISOKERN_INLINE double* sums_of(const Place& place, int parameter) const {
    return row_sums + place.rows_before * problems.form->parameters + parameter * place.rows;
  }
};

struct SetTerms {
  Batch batch;

  ISOKERN_INLINE void operator()(std::int64_t k) const {
    set_terms(*batch.problems.form, batch.problems.row(batch.places[k].problem), batch.terms[k]);
  }
};

/// The line of a matrix that a launch gives to `index`. On a CPU long and short lines alternate,
/// which shares a triangle evenly among threads.
struct Line {
  std::int64_t matrix;
  Place place;
  int i;

  ISOKERN_INLINE Line(const Batch& batch, std::int64_t index)
      : matrix(index / batch.most_rows),
        place(batch.places[matrix]),
        i(static_cast<int>(index % batch.most_rows)) {
    if (!batch.by_rows && exists()) i = i % 2 == 0 ? i / 2 : place.rows - 1 - i / 2;
  }

  [[nodiscard]] ISOKERN_INLINE bool exists() const { return i < place.rows; }
};

/// Writes the lower triangle of C, and the values less the mean.
struct FillMatrices {
  Batch batch;

  ISOKERN_INLINE void operator()(std::int64_t index) const {
    const Line line(batch, index);
    if (!line.exists()) return;
    const Problems& problems = batch.problems;
    const std::int64_t first = problems.stretch(line.place.problem).first;
    const double* parameters = problems.row(line.place.problem);
    const double noise = parameters[problems.form->noise()] + problems.own_noise(first + line.i);
    const Point own = problems.input(first + line.i);
    const std::int64_t n = line.place.rows;
    double* entries = batch.matrices + line.place.entries_before + line.i * (batch.by_rows ? 1 : n);
    const int end = batch.by_rows ? line.i + 1 : line.place.rows;
    for (int j = batch.by_rows ? 0 : line.i; j < end; ++j) {
      const double entry = covariance(batch.terms[line.matrix], own, problems.input(first + j));
      entries[j * (batch.by_rows ? n : 1)] = j == line.i ? entry + noise : entry;
    }
    batch.weights[line.place.rows_before + line.i] =
        problems.values[first + line.i] - parameters[problems.form->mean()];
  }
};

/// The derivatives of a factor of one term, summed over the entries of a row.
struct FactorSums {
  double by_length[max_dimensions];
  double by_shape[max_dimensions];

  ISOKERN_INLINE void add(double weight, const FactorValue& factor) {
    for (int axis = 0; axis < max_dimensions; ++axis) {
      by_length[axis] = core::fma(weight, factor.by_length[axis], by_length[axis]);
      by_shape[axis] = core::fma(weight, factor.by_shape[axis], by_shape[axis]);
    }
  }
};

/// Sums the derivatives over the entries of a row up to its diagonal, a term at a time.
struct SumRows {
  Batch batch;

  ISOKERN_INLINE void operator()(std::int64_t index) const {
    const Line line(batch, index);
    if (!line.exists()) return;
    const Form& form = *batch.problems.form;
    for (int k = 0; k < form.parameters; ++k) batch.sums_of(line.place, k)[line.i] = 0;
    for (int term = 0; term < form.terms; ++term) {
      // The sums of a kernel that stands alone stay in registers.
      if (core::popcount(form.term[term]) == 1) {
        add_term<1>(line, term);
      } else {
        add_term<max_factors>(line, term);
      }
    }
  }

  template <int MostFactors>
  ISOKERN_INLINE void add_term(const Line& line, int term) const {
    const Problems& problems = batch.problems;
    const Terms& terms = batch.terms[line.matrix];
    const int count = MostFactors == 1 ? 1 : core::popcount(terms.term[term]);
    int members[MostFactors] = {};
    Factor factors[MostFactors] = {};
    std::uint32_t rest = terms.term[term];
    for (int f = 0; f < count; ++f, rest &= rest - 1) {
      members[f] = core::lowest_bit(rest);
      factors[f] = terms.factor[members[f]];
    }

    const std::int64_t first = problems.stretch(line.place.problem).first;
    const std::int64_t n = line.place.rows;
    const double* inverse =
        batch.matrices + line.place.entries_before + line.i * (batch.by_rows ? 1 : n);
    const double* w = batch.weights + line.place.rows_before;
    const Point own = problems.input(first + line.i);
    double by_variance = 0;
    FactorSums sums[MostFactors] = {};
    FactorValue at[MostFactors];
    for (int j = 0; j <= line.i; ++j) {
      const double entry = core::fma(w[line.i], w[j], -inverse[j * (batch.by_rows ? n : 1)]);
      const double weight = j == line.i ? 0.5 * entry : entry;
      for (int f = 0; f < count; ++f) at[f] = value_of(factors[f], own, problems.input(first + j));
      for (int f = 0; f < count; ++f) {
        double others = weight;
        for (int g = 0; g < count; ++g) others *= g != f ? at[g].value : 1.0;
        sums[f].add(others, at[f]);
        if (f == 0) by_variance = core::fma(others, at[0].value, by_variance);
      }
    }

    const auto add = [&](int parameter, int offset, double sum) {
      if (parameter >= 0)
        batch.sums_of(line.place, parameter + offset)[line.i] += terms.variance[term] * sum;
    };
    for (int f = 0; f < count; ++f) {
      const Expression::Factor& places = problems.form->factor[members[f]];
      add(places.variance, 0, by_variance);
      for (int axis = 0; axis < max_dimensions; ++axis) {
        if (axis >= problems.form->dimensions) continue;
        add(places.length, places.length_by_axis ? axis : 0, sums[f].by_length[axis]);
        add(places.shape, places.shape_by_axis ? axis : 0, sums[f].by_shape[axis]);
      }
    }
  }
};

struct FinishProblems {
  Batch batch;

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
    for (std::int64_t i = 0; i < place.rows; ++i) {
      const double weight = batch.weights[place.rows_before + i];
      const double precision = batch.matrices[place.entries_before + i * (place.rows + 1)];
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
    problems.finish(place.problem, of_values - 0.5 * batch.log_determinants[k], left_out);
  }

  [[nodiscard]] ISOKERN_INLINE Status status_of(std::int64_t k) const {
    using linalg::Outcome;
    const Outcome factors = batch.factor_status[k].outcome;
    if (!batch.problems.is_valid(batch.places[k].problem) || factors == Outcome::not_finite)
      return Status::not_finite;
    return factors == Outcome::ok && batch.inverse_status[k].outcome == Outcome::ok
               ? Status::ok
               : Status::not_positive_definite;
  }
};

template <class Exec>
void evaluate_batch(const Exec& exec, const Round& round, const std::vector<Place>& places,
                    Workspace<Exec>& workspace) {
  std::vector<int> rows(places.size());
  std::ranges::transform(places, rows.begin(), &Place::rows);
  const auto [least, most] = std::ranges::minmax(rows);
  const std::int64_t count = std::ssize(places);
  const auto sizes = least == most ? linalg::Sizes<Exec>(count, most) : linalg::Sizes<Exec>(exec, rows);

  core::WorkspaceScope<Exec> scope(exec, workspace);
  const auto matrices = scope.template take<double>(sizes.entries());
  const auto weights = scope.template take<double>(sizes.rows());
  const auto log_determinants = scope.template take<double>(count);
  const auto inverse_status = scope.template take<linalg::Status>(count);
  const linalg::Factors<double, Exec> factors{{scope.template take<double>(sizes.entries())},
                                              scope.template take<int>(sizes.rows()),
                                              scope.template take<linalg::Status>(count)};
  const Batch batch{round.problems,
                    scope.take_copy(places).data(),
                    most,
                    core::is_gpu<Exec>,
                    scope.template take<Terms>(count).data(),
                    matrices.data(),
                    weights.data(),
                    scope.template take<double>(sizes.rows() * round.parameters).data(),
                    log_determinants.data(),
                    factors.status.data(),
                    inverse_status.data()};

  core::for_each("isokern::gp::likelihood::terms", exec, count, SetTerms{batch});
  core::for_each("isokern::gp::likelihood::fill", exec, count * most, FillMatrices{batch});
  const linalg::Matrices<const double, Exec> lower{matrices, {.triangle = linalg::Triangle::lower}};
  constexpr auto positive = linalg::Structure::positive_definite;
  linalg::factor<double>(exec, sizes, lower, positive, factors, workspace);
  linalg::solve<double>(exec, sizes, factors, 1, {weights});
  linalg::log_determinant<double>(exec, sizes, factors, log_determinants);
  linalg::invert<double>(exec, sizes, lower, {positive}, {{matrices}, inverse_status}, workspace);
  core::for_each("isokern::gp::likelihood::sum_rows", exec, count * most, SumRows{batch});
  core::for_each("isokern::gp::likelihood::finish", exec, count, FinishProblems{batch});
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
