// Runs under mpiexec, with any number of ranks.

#include <gmock/gmock.h>

#include <isokern/distributed/mpi.hpp>
#include <isokern/distributed/shares.hpp>
#include <isokern/distributed/sky.hpp>
#include <isokern/unweight/unweighter.hpp>
#include <numeric>

#include "validation/generators/sky.hpp"
#include "validation/generators/unweight.hpp"
#include "validation/reference/unweight.hpp"

namespace isokern::distributed {
namespace {

using Exec = Kokkos::DefaultExecutionSpace;
using testing::StrEq;
using testing::ThrowsMessage;

class Ranks : public testing::Test {
 public:
  Mpi ranks{MPI_COMM_WORLD};
  Exec exec;
  Workspace<Exec> workspace;

  /// Weights of both signs, so that sums carry and borrow between words.
  sky::Catalogue<Exec> catalogue(int size, int seed) {
    const generators::SkyPoints points = generators::uniform_sky(size, seed);
    std::vector<double> weights(size);
    std::vector<std::int32_t> patches(size);
    for (int i = 0; i < size; ++i) {
      weights[i] = points.dec[i] / 7;
      patches[i] = static_cast<int>(points.ra[i] / 100);
    }
    return {exec,
            {to_device(exec, points.ra), to_device(exec, points.dec), to_device(exec, weights),
             to_device(exec, patches)},
            workspace};
  }
};

std::vector<double> figures(const sky::PairTotals& totals) {
  std::vector<double> all;
  for (int left_out = -1; left_out < totals.patches(); ++left_out) {
    for (std::size_t bin = 0; bin < totals.bins(); ++bin) {
      all.push_back(static_cast<double>(totals.count(bin, left_out)));
      all.push_back(totals.weight(bin, left_out));
    }
  }
  return all;
}

TEST_F(Ranks, CountTheBitsOfOneRank) {
  const sky::Bins bins = sky::Bins::linear(0, 180, 30);
  for (const int size : {2, 3000}) {
    const auto first = catalogue(size, 1);
    const auto second = catalogue(size, 2);
    EXPECT_EQ(figures(total_pairs(ranks, exec, first, bins, workspace)),
              figures(sky::total_pairs(exec, first, bins, {}, workspace)));
    EXPECT_EQ(figures(total_pairs(ranks, exec, first, second, bins, workspace)),
              figures(sky::total_pairs(exec, first, second, bins, {}, workspace)));
  }
}

TEST_F(Ranks, RefuseCataloguesThatDiffer) {
  if (ranks.size() == 1) GTEST_SKIP();
  const auto own = catalogue(ranks.rank() == 1 ? 99 : 100, 1);
  EXPECT_THAT([&] { total_pairs(ranks, exec, own, sky::Bins({0, 1}), workspace); },
              ThrowsMessage<InvalidArgument>(testing::HasSubstr("rank 1 has 99 rows")));
  const auto mock = catalogue(100, ranks.rank());
  EXPECT_THAT([&] { total_pairs(ranks, exec, mock, sky::Bins({0, 1}), workspace); },
              ThrowsMessage<InvalidArgument>(testing::HasSubstr("not those of rank 0")));
}

TEST_F(Ranks, RefuseOtherRowsOrEdgesOfTheSameNumber) {
  if (ranks.size() == 1) GTEST_SKIP();
  const auto own = catalogue(100, 1 + ranks.rank());
  EXPECT_THROW(total_pairs(ranks, exec, own, sky::Bins({0, 1}), workspace), InvalidArgument);
  const auto shared = catalogue(100, 1);
  const sky::Bins bins({0, 1.0 + ranks.rank()});
  const auto refusal = ThrowsMessage<InvalidArgument>(testing::HasSubstr("differ in their bins"));
  EXPECT_THAT([&] { total_pairs(ranks, exec, shared, bins, workspace); }, refusal);
  EXPECT_THAT([&] { total_pairs(ranks, exec, shared, shared, bins, workspace); }, refusal);
  const double own_length = 10.0 + ranks.rank();
  EXPECT_THAT([&] { require_same(ranks, sky::Bins::rppi({0, 1}, {0, own_length})); }, refusal);
  EXPECT_THAT([&] { require_same(ranks, sky::Bins::r({0, 1}, {.box = {{9, 9, own_length}}})); },
              refusal);
}

TEST_F(Ranks, MergeTheSampleOfTwoPasses) {
  for (const int events : {3, 20'000}) {
    const auto weights = generators::event_weights(events, {1.5}, 4);
    const ItemRange own = share_evenly(ranks, events);
    unweight::Unweighter<Exec> stream(exec, {unweight::ExactCount{events / 3}, 9});
    stream.skip_to(own.begin);
    const std::array factors{unweight::on_host(std::span(weights).subspan(own.begin, own.size()))};
    stream.push({factors});
    merge(ranks, stream);
    const unweight::Sample sample = stream.finish();
    const auto expected = reference::unweight_to_count(weights, 9, events / 3);
    EXPECT_EQ(sample.index, expected.index);
    EXPECT_EQ(sample.weight, expected.weight);
    EXPECT_EQ(sample.statistics.trials, events);
  }
}

TEST_F(Ranks, SharesCoverAllItemsAtEvenCost) {
  for (const int count : {0, 1, 3, 500}) {
    std::vector<double> costs(count);
    std::iota(costs.begin(), costs.end(), 1);
    const ItemRange own = share_by_cost(ranks, costs);
    const auto part = std::span(costs).subspan(own.begin, own.size());
    EXPECT_EQ(ranks.join(part), costs);
    EXPECT_NEAR(std::accumulate(part.begin(), part.end(), 0.0),
                count * (count + 1) / 2.0 / ranks.size(), count);
  }
  // Each list is one dear item, and then as much again in cheap ones.
  if (ranks.size() != 2) return;
  const std::int64_t begin = ranks.rank();
  EXPECT_EQ(share_events(ranks, std::vector<std::int64_t>{0, 30, 40, 50, 60}).begin, begin);
  EXPECT_EQ(share_matrices(ranks, std::vector{144, 100, 100, 100}).begin, begin);
  EXPECT_EQ(share_sensors(ranks, std::vector<std::int64_t>{144, 100, 100, 100}, 0, 1).begin, begin);
}

TEST_F(Ranks, AllThrowWhenOneFails) {
  const auto work = [&] {
    isokern::detail::require(ranks.rank() != ranks.size() - 1, "the last rank's own trouble");
    std::int64_t value = 1;
    ranks.sum({&value, 1});
  };
  EXPECT_THAT([&] { ranks.together([&] { ranks.together(work); }); },
              ThrowsMessage<InvalidArgument>(StrEq("the last rank's own trouble")));
  EXPECT_THAT(
      [&] { ranks.together([&] { throw std::runtime_error(std::to_string(ranks.rank())); }); },
      ThrowsMessage<std::runtime_error>(StrEq("0")));
  EXPECT_EQ(ranks.each(7), std::vector<std::int64_t>(ranks.size(), 7));
}

TEST_F(Ranks, AllThrowWhenOneGroupFails) {
  MPI_Comm half = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, ranks.rank() / 2, 0, &half);
  const Mpi group(half);
  MPI_Comm_free(&half);
  const auto work = [&] { isokern::detail::require(ranks.rank() != 0, "trouble in one group"); };
  EXPECT_THAT([&] { ranks.together([&] { group.together(work); }); },
              ThrowsMessage<InvalidArgument>(StrEq("trouble in one group")));
}

TEST_F(Ranks, RefuseARankOrCountThatCannotBe) {
  int value = 0;
  EXPECT_THROW(ranks.broadcast(std::span(&value, 1), ranks.size()), InvalidArgument);
  EXPECT_THROW(share_evenly(ranks, -1), InvalidArgument);
}

}  // namespace
}  // namespace isokern::distributed

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  testing::InitGoogleTest(&argc, argv);
  isokern::detail::initialize_quietly(1);
  const int failed = RUN_ALL_TESTS();
  Kokkos::finalize();
  MPI_Finalize();
  return failed;
}
