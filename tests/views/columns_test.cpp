// The families whose arguments are columns, given Views with gaps.

#include <gmock/gmock.h>

#include <isokern/gp/bank.hpp>
#include <isokern/pixel/association.hpp>
#include <isokern/pixel/hit_table.hpp>
#include <isokern/pixel/module_ids.hpp>
#include <isokern/pixel/reconstruct.hpp>
#include <isokern/sky/pair_counts.hpp>
#include <isokern/unweight/unweighter.hpp>

#include "support/backends.hpp"

namespace isokern {
namespace {

using testing::ElementsAre;

/// `values` as the middle column of a table of three.
template <class T, class Exec>
auto with_gaps(const Exec& exec, const std::vector<T>& values) {
  const Kokkos::View<T**, Kokkos::LayoutRight, Exec> table("table", values.size(), 3);
  std::vector<T> rows(3 * values.size());
  for (std::size_t k = 0; k < values.size(); ++k) rows[3 * k + 1] = values[k];
  detail::upload(exec, rows, table);
  return Kokkos::subview(table, Kokkos::ALL, 1);
}

ISOKERN_BACKEND_SUITE(Columns);

TYPED_TEST(Columns, Sky) {
  const auto& exec = this->exec;
  const sky::Points<TypeParam> points{with_gaps<double>(exec, {5, 5, 5}),
                                      with_gaps<double>(exec, {0, 0.5, 2}),
                                      with_gaps<double>(exec, {2, 3, 7})};
  const sky::Catalogue<TypeParam> catalogue(exec, points, this->workspace);
  const sky::Bins bins({0, 1, 3});
  const auto counts = with_gaps<std::int64_t>(exec, {-1, -1});
  sky::count_pairs(exec, catalogue, bins, {}, counts, this->workspace);
  EXPECT_THAT(to_host(exec, counts), ElementsAre(1, 2));
  EXPECT_EQ(sky::total_pairs(exec, catalogue, bins, {}, this->workspace).weight(1), 2 * 7 + 3 * 7);
}

TYPED_TEST(Columns, Pixel) {
  const auto& exec = this->exec;
  constexpr std::uint64_t far = std::uint64_t{1} << 60;
  const auto modules = with_gaps<std::uint32_t>(exec, {9, 9, 9});
  pixel::number_modules<std::uint64_t>(exec, with_gaps<std::uint64_t>(exec, {4, far}),
                                       with_gaps<std::uint64_t>(exec, {4, 4, far}), modules);
  const auto rows = with_gaps<std::uint16_t>(exec, {1, 2, 8});
  const pixel::Digis<TypeParam> digis{
      {0, 3}, modules, rows, rows, with_gaps<std::uint32_t>(exec, {10, 30, 5})};
  const pixel::Links<TypeParam> links{
      {0, 3}, modules, rows, rows, with_gaps<std::uint64_t>(exec, {6, 6, 7})};
  const pixel::Detector<TypeParam> detector(exec, std::vector<pixel::Module>(2));
  pixel::Clusters<TypeParam> clusters;
  pixel::Hits<TypeParam> hits;
  pixel::Association<TypeParam> association;
  ASSERT_TRUE(pixel::find_clusters(exec, digis, detector, {}, clusters, this->workspace).ok());
  pixel::find_hits(exec, digis, clusters, detector, {}, hits, this->workspace);
  pixel::associate(exec, digis, clusters, links, association, this->workspace);
  EXPECT_THAT(to_host(exec, clusters.charge), ElementsAre(40, 5));
  EXPECT_THAT(to_host(exec, hits.local_x), ElementsAre(2.25, 8.5));
  EXPECT_THAT(to_host(exec, association.leaders),
              ElementsAre(pixel::Leaders{6, 0, 2, 0}, pixel::Leaders{7, 0, 1, 0}));
}

TYPED_TEST(Columns, Tracks) {
  const auto& exec = this->exec;
  // Three modules across the x axis, whose pixel (7, 7) lies on it.
  std::vector<pixel::Module> modules;
  for (std::uint16_t layer = 0; layer < 3; ++layer) {
    const pixel::Axis axis{.origin = -7.5};
    modules.push_back({layer, axis, axis, 0, {3.0 + layer, 0, 2}, {0, 1, 0}, {0, 0, 1}, {1, 0, 0}});
  }
  const pixel::Detector<TypeParam> detector(exec, modules);
  const auto numbers = with_gaps<std::uint32_t>(exec, {2, 0, 1});
  const auto sevens = with_gaps<std::uint16_t>(exec, {7, 7, 7});
  const pixel::Digis<TypeParam> digis{
      {0, 3}, numbers, sevens, sevens, with_gaps<std::uint32_t>(exec, {1, 1, 1})};
  const pixel::ChainOptions options{
      {}, {}, {{0, 1, 9, -9, 9, 9}, {1, 2, 9, -9, 9, 9}}, {}, pixel::TrackOptions()};
  pixel::Reconstruction<TypeParam> out;
  out.expected.bets_on_cpu = true;
  ASSERT_TRUE(pixel::reconstruct(exec, digis, detector, options, out, this->workspace).ok());
  EXPECT_THAT(to_host(exec, out.tracks.fit),
              ElementsAre(testing::Field(&pixel::TrackFit::z0, testing::DoubleNear(2, 1e-9))));

  pixel::MeasuredHits<TypeParam> measured;
  measured.event_offsets = {0, 3};
  measured.module = numbers;
  measured.x = with_gaps<float>(exec, {5, 3, 4});
  measured.y = with_gaps<float>(exec, {1, 2, 3});
  measured.z = with_gaps<float>(exec, {6, 7, 8});
  measured.length = with_gaps<std::int16_t>(exec, {10, 20, 30});
  pixel::order_hits(exec, measured, detector, {}, out.hits, this->workspace);
  EXPECT_THAT(to_host(exec, out.hits.y), ElementsAre(2, 3, 1));
  EXPECT_THAT(to_host(exec, out.hits.length), ElementsAre(20, 30, 10));
}

TYPED_TEST(Columns, Gp) {
  const auto& exec = this->exec;
  gp::Bank<TypeParam> bank(exec, std::vector(2, gp::Model{gp::Kernel::rbf, 3, 1, 1, 0}),
                           {.dimensions = 2});
  // Sensor 1 reads at (0, 500) and sensor 0 at (1000, 0).
  const Kokkos::View<double**, Kokkos::LayoutLeft, TypeParam> inputs("inputs", 2, 2);
  detail::upload(exec, std::vector{0.0, 1000.0, 500.0, 0.0}, inputs);
  const auto sensors = with_gaps<std::int64_t>(exec, {1, 0});
  bank.append(exec, sensors, inputs, with_gaps<double>(exec, {4, 8}), this->workspace);
  const auto predictions = with_gaps(exec, std::vector<gp::Prediction>(2));
  bank.predict(exec, sensors, with_gaps<double>(exec, {0, 500, 1000, 0}), predictions,
               this->workspace);
  const auto found = to_host(exec, predictions);
  EXPECT_THAT((std::vector{found[0].mean, found[1].mean}), ElementsAre(3, 6));
}

TYPED_TEST(Columns, Unweight) {
  const auto& exec = this->exec;
  unweight::Unweighter<TypeParam> stream(exec, {unweight::FixedThreshold{1}, 1});
  const unweight::Survivors found =
      stream.push(with_gaps<double>(exec, {2, 0, -3}),
                  with_gaps<float>(Kokkos::DefaultHostExecutionSpace(), {5, 6, 7}));
  EXPECT_THAT(std::vector(found.weight.begin(), found.weight.end()), ElementsAre(10, -21));
}

#if defined(KOKKOS_ENABLE_CUDA) && defined(KOKKOS_ENABLE_SERIAL)
TEST(AFactor, InAGpusMemoryIsRefusedOnAHost) {
  unweight::Unweighter<Kokkos::Serial> stream({}, {.seed = 1});
  EXPECT_THROW(stream.push(with_gaps<double>(Kokkos::Cuda(), {1})), InvalidArgument);
}
#endif

}  // namespace
}  // namespace isokern
