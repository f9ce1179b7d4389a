#include <gtest/gtest.h>

#include <isokern/sky/counts.hpp>
#include <isokern/sky/pair_counts.hpp>

#include "support/backends.hpp"

namespace isokern::test {
namespace {

ISOKERN_BACKEND_SUITE(SkyTerms);

// Counts are checked against recounts in estimators_test.cpp.
TYPED_TEST(SkyTerms, OmegaAndJackknifeHaveTheBitsOfCounts) {
  const TypeParam exec;
  Workspace<TypeParam> workspace;
  const auto catalogue = [&](int size, double step) {
    std::vector<double> ra, dec, weight;
    std::vector<std::int32_t> patch;
    for (int i = 1; i <= size; ++i) {
      ra.push_back(std::fmod(i * step, 9));
      dec.push_back(9.0 * i / size);
      weight.push_back(1 + i % 7 / 3.0);
      patch.push_back(2 * static_cast<std::int32_t>(ra.back() / 3));
    }
    return sky::Catalogue<TypeParam>(exec,
                                     {to_device(exec, ra), to_device(exec, dec),
                                      to_device(exec, weight), to_device(exec, patch)},
                                     workspace);
  };
  const auto data = catalogue(200, 5.5623), randoms = catalogue(300, 3.7279);
  const sky::Bins bins({0.5, 2, 5});
  const sky::PairTotals dd = sky::total_pairs(exec, data, bins, {}, workspace);
  const sky::PairTotals dr = sky::total_pairs(exec, data, randoms, bins, {}, workspace);
  const sky::PairTotals rr = sky::total_pairs(exec, randoms, bins, {}, workspace);
  const auto pairs = [&](const sky::PairTotals& totals) {
    return std::make_shared<const sky::BinnedPairs>(sky::binned_pairs(totals, bins));
  };
  const sky::Region region{{pairs(dd), pairs(dr), pairs(dr), pairs(rr)}, {"0", "2", "4"}};
  using enum sky::Estimator;
  for (const auto estimator : {landy_szalay, natural, davis_peebles, hamilton}) {
    const sky::Statistic xi = sky::Counts(bins, {region}, {estimator}).xi();
    EXPECT_EQ(sky::omega(estimator, {dd, dr, dr, rr}), xi.values);
    EXPECT_EQ(sky::Jackknife(estimator, {dd, dr, dr, rr}).covariance(), xi.covariance());
    const sky::Counts simple(bins, {region}, {estimator, sky::CrossPatchWeight::simple});
    EXPECT_EQ(sky::omega(estimator, {dd, dr, dr, rr}, 2)[1], simple.xi().samples[3]);
  }
}

}  // namespace
}  // namespace isokern::test
