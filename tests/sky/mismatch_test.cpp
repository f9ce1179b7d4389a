// Which footprints and patches a job refuses, doubts and takes.

#include <gmock/gmock.h>

#include <functional>

#include "job_runner.hpp"
#include "square.hpp"
#include "validation/generators/sky.hpp"

namespace isokern::test {
namespace {

using reference::SkyRows;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

std::vector<std::string> warnings(const SkyRows& data, const SkyRows& randoms,
                                  const std::optional<runtime::SkySample>& cross = {}) {
  return correlate({{view(data), view(randoms)}, cross}, sky::Bins({0, 1e-3})).warnings;
}

auto is_refused(const std::string& words) { return ThrowsMessage<sky::Mismatch>(HasSubstr(words)); }

SkyRows relabelled(SkyRows rows, const std::function<int(int)>& label) {
  for (std::int32_t& patch : rows.patch) patch = label(patch);
  return rows;
}

TEST(SkyFootprints, ThatDoNotOverlapAreRefused) {
  const SkyRows data = Square().draw(2000, 1), randoms = Square().draw(6000, 2);
  EXPECT_THAT([&] { warnings(data, in_radians(randoms)); }, is_refused("do not overlap"));
  EXPECT_THAT([&] { warnings(in_radians(data), randoms); }, is_refused("were radians"));
  const SkyRows beside = Square{.ra = 10}.draw(6000, 3);
  EXPECT_THAT([&] { warnings(data, beside); }, is_refused("do not overlap"));
  EXPECT_THAT([&] { warnings(data, randoms, {{view(beside)}}); },
              is_refused("the cross sample and the randoms do not overlap"));
}

TEST(SkyFootprints, WithRaInHoursAreRefused) {
  const generators::SkyPoints sky = generators::uniform_sky(1000, 1),
                              flat = generators::uniform_sky(2000, 2);
  const Square field{.ra = 100}, first_hours{.side = 40};
  const std::pair<SkyRows, SkyRows> jobs[] = {
      {{sky.ra, sky.dec, {}, {}}, {flat.ra, flat.dec, {}, {}}},
      {field.draw(1000, 1), field.draw(2000, 2)},
      {first_hours.draw(1000, 1), first_hours.draw(2000, 2)}};
  for (const auto& job : jobs) {
    EXPECT_THAT([&] { warnings(in_hours(job.first), job.second); },
                is_refused("if the RA of the data were hours"));
    EXPECT_THAT([&] { warnings(job.first, in_hours(job.second)); },
                is_refused("if the RA of the randoms were hours"));
  }
}

TEST(SkyFootprints, ThatMatchInPartAreNamed) {
  const Square south{.ra = 180, .dec = -30};
  const SkyRows one_cap = Square().draw(4000, 1);
  const SkyRows two_caps = joined(Square().draw(3000, 2), south.draw(1000, 3));
  EXPECT_THAT(warnings(two_caps, one_cap),
              ElementsAre(HasSubstr(
                  "25% of the data is outside the footprint of the randoms, as at RA 18")));
  EXPECT_THAT(warnings(one_cap, two_caps),
              ElementsAre(HasSubstr("25% of the randoms are outside the footprint of the data")));
  const SkyRows smaller = Square{.side = 8}.draw(4000, 4);
  EXPECT_THAT(warnings(one_cap, smaller), ElementsAre(HasSubstr("of the data is outside")));
  EXPECT_THAT(warnings(smaller, one_cap), ElementsAre(HasSubstr("of the randoms are outside")));
}

TEST(SkyFootprints, OfSparseClusteredAndDisjointSamplesAreTaken) {
  for (const auto& [data, randoms] : {std::pair(3, 20), {20, 5000}, {5000, 100}, {9000, 9000}}) {
    EXPECT_THAT(warnings(Square().draw(data, 1), Square().draw(randoms, 2)), IsEmpty()) << data;
  }
  const generators::SkyPoints clusters = generators::ClusteredSky{100, 30, 0.02}.draw(1);
  const generators::SkyPoints sphere = generators::uniform_sky(5000, 2);
  EXPECT_THAT(warnings({clusters.ra, clusters.dec, {}, {}}, {sphere.ra, sphere.dec, {}, {}}),
              IsEmpty());
  const Square east{.ra = 50};
  const SkyRows cross = east.draw(500, 3), cross_randoms = east.draw(900, 4);
  EXPECT_THAT(
      warnings(Square().draw(500, 1), Square().draw(900, 2), {{view(cross), view(cross_randoms)}}),
      IsEmpty());
}

TEST(SkyPatches, ThatDisagreeAreRefused) {
  const SkyRows data = in_grid(Square().draw(3000, 1), 10);
  const SkyRows randoms = in_grid(Square().draw(9000, 2), 10);
  EXPECT_THAT(warnings(data, randoms), IsEmpty());
  const std::function<int(int)> faults[] = {
      [](int patch) { return patch + 1; }, [](int patch) { return patch * 7 % 100; },
      [](int patch) { return patch / 2; },
      [](int patch) { return patch == 44 || patch == 45 ? 89 - patch : patch; }};
  for (const auto& fault : faults) {
    const SkyRows faulty = relabelled(randoms, fault);
    EXPECT_THAT([&] { warnings(data, faulty); }, is_refused("of the randoms disagree"));
    const SkyRows cross = relabelled(in_grid(Square().draw(3000, 3), 10), fault);
    EXPECT_THAT([&] { warnings(data, randoms, {{view(cross), view(faulty)}}); },
                is_refused("the cross randoms and of the randoms disagree"));
  }
}

/// With `label(ra, dec)` as the patches.
SkyRows labelled(SkyRows rows, const std::function<double(double, double)>& label) {
  for (std::size_t i = 0; i < rows.ra.size(); ++i) {
    rows.patch.push_back(static_cast<int>(label(rows.ra[i], rows.dec[i])));
  }
  return rows;
}

TEST(SkyPatches, WhoseBordersDisagreeAreRefusedWhicheverFileIsOff) {
  const SkyRows data = Square().draw(3000, 1), randoms = Square().draw(5000, 2);
  const auto grid = [](int cells, double shift) {
    return [=](double ra, double dec) {
      return cells * std::min(std::floor(ra / 10 * cells + shift), cells - 1.0) + dec / 10 * cells;
    };
  };
  const auto scrambled = [](double ra, double /*dec*/) { return std::fmod(ra * 1e9, 16); };
  using Label = std::function<double(double, double)>;
  const std::pair<Label, Label> faults[] = {
      {grid(4, 0), grid(4, 0.1)}, {grid(10, 0), grid(10, 0.2)}, {grid(4, 0), scrambled}};
  for (const auto& labels : faults) {
    EXPECT_THAT([&] { warnings(labelled(data, labels.first), labelled(randoms, labels.second)); },
                is_refused("disagree"));
    EXPECT_THAT([&] { warnings(labelled(data, labels.second), labelled(randoms, labels.first)); },
                is_refused("disagree"));
  }
}

TEST(SkyPatches, ThatDisagreeAreRefusedEvenInFewRows) {
  const SkyRows data = in_grid(Square().draw(40, 1), 4), randoms = in_grid(Square().draw(80, 2), 4);
  EXPECT_NO_THROW(warnings(data, randoms));
  const SkyRows faulty = relabelled(randoms, [](int patch) { return (patch * 7 + 3) % 16; });
  EXPECT_THAT([&] { warnings(data, faulty); }, is_refused("disagree"));
}

TEST(SkyPatches, ThatDisagreeAreNamedByTheirNumbers) {
  const auto stripes = [](double ra, double /*dec*/) { return 10 * ra; };
  const SkyRows data = labelled(Square().draw(3000, 1), stripes);
  const SkyRows randoms = labelled(Square().draw(5000, 2), stripes);
  try {
    warnings(data, relabelled(randoms, [](int patch) { return patch + 1; }));
    ADD_FAILURE() << "not refused";
  } catch (const sky::Mismatch& mismatch) {
    const std::string text = mismatch.what();
    const int patch = static_cast<int>(10 * std::stod(text.substr(text.find("RA ") + 3)));
    EXPECT_THAT(text, HasSubstr("patch " + std::to_string(patch) + " of the data lies amid patch " +
                                std::to_string(patch + 1) + " of the randoms"));
  }
}

TEST(SkyPatches, ThatAreNotConvexAreTakenForAClusteredSample) {
  const generators::SkyPoints clusters = generators::ClusteredSky{100, 30, 0.02}.draw(1);
  const generators::SkyPoints sphere = generators::uniform_sky(4000, 2);
  const std::function<double(double, double)> shapes[] = {
      [](double /*ra*/, double dec) { return (dec + 90) / 6; },
      [](double ra, double dec) { return int(std::abs(ra) / 10) % 2 ^ int((dec + 90) / 10) % 2; }};
  for (const auto& shape : shapes) {
    EXPECT_NO_THROW(warnings(labelled({clusters.ra, clusters.dec, {}, {}}, shape),
                             labelled({sphere.ra, sphere.dec, {}, {}}, shape)));
  }
}

TEST(SkyPatches, ThatAreTinyThinOrScatteredAreTaken) {
  const auto stripes = [](SkyRows rows) {
    for (const double ra : rows.ra) rows.patch.push_back(static_cast<int>(ra * 50));
    return rows;
  };
  const auto scattered = [](SkyRows rows) {
    for (std::size_t i = 0; i < rows.ra.size(); ++i) rows.patch.push_back(static_cast<int>(i % 20));
    return rows;
  };
  for (const auto& [count, random_count] : {std::pair(30, 5000), {5000, 100}, {5000, 9000}}) {
    const SkyRows data = Square().draw(count, 1), randoms = Square().draw(random_count, 2);
    EXPECT_NO_THROW(warnings(stripes(data), stripes(randoms))) << count;
    EXPECT_NO_THROW(warnings(scattered(data), scattered(randoms))) << count;
    for (const int cells : {2, 14, 64}) {
      EXPECT_NO_THROW(warnings(in_grid(data, cells), in_grid(randoms, cells))) << count << cells;
    }
  }
}

TEST(SkyPatches, ThatAreFewForTheCrossSampleAreNamed) {
  const Square corner{.side = 3.9};
  const SkyRows cross = in_grid(corner.draw(500, 3), 5);
  const SkyRows cross_randoms = in_grid(corner.draw(900, 4), 5);
  EXPECT_THAT(warnings(in_grid(Square().draw(2000, 1), 5), in_grid(Square().draw(4000, 2), 5),
                       {{view(cross), view(cross_randoms)}}),
              ElementsAre(HasSubstr("the cross sample is in 4 of the 25 patches")));
}

TEST(SkyPatches, OweNothingToRowsOfNoWeight) {
  const auto with_weight = [](SkyRows rows, double weight) {
    rows.weight.assign(rows.ra.size(), weight);
    return rows;
  };
  const auto errors = [](const SkyRows& data, const SkyRows& randoms, int patches) {
    runtime::CorrelationJob job{{view(data), view(randoms)}};
    if (patches != 0) job.options.jackknife = patches;
    return correlate(job, sky::Bins({0.1, 0.5, 1})).counts.xi().errors();
  };
  const SkyRows data = with_weight(Square().draw(1000, 1), 1);
  const SkyRows randoms = with_weight(Square().draw(2000, 2), 1);
  SkyRows masked = with_weight(Square{.ra = 5}.draw(2000, 3), 0);
  EXPECT_EQ(errors(joined(data, masked), joined(masked, randoms), 10), errors(data, randoms, 10));
  masked.patch.assign(masked.ra.size(), 77);
  EXPECT_EQ(errors(joined(in_grid(data, 3), masked), in_grid(randoms, 3), 0),
            errors(in_grid(data, 3), in_grid(randoms, 3), 0));
}

}  // namespace
}  // namespace isokern::test
