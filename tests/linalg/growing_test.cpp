// Growing matrices, against gaussian_forms on the whole matrices, and against a reference.

#include <gmock/gmock.h>

#include <isokern/linalg/gaussian_forms.hpp>
#include <isokern/linalg/growing.hpp>
#include <set>

#include "linalg/growing_batch.hpp"
#include "support/backends.hpp"
#include "support/knobs.hpp"
#include "validation/reference/linalg.hpp"

namespace isokern::linalg::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

ISOKERN_BACKEND_SUITE(Growing);

/// Appends to random matrices, some of them several times in one call, until all are whole.
template <class Real, class Exec>
void grow_at_random(GrowingBatch<Real, Exec>& batch, int items_a_call) {
  while (!batch.is_whole()) {
    batch.append(batch.draw_unfinished(items_a_call));
    ASSERT_TRUE(batch.has_fused_bits());
  }
}

template <class Real, class Exec>
void expect_fused_bits(const Exec& exec, const std::vector<int>& sizes, int items_a_call) {
  std::vector<WholeMatrix> matrices;
  matrices.reserve(sizes.size());
  for (const int n : sizes) matrices.push_back(well_conditioned(n, matrices.size()));
  GrowingBatch<Real, Exec> batch(exec, matrices);
  ASSERT_TRUE(batch.has_fused_bits());
  grow_at_random(batch, items_a_call);
  for (const Status status : batch.forms().status) EXPECT_EQ(status, Status{});
}

TYPED_TEST(Growing, MixedSizesHaveTheBitsOfTheFusedFormAfterEveryCall) {
  const std::vector<int> sizes{0, 1, 2, 7, 8, 9, 16, 17, 33, 70, 24, 5};
  expect_fused_bits<double>(this->exec, sizes, 3);
  expect_fused_bits<float>(this->exec, sizes, 3);
  expect_fused_bits<double>(this->exec, {300, 129, 64, 3}, 100);
  expect_fused_bits<float>(this->exec, {530, 129, 64, 3}, 200);
}

TYPED_TEST(Growing, TeamsOfTwoAndBuffersOutsideScratchGiveTheSameBits) {
  for (const int threads : {1, 2}) {
    for (const int scratch_bytes : {0, 64}) {
      const isokern::test::Knobs knobs({.team_threads = threads, .scratch_bytes = scratch_bytes});
      expect_fused_bits<double>(this->exec, {0, 1, 8, 9, 41, 26}, 12);
      expect_fused_bits<float>(this->exec, {0, 1, 8, 9, 41, 26}, 12);
    }
  }
}

template <class Real, class Exec>
void expect_fused_statuses(const Exec& exec) {
  constexpr int n = 20;
  const auto with_entry = [](int i, int j, double value) {
    WholeMatrix matrix = well_conditioned(n, 7);
    matrix.b[i * n + j] = value;
    if (i == j) matrix.c[i] = 0;
    return matrix;
  };
  std::vector<WholeMatrix> matrices{well_conditioned(n, 0),
                                    with_entry(11, 11, -1),
                                    with_entry(0, 0, std::numeric_limits<Real>::denorm_min()),
                                    with_entry(17, 3, NAN),
                                    with_entry(8, 8, INFINITY),
                                    with_entry(9, 0, std::numeric_limits<Real>::max())};
  // Across the limit of the warning, where the last bits of the probe's steps decide.
  for (int step = 0; step < 48; ++step) {
    const double ridge = std::numeric_limits<Real>::epsilon() * std::exp2(step / 3.0 - 3);
    matrices.push_back(of_low_rank(n, 1 + step % 7, ridge, step));
  }
  GrowingBatch<Real, Exec> batch(exec, matrices);
  grow_at_random(batch, 60);

  const std::vector<Status> status = batch.forms().status;
  EXPECT_THAT(
      std::vector(status.begin(), status.begin() + 6),
      ElementsAre(Status{}, Status{Outcome::not_positive_definite, 11},
                  Status{Outcome::not_positive_definite, 0}, Status{Outcome::not_finite, 17},
                  Status{Outcome::not_finite, 8}, Status{Outcome::not_finite, 9}));
  std::set<Outcome> of_low_ranks;
  for (std::size_t k = 6; k < status.size(); ++k) of_low_ranks.insert(status[k].outcome);
  EXPECT_THAT(of_low_ranks,
              ElementsAre(Outcome::ok, Outcome::nearly_singular, Outcome::not_positive_definite));
}

TYPED_TEST(Growing, FailuresAndWarningsAreThoseOfTheFusedForm) {
  expect_fused_statuses<double>(this->exec);
  expect_fused_statuses<float>(this->exec);
}

TYPED_TEST(Growing, AVectorThatIsNotFiniteFailsOnlyItsOwnCall) {
  GrowingBatch<double, TypeParam> batch(this->exec,
                                        {well_conditioned(9, 0), well_conditioned(4, 1)});
  grow_at_random(batch, 20);
  batch.terms.a[2] = INFINITY;
  EXPECT_THAT(batch.forms().status, ElementsAre(Status{Outcome::not_finite, 9}, Status{}));
  EXPECT_TRUE(batch.forms() == batch.fused_forms());
  batch.terms.a[2] = 1;
  EXPECT_THAT(batch.forms().status, ElementsAre(Status{}, Status{}));
}

TYPED_TEST(Growing, FormsAgreeWithLongDoubleElimination) {
  const std::vector matrices{well_conditioned(1, 0), well_conditioned(30, 1),
                             well_conditioned(75, 2)};
  GrowingBatch<double, TypeParam> batch(this->exec, matrices);
  grow_at_random(batch, 40);
  const auto found = batch.forms();
  std::size_t start = 0;
  for (std::size_t k = 0; k < matrices.size(); ++k) {
    const auto own = [&](const auto& packed) {
      return std::span(packed).subspan(start, matrices[k].c.size());
    };
    const auto expected = reference::gaussian_forms(
        own(batch.terms.a), matrices[k].b, matrices[k].c, own(batch.terms.d), batch.terms.e[k]);
    EXPECT_NEAR(found.mean[k], expected.mean, 1e-14);
    EXPECT_NEAR(found.variance[k], expected.variance, 1e-14);
    start += matrices[k].c.size();
  }
}

TYPED_TEST(Growing, AClearedMatrixStartsAgainInTheSameMemory) {
  WholeMatrix failing = well_conditioned(30, 1);
  failing.c[4] = -100;
  GrowingBatch<double, TypeParam> batch(this->exec, {well_conditioned(25, 0), failing});
  grow_at_random(batch, 9);
  EXPECT_TRUE(batch.forms().status[1].failed());
  const std::size_t bytes = batch.growing.bytes();
  batch.replace(1, well_conditioned(28, 2));
  EXPECT_THAT(batch.growing.sizes(), ElementsAre(25, 0));
  grow_at_random(batch, 9);
  EXPECT_THAT(batch.forms().status, ElementsAre(Status{}, Status{}));
  EXPECT_EQ(batch.growing.bytes(), bytes);
}

TYPED_TEST(Growing, MemoryGrowsRarelyAndStaysWithinItsBound) {
  constexpr int n = 400;
  GrowingBatch<float, TypeParam> batch(this->exec,
                                       {well_conditioned(n, 0), well_conditioned(n, 1)});
  std::set<std::size_t> arenas;
  for (int size = 1; size <= n; ++size) {
    batch.append({1, 0});
    arenas.insert(batch.growing.bytes());
    ASSERT_LE(batch.growing.bytes(), 2 * sizeof(float) * (size + 6) * (size + 6));
  }
  EXPECT_LE(arenas.size(), 16U);
  EXPECT_TRUE(batch.has_fused_bits());
}

TYPED_TEST(Growing, AMatrixMovesWithinTheArenaWhileThatHasRoom) {
  GrowingBatch<double, TypeParam> batch(this->exec,
                                        {well_conditioned(40, 0), well_conditioned(90, 1)});
  batch.append(std::vector<std::int64_t>(90, 1));
  const std::size_t bytes = batch.growing.bytes();
  for (int call = 0; call < 10; ++call) batch.append({0, 0});
  EXPECT_EQ(batch.growing.bytes(), bytes);
  EXPECT_TRUE(batch.has_fused_bits());
}

template <class Layout, class Exec>
void expect_fused_bits_from_views(const Exec& exec, Workspace<Exec>& workspace) {
  using Kokkos::ALL;
  using Kokkos::subview;
  constexpr int count = 3;
  constexpr int n = 21;
  const Kokkos::View<double***, Layout, Exec> b("b", count, n, n);
  const Kokkos::View<double***, Layout, Exec> vectors("a, c, d", count, n, 3);
  const auto b_on_host = Kokkos::create_mirror_view(b);
  const auto vectors_on_host = Kokkos::create_mirror_view(vectors);
  for (int k = 0; k < count; ++k) {
    const WholeMatrix matrix = well_conditioned(n, k);
    for (int i = 0; i < n; ++i) {
      for (int j = 0; j < n; ++j) b_on_host(k, i, j) = j <= i ? matrix.b[i * n + j] : NAN;
      for (int j = 0; j < 3; ++j) vectors_on_host(k, i, j) = matrix.c[(i + 5 * j) % n];
    }
  }
  Kokkos::deep_copy(b, b_on_host);
  Kokkos::deep_copy(vectors, vectors_on_host);
  const auto a = subview(vectors, ALL, ALL, 0);
  const auto c = subview(vectors, ALL, ALL, 1);
  const auto d = subview(vectors, ALL, ALL, 2);
  const auto e = subview(vectors, ALL, 3, 1);

  GrowingMatrices<double, Exec> growing(exec, count);
  const std::vector<std::int64_t> all{0, 1, 2};
  const auto add_block = [&](int first, int end) {
    const std::pair rows(first, end);
    growing.append(exec, all, subview(b, ALL, rows, std::pair(0, end)), subview(c, ALL, rows),
                   workspace);
  };
  add_block(0, 10);
  growing.append(exec, all, subview(b, ALL, 10, std::pair(0, 11)), subview(c, ALL, 10), workspace);
  for (int k = 0; k < count; ++k) {
    growing.append(exec, {&all[k], 1}, subview(b, k, 11, std::pair(0, 12)),
                   subview(c, k, std::pair(11, 12)), workspace);
  }
  add_block(12, n);

  const Kokkos::View<double**, Layout, Exec> results("results", count, 4);
  const auto result = [&](int column) { return subview(results, ALL, column); };
  const auto status = allocate<Status>(exec, "status", count);
  const auto expect_same = [&](int column) {
    EXPECT_EQ(to_host(exec, result(column)), to_host(exec, result(column + 2)));
  };
  gaussian_forms(exec, a, lower_triangle(b), c, d, e, result(0), result(1), status, workspace);
  growing.gaussian_forms(exec, all, a, d, e, result(2), result(3), status, workspace);
  expect_same(0);
  expect_same(1);
  gaussian_forms(exec, a, lower_triangle(b), c, {}, {}, {}, result(1), status, workspace);
  growing.gaussian_forms(exec, all, a, {}, {}, {}, result(3), status, workspace);
  expect_same(1);
}

TYPED_TEST(Growing, TakesViewsOfEachRankAndLayout) {
  expect_fused_bits_from_views<Kokkos::LayoutLeft>(this->exec, this->workspace);
  expect_fused_bits_from_views<Kokkos::LayoutRight>(this->exec, this->workspace);
}

TYPED_TEST(Growing, OneMatrixServesSeveralItems) {
  const auto& exec = this->exec;
  GrowingMatrices<double, TypeParam> growing(exec, 2);
  const std::vector<std::int64_t> list{1, 0, 1};
  growing.append(exec, list, to_device(exec, std::vector{2.0, 8.0, 0.0, 4.0}), {}, this->workspace);
  const auto a = to_device(exec, std::vector{2.0, 0.0, 4.0, 0.0, 6.0});
  const auto mean = allocate<double>(exec, "mean", 3);
  growing.gaussian_forms(exec, list, a, a, {}, mean, {}, allocate<Status>(exec, "status", 3),
                         this->workspace);
  EXPECT_THAT(to_host(exec, mean), ElementsAre(2, 2, 9));
}

TYPED_TEST(Growing, ACallThatThrowsChangesNothing) {
  using List = std::vector<std::int64_t>;
  const auto& exec = this->exec;
  auto& workspace = this->workspace;
  GrowingBatch<double, TypeParam> batch(exec, {well_conditioned(30, 0), well_conditioned(30, 1)});
  batch.append({0, 1, 0});
  auto& growing = batch.growing;
  const auto ones = [&](int size) { return to_device(exec, std::vector(size, 1.0)); };
  const auto refuses = [&](const char* message, const std::function<void()>& call) {
    EXPECT_THAT(call, ThrowsMessage<InvalidArgument>(HasSubstr(message)));
    EXPECT_THAT(growing.sizes(), ElementsAre(2, 1));
  };
  const List both{0, 1};
  const Kokkos::View<double**, TypeParam> two_by_three("rows", 2, 3);
  const Kokkos::View<double***, TypeParam> too_many(ones(1).data(), 1, max_size, 0);
  const auto status = allocate<Status>(exec, "status", 2);

  refuses("no matrix 2", [&] { growing.append(exec, List{0, 2}, ones(4), {}, workspace); });
  refuses("no matrix -1", [&] { growing.clear(List{0, -1}); });
  refuses("rows has 4 entries, but the sizes of its matrices call for 5",
          [&] { growing.append(exec, both, ones(4), {}, workspace); });
  refuses("matrix 1 of size 1 calls for 2",
          [&] { growing.append(exec, both, two_by_three, {}, workspace); });
  refuses("rows has 2 entries along axis 0, expected 1",
          [&] { growing.append(exec, List{0}, two_by_three, {}, workspace); });
  refuses("c has 3", [&] { growing.append(exec, both, ones(5), ones(3), workspace); });
  refuses("matrix 1 would have 32769 rows",
          [&] { growing.append(exec, List{1}, too_many, {}, workspace); });
  refuses("a has 2",
          [&] { growing.gaussian_forms(exec, both, ones(2), {}, {}, {}, {}, status, workspace); });
  refuses("d has 4", [&] {
    growing.gaussian_forms(exec, both, ones(3), ones(4), {}, {}, {}, status, workspace);
  });
  refuses("e has 1", [&] {
    growing.gaussian_forms(exec, both, ones(3), {}, ones(1), {}, {}, status, workspace);
  });
  refuses("mean has 1", [&] {
    growing.gaussian_forms(exec, both, ones(3), {}, {}, ones(1), {}, status, workspace);
  });
  refuses("status has 0",
          [&] { growing.gaussian_forms(exec, both, ones(3), {}, {}, {}, {}, {}, workspace); });
  refuses("reserve is -1", [&] { GrowingMatrices<float, TypeParam>(exec, 1, -1); });
  refuses("count is -1", [&] { GrowingMatrices<float, TypeParam>(exec, -1); });

  // These rows fail their matrix, and make it move.
  const Confirm decline = [] { throw InvalidArgument("declined"); };
  refuses("declined", [&] {
    growing.append(exec, List(19, 1), ones(20 * 21 / 2 - 1), {}, workspace, decline);
  });
  refuses("declined", [&] { growing.clear(both, decline); });
  EXPECT_TRUE(batch.has_fused_bits());
  grow_at_random(batch, 10);
}

}  // namespace
}  // namespace isokern::linalg::test
