// An event's further weights.

#include <fmt/ranges.h>

#include <cmath>
#include <iterator>
#include <sstream>

#include "files.hpp"

namespace isokern::event_files {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

constexpr const char* forms[] = {"<wgt id='up'>", "<weights>", "<weight name='up'>"};

std::string element(const std::string& tag, double value) {
  return fmt::format("{} {} </{}>\n", tag, value, tag.substr(1, tag.find_first_of(" >") - 1));
}

/// Events of the given weights, each with the variation `constant` + `ratio` w.
std::string varied(const std::string& tag, const std::vector<double>& weights, double ratio,
                   double constant = 0) {
  RunText text{.events = 40};
  for (const double weight : weights)
    text.cycle.push_back({weight, 1, element(tag, constant + ratio * weight)});
  return text_of(text);
}

void expect_ratio(const std::vector<double>& variations, const std::vector<double>& weights,
                  double ratio, double tolerance) {
  ASSERT_EQ(variations.size(), weights.size());
  ASSERT_FALSE(weights.empty());
  for (std::size_t k = 0; k < weights.size(); ++k)
    EXPECT_NEAR(variations[k] / weights[k], ratio, tolerance);
}

TEST_F(Files, KeepEachVariationsRatioToXwgtup) {
  request.norm = Norm::sum;
  for (const std::string tag : forms) {
    for (const auto& weights :
         {std::vector{0.4, 1.0, 2.2}, {0.85}, {50}, {1e7, -1e7}, {1e-6, 3e-6}}) {
      for (const double ratio : {1.0003, 1.2, 0.3}) {
        SCOPED_TRACE(fmt::format("{} {} x {}", tag, ratio, weights.front()));
        const std::string output = run(varied(tag, weights, ratio));
        expect_ratio(numbers_after(output, tag), written().weights, ratio, 1e-14);
      }
    }
  }
}

TEST_F(Files, CopyListsThatArePlainlyRelativeAndMatrixElements) {
  request.norm = Norm::sum;
  for (const std::string tag : {forms[1], forms[2]}) {
    for (const auto& weights : {std::vector{0.4, 1.0, 2.2}, {50}, {1.5, -1.5}, {1e-6}}) {
      for (const double factor : {1.0, 1.2}) {
        const std::string output = run(varied(tag, weights, 0, factor));
        EXPECT_THAT(numbers_after(output, tag), AllOf(Contains(factor), Each(factor)));
      }
    }
  }
  const std::string tag = "<weight name='sqme_prc'>";
  EXPECT_THAT(numbers_after(run(varied(tag, {1}, 0, 0.15)), tag),
              AllOf(Contains(0.15), Each(0.15)));
}

TEST_F(Files, KeepTheirFactorsThroughUnitWeights) {
  for (const std::string tag : {forms[1], forms[2]}) {
    request.norm = Norm::unit;
    const std::string unit = run(varied(tag, {40, 50, 60}, 0, 1.2));
    request.norm = Norm::average;
    EXPECT_THAT(numbers_after(run(unit), tag), AllOf(Contains(1.2), Each(1.2))) << tag;
  }
}

TEST_F(Files, OfPowhegKeepTheRatiosOfAListThatDoesNotQuiteStartWithXwgtup) {
  ISOKERN_SKIP_WITHOUT_DATA("lhe_merge");
  request.norm = Norm::sum;
  const std::string output = run_on({data_path("lhe_merge/powheg_hvq_weights.lhe.gz")});
  expect_ratio(numbers_after(output, "<weights>"), written().weights, 1, 3e-4);
}

TEST_F(Files, WhoseEventsOfWeightZeroHoldPartOfAVariationAreRefused) {
  for (const std::string tag : forms) {
    request.allow_zero_nominal = false;
    EXPECT_THAT(refusal(varied(tag, {0, 10}, 0, 10)), HasSubstr("--allow-zero-nominal"));
    EXPECT_EQ(refusal(varied(tag, {0, 10}, 1.1)), "accepted");
    request.allow_zero_nominal = true;
    run(varied(tag, {0, 10}, 0, 10));
    EXPECT_THAT(written().weights, Each(5));
  }
  request.allow_zero_nominal = false;
  EXPECT_EQ(refusal(varied("<weights>", {0, 10}, 0, 1)), "accepted");
}

TEST_F(Files, WhoseWeightIdsChangeAreRefused) {
  const std::string a = element("<wgt id='a'>", 11);
  const std::string b = element("<wgt id='b'>", 11);
  const auto changing = [](const std::string& first, const std::string& later) {
    return text_of({.cycle = {{10, 1, first}, {10, 1, later}}, .seed = 2});
  };
  const auto refused = HasSubstr("weight ids change within the file");
  EXPECT_THAT(refusal(text_of({.cycle = {{10, 1, a + b}}}), changing(a + b, a)), refused);
  EXPECT_THAT(refusal(changing(a, "")), refused);
  EXPECT_THAT(refusal(changing("", a)), refused);
  EXPECT_THAT(refusal(changing("<weights> 11 9 </weights>\n", "<weights> 11 </weights>\n")),
              refused);
  EXPECT_THAT(refusal(varied("<weights>", {10}, 1.1), text_of({.cycle = {{10}}, .seed = 2})),
              HasSubstr("<weights> hold 0"));
  EXPECT_EQ(refusal(changing(a + b, b + a)), "accepted");
}

/// A channel of one weight, whose events all list `values`.
std::string listing(double weight, const std::vector<double>& values, int seed = 1) {
  const std::string list = fmt::format("<weights> {} </weights>\n", fmt::join(values, " "));
  return text_of({.cycle = {{weight, 1, list}}, .seed = seed});
}

std::vector<double> first_list(const std::string& output) {
  std::istringstream list(output.substr(output.find("<weights>") + 9));
  return {std::istream_iterator<double>(list), {}};
}

TEST_F(Files, ScaleAListThatHoldsXwgtupHoweverNearOneItLies) {
  request.input_norm = Norm::sum;  // The weights are multiplied by 20.
  const auto expect_scaled = [&](double weight, const std::vector<double>& values) {
    expect_ratio(first_list(run(listing(weight, values))), values, 20, 1e-13);
    EXPECT_THAT(report.factors, IsEmpty());
  };
  expect_scaled(3, {3, 1.35, 1.2});
  expect_scaled(2, {2, 1, 4});
  expect_scaled(20, {1.1, 0.9, 20});
  expect_scaled(3, {1.35, 1.2});  // Not plainly factors.
  EXPECT_THAT(first_list(run(listing(3, {1, 1.35, 1.2}))), ElementsAre(1, 1.35, 1.2));
  EXPECT_THAT(report.factors, ElementsAre("<weights>"));
}

TEST_F(Files, JudgeEachNamedWeightAlone) {
  request.norm = Norm::sum;
  const std::string a = "<weight name='a'>";
  const std::string b = "<weight name='b'>";
  RunText text;
  for (const double w : {5, 20, 45})
    text.cycle.push_back({w, 1, element(a, 1.2 * w) + element(b, 1)});
  std::string output = run(text_of(text));
  expect_ratio(numbers_after(output, a), written().weights, 1.2, 1e-14);
  EXPECT_THAT(numbers_after(output, b), Each(1));
  EXPECT_THAT(report.factors, ElementsAre("b"));

  // Where XWGTUP is constant, the nominal one of a family shows what the others are.
  output = run(text_of({.cycle = {{20, 1, element(a, 20) + element(b, 1)}}}));
  expect_ratio(numbers_after(output, b), written().weights, 0.05, 1e-14);
  output = run(text_of({.cycle = {{1.7, 1, element(a, 1) + element(b, 1.2)}}}));
  EXPECT_THAT(numbers_after(output, b), Each(1.2));
}

TEST_F(Files, ThatAreAddedGiveTheirListsOneMeaning) {
  request.combine = Combine::add;
  std::string output = run(listing(3, {3, 1.35, 1.2}), listing(50, {50, 22.5, 20}, 2));
  expect_ratio(numbers_after(output, "<weights>"), written().weights, 1, 1e-14);
  // The first alone could hold either.
  output = run(listing(1.5, {1.2}), listing(6, {1.2}, 2));
  EXPECT_THAT(numbers_after(output, "<weights>"), AllOf(Contains(1.2), Each(1.2)));
  EXPECT_THAT(refusal(listing(3, {1, 1.2}), listing(50, {50, 60}, 2)),
              HasSubstr("<weights> holds factors of XWGTUP and that of"));
}

}  // namespace
}  // namespace isokern::event_files
