// What Kokkos' profiling hooks see of a call whose workspace and outputs have grown.

#include <gmock/gmock.h>

#include <isokern/gp/bank.hpp>
#include <isokern/linalg/factor.hpp>
#include <isokern/linalg/gaussian_forms.hpp>
#include <isokern/linalg/invert.hpp>
#include <isokern/pixel/association.hpp>
#include <isokern/pixel/doublets.hpp>
#include <isokern/sky/pair_counts.hpp>
#include <isokern/unweight/unweighter.hpp>

#include "support/backends.hpp"
#include "validation/generators/pixel.hpp"
#include "validation/generators/sky.hpp"
#include "validation/generators/unweight.hpp"

namespace isokern {
namespace {

using testing::IsEmpty;
namespace tools = Kokkos::Tools::Experimental;

/// The labels of what a call allocates, and of its fences that stop every instance.
std::vector<std::string> delays_of(const std::function<void()>& call) {
  static std::vector<std::string> labels;
  labels.clear();
  tools::set_allocate_data_callback([](auto, const char* label, const void*, std::uint64_t bytes) {
    // Kokkos reports 0 bytes of level-1 scratch for each CUDA team launch that wants none.
    if (bytes != 0) labels.emplace_back(label);
  });
  tools::set_begin_fence_callback([](const char* label, std::uint32_t device, std::uint64_t*) {
    constexpr std::uint32_t instance_bits = 0x1ffff;
    if ((device & instance_bits) == 0) labels.emplace_back(label);
  });
  call();
  tools::set_allocate_data_callback(nullptr);
  tools::set_begin_fence_callback(nullptr);
  return labels;
}

/// Two buffers that take turns have both grown after two calls.
std::vector<std::string> warm_delays_of(const std::function<void()>& call) {
  call();
  call();
  return delays_of(call);
}

ISOKERN_BACKEND_SUITE(WarmCall);

TYPED_TEST(WarmCall, TheHooksSeeAnAllocation) {
  EXPECT_THAT(delays_of([&] { allocate<int>(this->exec, "seen", 1); }), testing::Contains("seen"));
}

TEST(Hooks, SeeAGlobalFence) {
  if (detail::kokkos_version().starts_with("3.4")) GTEST_SKIP() << "this Kokkos reports no fences";
  EXPECT_THAT(delays_of([] { Kokkos::fence(); }), testing::Not(IsEmpty()));
}

TYPED_TEST(WarmCall, Sky) {
  const auto& exec = this->exec;
  const generators::SkyPoints drawn = generators::uniform_sky(3000, 1);
  const sky::Points<TypeParam> points{to_device(exec, drawn.ra), to_device(exec, drawn.dec),
                                      to_device(exec, drawn.ra)};
  const auto bins = sky::Bins::linear(0, 180, 720);
  const auto counts = allocate<std::int64_t>(exec, "counts", bins.size());
  sky::Catalogue<TypeParam> catalogue;
  const auto count = [&] {
    catalogue.assign(exec, points, this->workspace);
    sky::count_pairs(exec, catalogue, bins, {}, counts, this->workspace);
    sky::total_pairs(exec, catalogue, bins, {}, this->workspace);
  };
  EXPECT_THAT(warm_delays_of(count), IsEmpty());
}

TYPED_TEST(WarmCall, Pixel) {
  const auto& exec = this->exec;
  const generators::PixelEvents events = generators::BarrelCollisions{.particles = 200}.draw(2, 1);
  const pixel::Detector<TypeParam> detector(exec, generators::barrel());
  const auto digis = pixel::upload(exec, events.digis);
  const auto links = pixel::upload(exec, events.links);
  pixel::Clusters<TypeParam> clusters;
  pixel::Association<TypeParam> association;
  pixel::Hits<TypeParam> hits;
  pixel::Doublets<TypeParam> doublets;
  const auto chain = [&] {
    EXPECT_TRUE(pixel::find_clusters(exec, digis, detector, {}, clusters, this->workspace).ok());
    pixel::associate(exec, digis, clusters, links, association, this->workspace);
    pixel::find_hits(exec, digis, clusters, detector, {}, hits, this->workspace);
    pixel::find_doublets(exec, hits, generators::barrel_pairs(), {}, doublets, this->workspace);
  };
  EXPECT_THAT(warm_delays_of(chain), IsEmpty());
}

TYPED_TEST(WarmCall, Linalg) {
  const auto& exec = this->exec;
  const linalg::Sizes<TypeParam> sizes(exec, std::vector{3, 20, 70, 200});
  const auto numbers = [&](std::int64_t size) {
    return to_device(exec, generators::event_weights(size, {}, 1));
  };
  const auto matrices = numbers(sizes.entries());
  const auto vectors = numbers(sizes.rows());
  const auto out = numbers(sizes.entries());
  const auto means = numbers(sizes.count());
  const auto order = allocate<int>(exec, "order", sizes.rows());
  const auto status = allocate<linalg::Status>(exec, "status", sizes.count());
  const auto eliminate = [&] {
    linalg::invert<double>(exec, sizes, {matrices}, {}, {{out}, status}, this->workspace);
    linalg::factor<double>(exec, sizes, {matrices}, {}, {{out}, order, status}, this->workspace);
    linalg::gaussian_forms<double>(exec, sizes, {vectors, {matrices}}, {means, {}, status},
                                   this->workspace);
  };
  EXPECT_THAT(warm_delays_of(eliminate), IsEmpty());
}

TYPED_TEST(WarmCall, Gp) {
  const auto& exec = this->exec;
  const gp::Model model{gp::Kernel::rbf, 1, 1, 1, 0};
  gp::Bank<TypeParam> bank(exec, std::vector(3, model), {.reserve = 16});
  const std::vector<std::int64_t> sensors{2, 0};
  const auto numbers = to_device(exec, std::vector{1.0, 2.0});
  const auto predictions = allocate<gp::Prediction>(exec, "predictions", 2);
  const auto tick = [&] {
    bank.append(exec, sensors, numbers, numbers, this->workspace);
    bank.predict(exec, sensors, numbers, predictions, this->workspace);
  };
  EXPECT_THAT(warm_delays_of(tick), IsEmpty());
}

TYPED_TEST(WarmCall, GpWithAShortWindowAndSensorsThatTakeTurns) {
  gp::Bank<TypeParam> bank(this->exec, std::vector(2, gp::Model{.noise = 1}), {.window = 2});
  const auto number = to_device(this->exec, std::vector{1.0});
  const auto ticks = [&] {
    for (const std::int64_t sensor : {0, 1, 0, 1}) {
      bank.append(this->exec, {&sensor, 1}, number, number, this->workspace);
    }
  };
  EXPECT_THAT(warm_delays_of(ticks), IsEmpty());
}

TYPED_TEST(WarmCall, Unweight) {
  const std::vector<double> weights = generators::event_weights(100'000, {}, 1);
  const unweight::Options options{.rule = unweight::ExactCount{500}, .seed = 0};
  unweight::Unweighter<TypeParam> stream(this->exec, options);
  const auto unweight = [&] {
    stream.reset(options);
    stream.push({std::vector{unweight::on_host(weights)}});
    EXPECT_EQ(stream.finish().index.size(), 500U);
  };
  EXPECT_THAT(warm_delays_of(unweight), IsEmpty());
}

}  // namespace
}  // namespace isokern
