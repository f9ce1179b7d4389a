// The cases of `isokern validate`, whose digests are recorded, from wherever a caller may stand.

#include <gmock/gmock.h>
#include <omp.h>
#include <sys/wait.h>
#include <unistd.h>

#include <future>
#include <isokern/unweight/unweighter.hpp>
#include <numeric>

#include "support/backends.hpp"
#include "support/program.hpp"
#include "validation/cases/family.hpp"

namespace isokern {
namespace {

using testing::IsEmpty;
using Names = std::vector<std::string>;

/// The cases that give another digest than the recorded one.
Names wrong_cases(runtime::Backend backend) {
  Names wrong;
  for (const cases::Family& family : cases::families()) {
    for (const cases::Validation& validation : family.validations()) {
      if (validation.run(backend).digest.value() != validation.recorded_digest) {
        wrong.push_back(family.name + " " + validation.name);
      }
    }
  }
  return wrong;
}

class Caller : public testing::TestWithParam<runtime::Backend> {};
INSTANTIATE_TEST_SUITE_P(On, Caller, testing::ValuesIn(runtime::backends()),
                         [](const auto& backend) { return std::string(name(backend.param)); });

TEST_P(Caller, HasSeveralThreadsAtOnce) {
  auto other = std::async(std::launch::async, wrong_cases, GetParam());
  EXPECT_THAT(wrong_cases(GetParam()), IsEmpty());
  EXPECT_THAT(other.get(), IsEmpty());
}

TEST_P(Caller, IsInsideItsOwnOpenMpRegion) {
  std::array<Names, 2> wrong{Names{"not run"}, Names{"not run"}};
#pragma omp parallel for num_threads(2)
  for (Names& own : wrong) own = wrong_cases(GetParam());
  EXPECT_THAT(wrong, testing::Each(IsEmpty()));
}

TEST(Caller, LeavesOpenMpFewerThreadsThanKokkosStartedWith) {
  const int levels = omp_get_max_active_levels();
  omp_set_max_active_levels(0);
  EXPECT_THAT(wrong_cases(runtime::Backend{runtime::Space::openmp}), IsEmpty());
  omp_set_max_active_levels(levels);
}

/// The sum of the indices that a stream keeps, from many short launches.
template <class Exec>
std::int64_t kept_indices() {
  std::vector<double> weights(20'000);
  for (std::size_t k = 0; k < weights.size(); ++k) weights[k] = static_cast<double>(1 + k % 1000);
  unweight::Unweighter<Exec> stream(Exec(), {.rule = unweight::ExactCount{100}, .seed = 1});
  for (int batch = 0; batch < 20; ++batch) stream.push({std::vector{unweight::on_host(weights)}});
  const auto index = stream.finish().index;
  return std::reduce(index.begin(), index.end());
}

ISOKERN_BACKEND_SUITE(StreamOnEachThread);

TYPED_TEST(StreamOnEachThread, KeepsWhatOneAloneDoes) {
  const std::int64_t alone = kept_indices<TypeParam>();
  const auto wrong_runs = [=] {
    int wrong = 0;
    for (int run = 0; run < 30; ++run) wrong += kept_indices<TypeParam>() != alone ? 1 : 0;
    return wrong;
  };
  std::array<std::future<int>, 4> threads;
  for (auto& thread : threads) thread = std::async(std::launch::async, wrong_runs);
  for (auto& thread : threads) EXPECT_EQ(thread.get(), 0);
}

// A child cannot use CUDA, in which Kokkos waits whenever it frees memory.
#ifndef KOKKOS_ENABLE_CUDA
TEST(Caller, IsTheChildOfAFork) {
  const std::int64_t in_parent = kept_indices<Kokkos::OpenMP>();
  const pid_t child = fork();
  if (child == 0) {
    alarm(300);
    const bool right = kept_indices<Kokkos::OpenMP>() == in_parent &&
                       wrong_cases(runtime::Backend{runtime::Space::openmp}).empty();
    detail::finalize_kokkos();
    _exit(right ? 0 : 1);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}
#endif

class OpenMpSetting : public testing::TestWithParam<const char*> {};
INSTANTIATE_TEST_SUITE_P(Of, OpenMpSetting,
                         testing::Values("OMP_DYNAMIC=true isokern validate --threads 64",
                                         "OMP_THREAD_LIMIT=1 isokern validate --threads 2",
                                         "OMP_THREAD_LIMIT=3 OMP_NUM_THREADS=8,2 isokern validate",
                                         "OMP_MAX_ACTIVE_LEVELS=0 isokern validate --threads 2",
                                         "OMP_STACKSIZE=32K isokern validate --threads 2",
                                         "KOKKOS_NUM_THREADS=3 OMP_THREAD_LIMIT=2 isokern validate",
                                         "KOKKOS_NUM_THREADS=3 isokern validate --threads 2",
                                         "isokern validate --threads 600",
                                         "OMP_NUM_THREADS=768 isokern validate"));

TEST_P(OpenMpSetting, GivesTheRecordedBits) {
  const test::Outcome outcome =
      test::run(test::TemporaryFolder(), GetParam() + std::string(" --backend openmp"));
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_THAT(outcome.errors, testing::HasSubstr("failures: 0"));
}

}  // namespace
}  // namespace isokern
