// How `isokern correlate` puts its files together: their points, columns and patches.

#include <gmock/gmock.h>

#include <cmath>

#include "fits_writer.hpp"
#include "square.hpp"
#include "support/program.hpp"
#include "support/rows.hpp"

namespace isokern::test {
namespace {

using reference::SkyRows;
using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

class SeveralFiles : public testing::Test {
 public:
  TemporaryFolder folder;

  void write(const std::string& name, const std::string& header, const SkyRows& rows) const {
    std::string text = header + "\n";
    for (std::size_t i = 0; i < rows.ra.size(); ++i) {
      text += fmt::format("{} {}", rows.ra[i], rows.dec[i]);
      if (!rows.weight.empty()) text += fmt::format(" {}", rows.weight[i]);
      text += rows.patch.empty() ? "\n" : fmt::format(" {}\n", rows.patch[i]);
    }
    folder.write(name, text);
  }

  /// A column's value in the first bin.
  [[nodiscard]] double first(const std::string& column, const std::string& arguments) const {
    const Outcome outcome = run(folder, "isokern correlate -o out.csv " + arguments);
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    EXPECT_THAT(outcome.errors, Not(HasSubstr("warning")));
    const auto cells = read_cells(folder.path() / "out.csv")[column];
    return cells.empty() ? NAN : std::stod(cells.front());
  }

  [[nodiscard]] std::string refusal(const std::string& arguments) const {
    const Outcome outcome = run(folder, "isokern correlate " + arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    return outcome.errors;
  }
};

TEST_F(SeveralFiles, SharedRandomsAreKnownInAnyOrderAndFormat) {
  SkyRows randoms = Square().draw(4000, 2);
  const SkyRows other_way = reversed(randoms);
  const std::vector<float> ra(other_way.ra.begin(), other_way.ra.end());
  const std::vector<float> dec(other_way.dec.begin(), other_way.dec.end());
  folder.write("r.fits", fits_file({{{"DEC", "", dec}, {"RA", "", ra}}}));
  write("unrounded", "ra dec", randoms);
  randoms = reversed({{ra.begin(), ra.end()}, {dec.begin(), dec.end()}, {}, {}});
  write("r", "ra dec", randoms);
  write("d", "ra dec", Square().draw(3000, 1));
  write("d2", "ra dec", Square().draw(3000, 3));
  const auto distinct =
      double(reference::sum_pairs(randoms, nullptr, std::array{0.0, 0.1}).counts[0]);
  const std::string job = "d r --cross d2 --bins 0,0.1 ";
  for (const char* same : {"", "--cross-randoms r", "--cross-randoms r.fits"}) {
    EXPECT_EQ(first("RR", job + same), distinct);
  }
  // Paired with themselves, the randoms would add 0.44.
  const double omega = first("omega", job);
  EXPECT_NEAR(omega, 0, 0.08);
  EXPECT_NEAR(first("omega", job + "--cross-randoms unrounded"), omega, 1e-3);
  write("coarse", "ra dec", rounded(randoms, 0.001));
  EXPECT_NEAR(first("omega", job + "--cross-randoms coarse"), omega, 0.01);
  for (const std::string bins : {"0,0.005", "0.0005,0.1"}) {
    EXPECT_THAT(refusal("d r --cross d2 --cross-randoms coarse --bins " + bins),
                AllOf(HasSubstr("the randoms and the cross randoms share points, but rounded"),
                      HasSubstr("leave out --cross-randoms")));
  }
}

TEST_F(SeveralFiles, ASampleCrossedWithItselfOrItsPartIsNotPairedWithItself) {
  write("d", "ra dec", Square().draw(3000, 1));
  write("again", "ra dec", reversed(Square().draw(3000, 1)));
  write("part", "ra dec", Square().draw(1500, 1));
  write("r", "ra dec", Square().draw(6000, 2));
  const std::string job = "d r --bins 0,0.1 --jackknife 9 ";
  for (const char* column : {"DD", "omega", "omega_err"}) {
    EXPECT_EQ(first(column, job + "--cross again"), first(column, job));
  }
  EXPECT_NEAR(first("omega", job + "--cross part"), 0, 0.15);  // Not 1.06.
  EXPECT_EQ(first("omega", "d again --bins 0,0.1"), 0);
}

TEST_F(SeveralFiles, CounterpartsAreTruePairsUnlessRoundingExplainsThem) {
  const SkyRows hosts = Square().draw(2000, 1);
  write("hosts", "ra dec", hosts);
  write("r", "ra dec", Square().draw(4000, 2));
  for (const double side : {4e-5, 1.2e-4, 2.6e-4}) {
    SkyRows near = Square{.ra = -side / 2, .dec = -side / 2, .side = side}.draw(2000, 3);
    for (std::size_t i = 0; i < near.ra.size(); ++i) {
      near.ra[i] += hosts.ra[i];
      near.dec[i] += hosts.dec[i];
    }
    write("near", "ra dec", near);
    const Outcome outcome = run(folder, "isokern correlate hosts r --cross near --bins 0,0.01");
    const auto pairs = reference::sum_pairs(hosts, &near, std::array{0.0, 0.01}).counts[0];
    EXPECT_THAT(outcome.output, HasSubstr(fmt::format("\n0,0.01,{},", pairs))) << side;
    EXPECT_THAT(outcome.errors, HasSubstr("under an arcsecond apart")) << side;
    // As randoms they can only be copies.
    EXPECT_EQ(first("DR", "hosts near --bins 0,0.01"), pairs - 2000) << side;
  }
}

TEST_F(SeveralFiles, EachHasItsOwnWeightColumn) {
  folder.write("d", "# ra dec w\n0 0 2\n1 0 3\n");
  folder.write("d_bare", "0 0 2\n1 0 3\n");
  const std::pair<std::string, std::string> randoms[] = {
      {"z", "# ra dec z\n0 1 5\n1 1 7\n"},          {"comp", "ra,dec,comp\n0,1,5\n1,1,7\n"},
      {"zw", "ra,dec,z,W\n0,1,9,5\n1,1,9,7\n"},     {"bare", "0 1 5\n1 1 7\n"},
      {"patch", "ra,dec,patch\n0,1,5\n1,1,7\n"},    {"two", "1 1\n0 1\n"},
      {"both", "ra,dec,w,comp\n0,1,5,1\n1,1,7,2\n"}};
  for (const auto& [name, text] : randoms) folder.write(name, text);
  const std::pair<std::string, double> taken[] = {
      {"d z --weight 3", 1},
      {"d patch --weight w", 1},
      {"d zw --weight 3", 35},
      {"d comp --weight w --random-weight comp", 35},
      {"d comp --weight w --random-weight none", 1},
      {"d comp --random-weight 3", 35},
      {"d_bare two --ra 1 --dec 2 --weight 3", 1},
      {"d_bare bare --ra 1 --dec 2 --weight 3 --random-weight 3", 35},
      {"d zw --weight w --cross d --cross-randoms comp --cross-random-weight comp", 35},
      {"d comp --weight w --random-weight comp --cross d --cross-randoms comp", 35},
      {"d zw --weight w --cross d --cross-weight none --cross-randoms zw", 12},
      {"d both --weight w --cross comp --cross-weight comp --cross-randoms both", 17},
      {"d both --weight w --cross comp --cross-weight comp", 17},
      {"d both --weight w --cross d --cross-random-weight comp", 17},
      {"d both --weight w --cross d --cross-weight w", 35},
      {"two zw --random-weight w", 35}};
  for (const auto& [arguments, weight] : taken) {
    EXPECT_EQ(first("RR_w", arguments + " --bins 0,2"), weight) << arguments;
  }
  EXPECT_EQ(first("DD_w", "d --weight 3 --cross zw --bins 0,2"), 60);
  EXPECT_EQ(first("DD_w", "d --weight w --cross comp --cross-weight comp --bins 0,2"), 60);

  EXPECT_THAT(refusal("d comp --weight w"),
              HasSubstr("column comp; give --random-weight COL, or --random-weight none"));
  EXPECT_THAT(refusal("d_bare bare --ra 1 --dec 2 --weight 3"), HasSubstr("--random-weight"));
  EXPECT_THAT(refusal("d --weight 3 --cross comp"), HasSubstr("--cross-weight"));
  EXPECT_THAT(refusal("d z --weight w --cross d --cross-randoms comp"),
              HasSubstr("--cross-random-weight"));
  EXPECT_THAT(refusal("two zw"), HasSubstr("give --random-weight W, or --random-weight none"));
  folder.write("fkp", "ra,dec,FKP_WEIGHT\n0,1,5\n1,1,7\n");
  EXPECT_THAT(refusal("two fkp"), HasSubstr("--random-weight FKP_WEIGHT"));
  EXPECT_EQ(first("RR", "two zw --random-weight none --bins 0,2"), 1);
  EXPECT_THAT(refusal("d z --random-weight w"), HasSubstr("no column is called 'w'"));
}

TEST_F(SeveralFiles, NumbersThatSuitTheDataYieldToTheNamesOfTheRandoms) {
  folder.write("d", "id,ra,dec,field\n7,0,0,1\n8,1,0,2\n");
  folder.write("r", "ra,dec,field,z\n0,1,1,50\n1,1,2,50\n");
  const Outcome outcome =
      run(folder, "isokern correlate d r --ra 2 --dec 3 --patch 4 --bins 0,1.2");
  EXPECT_THAT(outcome.output, HasSubstr("\n0,1.2,1,2,1,1,"));
  EXPECT_THAT(outcome.errors, HasSubstr("patches: 2\n"));
}

TEST_F(SeveralFiles, MismatchesAreRefusedWithTheOptionThatSettlesThem) {
  write("d", "ra dec patch", in_grid(Square().draw(1000, 1), 4));
  SkyRows randoms = in_grid(Square().draw(3000, 2), 4);
  write("r", "ra dec patch", randoms);
  write("radians", "ra dec patch", in_radians(randoms));
  for (std::int32_t& patch : randoms.patch) ++patch;
  write("from1", "ra dec patch", randoms);
  EXPECT_THAT(refusal("d from1 --patch patch"),
              AllOf(HasSubstr("disagree"), HasSubstr("--jackknife")));
  EXPECT_THAT(refusal("d radians"), AllOf(HasSubstr("do not overlap"), HasSubstr("--random-unit")));
  EXPECT_EQ(first("DR", "d radians --random-unit rad"), first("DR", "d r"));
  write("hours", "ra dec patch", in_hours(randoms));
  EXPECT_THAT(refusal("d hours"), AllOf(HasSubstr("were hours"), HasSubstr("ra_h")));
  write("hours", "ra_h dec patch", in_hours(randoms));
  EXPECT_EQ(first("DR", "d hours"), first("DR", "d r"));
}

TEST_F(SeveralFiles, DataOutsideTheRandomsGiveAWarning) {
  write("d", "ra dec", joined(Square().draw(500, 1), Square{.ra = 180}.draw(500, 3)));
  write("r", "ra dec", Square().draw(2000, 2));
  const Outcome outcome = run(folder, "isokern correlate d r --jackknife 10 --bins 0.1,1");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.errors, HasSubstr("warning: 50% of the data is outside the footprint"));
}

TEST_F(SeveralFiles, TheJackknifeMatchesByDefaultAndSkipsRowsOfNoWeight) {
  SkyRows randoms = Square().draw(2000, 2);
  SkyRows masked = Square{.ra = 5}.draw(1000, 3);
  randoms.weight.assign(2000, 1);
  masked.weight.assign(1000, 0);
  write("d", "ra dec", Square().draw(1000, 1));
  write("r", "ra dec w", randoms);
  write("masked", "ra dec w", joined(randoms, masked));
  const std::string options = " --random-weight w --jackknife 50 --bins 2,3 ";
  const double error = first("omega_err", "d r" + options);
  EXPECT_EQ(first("omega_err", "d masked" + options), error);
  EXPECT_EQ(first("omega_err", "d r" + options + "--cross-patch-weight match"), error);
  // Every pair crosses patches.
  EXPECT_NEAR(first("omega_err", "d r" + options + "--cross-patch-weight simple") / error,
              std::sqrt(2.0), 0.05);
}

}  // namespace
}  // namespace isokern::test
