#include <gmock/gmock.h>
#include <hdf5.h>

#include <isokern/runtime/count_files.hpp>

#include "recount.hpp"
#include "support/files.hpp"

namespace isokern::test {
namespace {

using count_files::image;
using sky::Bins;
using sky::Term;
using testing::ElementsAre;
using testing::HasSubstr;

constexpr sky::Space with_sign{.is_signed = true};

void expect_same(const sky::Counts& found, const sky::Counts& expected) {
  EXPECT_EQ(found.bins(), expected.bins());
  EXPECT_EQ(found.recipe(), expected.recipe());
  ASSERT_EQ(found.regions().size(), expected.regions().size());
  for (std::size_t k = 0; k < found.regions().size(); ++k) {
    const sky::Region &own = found.regions()[k], &other = expected.regions()[k];
    EXPECT_EQ(own.patches, other.patches);
    EXPECT_EQ(own.cut, other.cut);
    for (const Term term : sky::all_terms) {
      EXPECT_TRUE(own[term] && other[term] ? *own[term] == *other[term] : own[term] == other[term])
          << name_of(term);
    }
  }
}

class SkySavedCounts : public testing::Test {
 protected:
  /// The terms that `job` takes from `earlier`, which must change no byte.
  static std::vector<Term> reused(runtime::CorrelationJob job, const Bins& bins,
                                  const std::vector<sky::Counts>& earlier) {
    const sky::Counts fresh = correlate(job, bins).counts;
    job.reuse = earlier;
    const runtime::Correlation again = correlate(job, bins);
    expect_same(again.counts, fresh);
    EXPECT_TRUE(image(again.counts) == image(fresh));
    return again.reused;
  }

  /// A cap of the file of version 1, which is the sum of the caps at 200 and at -400.
  static runtime::Correlation cap(double corner, std::vector<sky::Counts> reuse = {}) {
    const Cloud data = Cloud::draw(60, 1, corner), one = Cloud::draw(90, 2, corner);
    const Cloud two = Cloud::draw(80, 3, corner);
    return correlate({.first = {data.rows(), one.rows(), {two.rows()}},
                      .options = {.estimator = sky::Estimator::hamilton,
                                  .cross_patch_weight = sky::CrossPatchWeight::mean,
                                  .split_randoms = true,
                                  .mean_separation = true},
                      .patch_names = {"west", "east", "17", "süd"},
                      .reuse = std::move(reuse)},
                     Bins::smu({10, 30, 50, 70}, 4, with_sign));
  }

  [[nodiscard]] sky::Counts load(const std::string& bytes) const {
    return count_files::load(folder.write("counts.h5", bytes));
  }

  /// Why a file is refused after `edit`.
  [[nodiscard]] std::string refusal_after(const std::function<void(hid_t)>& edit) const {
    const std::string path = folder.write("edited.h5", image(cap(200).counts));
    const hid_t file = H5Fopen(path.c_str(), H5F_ACC_RDWR, H5P_DEFAULT);
    edit(file);
    H5Fclose(file);
    return refusal([&] { count_files::load(path); });
  }

  Cloud d1 = Cloud::draw(120, 1), r1 = Cloud::draw(260, 2);
  Cloud d2 = Cloud::draw(140, 3), r2 = Cloud::draw(230, 4);
  TemporaryFolder folder;
};

TEST_F(SkySavedCounts, EveryTermIsReusedInAnyRole) {
  using enum Term;
  for (const Bins& bins : {Bins::r({10, 30, 60}), Bins::smu({10, 30, 60}, 4, with_sign)}) {
    const runtime::CorrelationJob first{{d1.rows(), r1.rows()}}, second{{d2.rows(), r1.rows()}};
    const runtime::CorrelationJob crossed{first.first, {{d2.rows()}}};
    const sky::Counts one = correlate(first, bins).counts, two = correlate(second, bins).counts;
    const sky::Counts both = load(image(correlate(crossed, bins).counts));
    EXPECT_THAT(reused(first, bins, {one}), ElementsAre(dd, dr, rr));
    EXPECT_THAT(reused(second, bins, {one}), ElementsAre(rr));
    EXPECT_THAT(reused(crossed, bins, {one, two}), ElementsAre(dr, rd, rr));
    EXPECT_THAT(reused(second, bins, {both}), ElementsAre(dr, rr));
    EXPECT_THAT(reused({{r1.rows()}}, bins, {one}), ElementsAre(dd));
    // A signed DD is not mirrored, which would move the pairs that are on an edge.
    const std::vector swapped =
        bins.is_oriented() ? std::vector{dr, rd, rr} : std::vector{dd, dr, rd, rr};
    EXPECT_EQ(reused({second.first, {{d1.rows()}}}, bins, {both}), swapped);
  }
}

TEST_F(SkySavedCounts, WhatIsReusedIsNotCounted) {
  const Bins bins = Bins::r({10, 30, 60});
  int steps = 0;
  runtime::CorrelationJob job{.first = {d1.rows(), r1.rows()},
                              .progress = [&](double) { ++steps; }};
  job.reuse = {correlate(job, bins).counts};
  EXPECT_EQ(std::exchange(steps, 0), 3);
  job.first.data = d2.rows();
  correlate(job, bins);
  EXPECT_EQ(steps, 2);
}

TEST_F(SkySavedCounts, SplitRandomsAreReusedInAnyOrderAndWhateverPatchesTheDataAdd) {
  const Bins bins = Bins::rppi({5, 25, 50}, {0, 10, 30});
  runtime::CorrelationJob job{.first = {d1.rows(), r1.rows(), {r2.rows()}},
                              .options = {.split_randoms = true, .mean_separation = true}};
  const sky::Counts earlier = correlate(job, bins).counts;
  job.options.mean_separation = false;
  job.first = {d1.rows(), r2.rows(), {r1.rows()}};
  EXPECT_THAT(reused(job, bins, {earlier}), ElementsAre(Term::dd, Term::dr, Term::rr));
  d1.patch[0] = -5;
  EXPECT_THAT(reused(job, bins, {earlier}), ElementsAre(Term::rr));
}

TEST_F(SkySavedCounts, CountsOfWhichNothingMatchesAreRefusedWithTheCause) {
  const Bins bins = Bins::smu({10, 30, 60}, 4);
  const auto cause = [&](const runtime::CorrelationJob& job, const sky::Counts& earlier) {
    runtime::CorrelationJob again = job;
    again.reuse = {correlate(job, bins).counts, earlier};
    try {
      correlate(again, bins);
    } catch (const runtime::NothingToReuse& error) {
      EXPECT_EQ(error.index(), 1);
      return std::string(error.what());
    }
    return std::string();
  };
  const runtime::CorrelationJob job{{d1.rows(), r1.rows()}};
  const auto in = [&](const Bins& other) { return correlate(job, other).counts; };
  EXPECT_THAT(cause(job, in(Bins::smu({10, 30, 61}, 4))), HasSubstr("other edges"));
  EXPECT_THAT(cause(job, in(Bins::smu({10, 30, 60}, 4, with_sign))), HasSubstr("signed"));
  EXPECT_THAT(cause(job, in(Bins::smu({10, 30, 60}, 4, {{}, sky::LineOfSight::z}))),
              HasSubstr("line of sight"));
  EXPECT_THAT(cause(job, in(Bins::smu({10, 30, 60}, 8)).rebinned(1, 2)), HasSubstr("rebinned"));
  const sky::Counts earlier = in(bins);
  EXPECT_THAT(cause({{d2.rows(), r2.rows()}}, earlier), HasSubstr("other positions"));
  EXPECT_THAT(cause({.first = {d1.rows()}, .options = {.mean_separation = true}}, earlier),
              HasSubstr("mean_separation"));
  EXPECT_THAT(cause({.first = job.first, .patch_names = {"3", "2", "1", "0"}}, earlier),
              HasSubstr("other weights or patches"));
  r1.weight[0] += 0.0625;
  EXPECT_THAT(cause({{d2.rows(), r1.rows()}}, earlier), HasSubstr("other weights or patches"));
}

TEST_F(SkySavedCounts, LoadAsTheyWereSaved) {
  const Cloud data = d1.unlabelled(), randoms = r1.unlabelled();
  const runtime::SkyRows on_sky{.ra = std::span(d1.x), .dec = std::span(d1.weight)};
  const sky::Counts all[] = {
      cap(200).counts.rebinned(3, 2),
      correlate({.first = {on_sky}, .options = {.self_pairs = true}}, Bins({0, 1, 5})).counts,
      correlate({{data.rows()}},
                Bins::rppi({1, 9}, {0, 9}, {{{90, 100, 110}}, sky::LineOfSight::x}))
          .counts,
      correlate({.first = {data.rows(), randoms.rows()}, .options = {.jackknife = 3}},
                Bins::smu(sky::linear_edges(0, 50, 50), 100))
          .counts,
      correlate({{d1.rows()}, {{d2.rows(), r2.rows()}}, {sky::Estimator::davis_peebles}},
                Bins::r({1, 30}))
          .counts};
  for (const sky::Counts& counts : all) {
    for (const char* name : {"counts.h5", "counts.h5.gz"}) {
      count_files::save(counts, folder.path() / name);
      const sky::Counts loaded = count_files::load(folder.path() / name);
      expect_same(loaded, counts);
      EXPECT_TRUE(image(loaded) == read_file(folder.path() / "counts.h5"));
    }
  }
}

TEST_F(SkySavedCounts, AFileOfVersionOneOpensWholeAndIsReused) {
  const sky::Counts stored = count_files::load(ISOKERN_SKY_TESTS "/counts_version_1.h5");
  expect_same(stored, cap(200).counts + cap(-400).counts);
  EXPECT_THAT(cap(-400, {stored}).reused, ElementsAre(Term::dd, Term::dr, Term::rr));
}

TEST_F(SkySavedCounts, NoChangedByteOrCutGivesOtherCounts) {
  const std::string bytes = image(cap(200).counts);
  int refused = 0;
  for (std::size_t at = 0; at < bytes.size(); at += 61) {
    std::string damaged = bytes;
    damaged[at] ^= static_cast<char>(1 << at % 8);
    const std::string cause = refusal([&] { EXPECT_TRUE(image(load(damaged)) == bytes) << at; });
    refused += cause.starts_with(folder.path().string()) ? 1 : 0;
  }
  EXPECT_GT(refused, bytes.size() / 61 / 2);
  EXPECT_THAT(refusal([&] { (void)load(bytes.substr(0, bytes.size() - 1)); }),
              HasSubstr("truncated"));
  EXPECT_THAT(refusal([&] { (void)load(""); }), HasSubstr("no HDF5 file"));
}

TEST_F(SkySavedCounts, OtherVersionsFormatsAndShapesAreRefused) {
  EXPECT_THAT(refusal_after([](hid_t file) {
                const hid_t version = H5Aopen(file, "version", H5P_DEFAULT);
                const int later = 2;
                H5Awrite(version, H5T_NATIVE_INT, &later);
                H5Aclose(version);
              }),
              HasSubstr("version 2, but this isokern reads only up to version 1"));
  EXPECT_THAT(refusal_after([](hid_t file) { H5Adelete(file, "format"); }),
              HasSubstr("no file of isokern pair counts"));
  const auto without = [&](const char* name) {
    return refusal_after([&](hid_t file) { H5Ldelete(file, name, H5P_DEFAULT); });
  };
  EXPECT_THAT(without("regions/0/RR/outside"), HasSubstr("/regions/0/RR/outside is missing"));
  EXPECT_THAT(without("regions/0/DD/counts"), HasSubstr("damaged: DD has 0 counts"));
  EXPECT_THAT(without("regions/0/RD"), HasSubstr("must have RD"));
  const auto resized = [&](const char* name, hsize_t size) {
    return refusal_after([&](hid_t file) {
      H5Ldelete(file, name, H5P_DEFAULT);
      const hid_t space = H5Screate_simple(1, &size, nullptr);
      H5Dclose(
          H5Dcreate2(file, name, H5T_NATIVE_DOUBLE, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
      H5Sclose(space);
    });
  };
  EXPECT_THAT(resized("regions/0/DR/weights", 12), HasSubstr("shape 12, expected 3 x 4"));
  EXPECT_THAT(resized("edges", hsize_t{1} << 50), HasSubstr("too few bytes"));
}

}  // namespace
}  // namespace isokern::test

/// HDF5 1.10 loses the header of an object whose checksum is wrong, where no caller can free it.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" const char* __lsan_default_suppressions() { return "leak:libhdf5"; }
