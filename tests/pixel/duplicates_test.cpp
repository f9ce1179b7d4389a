// The quick ways of `find_duplicates` hand over to the hash table when in doubt. One that always
// did so would give right answers, so these tests also watch which way a call went.

#include <gmock/gmock.h>

#include <isokern/pixel/clusters.hpp>
#include <map>
#include <numeric>
#include <random>

#include "support/backends.hpp"
#include "support/knobs.hpp"

namespace isokern::pixel {
namespace {

using enum DuplicatePolicy;

struct Answer {
  std::vector<std::uint8_t> keep;
  std::vector<Repeats> repeats;
};

/// The digis of `left_out` count as invalid.
Answer naive_answer(const DigiTable& digis, std::int64_t modules, DuplicatePolicy policy,
                    std::int64_t left_out = -1) {
  Answer answer{std::vector<std::uint8_t>(digis.size()),
                std::vector<Repeats>(digis.events() * modules)};
  std::map<std::array<std::int64_t, 3>, std::vector<std::int64_t>> on_pixel;
  for (std::int64_t event = 0; event < digis.events(); ++event) {
    for (auto k = digis.event_offsets[event]; k < digis.event_offsets[event + 1]; ++k) {
      if (digis.module[k] == invalid_module || k == left_out) continue;
      on_pixel[{event * modules + digis.module[k], digis.row[k], digis.col[k]}].push_back(k);
    }
  }
  for (const auto& [pixel, copies] : on_pixel) {
    std::int64_t kept = policy == keep_last ? copies.back() : copies.front();
    if (policy == max) kept = std::ranges::max(copies, {}, [&](auto k) { return digis.charge[k]; });
    answer.keep[kept] = copies.size() == 1 || policy != drop_all;
    if (copies.size() == 1) continue;
    answer.repeats[pixel[0]].pixels += 1;
    answer.repeats[pixel[0]].digis += copies.size();
  }
  return answer;
}

constexpr int modules = 70;

/// They have 3 to 300 rows and columns.
std::vector<Module> unequal_modules() {
  std::vector<Module> all(modules);
  for (int id = 0; id < modules; ++id) {
    all[id].rows.pixels = static_cast<std::uint16_t>(id % 3 == 0 ? 3 + id : 300);
    all[id].cols.pixels = static_cast<std::uint16_t>(id % 4 == 0 ? 3 + id / 2 : 300 - id);
  }
  return all;
}

/// Events whose modules come in any order, with runs and gaps of invalid digis of any length.
DigiTable random_events(std::mt19937& random, int events) {
  const auto length = [&](std::uint32_t rarity) {
    return random() % rarity == 0 ? random() % 6000 : random() % (random() % 2 == 0 ? 4 : 60);
  };
  const std::vector<Module> geometry = unequal_modules();
  std::vector<std::uint32_t> ids(modules);
  std::iota(ids.begin(), ids.end(), 0);
  DigiTable digis;
  const auto add_gap = [&](std::uint32_t rarity) {
    if (random() % rarity != 0) return;
    for (auto left = length(40); left > 0; --left) digis.add(invalid_module, 0xffff, 1, 9);
  };
  for (int event = 0; event < events; ++event) {
    std::ranges::shuffle(ids, random);
    add_gap(3);
    for (const std::uint32_t id :
         std::span(ids).first(random() % 4 == 0 ? 0 : random() % modules)) {
      for (auto left = length(25); left > 0; --left) {
        digis.add(id, random() % geometry[id].rows.pixels, random() % geometry[id].cols.pixels,
                  random() % 3);
        add_gap(500);
      }
      add_gap(5);
    }
    digis.end_event();
  }
  return digis;
}

bool used_table = false;

void note_launch(const char* label, std::uint32_t /*device*/, std::uint64_t* /*id*/) {
  used_table |= std::string_view(label).ends_with("::label");
}

template <class Exec>
class FindDuplicates : public testing::Test {
 public:
  /// Calls `check()` under each schedule, and with teams of two threads and little scratch.
  template <class Check>
  void each_way(const Check& check) {
    for (const auto& [schedule, knobs] :
         {std::pair<Schedule, isokern::detail::TestKnobs>{Schedule::tuned, {}},
          {Schedule::plain, {}},
          {Schedule::plain, {.team_threads = 2}},
          {Schedule::plain, {.team_threads = 2, .scratch_bytes = 1024}}}) {
      SCOPED_TRACE(testing::Message() << "plain " << (schedule == Schedule::plain) << ", threads "
                                      << knobs.team_threads << ", scratch " << knobs.scratch_bytes);
      const test::Knobs in_force(knobs);
      workspace = Workspace<Exec>(schedule);
      check();
    }
  }

  /// Returns whether the table was used.
  bool expect(const Answer& answer, const Digis<Exec>& digis, const Detector<Exec>& with,
              DuplicatePolicy policy, Status status = {}) {
    used_table = false;
    Kokkos::Tools::Experimental::set_begin_parallel_for_callback(note_launch);
    EXPECT_EQ(find_duplicates(exec, digis, with, policy, found, workspace), status);
    Kokkos::Tools::Experimental::set_begin_parallel_for_callback(nullptr);
    EXPECT_EQ(to_host(exec, found.keep), answer.keep);
    EXPECT_EQ(to_host(exec, found.repeats), answer.repeats);
    return used_table;
  }

  Exec exec;
  Workspace<Exec> workspace;
  Detector<Exec> detector{exec, unequal_modules()};
  Duplicates<Exec> found;  ///< Always the same, so each call finds the last one's counts there.
};
TYPED_TEST_SUITE(FindDuplicates, test::Backends, test::BackendName);

TYPED_TEST(FindDuplicates, SettlesModulesThatAreTogetherWithoutTheTable) {
  std::mt19937 random(1);
  for (const int events : {0, 1, 1, 1, 4, 4, 4}) {
    const DigiTable table = random_events(random, events);
    const auto digis = upload(this->exec, table);
    for (const DuplicatePolicy policy : {drop_all, keep_first, keep_last, sum, max}) {
      const Answer answer = naive_answer(table, modules, policy);
      this->each_way([&] { EXPECT_FALSE(this->expect(answer, digis, this->detector, policy)); });
    }
  }
}

TYPED_TEST(FindDuplicates, ForgetsTheCountsOfEarlierCalls) {
  std::mt19937 random(2);
  this->each_way([&] {
    for (int call = 0; call < 12; ++call) {
      const DigiTable table = random_events(random, 1);
      // The last few, and then the first again.
      if (call == 6) this->found.claims.calls = 0x7fffffff - 2;
      EXPECT_FALSE(this->expect(naive_answer(table, modules, sum), upload(this->exec, table),
                                this->detector, sum));
    }
  });
}

TYPED_TEST(FindDuplicates, ReadsColumnsThatStartAnywhere) {
  std::mt19937 random(3);
  const DigiTable table = random_events(random, 3);
  const auto shifted = [&](auto column) {
    column.insert(column.begin(), 0);
    return Kokkos::subview(to_device(this->exec, column), std::pair(std::size_t{1}, column.size()));
  };
  const Digis<TypeParam> digis{table.event_offsets, shifted(table.module), shifted(table.row),
                               shifted(table.col), shifted(table.charge)};
  const Answer answer = naive_answer(table, modules, max);
  this->each_way([&] { EXPECT_FALSE(this->expect(answer, digis, this->detector, max)); });
}

TYPED_TEST(FindDuplicates, TakesModulesOfAnySize) {
  DigiTable table;
  for (int k = 0; k < 5000; ++k) table.add(k / 3000, 65534 - k % 7, k % 701 * 93, k % 5);
  table.end_event();
  const auto digis = upload(this->exec, table);
  const Answer answer = naive_answer(table, 2, keep_last);
  this->each_way([&] {
    this->expect(answer, digis, Detector<TypeParam>(2), keep_last);
    this->expect(answer, digis, {this->exec, std::vector<Module>(2)}, keep_last);
  });
}

TYPED_TEST(FindDuplicates, HandsAModuleWithTwoRunsToTheTable) {
  std::mt19937 random(4);
  for (const int between : {1, 5, 20'000}) {
    DigiTable table;
    table.add(1, 2, 2, 0);
    for (int k = 0; k < between; ++k) table.add(2, random() % 300, random() % 200, 0);
    table.add(1, 2, 2, 0);
    table.end_event();
    const auto digis = upload(this->exec, table);
    const Answer answer = naive_answer(table, modules, drop_all);
    this->each_way([&] { EXPECT_TRUE(this->expect(answer, digis, this->detector, drop_all)); });
  }
}

TYPED_TEST(FindDuplicates, NamesAFaultyDigiWhereverItIs) {
  std::mt19937 random(5);
  const DigiTable sound = random_events(random, 3);
  const std::vector<Module> geometry = unequal_modules();
  for (int trial = 0; trial < 6;) {
    DigiTable table = sound;
    const auto digi = static_cast<std::int64_t>(random() % table.size());
    if (table.module[digi] == invalid_module) continue;
    const Module& module = geometry[table.module[digi]];
    const int what = trial++ % 3;
    if (what == 0) table.row[digi] = module.rows.pixels;
    if (what == 1) table.col[digi] = module.cols.pixels;
    if (what == 2) table.module[digi] = modules;
    const Status status{what == 2 ? Fault::unknown_module : Fault::outside_module, digi};
    const Answer answer = naive_answer(table, modules, keep_first, digi);
    const auto digis = upload(this->exec, table);
    this->each_way([&] { this->expect(answer, digis, this->detector, keep_first, status); });
  }
}

}  // namespace
}  // namespace isokern::pixel
