// The cross section that an input has, and that its output must keep.

#include <cmath>

#include "files.hpp"
#include "validation/generators/unweight.hpp"

namespace isokern::event_files {
namespace {

using testing::AllOf;
using testing::AnyOf;
using testing::Contains;
using testing::DoubleEq;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::vector<double> magnitudes(std::vector<double> weights) {
  for (double& weight : weights) weight = std::abs(weight);
  return weights;
}

TEST_F(Files, OfEqualWeightsKeepThemForAnyCountAndSeed) {
  request.events = 10;
  for (std::uint64_t seed = 0; seed < 5; ++seed) {
    request.seed = seed;
    run(text_of({.cycle = {{10}}, .events = 100, .processes = {"10 0.01 10 1"}}));
    EXPECT_THAT(written().weights, Each(10));
    EXPECT_EQ(report.from_written.error, 0);
    run(text_of({.cycle = {{5}, {-5}}, .processes = {"0 0 5 1"}}));
    EXPECT_THAT(written().weights, Each(AnyOf(5, -5)));
  }
}

TEST_F(Files, KeepTheMeanMagnitudeUnderEveryRule) {
  const auto weights = generators::event_weights(2000, {.negative = 0.2, .zero = 0.1}, 3);
  const std::string text = generators::les_houches_text(weights);
  const double expected = mean_of(magnitudes(weights));
  std::vector<Request> rules(3);
  rules[1].events = 300;
  rules[2].max_overweight = 0.1;
  for (const Request& rule : rules) {
    request = rule;
    run(text);
    EXPECT_NEAR(mean_of(magnitudes(written().weights)) / expected, 1, 1e-14);
    request.norm = Norm::sum;
    run(text);
    EXPECT_NEAR(sum_of(magnitudes(written().weights)) / expected, 1, 1e-14);
  }
}

TEST_F(Files, OfBothSignsScatterAsTheSummarySays) {
  const std::string text = generators::les_houches_text(
      generators::event_weights(400, {.sigma = 0.5, .negative = 0.2}, 4));
  for (const bool rescale : {true, false}) {
    request.rescale = rescale;
    std::vector<double> squared_pulls;
    for (std::uint64_t seed = 0; seed < 200; ++seed) {
      request.seed = seed;
      const double mean = mean_of(numbers_after(run(text), "<event>\n 6 1 "));
      squared_pulls.push_back(
          std::pow((mean - report.from_events.value) / report.from_written.error, 2));
    }
    EXPECT_NEAR(mean_of(squared_pulls), 1, 0.3);  // Its standard error is 0.1.
  }
}

TEST_F(Files, OfSeparateJobsDoNotShareTheirRandomNumbers) {
  // Each job's second event has half the first one's weight, and so is kept by half the jobs.
  int kept = 0;
  for (int job = 0; job < 200; ++job) {
    run(text_of({.cycle = {{2}, {1}}, .events = 2, .seed = job}));
    kept += report.events_written == 2 ? 1 : 0;
  }
  EXPECT_NEAR(kept, 100, 28);  // Four standard deviations.
}

TEST_F(Files, ReportASeedThatGivesTheSameOutput) {
  const std::string text = text_of({.cycle = {{1}, {2}, {3}}, .events = 300});
  const std::string output = run(text);
  request.seed = report.seed;
  EXPECT_EQ(run(text), output);
  request.seed = report.seed + 1;
  EXPECT_NE(run(text), output);
}

TEST_F(Files, WhoseHeaderAShowerTakesStateTheEventsCrossSectionThere) {
  for (const Norm norm : {Norm::sum, Norm::unit}) {
    request.norm = norm;
    run(text_of({.cycle = {{8}, {12}}, .strategy = 4, .processes = {"9 0.5 12 1"}}));
    EXPECT_EQ(written().strategy, 3);
    EXPECT_THAT(written().cross_sections, ElementsAre(DoubleEq(10)));
    EXPECT_EQ(report.from_header.value_or(CrossSection()).value, 9);
    run(text_of({.cycle = {{10}, {10}, {10}, {-10}}, .processes = {"4.5 0.1 10 1"}}));
    EXPECT_EQ(written().strategy, -2);
    EXPECT_THAT(written().cross_sections, ElementsAre(DoubleEq(5)));
  }
  EXPECT_THAT(refusal(text_of({.cycle = {{5}, {-5}}})), HasSubstr("--norm average"));
}

TEST_F(Files, OfStrategyOneAddTheMeansOfTheirProcesses) {
  RunText text{.cycle = {{10, 1}, {15, 2}, {30, 2}, {45, 2}}, .events = 40, .strategy = 1};
  for (const auto& lines :
       {std::vector<std::string>{"0 0 20 1", "0 0 60 2"}, {"10 1 20 1", "30 1 60 2"}}) {
    text.processes = lines;
    run(text_of(text));
    EXPECT_THAT(written().weights, Each(DoubleEq(40)));
    EXPECT_THAT(written().cross_sections, ElementsAre(DoubleEq(10), DoubleEq(30)));
    EXPECT_EQ(report.inputs.at(0).norm, Norm::process_average);
  }
}

TEST_F(Files, OfStrategyTwoScaleEachProcessToItsOwnXsecup) {
  for (const std::optional<Norm> norm : {std::optional<Norm>(), {Norm::unit}}) {
    request.input_norm = norm;
    const std::string output = run(text_of({.cycle = {{1, 1}, {1000, 2}, {1000, 2}, {1000, 2}},
                                            .events = 40,
                                            .strategy = 2,
                                            .processes = {"10 0.1 2 1", "30 0.1 2000 2"}}));
    EXPECT_EQ(numbers_after(output, "<event>\n 1 1 ").size(), 10);
    EXPECT_EQ(numbers_after(output, "<event>\n 1 2 ").size(), 30);
    EXPECT_THAT(written().weights, Each(DoubleEq(40)));
  }
}

TEST_F(Files, OfStrategyTwoFollowXsecupEvenIfTheirMeanWeightGivesItsSum) {
  const std::string output = run(text_of({.cycle = {{40, 1}, {40, 2}},
                                          .events = 600,
                                          .strategy = 2,
                                          .processes = {"10 0.1 40 1", "30 0.1 40 2"}}));
  EXPECT_NEAR(numbers_after(output, "<event>\n 1 1 ").size(), 100,
              33);  // Four standard deviations.
  EXPECT_EQ(numbers_after(output, "<event>\n 1 2 ").size(), 300);
}

TEST_F(Files, WithTrialsAreDividedByThemAndWrittenAsOneTrialAnEvent) {
  for (const std::string name : {"trials", "ntries"}) {
    // An event that does not say took one trial.
    const Entry late{.weight = 10, .attributes = " " + name + "=\"7\""};
    for (const std::string line : {"-1 -1 1 1", "2.5 0.1 10 1"}) {
      const std::string output = run(text_of({.cycle = {{10}, late}, .processes = {line}}));
      EXPECT_THAT(written().weights, Each(2.5));
      EXPECT_THAT(numbers_after(output, name + "=\""), AllOf(testing::SizeIs(10), Each(1)));
      EXPECT_THAT(warnings, IsEmpty());
      run(output);
      EXPECT_EQ(report.from_events.value, 2.5);
    }
  }
  const std::string output = run(
      text_of({.cycle = {{10}}, .header = "<xsecinfo neve='20' ntries='80' totxsec='2.5'/>\n"}));
  EXPECT_THAT(written().weights, Each(2.5));
  EXPECT_THAT(numbers_after(output, "ntries='"), ElementsAre(20));
}

TEST_F(Files, TheScatterOfTrialsIsPartOfTheError) {
  const auto after = [](const std::string& trials) {
    return replaced(event("8"), "<event>", "<event trials=\"" + trials + "\">");
  };
  run(opening("0") + after("1") + after("3") + closing);
  EXPECT_DOUBLE_EQ(report.from_events.value, 4);
  EXPECT_DOUBLE_EQ(report.from_events.error, 2);  // The trials' mean is 2 +- 1.
}

TEST_F(Files, EqualWeightsThatMissXsecupGetAWarning) {
  run(replaced(file("1000", {"5", "5"}), " 4 1\n", " 3 1\n"));
  EXPECT_THAT(warnings, Contains(HasSubstr("--input-norm sum")));
}

TEST_F(Files, ThatHoldPartOfARunWhoseWeightsSumToXsecupKeepAllOfIt) {
  const std::string part =
      text_of({.cycle = {{0.1}}, .events = 70, .processes = {"10 0.01 0.1 1"}});
  run(part);
  EXPECT_THAT(written().weights, Each(DoubleEq(10)));
  request.allow_truncated = true;
  request.input_norm = Norm::sum;
  EXPECT_THAT(refusal(part.substr(0, part.size() - 40)), HasSubstr("--input-norm unit"));
}

TEST_F(Files, OfStrategyMinusTwoScaleEachProcessWhateverItsSigns) {
  RunText text{.cycle = {{-10, 1}, {10, 1}, {10, 1}, {10, 1}, {30, 2}, {30, 2}},
               .events = 60,
               .strategy = -2,
               .processes = {"30 0.3 10 1", "10 0.1 30 2"}};
  request.events = 60;
  request.norm = Norm::sum;
  const std::string output = run(text_of(text));
  EXPECT_NEAR(sum_of(numbers_after(output, "<event>\n 1 1 ")), 30, 1e-12);
  EXPECT_NEAR(sum_of(numbers_after(output, "<event>\n 1 2 ")), 10, 1e-12);

  text.cycle[1].weight = text.cycle[2].weight = -10;
  EXPECT_THAT(refusal(text_of(text)), HasSubstr("the weights of process 1 sum to -200"));
  // The one event of a rare process may have the other sign by chance.
  text.cycle.assign(60, {1, 1});
  text.cycle.back() = {-1, 2};
  text.processes = {"57 1 1 1", "1 1 1 2"};
  run(text_of(text));
  EXPECT_NEAR(sum_of(written().weights), 58, 1e-12);
}

TEST_F(Files, OfStrategyMinusThreeHaveXsecupAsTheirSignedCrossSection) {
  run(text_of({.cycle = {{1}, {1}, {1}, {-1}}, .strategy = -3, .processes = {"30 0.3 1 1"}}));
  EXPECT_THAT(magnitudes(written().weights), Each(DoubleEq(60)));
  EXPECT_DOUBLE_EQ(mean_of(written().weights), 30);
}

TEST_F(Files, HaveOneSeedWhateverTheirLineEnds) {
  const std::string text = generators::les_houches_text(generators::event_weights(1500, {}, 5));
  run(text);
  const std::uint64_t seed = report.seed;
  run(replaced(text, "\n", "\r\n"));
  EXPECT_EQ(report.seed, seed);
}

}  // namespace
}  // namespace isokern::event_files
