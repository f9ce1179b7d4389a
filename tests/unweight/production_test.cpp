// Many channels, large files, and outputs that are mixed and split.

#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <numeric>
#include <set>

#include "files.hpp"
#include "runtime/src/event_files/permutation.hpp"
#include "support/program.hpp"
#include "validation/generators/unweight.hpp"

namespace isokern::event_files {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::ThrowsMessage;

std::vector<std::string> events_of(const std::string& text) {
  std::vector<std::string> events;
  for (std::size_t at = 0; (at = text.find("<event", at)) != std::string::npos; ++at) {
    events.push_back(text.substr(at, text.find("</event>", at) - at));
  }
  return events;
}

std::string bare(const std::string& text) {
  const std::size_t begin = text.find("<event");
  return text.substr(begin, text.rfind(closing) - begin);
}

std::set<std::string> names_in(const fs::path& folder) {
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder)) names.insert(entry.path().filename());
  return names;
}

TEST_F(Files, GiveOneResultHoweverThreadsShareThem) {
  const std::string text =
      text_of({.cycle = {{1}, {0}, {7, 1, "", " trials='4'"}, {-3}}, .events = 120});
  const std::size_t middle = text.find("<event", text.size() / 2);
  const auto with = [&](const std::string& part) { return std::string(text).insert(middle, part); };
  const std::string hidden = event("9") + event("9") + event("9");
  const std::string forms[] = {text,
                               bare(text),
                               replaced(text, "\n", "\r\n"),
                               replaced(text, "</event>\n", "</event>"),
                               replaced(text, "</event>\n", "</event>\n# note\n"),
                               replaced(text, "<header>\n", "<header>\n" + hidden),
                               with("<!--\n" + hidden + "</event>\n-->\n"),
                               text + "<!--\n" + hidden + "-->\n",
                               with(std::string(300, '\0')),
                               with(event("x")) + "<event>\n",
                               with(closing),
                               text.substr(0, middle + 20),
                               text.substr(0, middle)};
  request.input_norm = Norm::trials;
  const auto outcome = [&](const std::string& form) {
    const std::string verdict = refusal(form);
    return fmt::format("{} {} {}", verdict, verdict == "accepted" ? test::read_file(out) : "",
                       fmt::join(warnings, " "));
  };
  for (const std::string& form : forms) {
    for (const bool allow_truncated : {false, true}) {
      request.allow_truncated = allow_truncated;
      request.piece_bytes = 1 << 20;
      request.threads = 1;
      const std::string whole = outcome(form);
      for (const auto& [piece_bytes, threads] : {std::pair{37, 1}, {64, 3}, {1000, 2}}) {
        request.piece_bytes = piece_bytes;
        request.threads = threads;
        EXPECT_EQ(outcome(form), whole) << &form - forms << " in pieces of " << piece_bytes;
      }
    }
  }
}

TEST_F(Files, InPiecesAreStillComparedWithEachOther) {
  request.piece_bytes = 200;
  request.threads = 3;
  const std::string text = text_of({.cycle = {{1}, {3}}, .events = 100});
  EXPECT_THAT(refusal(text, text_of({.cycle = {{1}, {3}}, .events = 60})),
              HasSubstr("repeats events"));
  EXPECT_EQ(refusal(text, text_of({.cycle = {{1}, {3}}, .events = 60, .seed = 2})), "accepted");
  EXPECT_EQ(report.events_read, 160);
}

TEST(Permutation, PutsEachItemInEachPlaceEquallyOften) {
  constexpr int seeds = 6000;
  std::map<std::vector<std::int64_t>, int> orders;
  for (int seed = 0; seed < seeds; ++seed) {
    const Permutation shuffled(4, seed);
    ++orders[{shuffled(0), shuffled(1), shuffled(2), shuffled(3)}];
  }
  ASSERT_EQ(orders.size(), 24);
  double chi2 = 0;
  for (const auto& [order, count] : orders)
    chi2 += std::pow(count - seeds / 24.0, 2) / (seeds / 24.0);
  EXPECT_LT(chi2, 49.7);  // Exceeded once in a thousand, with 23 degrees of freedom.

  for (const std::int64_t count : {1, 255, 256, 257, 5000}) {
    std::vector<std::int64_t> items(count);
    std::iota(items.begin(), items.end(), 0);
    std::vector<std::int64_t> places(count);
    std::ranges::transform(items, places.begin(), Permutation(count, 1));
    std::ranges::sort(places);
    EXPECT_EQ(places, items);
  }
}

class Channels : public Files {
 protected:
  /// Process 1 has 30 pb and process 2 has 10, and all their events are kept.
  Channels() {
    request.combine = Combine::add;
    request.seed = 1;
  }

  std::vector<std::string> channels = {
      folder.write("a.lhe",
                   text_of({.cycle = {{30}}, .events = 1500, .processes = {"30 0.1 30 1"}})),
      folder.write(
          "b.lhe",
          text_of({.cycle = {{10, 2}}, .events = 500, .processes = {"10 0.1 10 2"}, .seed = 2}))};
};

TEST_F(Channels, AreShuffledAlikeInAnyMemory) {
  std::vector<std::string> in_order = events_of(run_on(channels));
  request.shuffle = true;
  const std::string text = run_on(channels);
  std::vector<std::string> mixed = events_of(text);
  ASSERT_EQ(mixed.size(), 2000);
  for (int first = 0; first < 2000; first += 400) {
    const auto second =
        std::count_if(mixed.begin() + first, mixed.begin() + first + 400,
                      [](const std::string& own) { return own.starts_with("<event>\n 1 2 "); });
    EXPECT_NEAR(second, 100, 35);
  }
  std::ranges::sort(in_order);
  std::ranges::sort(mixed);
  EXPECT_TRUE(mixed == in_order);

  request.piece_bytes = 100;  // The sort then holds 1,600 bytes.
  request.threads = 3;
  EXPECT_TRUE(run_on(channels) == text);
  request.seed = 2;
  EXPECT_FALSE(run_on(channels) == text);
}

TEST_F(Channels, AreSplitIntoFilesThatEachStandForAll) {
  request.shuffle = true;
  const std::vector<std::string> mixed = events_of(run_on(channels));
  fs::remove(out);
  request.shuffle = false;
  request.split = 600;
  run_on(channels);
  EXPECT_EQ(names_in(folder.path()),
            (std::set<std::string>{"a.lhe", "b.lhe", "out_0001.lhe", "out_0002.lhe", "out_0003.lhe",
                                   "out_0004.lhe"}));
  std::vector<std::string> joined;
  for (const std::string& path : report.outputs) {
    const std::vector<std::string> own = events_of(test::read_file(path));
    EXPECT_EQ(own.size(), path == report.outputs.back() ? 200 : 600);
    joined.insert(joined.end(), own.begin(), own.end());
  }
  EXPECT_TRUE(joined == mixed);

  const std::vector<std::string> parts = report.outputs;
  EXPECT_THAT([&] { run_on(parts); },
              ThrowsMessage<InvalidArgument>(HasSubstr("files of one --split")));
  request = {};
  run_on(parts);
  EXPECT_EQ(report.events_written, 2000);
  EXPECT_DOUBLE_EQ(report.from_events.value, 40);
}

TEST_F(Files, OfASplitEachGiveTheCrossSectionAndTheirOwnCount) {
  const std::string text = text_of({.cycle = {{1}, {2}, {21}},
                                    .events = 300,
                                    .processes = {"8 0.1 21 1"},
                                    .header = "300 = nevents\n"});
  request.events = 250;  // A third are overweights.
  request.split = 100;
  for (const Norm norm : {Norm::average, Norm::sum}) {
    request.norm = norm;
    run(text);
    ASSERT_GT(report.overweights, 0);
    ASSERT_EQ(report.outputs.size(), 3);
    for (const std::string& path : report.outputs) {
      const std::vector<double> weights = reference::read_with_hepmc3(path).weights;
      EXPECT_NEAR(norm == Norm::sum ? sum_of(weights) : mean_of(weights), 8, 1e-13);
      EXPECT_THAT(test::read_file(path), HasSubstr(fmt::format("\n{} = nevents", weights.size())));
    }
  }
}

TEST_F(Channels, LeaveNoFileOfASplitThatFails) {
  request.split = 600;
  const auto expect_refusal = [&](const std::string& cause) {
    const std::set<std::string> before = names_in(folder.path());
    EXPECT_THAT([&] { run_on(channels); }, ThrowsMessage<InvalidArgument>(HasSubstr(cause)));
    EXPECT_EQ(names_in(folder.path()), before);
  };
  const std::string old = folder.write("out_0001.lhe", "old");
  fs::create_directory(folder.path() / "out_0003.lhe");
  expect_refusal("cannot write");
  fs::remove(folder.path() / "out_0003.lhe");
  const std::string stale = folder.write("out_0005.lhe", "old");
  expect_refusal("out_0005.lhe would pass for one of the 4 new files");
  fs::remove(stale);
  EXPECT_EQ(test::read_file(old), "old");
  fs::rename(channels[0], old);
  channels[0] = old;
  expect_refusal("would replace an input");
}

TEST_F(Files, InAFolderAreFoundByNameOrContent) {
  request.combine = Combine::add;
  request.input_norm = Norm::sum;
  const fs::path run = folder.path() / "run";
  for (int k = 0; k < 300; ++k) {
    fs::create_directories(run / fmt::format("G{}", k));
    const std::string text = bare(text_of({.cycle = {{0.25}}, .events = 4, .seed = k}));
    folder.write(fmt::format("run/G{}/{}", k, k % 2 == 0 ? "events.lhe" : "events.dat"),
                 k % 3 == 0 ? "" : text);
    folder.write(fmt::format("run/G{}/log.txt", k), "wrote <event> blocks\n");
  }
  folder.write("run/.hidden.lhe", event("5"));
  folder.write("run/killed.lhe.part123.isokern", event("5"));
  fs::create_symlink("gone", run / "cuts.inc");
  folder.write("run/unstarted.lhe", opening("0") + closing);
  request.banner = folder.write("run/banner.txt", opening("200") + closing);
  run_on({run});
  EXPECT_EQ(report.inputs.size(), 200);
  EXPECT_EQ(report.from_events.value, 200);
  EXPECT_THAT(warnings, testing::ElementsAre(HasSubstr("and 48 more")));

  const auto expect_refusal = [&](const std::string& name, const std::string& text,
                                  const std::string& cause) {
    const std::string path = folder.write("run/" + name, text);
    EXPECT_THAT([&] { run_on({run}); }, ThrowsMessage<InvalidArgument>(HasSubstr(cause)));
    fs::remove(path);
  };
  expect_refusal("failed.lhe", opening("3"), "states a cross section of 3 pb, but has no event");
  expect_refusal("more.lhe.xz",
                 "\xFD"
                 "7zXZ",
                 "xz");
  out = run / "all.lhe";
  expect_refusal("all.lhe", event("1"), "would replace an input");
  fs::create_symlink("gone", run / "G300");
  expect_refusal("note", "", "G300: this link leads nowhere");
}

TEST_F(Channels, AreNotAddedToTheirOwnSum) {
  channels.push_back(folder.write("sum.lhe", run_on(channels)));
  EXPECT_THAT([&] { run_on(channels); },
              ThrowsMessage<InvalidArgument>(HasSubstr("repeats events")));
}

TEST_F(Files, TakeABannersHeaderButNotItsCrossSection) {
  const std::string events = bare(text_of({.cycle = {{4}, {4, 2}}}));
  request.input_norm = Norm::average;
  const std::string header = "<header>\n#  Integrated weight (pb) : 9\n</header>\n";
  for (const std::string& rest : {std::string(), closing, event("9") + closing}) {
    request.banner = folder.write("banner", opening("9", header) + rest);
    EXPECT_THAT(run(events), HasSubstr("Integrated weight (pb) : 4e+00\n</header>\n<init>\n 11 -11 "
                                       "45 45 0 0 0 0 4 2\n 2e+00 "));
    EXPECT_EQ(written().weights, std::vector<double>(20, 4));
    EXPECT_THAT(warnings, testing::ElementsAre(HasSubstr("the cross sections disagree")));
  }
  request.banner = folder.write("banner", "<init>\n11 -11 45 45 0 0 0 0 3 0\n</init>");
  EXPECT_THAT(run(file("4", {"4"})),
              HasSubstr("11 -11 45 45 0 0 0 0 4 1\n 4e+00 1e-03 4e+00 1\n</init>\n<event>"));
  EXPECT_THAT(refusal(replaced(file("4", {"4"}), "45 45", "50 50")), HasSubstr("its beams"));
  EXPECT_THAT(refusal(replaced(event("4"), "23 1 0 0 0 0 0 0 0", "11 -1 0 0 0 0 0 0 450")),
              HasSubstr("comes in with 450 GeV"));
  request.banner = folder.write("banner", "<LesHouchesEvents>\n" + header);
  EXPECT_THAT(refusal(events), HasSubstr("a banner needs the beams"));
}

TEST(UnweightCommand, GivesTheSameBytesOnAnyNumberOfThreads) {
  const test::TemporaryFolder folder;
  folder.write("in.lhe",
               generators::les_houches_text(generators::event_weights(4500, {.sigma = 0.2}, 2)));
  const auto outcome = test::run(folder, R"(set -e
      for threads in 1 3; do
        mkdir $threads
        for name in all.lhe.gz all.h5; do isokern unweight in.lhe -o $threads/$name --threads $threads; done
        isokern unweight in.lhe -o $threads/part.lhe.gz --events 2500 --split 1000 --threads $threads
      done
      diff -r 1 3
      # Of a gzip file, the few events that may be kept are set aside.
      for name in all.lhe.gz all.h5; do isokern unweight 3/$name -o $name.h5 --events 5; done
      isokern unweight in.lhe >plain && zcat 3/all.lhe.gz | cmp - plain
      ls 3)");
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_EQ(outcome.output,
            "all.h5\nall.lhe.gz\npart_0001.lhe.gz\npart_0002.lhe.gz\npart_0003.lhe.gz\n");
  EXPECT_THAT(test::run(folder, "isokern unweight in.lhe --split 10").errors,
              HasSubstr("give one with -o"));
}

}  // namespace
}  // namespace isokern::event_files
