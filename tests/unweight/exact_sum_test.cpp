#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <isokern/core/exact_sum.hpp>
#include <limits>
#include <random>
#include <vector>

#include "validation/reference/unweight.hpp"

namespace isokern {
namespace {

ExactSum sum_of(const std::vector<double>& terms) {
  ExactSum sum;
  for (const double term : terms) sum += term;
  return sum;
}

TEST(ExactSum, RoundsOnceToNearestEven) {
  EXPECT_EQ(sum_of({}).value(), 0);
  EXPECT_EQ(sum_of({1e300, 1, -1e300}).value(), 1);
  EXPECT_EQ(sum_of({1, 0x1p-53}).value(), 1);
  EXPECT_EQ(sum_of({1, 0x1p-53, 0x1p-1074}).value(), 1 + 0x1p-52);
  EXPECT_EQ(sum_of({-1, -0x1p-53, -0x1p-900}).value(), -1 - 0x1p-52);
  EXPECT_EQ(sum_of({1 + 0x1p-52, 0x1p-53}).value(), 1 + 0x1p-51);
  EXPECT_EQ(sum_of({0x1p-1022, -0x1p-1074}).value(), 0x1p-1022 - 0x1p-1074);
}

TEST(ExactSum, PassesThroughOverflow) {
  const double most = std::numeric_limits<double>::max();
  EXPECT_EQ(sum_of({most, most, -most}).value(), most);
  EXPECT_TRUE(std::isinf(sum_of({most, most}).value()));
}

TEST(ExactSum, MatchesExpansionsInAnyOrderAndGrouping) {
  std::mt19937_64 engine(1);
  std::uniform_real_distribution<double> mantissa(-1, 1);
  for (int span = 1; span < 2000; span += 13) {
    std::vector<double> terms(200);
    for (double& term : terms) {
      term = std::ldexp(mantissa(engine), static_cast<int>(engine() % span) - span / 2);
    }
    const double expected = reference::rounded_sum(terms);
    ASSERT_EQ(sum_of(terms).value(), expected);
    std::ranges::shuffle(terms, engine);
    ExactSum grouped = sum_of({terms.begin(), terms.begin() + 77});
    grouped += sum_of({terms.begin() + 77, terms.end()});
    ASSERT_EQ(grouped.value(), expected);
    ASSERT_EQ((grouped -= sum_of(terms)).value(), 0);
  }
}

}  // namespace
}  // namespace isokern
