// From the options that users state to those of the library.

#include <gmock/gmock.h>

#include <isokern/runtime/pixel_options.hpp>
#include <set>

#include "support/refuses.hpp"

namespace isokern::runtime {
namespace {

using test::refuses;
using testing::ElementsAre;

TEST(PixelOptions, ScaleTheirDefaultsToTheGeometryButNotWhatIsGiven) {
  TrackingOptions given;
  EXPECT_EQ(given.options(1).fit.field, pixel::FitOptions().field);
  given.field = 2;
  given.max_dca = 3;
  given.chi2_polynomial = {1, 2};
  given.start_layers = {4, 0, 4};
  const pixel::TrackOptions in_mm = given.options(10);
  EXPECT_DOUBLE_EQ(in_mm.fit.field, 0.000599584916);  // 0.6 GeV bends on a radius of a metre.
  EXPECT_EQ(in_mm.connections.max_dca, 3);
  EXPECT_DOUBLE_EQ(in_mm.connections.max_dca_first, 1.5);
  EXPECT_DOUBLE_EQ(in_mm.connections.max_curvature, 0.00328407225);
  EXPECT_EQ(in_mm.quality.max_z0, 120);
  EXPECT_EQ(in_mm.quality.min_pt, 0.3);
  EXPECT_THAT(in_mm.quality.chi2_coefficients, ElementsAre(1, 2, 0, 0));
  EXPECT_THAT(in_mm.ntuplets.start_layers, ElementsAre(0, 4));
}

TEST(PixelOptions, OverruleOnlyTheGainConstantsThatAreGiven) {
  pixel::GainTable gains;
  gains.min_gain = 2;
  GainOptions given;
  given.gain_step = 0.5;
  given.vcal_slope = {1, 2, 3};
  given.apply_to(gains);
  EXPECT_EQ(gains.gain_step, 0.5);
  EXPECT_EQ(gains.min_gain, 2);
  EXPECT_EQ(gains.conversions, (std::vector<pixel::Conversion>{{1, -670}, {2, -60}, {3, -60}}));
}

TEST(PixelOptions, GiveHitsWithoutAGeometryTheLayersThatThePairsName) {
  PixelSetup setup;
  setup.pairs = {{0, 2, 0, 0, 0, 0}};
  setup.doublets.size_cuts.enabled = true;
  MeasuredOptions().add_to(setup, PixelOptions(), 2, 10);
  const auto made = setup.measured.value_or(pixel::MeasuredHitOptions());
  EXPECT_EQ(made.layers, 3);
  EXPECT_THAT(made.barrel_layers, ElementsAre(0, 1, 2));
  EXPECT_DOUBLE_EQ(made.sigma_y, 0.03);
  EXPECT_EQ(setup.doublets.max_z0, 120);
  EXPECT_TRUE(setup.doublets.size_cuts.enabled);
}

/// Gives each number in turn a value that no option takes.
template <class Group>
void expect_bad_values_named(const Group& usual, const auto& use) {
  Group group = usual;
  group.each_option([&]<class T>(T& member, const Option& option) {
    if constexpr (!Choice<T> && !std::is_same_v<T, bool>) {
      using Number = typename T::value_type;
      const T before = member;
      member =
          T{std::is_integral_v<Number> ? Number{-1} : std::numeric_limits<Number>::quiet_NaN()};
      EXPECT_THAT([&] { use(group); }, refuses(option.name));
      member = before;
    }
  });
}

TEST(PixelOptions, NameEachBadValue) {
  expect_bad_values_named(TrackingOptions(), [](auto& given) { return given.options(1); });
  expect_bad_values_named(TruthOptions(), [](auto& given) { return given.options(); });
  SizeCutOptions sizes;
  sizes.size_per_slope = 3;
  EXPECT_THAT([&] { return sizes.cuts(); }, refuses("size_per_slope needs size_cuts"));
  sizes.size_cuts = true;
  expect_bad_values_named(sizes, [](auto& given) { return given.cuts(); });
  pixel::GainTable gains;
  expect_bad_values_named(GainOptions(), [&](auto& given) { given.apply_to(gains); });
  PixelSetup setup;
  expect_bad_values_named(MeasuredOptions(), [&](auto& given) { given.add_to(setup, {}, 4, 1); });
}

TEST(PixelOptions, HaveDistinctNames) {
  std::set<std::string> names;
  const auto add = [&](auto group) {
    EXPECT_EQ(first_given(group), nullptr);
    group.each_option([&](auto&, const Option& option) {
      EXPECT_TRUE(names.insert(option.name).second) << option.name;
    });
  };
  add(PixelOptions());
  add(SizeCutOptions());
  add(GainOptions());
  add(MeasuredOptions());
  add(TrackingOptions());
  add(TruthOptions());
}

}  // namespace
}  // namespace isokern::runtime
