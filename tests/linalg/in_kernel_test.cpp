// The calls for a user's own kernel, compiled with contraction on, against the library's batches.

#include <gmock/gmock.h>

#include <isokern/core/math.hpp>
#include <isokern/core/random.hpp>
#include <isokern/core/team_sum.hpp>
#include <isokern/linalg/serial.hpp>
#include <isokern/linalg/team.hpp>

#include "linalg/uncontracted.hpp"
#include "linalg/view_batch.hpp"
#include "support/backends.hpp"

namespace isokern::linalg::test {
namespace {

using Kokkos::ALL;
using Kokkos::subview;

constexpr int most_serial_rows = 12;

/// Does everything to matrix k: by a team if it is given one, and else by one thread.
template <class Real, class Exec>
struct Kernel {
  using Matrices = Kokkos::View<Real***, Exec>;
  using Member = typename Kokkos::TeamPolicy<Exec>::member_type;

  Structure structure;
  Matrices inverse, lu, x;
  Kokkos::View<Real**, Exec> vectors;
  Kokkos::View<int**, Exec> order;
  Kokkos::View<Real*, Exec> e, mean, variance;
  Kokkos::View<Status*, Exec> inverse_status, factor_status, form_status;

  KOKKOS_FUNCTION static auto matrix(const Matrices& all, int k) {
    return subview(all, k, ALL, ALL);
  }

  KOKKOS_FUNCTION void store(int k, const Forms<Real>& forms, Status inverted,
                             Status factored) const {
    mean(k) = forms.mean;
    variance(k) = forms.variance;
    form_status(k) = forms.status;
    inverse_status(k) = inverted;
    factor_status(k) = factored;
  }

  KOKKOS_FUNCTION void operator()(int k) const {
    const auto v = subview(vectors, k, ALL);
    const auto forms = serial::gaussian_forms<most_serial_rows>(v, matrix(lu, k), v, v, e(k));
    const Status inverted = serial::invert<most_serial_rows>(matrix(inverse, k), structure);
    const Status factored =
        serial::factor<most_serial_rows>(matrix(lu, k), subview(order, k, ALL), structure);
    serial::solve(matrix(lu, k), subview(order, k, ALL), matrix(x, k));
    store(k, forms, inverted, factored);
  }

  KOKKOS_FUNCTION void operator()(const Member& member) const {
    const int k = member.league_rank();
    const auto v = subview(vectors, k, ALL);
    const auto forms = team::gaussian_forms(member, v, matrix(lu, k), v, v, e(k));
    const Status inverted = team::invert(member, matrix(inverse, k), structure);
    const Status factored = team::factor(member, matrix(lu, k), subview(order, k, ALL), structure);
    team::solve(member, matrix(lu, k), subview(order, k, ALL), matrix(x, k));
    // Every thread has the results, so the last may store them.
    if (member.team_rank() == member.team_size() - 1) store(k, forms, inverted, factored);
  }
};

template <class View>
Window<View, Everything> window(const View& view) {
  return {view, {}};
}

template <class Real, class Policy>
auto run(const Policy& policy, const FlatBatch<Real>& flat) {
  using Exec = typename Policy::execution_space;
  using Make = Windows<Exec, typename Exec::array_layout, false>;
  Kernel<Real, Exec> kernel{flat.structure, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}, {}};
  const auto filled = [](const auto& made, const auto& values) {
    made.fill(values);
    return made.whole;
  };
  const int count = flat.count;
  const int n = flat.n;
  for (auto* all : {&kernel.inverse, &kernel.lu})
    *all = filled(Make::template of<Real***>(count, n, n), flat.matrices);
  for (auto* all : {&kernel.e, &kernel.mean, &kernel.variance})
    *all = filled(Make::template of<Real*>(count), flat.numbers);
  for (auto* all : {&kernel.inverse_status, &kernel.factor_status, &kernel.form_status})
    *all = Make::template of<Status*>(count).whole;
  kernel.x = filled(Make::template of<Real***>(count, n, flat.columns), flat.right_sides);
  kernel.vectors = filled(Make::template of<Real**>(count, n), flat.vectors);
  kernel.order = Make::template of<int**>(count, n).whole;
  Kokkos::parallel_for("the user's", policy, kernel);
  return kernel;
}

template <class Real, class Policy>
void expect_batched_bits(const Policy& policy, const FlatBatch<Real>& flat) {
  const auto found = run(policy, flat);
  EXPECT_TRUE(same_bits(window(found.inverse).packed(), flat.inverses));
  EXPECT_TRUE(same_bits(window(found.lu).packed(), flat.lu));
  EXPECT_TRUE(same_bits(window(found.x).packed(), flat.solutions));
  EXPECT_TRUE(same_bits(window(found.mean).packed(), flat.mean));
  EXPECT_TRUE(same_bits(window(found.variance).packed(), flat.variance));
  EXPECT_EQ(window(found.inverse_status).packed(), flat.inverse_status);
  EXPECT_EQ(window(found.factor_status).packed(), flat.factor_status);
  EXPECT_EQ(window(found.form_status).packed(), flat.form_status);
}

constexpr Structure structures[] = {Structure::general, Structure::positive_definite};
constexpr int count = 6;

/// The threads and vector lanes of some teams.
template <class Exec>
std::vector<std::pair<int, int>> team_shapes(const Exec& exec) {
  if (isokern::detail::is_gpu<Exec>) return {{1, 1}, {32, 1}, {3, 32}, {16, 4}, {128, 1}};
  return {{1, 1}, {std::min(2, exec.concurrency()), 1}};
}

ISOKERN_BACKEND_SUITE(InKernel);

TYPED_TEST(InKernel, AThreadGivesTheBatchedBits) {
  const Kokkos::RangePolicy<TypeParam> threads(0, count);
  for (const int n : {1, 2, 7, most_serial_rows}) {
    for (const Structure structure : structures) {
      SCOPED_TRACE(n);
      expect_batched_bits(threads, FlatBatch<double>(this->exec, count, n, structure));
      expect_batched_bits(threads, FlatBatch<float>(this->exec, count, n, structure));
    }
  }
}

TYPED_TEST(InKernel, ATeamOfAnyShapeGivesTheBatchedBits) {
  for (const auto& [threads, lanes] : team_shapes(this->exec)) {
    for (const int n : {1, 7, 33, 80}) {
      SCOPED_TRACE(testing::Message() << threads << " threads of " << lanes << ", n " << n);
      Kokkos::TeamPolicy<TypeParam> teams(count, threads, lanes);
      teams.set_scratch_size(n < 40 ? 0 : 1, Kokkos::PerTeam(team::scratch_bytes<double>(n)));
      for (const Structure structure : structures) {
        expect_batched_bits(teams, FlatBatch<double>(this->exec, count, n, structure));
      }
      if (n == 7) expect_batched_bits(teams, FlatBatch<float>(this->exec, count, n, {}));
    }
  }
}

TYPED_TEST(InKernel, TooLittleMemoryIsAStatusAndWritesNothing) {
  const FlatBatch<double> flat(this->exec, count, 40, {});
  std::vector runs{run(Kokkos::RangePolicy<TypeParam>(0, count), flat)};
  // On a host, a team gets whatever scratch an earlier kernel has left.
  if (isokern::detail::is_gpu<TypeParam>)
    runs.push_back(run(Kokkos::TeamPolicy<TypeParam>(count, 1), flat));
  for (const auto& found : runs) {
    EXPECT_TRUE(same_bits(window(found.inverse).packed(), flat.matrices));
    EXPECT_THAT(window(found.inverse_status).packed(),
                testing::Each(testing::Field(&Status::outcome, Outcome::invalid_argument)));
  }
}

/// Terms of every size that cancel in pairs, and then one of 2^-1000.
KOKKOS_FUNCTION double cancelling_term(int i) {
  if (i == 2000) return 0x1p-1000;
  const double size = math::exp(1400 * random::uniform(1, 2, i % 1000) - 700);
  return i < 1000 ? size : -size;
}

struct AddTerm {
  KOKKOS_FUNCTION void operator()(int i, ExactSum& sum) const { sum += cancelling_term(i); }
};

template <class Exec>
struct SumTerms {
  Array<double, Exec> sums;

  KOKKOS_FUNCTION void operator()(
      const typename Kokkos::TeamPolicy<Exec>::member_type& member) const {
    sums(member.team_rank()) =
        team_exact_sum(member, 2001, [](int i) { return cancelling_term(i); }).value();
  }
};

TYPED_TEST(InKernel, SumsAreExact) {
  ExactSum total;
  Kokkos::parallel_reduce("the user's", Kokkos::RangePolicy<TypeParam>(0, 2001), AddTerm{}, total);
  EXPECT_EQ(total.value(), 0x1p-1000);
  for (const auto& [threads, lanes] : team_shapes(this->exec)) {
    const SumTerms<TypeParam> kernel{allocate<double>(this->exec, "sums", threads)};
    Kokkos::parallel_for("the user's", Kokkos::TeamPolicy<TypeParam>(1, threads, lanes), kernel);
    EXPECT_THAT(to_host(this->exec, kernel.sums), testing::Each(0x1p-1000));
  }
}

struct Evaluate {
  double* values;

  KOKKOS_FUNCTION void operator()(int i) const { values[i] = elementary_value(i); }
};

TYPED_TEST(InKernel, ContractionChangesNoElementaryFunction) {
  constexpr int size = 100'000;
  const auto values = allocate<double>(this->exec, "values", size);
  Kokkos::parallel_for("the user's", Kokkos::RangePolicy<TypeParam>(0, size),
                       Evaluate{values.data()});
  EXPECT_TRUE(same_bits(to_host(this->exec, values), uncontracted_values(size)));
}

}  // namespace
}  // namespace isokern::linalg::test
