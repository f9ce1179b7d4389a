#include <algorithm>
#include <isokern/core/detail/host_threads.hpp>
#include <isokern/core/detail/math.hpp>
#include <isokern/core/detail/random.hpp>
#include <isokern/core/detail/scan.hpp>
#include <isokern/core/detail/sort.hpp>
#include <isokern/core/detail/warp_team.hpp>
#include <isokern/core/growing_array.hpp>
#include <numeric>
#include <random>

#include "support/backends.hpp"
#include "support/knobs.hpp"

namespace isokern::detail {
namespace {

ISOKERN_BACKEND_SUITE(Primitives);

template <class Exec>
void expect_stable_sort(const Exec& exec, Workspace<Exec>& workspace) {
  std::mt19937_64 engine(1);
  for (const std::size_t size : {0, 1, 2, 1000, 100'000}) {
    for (const int bits : {3, 22, 64}) {
      std::vector<std::uint64_t> keys(size);
      for (auto& key : keys) key = engine() >> (64 - bits);
      std::vector<std::uint32_t> order(size);
      std::iota(order.begin(), order.end(), 0);
      const auto sorted_keys = to_device(exec, keys);
      const auto sorted_order = to_device(exec, order);
      sort_by_key<std::uint64_t, std::uint32_t>(exec, sorted_keys, sorted_order, bits, workspace);
      std::stable_sort(order.begin(), order.end(),
                       [&](std::uint32_t a, std::uint32_t b) { return keys[a] < keys[b]; });
      std::sort(keys.begin(), keys.end());
      ASSERT_EQ(to_host(exec, sorted_order), order);
      ASSERT_EQ(to_host(exec, sorted_keys), keys);
    }
  }
}

TYPED_TEST(Primitives, SortIsStable) { expect_stable_sort(this->exec, this->workspace); }

TYPED_TEST(Primitives, SortWithoutAVendorsLibraryIsStable) {
  const test::Knobs knobs({.plain_sort = true});
  expect_stable_sort(this->exec, this->workspace);
}

TYPED_TEST(Primitives, ExclusiveSumPassesTwoToThe32) {
  std::vector<std::int64_t> values(100'000);
  std::iota(values.begin(), values.end(), 1);
  const auto sums = to_device(this->exec, values);
  exclusive_sum<std::int64_t>(this->exec, sums);
  std::exclusive_scan(values.begin(), values.end(), values.begin(), std::int64_t{0});
  EXPECT_EQ(to_host(this->exec, sums), values);
}

#ifdef KOKKOS_ENABLE_OPENMP
TEST(HostThreads, AnExceptionOnAnyThreadReachesTheCaller) {
  const Kokkos::OpenMP exec;
  const int parts = host_threads(exec);
  for (const int failing : {0, parts - 1}) {
    const auto work = [&](int part) {
      if (part == failing) throw std::bad_alloc();
    };
    EXPECT_THROW(run_parts("isokern::test", exec, parts, PartOfWork(work)), std::bad_alloc);
  }
}
#endif

TYPED_TEST(Primitives, WorkspaceReusesItsMemory) {
  const auto call = [&] {
    WorkspaceScope<TypeParam> outer(this->exec, this->workspace);
    const int* first = outer.template take<int>(100).data();
    WorkspaceScope<TypeParam> inner(this->exec, this->workspace);
    return std::pair(first, inner.template take<int>(1000).data());
  };
  const auto cold = call();
  EXPECT_NE(cold.first, cold.second);
  EXPECT_EQ(call(), cold);
  EXPECT_EQ(this->workspace.bytes(), 1100 * sizeof(int));
}

TYPED_TEST(Primitives, AMovedResultSurvivesTheReuseOfItsVariable) {
  GrowingArray<std::uint8_t, TypeParam> result;
  std::vector<GrowingArray<std::uint8_t, TypeParam>> kept;
  for (const std::uint8_t value : {1, 2}) {
    result.resize(this->exec, 3);  // NOLINT(bugprone-use-after-move)
    fill_bytes(this->exec, result.data(), value, 3);
    kept.push_back(std::move(result));
  }
  EXPECT_EQ(to_host(this->exec, kept[0]), std::vector<std::uint8_t>(3, 1));
  EXPECT_EQ(to_host(this->exec, kept[1]), std::vector<std::uint8_t>(3, 2));
}

struct KeepBusy {
  double* sink;

  KOKKOS_FUNCTION void operator()(std::int64_t /*i*/) const {
    for (int k = 0; k < 100'000; ++k) *sink = exp(-*sink);
  }
};

TYPED_TEST(Primitives, AnUploadWaitsItsTurnYetItsSourceIsFreeOnReturn) {
  const auto sink = to_device(this->exec, std::vector{1.0});
  for (const std::size_t size : {10, 100'000}) {
    // A GPU reads pinned memory only when the stream gets to the copy.
    WorkspaceScope<TypeParam> scope(this->exec, this->workspace);
    const auto source = scope.template take_pinned<int>(size);
    const auto target = scope.template take_zeroed<int>(size);
    const auto before = scope.template take<int>(size);
    std::ranges::fill(source, 1);
    for_each("busy", this->exec, 1, KeepBusy{sink.data()});
    copy(this->exec, target, before);
    upload(this->exec, source, target);
    std::ranges::fill(source, 2);
    EXPECT_EQ(to_host(this->exec, before), std::vector<int>(size, 0));
    EXPECT_EQ(to_host(this->exec, target), std::vector<int>(size, 1));
  }
}

TYPED_TEST(Primitives, ToHostPacksAColumnAndRefusesOtherGaps) {
  const auto values = to_device(this->exec, std::vector{1, 2, 3, 4});
  const Kokkos::View<int*, Kokkos::LayoutStride, typename TypeParam::memory_space> column(
      values.data(), Kokkos::LayoutStride(2, 2));
  EXPECT_EQ(to_host(this->exec, column).size(), column.size());
  const Kokkos::View<int**, TypeParam> square("square", 3, 3);
  EXPECT_THROW(to_host(this->exec, Kokkos::subview(square, std::pair(0, 2), std::pair(0, 2))),
               InvalidArgument);
}

struct WarpAnswers {
  int next, sum, running, votes_below, team_total;
  Prefix<int> ranks;
};

struct ExchangeKernel {
  WarpAnswers* answers;

  template <class Team>
  KOKKOS_FUNCTION void operator()(const Team& team) const {
    int* total = team.template scratch<int>();
    if (team.rank() == 0) *total = 0;
    team.barrier();
    const int value = team.lane() + 1;
    atomic_add(total, value);
    team.barrier();
    answers[team.index() * team.size() + team.rank()] = {
        team.shuffle(value, (team.lane() + 1) % Team::lanes),
        team.warp_sum(value),
        team.warp_inclusive_sum(value),
        popcount(team.ballot(value % 2 == 1) & team.lanes_below()),
        *total,
        team.prefix(team.rank(), total + 1)};
  }
};

TYPED_TEST(Primitives, LanesExchangeValues) {
  ISOKERN_SKIP_WITHOUT_LANES(this->exec);
  constexpr int lanes = test::test_lanes<TypeParam>;
  constexpr int warps = is_gpu<TypeParam> ? 3 : 1;
  const auto answers = allocate<WarpAnswers>(this->exec, "answers", std::size_t{5} * warps * lanes);
  launch_warp_teams<lanes>("exchange", this->exec, {5, warps, (1 + warps) * sizeof(int)},
                           ExchangeKernel{answers.data()});
  int thread = 0;
  for (const WarpAnswers& answer : to_host(this->exec, answers)) {
    constexpr int size = warps * lanes;
    const int rank = thread++ % size;
    const int value = rank % lanes + 1;
    ASSERT_EQ(answer.next, value % lanes + 1);
    ASSERT_EQ(answer.sum, lanes * (lanes + 1) / 2);
    ASSERT_EQ(answer.running, value * (value + 1) / 2);
    ASSERT_EQ(answer.votes_below, value / 2);
    ASSERT_EQ(answer.team_total, warps * answer.sum);
    ASSERT_EQ(answer.ranks.before, rank * (rank - 1) / 2);
    ASSERT_EQ(answer.ranks.total, size * (size - 1) / 2);
  }
}

struct ElementaryFunctions {
  double* values;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const double x = 720 * uniform(1, 0, i) - 360;
    const SinCos angle = sincos_degrees(x);
    values[4 * i] = angle.sin;
    values[4 * i + 1] = exp(x);
    values[4 * i + 2] = log(abs(x));
    values[4 * i + 3] = atan2(angle.cos, x / 100);
  }
};

TYPED_TEST(Primitives, ElementaryFunctionsHaveTheHostsBits) {
  constexpr std::int64_t count = 100'000;
  const auto values = allocate<double>(this->exec, "values", 4 * count);
  for_each("elementary", this->exec, count, ElementaryFunctions{values.data()});
  std::vector<double> expected(4 * count);
  for (std::int64_t i = 0; i < count; ++i) ElementaryFunctions{expected.data()}(i);
  EXPECT_EQ(to_host(this->exec, values), expected);
}

struct CountRoughRoots {
  std::int64_t* count;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const auto x = bit_cast<float>(bit_cast<std::uint32_t>(1.0F) + static_cast<std::uint32_t>(i));
    if (!(abs(approximate_sqrt(x) / sqrt(double{x}) - 1) <= 0x1p-22)) atomic_add(count, 1);
  }
};

TYPED_TEST(Primitives, TheApproximateRootKeepsItsBoundForEveryFloatFrom1To4) {
  const auto count = to_device(this->exec, std::vector<std::int64_t>{0});
  for_each("roots", this->exec, 1 << 24, CountRoughRoots{count.data()});
  EXPECT_EQ(read(this->exec, count, 0), 0);
}

}  // namespace
}  // namespace isokern::detail
