// What Kokkos' profiling hooks see of a call whose workspace and outputs have grown.

#include <gmock/gmock.h>

#include <isokern/gp/bank.hpp>
#include <isokern/linalg/factor.hpp>
#include <isokern/linalg/gaussian_forms.hpp>
#include <isokern/linalg/growing.hpp>
#include <isokern/linalg/invert.hpp>
#include <isokern/pixel/association.hpp>
#include <isokern/pixel/hit_table.hpp>
#include <isokern/pixel/reconstruct.hpp>
#include <isokern/pixel/unpack.hpp>
#include <isokern/sky/pair_counts.hpp>
#include <isokern/unweight/unweighter.hpp>

#include "support/backends.hpp"
#include "validation/generators/pixel.hpp"
#include "validation/generators/raw.hpp"
#include "validation/generators/sky.hpp"
#include "validation/generators/unweight.hpp"

namespace isokern {
namespace {

using testing::IsEmpty;
namespace tools = Kokkos::Tools::Experimental;

/// What the hooks have seen that a library should not do.
struct Faults {
  static inline std::vector<std::string> seen;
  static inline std::uint32_t own_instance = 0;
  static inline int kernels = 0;
  /// A batch of mixed sizes also uses a second instance, which is ordered with the caller's.
  static inline bool may_overlap = false;

  static void check_label(const char* label) {
    if (!std::string_view(label).starts_with("isokern::"))
      seen.push_back(std::string("label: ") + label);
  }

  static void kernel(const char* label, std::uint32_t instance, std::uint64_t* /*id*/) {
    ++kernels;
    // Kokkos fills device memory with a kernel of its own.
    if (!std::string_view(label).starts_with("Kokkos::ViewFill")) check_label(label);
    if (instance != own_instance && !may_overlap)
      seen.push_back(std::string("other instance: ") + label);
  }

  static void allocation(Kokkos::Tools::SpaceHandle /*space*/, const char* label,
                         const void* /*data*/, std::uint64_t bytes) {
    // Kokkos reports 0 bytes of level-1 scratch for each CUDA team launch that wants none.
    if (bytes != 0) seen.push_back(std::string("allocation: ") + label);
  }

  static void fence(const char* label, std::uint32_t device, std::uint64_t* /*id*/) {
    constexpr std::uint32_t instance_bits = 0x1ffff;
    // Unless a tool declines it, Kokkos fences before it reports a kernel.
    if (std::string_view(label).starts_with("Kokkos::Tools")) return;
    if ((device & instance_bits) == 0) seen.push_back(std::string("global fence: ") + label);
  }

  static void watch(bool on) {
    tools::set_allocate_data_callback(on ? allocation : nullptr);
    tools::set_begin_fence_callback(on ? fence : nullptr);
    tools::set_begin_parallel_for_callback(on ? kernel : nullptr);
    tools::set_begin_parallel_scan_callback(on ? kernel : nullptr);
    tools::set_begin_parallel_reduce_callback(on ? kernel : nullptr);
    tools::set_push_region_callback(on ? check_label : nullptr);
  }
};

/// The call's allocations, its fences that stop every instance, and its kernels that lack the
/// library's prefix or run on another instance than `exec`.
template <class Exec>
std::vector<std::string> faults_of(const Exec& exec, const std::function<void()>& call) {
  Faults::seen.clear();
  Faults::kernels = 0;
  Faults::own_instance = tools::device_id(exec);
  Faults::watch(true);
  call();
  Faults::watch(false);
  return Faults::seen;
}

/// Two buffers that take turns have both grown after two calls.
template <class Exec>
std::vector<std::string> warm_faults_of(const Exec& exec, const std::function<void()>& call) {
  call();
  call();
  std::vector<std::string> faults = faults_of(exec, call);
  if (Faults::kernels == 0) faults.emplace_back("no kernel was seen");
  return faults;
}

/// On a GPU its instance is not the default one.
template <class Exec>
class WarmCall : public test::BackendTest<Exec> {
 public:
  void SetUp() override {
    ISOKERN_IF_CUDA(if constexpr (detail::is_gpu<Exec>) this->exec =
                        detail::Gpu<Exec>::another_instance(Exec());)
  }

  /// Runs `test` with each schedule.
  void with_each_schedule(const std::function<void()>& test) {
    for (const Schedule schedule : {Schedule::tuned, Schedule::plain}) {
      SCOPED_TRACE(schedule == Schedule::plain ? "plain" : "tuned");
      this->workspace = Workspace<Exec>(schedule);
      test();
    }
  }
  void expect_no_fault(const std::function<void()>& call) {
    with_each_schedule([&] { EXPECT_THAT(warm_faults_of(this->exec, call), IsEmpty()); });
  }
};
TYPED_TEST_SUITE(WarmCall, test::Backends, test::BackendName);

struct Nothing {
  KOKKOS_FUNCTION void operator()(int /*i*/) const {}
};

TYPED_TEST(WarmCall, TheHooksSeeALabelAndAnotherInstance) {
  const auto faults = faults_of(this->exec, [] {
    Kokkos::parallel_for("bare", Kokkos::RangePolicy<TypeParam>(0, 1), Nothing{});
  });
  EXPECT_THAT(faults, testing::Contains("label: bare"));
  // Kokkos 3.4 does not tell its hooks the instance.
  if (detail::is_gpu<TypeParam> && KOKKOS_VERSION >= 30500) {
    EXPECT_THAT(faults, testing::Contains("other instance: bare"));
  }
}

TYPED_TEST(WarmCall, TheHooksSeeAnAllocation) {
  EXPECT_THAT(faults_of(this->exec, [&] { allocate<int>(this->exec, "seen", 1); }),
              testing::Contains("allocation: seen"));
}

TEST(Hooks, SeeAGlobalFence) {
  if (detail::kokkos_version().starts_with("3.4")) GTEST_SKIP() << "this Kokkos reports no fences";
  EXPECT_THAT(faults_of(Kokkos::DefaultExecutionSpace(), [] { Kokkos::fence(); }),
              testing::Not(IsEmpty()));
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
  this->expect_no_fault(count);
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
  this->expect_no_fault(chain);
}

TYPED_TEST(WarmCall, Tracks) {
  const auto& exec = this->exec;
  const auto modules = generators::barrel();
  const generators::RawSample sample = generators::RawEncoder().encode(
      generators::BarrelCollisions{.particles = 200}.draw(2, 1).digis, modules, 1);
  const pixel::Detector<TypeParam> detector(exec, modules);
  const pixel::Readout<TypeParam> readout(exec, sample.chips, &sample.gains, modules);
  const auto raw = pixel::upload(exec, sample.raw);
  const pixel::ChainOptions options{{}, {}, generators::barrel_pairs(), {}, pixel::TrackOptions()};
  pixel::Unpacked<TypeParam> words;
  pixel::Reconstruction<TypeParam> out;
  for (const bool bets : {false, true}) {
    out.expected.bets_on_cpu = bets;
    this->expect_no_fault([&] {
      pixel::unpack(exec, raw, readout, words);
      EXPECT_TRUE(
          pixel::reconstruct(exec, words.digis(), detector, options, out, this->workspace).ok());
    });
  }

  const auto event_offsets = to_host(exec, out.clusters.module_offsets);
  pixel::MeasuredHits<TypeParam> measured;
  measured.event_offsets = {0, event_offsets[modules.size()], event_offsets.back()};
  measured.module = out.hits.module.view();
  measured.x = out.hits.x.view();
  measured.y = out.hits.y.view();
  measured.z = out.hits.z.view();
  pixel::Hits<TypeParam> hits;
  this->expect_no_fault([&] {
    auto& room = this->workspace;
    pixel::order_hits(exec, measured, detector, {}, hits, room);
    pixel::find_doublets(exec, hits, options.pairs, {}, out.doublets, room);
    pixel::connect_doublets(exec, hits, out.doublets, {}, out.connections, room);
    pixel::apply_fishbone(exec, hits, out.doublets, {}, out.connections, room);
    pixel::find_ntuplets(exec, hits, out.doublets, out.connections, {}, out.tracks, room);
    pixel::fit_tracks(exec, hits, detector, {}, out.tracks, room);
    pixel::select_tracks(exec, hits, out.doublets, {}, out.tracks, room);
  });
  EXPECT_GT(out.tracks.count(), 200);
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
  Faults::may_overlap = true;
  this->expect_no_fault(eliminate);
  Faults::may_overlap = false;
}

TYPED_TEST(WarmCall, GrowingMatrices) {
  const auto& exec = this->exec;
  linalg::GrowingMatrices<double, TypeParam> growing(exec, 3);
  const std::vector<std::int64_t> list{2, 0, 2};
  const auto rows = to_device(exec, std::vector{2.0, 3.0, 1.0, 4.0});
  const auto a = to_device(exec, std::vector(5, 1.0));
  const auto status = allocate<linalg::Status>(exec, "status", 3);
  this->expect_no_fault([&] {
    growing.append(exec, list, rows, {}, this->workspace);
    growing.gaussian_forms(exec, list, a, a, {}, {}, {}, status, this->workspace);
    growing.clear(list);
  });
}

TYPED_TEST(WarmCall, LinalgOnViews) {
  for (const int n : {8, 40, 200}) {
    const Kokkos::View<double***, Kokkos::LayoutLeft, TypeParam> a("a", 5, n, n);
    const Kokkos::View<int**, Kokkos::LayoutLeft, TypeParam> order("order", 5, n);
    const Kokkos::View<linalg::Status*, TypeParam> status("status", 5);
    Kokkos::fence();
    this->expect_no_fault([&] {
      linalg::invert(this->exec, a, a, status, this->workspace);
      linalg::cholesky(this->exec, a, a, status, this->workspace);
      linalg::solve(this->exec, a, order, Kokkos::subview(a, Kokkos::ALL, Kokkos::ALL, 0),
                    this->workspace);
    });
    Kokkos::fence();
  }
}

TYPED_TEST(WarmCall, Gp) {
  const auto& exec = this->exec;
  const gp::Model dense{gp::Kernel::rbf, 1, 1, 1, 0};
  const gp::Model filtered{gp::Kernel::matern32, 1, 1, 1, 0};
  gp::Bank<TypeParam> bank(exec, std::vector{dense, dense, filtered}, {.reserve = 16});
  const std::vector<std::int64_t> sensors{2, 0};
  const auto numbers = to_device(exec, std::vector{1.0, 2.0});
  const auto predictions = allocate<gp::Prediction>(exec, "predictions", 2);
  const auto tick = [&] {
    bank.append(exec, sensors, numbers, numbers, this->workspace);
    bank.predict(exec, sensors, numbers, predictions, this->workspace);
  };
  this->expect_no_fault(tick);
}

TYPED_TEST(WarmCall, GpWithAShortWindowAndSensorsThatTakeTurns) {
  gp::Bank<TypeParam> bank(this->exec, std::vector(2, gp::Model{.noise = 1}), {.window = 2});
  const auto number = to_device(this->exec, std::vector{1.0});
  const auto ticks = [&] {
    for (const std::int64_t sensor : {0, 1, 0, 1}) {
      bank.append(this->exec, {&sensor, 1}, number, number, this->workspace);
    }
  };
  this->expect_no_fault(ticks);
}

TYPED_TEST(WarmCall, Unweight) {
  const std::vector<double> weights = generators::event_weights(100'000, {}, 1);
  const unweight::Options options{.rule = unweight::ExactCount{500}, .seed = 0};
  this->with_each_schedule([&] {
    unweight::Unweighter<TypeParam> stream(this->exec, options, this->workspace.schedule());
    const auto unweight = [&] {
      stream.reset(options);
      stream.push({std::vector{unweight::on_host(weights)}});
      EXPECT_EQ(stream.finish().index.size(), 500U);
    };
    EXPECT_THAT(warm_faults_of(this->exec, unweight), IsEmpty());
  });
}

}  // namespace
}  // namespace isokern
