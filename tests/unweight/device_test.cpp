// What needs Kokkos in the caller: arrays on the device, and the schedule with two lanes.

#include <array>
#include <isokern/unweight/unweighter.hpp>

#include "support/backends.hpp"
#include "unweight/expect.hpp"
#include "unweight/src/stream.hpp"
#include "validation/generators/unweight.hpp"

#ifdef ISOKERN_HAS_FORTRAN
#include <isokern/c/core.h>

// In fixed_form.f.
extern "C" int keep_events(const char* backend, int length, int events,
                           const float* const* matrix_elements, const double* jacobians,
                           std::int64_t wanted, std::int64_t* index, double* weight);
extern "C" int check_small_cases();
#endif

namespace isokern::unweight {
namespace {

ISOKERN_BACKEND_SUITE(OnDevice);

constexpr generators::WeightModel signed_weights{1.5, 0.2, 0.1};

/// Matrix elements in float32 for the device, a second factor for the host, and their product.
struct Inputs {
  std::vector<float> matrix_elements;
  std::vector<double> densities;
  std::vector<double> weights;

  explicit Inputs(std::size_t size) : densities(generators::event_weights(size, {0.3}, 2)) {
    for (const double value : generators::event_weights(size, signed_weights, 1)) {
      matrix_elements.push_back(static_cast<float>(value));
      weights.push_back(matrix_elements.back() * densities[weights.size()] * 0.7);
    }
  }
};

TYPED_TEST(OnDevice, WeighsFactorsFromBothMemories) {
  const Inputs inputs(1000);
  const auto matrix_elements = to_device(this->exec, inputs.matrix_elements);
  const std::array factors = {on_device(matrix_elements), on_host(inputs.densities)};
  const auto weights = allocate<double>(this->exec, "weights", 1000);
  weigh(this->exec, {factors, 0.7}, weights, this->workspace);
  EXPECT_EQ(to_host(this->exec, weights), inputs.weights);
  EXPECT_THROW(weigh(this->exec, {factors}, Array<double, TypeParam>(), this->workspace),
               InvalidArgument);
}

TYPED_TEST(OnDevice, AStreamThatRanOutOfMemoryGivesNoFiguresUntilReset) {
  const std::vector<double> weights(100'000, 1);
  const std::array factors = {on_host(weights)};
  Unweighter<TypeParam> stream(this->exec, {.seed = 0});
  // The batch is in the sums by the time that its survivors are joined.
  Kokkos::Tools::Experimental::set_begin_parallel_for_callback(
      [](const char* label, std::uint32_t, std::uint64_t*) {
        if (std::string_view(label).ends_with("::join")) throw std::bad_alloc();
      });
  EXPECT_THROW(stream.push({factors}), std::bad_alloc);
  Kokkos::Tools::Experimental::set_begin_parallel_for_callback(nullptr);
  EXPECT_THROW(static_cast<void>(stream.statistics()), InvalidArgument);
  EXPECT_THROW(stream.push({factors}), InvalidArgument);
  stream.reset({.seed = 0});
  stream.push({factors});
  EXPECT_EQ(stream.statistics().cross_section(), 1);
}

TYPED_TEST(OnDevice, LeavesSurvivorsAndSampleThere) {
  const Inputs inputs(100'003);
  const auto matrix_elements = to_device(this->exec, inputs.matrix_elements);
  const std::array factors = {on_device(matrix_elements), on_host(inputs.densities)};
  Unweighter<TypeParam> stream(this->exec, {.seed = 0});
  for (const Rule& rule : test::sample_rules()) {
    stream.reset({rule, 3});
    const DeviceEvents<TypeParam> survivors = stream.push_on_device({factors, 0.7});
    EXPECT_EQ(to_host(this->exec, survivors.index),
              reference::unweight_at(inputs.weights, 3, survivors.threshold).index);
    const Sample sample = stream.finish();
    test::expect_two_pass(sample, inputs.weights, {rule, 3});
    const DeviceEvents<TypeParam> kept = stream.finish_on_device();
    EXPECT_EQ(to_host(this->exec, kept.index), sample.index);
    EXPECT_EQ(to_host(this->exec, kept.weight), sample.weight);
  }
  stream.reset({EarlyCut{0.5}, 3});
  const DeviceEvents<TypeParam> cut = stream.push_on_device({factors, 0.7});
  EXPECT_EQ(to_host(this->exec, cut.weight),
            reference::unweight_at(inputs.weights, 3, 0.5 * cut.largest).weight);
}

#ifdef ISOKERN_HAS_FORTRAN
template <class Exec>
void expect_sample_from_fortran() {
  constexpr int events = 40'000;
  constexpr int wanted = 500;
  const Inputs inputs(events);
  const auto matrix_elements = to_device(Exec(), inputs.matrix_elements);
  Exec().fence();
  const float* first = matrix_elements.data();
  const std::array vectors = {first, first + 16'384, first + 32'768};
  std::string name = Exec::name();
  for (char& c : name) c = static_cast<char>(std::tolower(c));
  std::vector<std::int64_t> index(wanted);
  std::vector<double> weight(wanted);
  EXPECT_EQ(keep_events(name.data(), static_cast<int>(name.size()), events, vectors.data(),
                        inputs.densities.data(), wanted, index.data(), weight.data()),
            0);
  reference::Unweighted expected = reference::unweight_to_count(inputs.weights, 3, wanted);
  for (std::int64_t& from_one : expected.index) ++from_one;
  EXPECT_EQ(index, expected.index) << name;
  EXPECT_EQ(weight, expected.weight) << name;
}

// One test, since isokern_finalize is final.
TEST(Fortran, UnweightsOnEveryBackendAndLeavesTheCallersKokkosRunning) {
#define ISOKERN_EXPECT_SAMPLE(Exec) expect_sample_from_fortran<Exec>();
  ISOKERN_FOR_EACH_BACKEND(ISOKERN_EXPECT_SAMPLE)
  EXPECT_EQ(check_small_cases(), 0);
  EXPECT_EQ(isokern_finalize(), ISOKERN_OK);
  EXPECT_TRUE(Kokkos::is_initialized());
}
#endif

// Costs a GPU a few milliseconds, and a host core many seconds.
#ifdef KOKKOS_ENABLE_CUDA
TEST(OnGpu, CountsPastTwoToThe31InBatchesOfSeveralSlices) {
  const Kokkos::Cuda exec;
  constexpr std::int64_t size = (1 << 26) + 1000;
  constexpr std::int64_t batches = 40;
  constexpr float usual = 0x1.fffffep0F;
  std::vector<float> host(size, usual);
  host.back() = -0x1p20F;
  const auto weights = to_device(exec, host);
  const std::array factors = {on_device(weights)};
  Unweighter<Kokkos::Cuda> stream(exec, {.seed = 0});
  const auto first = to_host(exec, stream.push_on_device({factors}).index);
  for (std::int64_t batch = 1; batch < batches; ++batch) stream.push_on_device({factors});
  const Sample sample = stream.finish();
  EXPECT_EQ(sample.statistics.nonzero, batches * size);
  EXPECT_EQ(sample.statistics.sum.value(), batches * ((size - 1) * double{usual} - 0x1p20));
  EXPECT_NEAR(sample.index.size(), batches * 129, 4 * std::sqrt(batches * 128));
  EXPECT_TRUE(std::equal(first.begin(), first.end(), sample.index.begin()));
  for (const std::int64_t index : sample.index) {
    ASSERT_GT(std::abs(host[index % size]) / reference::event_draw(0, index), 0x1p20);
  }
}
#endif

#ifdef KOKKOS_ENABLE_OPENMP
TEST(TwoLanes, GiveTheSameSample) {
  const Kokkos::OpenMP exec;
  ISOKERN_SKIP_WITHOUT_LANES(exec);
  const auto weights = generators::event_weights(4001, signed_weights, 4);
  for (const Rule& rule : test::sample_rules()) {
    detail::Stream<Kokkos::OpenMP, 2> stream(exec, {rule, 4});
    for (const auto batch : {std::span(weights).first(2501), std::span(weights).subspan(2501)}) {
      const std::array factors = {on_host(batch)};
      stream.push({factors}, {});
    }
    test::expect_two_pass(detail::to_sample(stream.partial()), weights, {rule, 4});
  }
}
#endif

}  // namespace
}  // namespace isokern::unweight
