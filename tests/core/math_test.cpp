#include <Random123/philox.h>
#include <gtest/gtest.h>

#include <cmath>
#include <isokern/core/detail/math.hpp>
#include <isokern/core/detail/random.hpp>
#include <limits>
#include <numbers>
#include <random>

namespace isokern::detail {
namespace {

constexpr int samples = 200'000;

double ulps(double value, long double exact) {
  const auto magnitude = static_cast<double>(std::fabs(exact));
  return static_cast<double>(std::fabs(value - exact) /
                             (std::nextafter(magnitude, HUGE_VAL) - magnitude));
}

TEST(Math, SineAndCosineAreWithinTwoUlps) {
  std::mt19937_64 engine(1);
  std::uniform_real_distribution<double> angle(-720, 720);
  // Reduced in degrees first, as the reference would otherwise lose its digits near each zero.
  const auto sine = [](long double degrees) {
    int turns = 0;
    const long double rest = std::remquo(degrees, 180.0L, &turns);
    return std::sin(rest * std::numbers::pi_v<long double> / 180) * (turns % 2 == 0 ? 1 : -1);
  };
  for (int i = 0; i < samples; ++i) {
    const double degrees = angle(engine);
    ASSERT_LE(ulps(sincos_degrees(degrees).sin, sine(degrees)), 2) << degrees;
    ASSERT_LE(ulps(sincos_degrees(degrees).cos, sine(degrees + 90.0L)), 2) << degrees;
  }
}

TEST(Math, RightAnglesAreExact) {
  EXPECT_EQ(sincos_degrees(90).cos, 0);
  EXPECT_EQ(sincos_degrees(-90).sin, -1);
  EXPECT_EQ(sincos_degrees(180).sin, 0);
  EXPECT_EQ(sincos_degrees(359).sin, sincos_degrees(-1).sin);
}

TEST(Math, ExpAndLogAreWithinTwoUlps) {
  std::mt19937_64 engine(2);
  std::uniform_real_distribution<double> exponent(-744, 709);
  for (int i = 0; i < samples; ++i) {
    const double x = i % 2 == 0 ? exponent(engine) : exponent(engine) / 700;
    ASSERT_LE(ulps(exp(x), std::exp(static_cast<long double>(x))), 2) << x;
    const double y = std::exp(x);
    ASSERT_LE(ulps(log(y), std::log(static_cast<long double>(y))), 2) << y;
  }
}

TEST(Math, ExpAndLogAtTheEnds) {
  EXPECT_EQ(exp(0), 1);
  EXPECT_EQ(exp(-HUGE_VAL), 0);
  EXPECT_EQ(exp(710), HUGE_VAL);
  EXPECT_EQ(log(1), 0);
  EXPECT_EQ(log(0), -HUGE_VAL);
  EXPECT_EQ(log(HUGE_VAL), HUGE_VAL);
  EXPECT_EQ(bit_cast<std::uint64_t>(log(-1)), 0x7ff8000000000000U);
  EXPECT_EQ(bit_cast<std::uint64_t>(exp(-std::nan("1"))), 0x7ff8000000000000U);
}

TEST(Math, ArctangentIsWithinFourUlps) {
  std::mt19937_64 engine(3);
  std::normal_distribution<double> normal;
  for (int i = 0; i < samples; ++i) {
    const double x = normal(engine);
    const double y = normal(engine) * (i % 4 == 0 ? 1e-9 : 1);
    ASSERT_LE(ulps(atan2(y, x), std::atan2(static_cast<long double>(y), x + 0.0L)), 4) << y / x;
  }
  EXPECT_EQ(atan2(0, 0), 0);
  EXPECT_EQ(atan2(0, -1), std::numbers::pi);
}

TEST(Random, PhiloxEqualsRandom123) {
  std::mt19937 engine(4);
  const auto word = [&] { return static_cast<std::uint32_t>(engine()); };
  const auto join = [](std::uint64_t low, std::uint64_t high) { return low | (high << 32); };
  for (int i = 0; i < 1000; ++i) {
    const philox4x32_ctr_t counter{{word(), word(), word(), word()}};
    const philox4x32_key_t key{{word(), word()}};
    const auto expected = philox4x32(counter, key);
    const auto bits = philox(join(key.v[0], key.v[1]), join(counter.v[2], counter.v[3]),
                             join(counter.v[0], counter.v[1]));
    ASSERT_EQ(bits.first, join(expected.v[0], expected.v[1]));
    ASSERT_EQ(bits.second, join(expected.v[2], expected.v[3]));
  }
}

TEST(Random, UniformExcludesBothEnds) {
  EXPECT_GT(to_uniform(0), 0);
  EXPECT_LT(to_uniform(std::numeric_limits<std::uint64_t>::max()), 1);
}

}  // namespace
}  // namespace isokern::detail
