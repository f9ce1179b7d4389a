// Every team launch that the library plans for a GPU, against the limits of each card.

// clang-format off
#include "stand_in_gpu.hpp"
// clang-format on

#include <gmock/gmock.h>

#include <isokern/gp/bank.hpp>
#include <isokern/linalg/factor.hpp>
#include <isokern/linalg/gaussian_forms.hpp>
#include <isokern/linalg/growing.hpp>
#include <isokern/linalg/invert.hpp>
#include <isokern/pixel/association.hpp>
#include <isokern/pixel/hit_table.hpp>
#include <isokern/pixel/module_ids.hpp>
#include <isokern/pixel/reconstruct.hpp>
#include <isokern/pixel/unpack.hpp>
#include <isokern/sky/bins.hpp>
#include <numeric>

#include "sky/src/gpu/schedule.hpp"
#include "sky/src/gpu/space_schedule.hpp"
#include "unweight/src/stream.hpp"

namespace isokern::test {
namespace {

using Exec = Kokkos::Serial;
using testing::IsEmpty;

/// The limits of a multiprocessor are those of the card's compute capability, as NVIDIA's libcu++
/// lists them in `arch_traits.h`.
struct Card {
  const char* name;
  int multiprocessors;
  int threads;
  int teams;
  std::size_t scratch_kib;
  std::size_t scratch_reserved_a_team;
};

constexpr Card v100{"V100", 80, 2048, 32, 96, 0};
constexpr Card t4{"T4", 40, 1024, 16, 64, 0};
constexpr Card a100{"A100", 108, 2048, 32, 164, 1024};
constexpr Card h100{"H100", 132, 2048, 32, 228, 1024};
constexpr Card cards[] = {v100,
                          t4,
                          a100,
                          {"RTX3050", 20, 1536, 16, 100, 1024},
                          {"RTX3090", 82, 1536, 16, 100, 1024},
                          {"L4", 58, 1536, 24, 100, 1024},
                          {"RTX4090", 128, 1536, 24, 100, 1024},
                          h100,
                          {"B200", 148, 2048, 32, 228, 1024},
                          {"RTX5090", 170, 1536, 32, 100, 1024}};

/// Why `card` or Kokkos would refuse `launch`; empty if neither would.
std::string refusal(const Card& card, const Launch& launch) {
  // These hold on all of the cards.
  constexpr int most_threads = 1024;
  constexpr int registers = 65536;
  constexpr int most_registers_a_thread = 256;
  constexpr std::size_t most_scratch = std::size_t{48} << 10;
  constexpr std::size_t most_argument_bytes = 4096;
  // Kokkos adds its policy to the arguments, and room for a reduction to the scratch.
  const std::size_t arguments = launch.argument_bytes + 256;
  const std::size_t scratch =
      launch.scratch_bytes + (launch.is_large ? 0 : sizeof(double) * (launch.threads + 3));

  if (launch.teams < 1 || launch.threads < 1 || launch.threads % 32 != 0) return "no whole warps";
  if (std::max(launch.threads, launch.most_threads) > most_threads) return "too many threads";
  if (arguments > most_argument_bytes) return "arguments too long";
  if (scratch > most_scratch && !launch.is_large) return "too much scratch";
  if (launch.most_threads == 0 && launch.threads * most_registers_a_thread > registers) {
    return "its registers have no bound";
  }
  if (launch.most_threads != 0 && launch.threads > launch.most_threads) return "beyond its bounds";
  const int resident = std::max(launch.least_teams, 1);
  if (resident > card.teams || resident * launch.most_threads > card.threads) {
    return "the threads of its resident teams do not fit";
  }
  if (resident * (scratch + card.scratch_reserved_a_team) > card.scratch_kib << 10) {
    return "the scratch of its resident teams does not fit";
  }
  return "";
}

/// That of the jobs being planned.
Schedule schedule = Schedule::tuned;

/// No kernel runs, so the values do not matter, and pages that are never touched cost nothing.
template <class T>
Array<T, Exec> unset(std::int64_t size) {
  return allocate<T>(Exec(), "unset", size);
}

void plan_sky() {
  sky::detail::Wide weights{};
  sky::detail::SphereJob job{};
  for (const std::int64_t tasks : {1, 1'000'000'000}) {
    job.whole = {0, tasks, 0, 1, 5};
    for (auto* sums : std::array<sky::detail::Wide*, 2>{nullptr, &weights}) {
      job.sums.weights = sums;
      for (const double deviation : {0, 1}) {
        job.geometry.grid.deviation = deviation;
        sky::detail::count_with_warps<32>(Exec(), job);
      }
      for (const int bins : {1, 100'000}) {
        job.sums.bins = bins;
        sky::detail::count_plainly(Exec(), job);
      }
    }
  }
}

void plan_space(const sky::Bins& bins) {
  using namespace sky::detail;
  Workspace<Exec> workspace;
  Wide weights{};
  const GroupBounds group{0, 4, {}};
  SpaceCount count{{}, bins, {&group, 1}, {&group, 1}};
  SpaceJob& job = count.job;
  job.first.level_start[1] = job.second.level_start[1] = group.end_leaf;
  job.geometry = make_geometry(bins, bins.edges().data(), false, false, 0);
  job.shares = 1;
  job.whole = {0, 1, 0, 1, 5};
  job.sums.bins = static_cast<int>(bins.size());
  count_plainly(Exec(), job);
  count_with_warps<32>(Exec(), count, workspace);
  job.sums.weights = &weights;
  count_with_warps<32>(Exec(), count, workspace);
  job.separation_scale = 1;
  count_with_warps<32>(Exec(), count, workspace);
}

void plan_pixel(std::int64_t events, std::int64_t digis_an_event, int modules) {
  const Exec exec;
  Workspace<Exec> workspace(schedule);
  std::vector<pixel::Module> geometry(modules);
  geometry.back().layer = 1;
  const pixel::Detector<Exec> detector(exec, geometry);
  const std::int64_t size = events * digis_an_event;
  pixel::Digis<Exec> digis{{},
                           unset<std::uint32_t>(size),
                           unset<std::uint16_t>(size),
                           unset<std::uint16_t>(size),
                           unset<std::uint32_t>(size)};
  for (std::int64_t k = 0; k <= events; ++k) digis.event_offsets.push_back(k * digis_an_event);
  pixel::Clusters<Exec> clusters;
  EXPECT_TRUE(pixel::find_clusters(exec, digis, detector, {}, clusters, workspace).ok());
  EXPECT_TRUE(
      pixel::find_duplicates(exec, digis, detector, {}, clusters.duplicates, workspace).ok());
  // With no modules it goes by the table, as it would after a lost bet.
  pixel::Duplicates<Exec> by_table;
  EXPECT_TRUE(
      pixel::find_duplicates(exec, digis, pixel::Detector<Exec>(0), {}, by_table, workspace).ok());
  clusters.module.resize(exec, 1);
  pixel::Hits<Exec> hits;
  pixel::find_hits(exec, digis, clusters, detector, {}, hits, workspace);

  // In place of the count that a kernel would leave.
  Workspace<Exec> zeroed(schedule);
  {
    detail::WorkspaceScope<Exec> scope(exec, zeroed);
    for (int array = 0; array < 8; ++array) scope.take_zeroed<std::int64_t>(1 << 17);
  }
  pixel::Doublets<Exec> doublets;
  const std::vector<pixel::LayerPair> pairs{{0, 1, 100, -1, 1, 1}};
  pixel::find_doublets(exec, hits, pairs, {}, doublets, zeroed);
  pixel::highest_module<std::uint32_t>(exec, digis.module, workspace);
  pixel::highest_module<std::uint64_t>(exec, unset<std::uint64_t>(size), workspace);
}

/// `reconstruct` bets on a batch so small, and so launches every stage whatever the kernels find.
void plan_tracks(int events, std::uint32_t words_a_block) {
  const Exec exec;
  Workspace<Exec> workspace(schedule);
  std::vector<pixel::Module> geometry(10);
  for (std::uint16_t layer = 0; layer < 10; ++layer) geometry[layer].layer = layer;
  pixel::RawTable table;
  for (int event = 0; event < events; ++event) {
    table.add(1200, std::vector<std::uint32_t>(words_a_block));
    table.end_event();
  }
  const pixel::Readout<Exec> readout(exec, std::vector{pixel::Chip{1200, 1, 1}}, nullptr, geometry);
  pixel::Unpacked<Exec> words;
  pixel::unpack(exec, pixel::upload(exec, table), readout, words);

  const pixel::Detector<Exec> detector(exec, geometry);
  pixel::ChainOptions options{{}, {}, pixel::cms_phase1_pairs(), {}, pixel::TrackOptions()};
  for (const bool size_cuts : {false, true}) {
    options.doublets.size_cuts.enabled = size_cuts;
    options.tracks.value().fit.max_hits = size_cuts ? 4 : 9;
    pixel::Reconstruction<Exec> out;
    EXPECT_TRUE(pixel::reconstruct(exec, words.digis(), detector, options, out, workspace).ok());
  }
}

template <class Real>
void plan_linalg(const linalg::Sizes<Exec>& sizes) {
  const Exec exec;
  Workspace<Exec> workspace(schedule);
  const auto values = unset<Real>(sizes.entries());
  const auto vectors = unset<Real>(sizes.rows());
  const auto status = unset<linalg::Status>(sizes.count());
  const linalg::Factors<Real, Exec> factors{{values}, unset<int>(sizes.rows()), status};
  for (const auto structure : {linalg::Structure::general, linalg::Structure::positive_definite}) {
    for (const auto method : {linalg::Method::automatic, linalg::Method::kokkos_kernels}) {
      linalg::invert<Real>(exec, sizes, {values}, {structure, method}, {{values}, status},
                           workspace);
    }
    linalg::factor<Real>(exec, sizes, {values}, structure, factors, workspace);
    const linalg::Matrices<Real, Exec> by_rows{values, {linalg::Layout::row_major}};
    linalg::invert<Real>(exec, sizes, by_rows, {structure}, {by_rows, status}, workspace);
    linalg::factor<Real>(exec, sizes, by_rows, structure, {by_rows, factors.row_order, status},
                         workspace);
  }
  linalg::solve<Real>(exec, sizes, factors, 1, {vectors});
  linalg::gaussian_forms<Real>(exec, sizes, {vectors, {values}},
                               {unset<Real>(sizes.count()), {}, status}, workspace);
}

template <class Real>
void plan_growing(int n) {
  const Exec exec;
  Workspace<Exec> workspace(schedule);
  linalg::GrowingMatrices<Real, Exec> growing(exec, 1);
  const std::vector<std::int64_t> only{0};
  // The second block makes the matrix move.
  for (const int size : {n / 2, n}) {
    const Kokkos::View<Real***, Exec> rows(unset<Real>(0).data(), 1, n / 2, size);
    growing.append(exec, only, rows, {}, workspace);
  }
  growing.gaussian_forms(exec, only, unset<Real>(n), {}, {}, {}, {}, unset<linalg::Status>(1),
                         workspace);
}

template <class Real>
void plan_views(int n) {
  const Exec exec;
  Workspace<Exec> workspace(schedule);
  const Kokkos::View<Real***, Kokkos::LayoutLeft, Exec> a(unset<Real>(0).data(), 64, n, n);
  linalg::cholesky(exec, a, a, unset<linalg::Status>(64), workspace);
}

void plan_gp(std::int64_t sensors, std::int64_t readings) {
  const Exec exec;
  Workspace<Exec> workspace(schedule);
  gp::Bank<Exec> bank(exec, std::vector<gp::Model>(sensors), {.window = readings - 1});
  for (const std::int64_t each : {readings, std::int64_t{1}}) {
    std::vector<std::int64_t> owners(sensors * each);
    for (std::size_t k = 0; k < owners.size(); ++k) owners[k] = std::int64_t(k) % sensors;
    const auto numbers = to_device(exec, std::vector<double>(owners.size()));
    const auto predictions = unset<gp::Prediction>(numbers.size());
    bank.append(exec, owners, numbers, numbers, predictions, workspace, [] {});
    bank.predict(exec, owners, numbers, predictions, workspace);
    bank.predict_means(exec, owners, numbers, unset<double>(numbers.size()), workspace);
  }
}

void plan_gp_state(std::int64_t readings) {
  const Exec exec;
  Workspace<Exec> workspace(schedule);
  const gp::BankState state{gp::Models(std::vector<gp::Model>(1)),
                            {.window = readings},
                            {0, readings},
                            std::vector<double>(readings),
                            std::vector<double>(readings),
                            {},
                            {1},
                            {0, 1}};
  static_cast<void>(gp::Bank<Exec>(exec, state, workspace).state(exec, workspace));
}

void plan_unweight(std::int64_t events) {
  const Exec exec;
  Workspace<Exec> workspace(schedule);
  detail::Pool<Exec, 32> pool(exec, workspace);
  pool.reset(1);
  detail::Product product;
  product.append(unset<double>(1).data(), unweight::Precision::float64);
  // The host reads what the last kernel of each step leaves, so it must stop short of that.
  const auto until = [](const char* label, const auto& step) {
    stand_in().stop_at = label;
    EXPECT_THROW(step(), Stopped) << label;
    stand_in().stop_at.clear();
  };
  until(events <= 4096 && schedule == Schedule::tuned ? "isokern::unweight::compact"
                                                      : "isokern::unweight::join",
        [&] { pool.admit({product, 0, 0, events}, {0, 1}, {}); });
  until("isokern::unweight::select::count",
        [&] { detail::select_by_key(exec, {}, events + 4096, 1, 0, workspace); });
}

/// Jobs from the smallest to those that take the most scratch and threads.
void plan_jobs() {
  plan_sky();
  for (const int size : {1, 200, 1000}) {
    const std::vector<double> edges = sky::linear_edges(0, 200, size);
    for (const auto& bins :
         {sky::Bins::r(edges), sky::Bins::smu(edges, size), sky::Bins::rppi(edges, edges)})
      plan_space(bins);
  }
  for (const int modules : {1, 8191, 8192}) plan_pixel(1, 1000, modules);
  plan_pixel(300, 1000, 27);
  plan_pixel(1, 300'000, 27);
  plan_tracks(1, 100'000);
  plan_tracks(50, 4);
  std::vector<int> sizes(260);
  std::iota(sizes.begin(), sizes.end(), 1);
  sizes.insert(sizes.end(), {1024, 2048, 4096, 4097});
  plan_linalg<float>({Exec(), sizes});
  plan_linalg<double>({Exec(), sizes});
  for (const int size : sizes) {
    plan_linalg<float>({2, size});
    plan_linalg<double>({2, size});
  }
  // At 2688 and 5376 rows the buffers fill the scratch.
  for (const int n : {2, 300, 2688, 5376, 5378}) {
    plan_growing<float>(n);
    plan_growing<double>(n);
  }
  for (const int n : {4, 100, 1024}) {
    plan_views<float>(n);
    plan_views<double>(n);
    plan_linalg<float>({n == 1024 ? 300 : 5000, n});
    plan_linalg<double>({n == 1024 ? 300 : 5000, n});
  }
  for (const int readings : {2, 15, 31, 255, 2048, 2049, 8192}) plan_gp(1, readings);
  for (const int readings : {2, 2048, 2049}) plan_gp_state(readings);
  for (const int readings : {2, 15, 31}) plan_gp(20'000, readings);
  for (const int events : {1, 4096, 1 << 22}) plan_unweight(events);
}

std::vector<Launch> launches_on(const Card& card) {
  stand_in().multiprocessors = card.multiprocessors;
  stand_in().threads_a_multiprocessor = card.threads;
  stand_in().large_scratch = (card.scratch_kib << 10) - card.scratch_reserved_a_team;
  for (const Schedule each : {Schedule::tuned, Schedule::plain}) {
    schedule = each;
    plan_jobs();
  }
  return std::exchange(stand_in().launches, {});
}

class EveryLaunch : public testing::TestWithParam<Card> {};
INSTANTIATE_TEST_SUITE_P(On, EveryLaunch, testing::ValuesIn(cards),
                         [](const auto& card) { return card.param.name; });

TEST_P(EveryLaunch, IsWithinTheCardsLimits) {
  std::set<std::string> refused;
  std::set<std::string> never_launched = stand_in().compiled_kernels;
  EXPECT_GT(never_launched.size(), 50U);
  for (const Launch& launch : launches_on(GetParam())) {
    never_launched.erase(launch.kernel);
    const std::string reason = refusal(GetParam(), launch);
    if (!reason.empty()) refused.insert(launch.label + ": " + reason);
  }
  EXPECT_THAT(refused, IsEmpty());
  EXPECT_THAT(never_launched, IsEmpty()) << "add a job to launches_on that reaches these";
}

TEST(Refusal, FindsBoundsThatOnlyALargeCardMeets) {
  const Launch much_scratch{"", "", 1, 64, 36'000, 0, 64, 6};
  EXPECT_EQ(refusal(h100, much_scratch), "");
  EXPECT_EQ(refusal(a100, much_scratch), "the scratch of its resident teams does not fit");
  const Launch many_threads{"", "", 1, 128, 0, 0, 128, 10};
  EXPECT_EQ(refusal(v100, many_threads), "");
  EXPECT_EQ(refusal(t4, many_threads), "the threads of its resident teams do not fit");
  EXPECT_EQ(refusal(h100, {"", "", 1, 512, 0, 0, 0, 0}), "its registers have no bound");
}

}  // namespace
}  // namespace isokern::test

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  Kokkos::initialize(isokern::detail::quiet_settings(1, 0));
  const int status = RUN_ALL_TESTS();
  Kokkos::finalize();
  return status;
}
