#include "support/program.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "fits_writer.hpp"
#include "support/rows.hpp"
#include "validation/generators/sky.hpp"

namespace isokern::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

class Correlate : public testing::Test {
 public:
  TemporaryFolder folder;

  Outcome correlate(const std::string& arguments) {
    return run(folder, "isokern correlate " + arguments);
  }

  static std::string data(const std::string& name) {
    return data_path("sky/" + name).string() + " ";
  }

  /// Runs on every backend, and leaves the one output in out.csv.
  void run_everywhere(const std::string& arguments) {
    std::string first;
    for (const std::string& backend : backend_names()) {
      const Outcome outcome = correlate(fmt::format("{} --backend {}", arguments, backend));
      ASSERT_EQ(outcome.status, 0) << outcome.errors;
      if (first.empty()) first = outcome.output;
      EXPECT_TRUE(outcome.output == first) << backend;
    }
    folder.write("out.csv", first);
  }

  /// Compares a column of out.csv with one of an expected file.
  void expect_column(const std::string& name, const std::string& file, const std::string& column,
                     double tolerance = 0) const {
    const auto found = read_cells(folder.path() / "out.csv").at(name);
    const auto expected = read_cells(data_path("sky/" + file)).at(column);
    ASSERT_EQ(found.size(), expected.size());
    for (std::size_t k = 0; k < found.size(); ++k) {
      if (expected[k] == "nan") {
        EXPECT_EQ(found[k], "nan");
      } else {
        const double value = std::stod(expected[k]);
        EXPECT_NEAR(std::stod(found[k]), value, tolerance * std::abs(value)) << name << k;
      }
    }
  }
};

TEST_F(Correlate, TheCourseCatalogues) {
  ISOKERN_SKIP_WITHOUT_DATA("sky");
  const std::string job = data("data_100k_arcmin.txt.gz") + data("flat_100k_arcmin.txt.gz");
  run_everywhere(job + "--unit arcmin");
  for (const char* name : {"lo_deg", "hi_deg", "DD", "DR", "RR"}) {
    expect_column(name, "expected_course_720.csv", name);
  }
  expect_column("omega", "expected_course_720.csv", "omega_landy_szalay", 1e-9);
  EXPECT_EQ(correlate(job + "--unit arcmin --self-pairs -o out.csv").status, 0);
  expect_column("omega", "expected_course_720.csv", "omega_course", 1e-9);
}

TEST_F(Correlate, TheWholeSky) {
  ISOKERN_SKIP_WITHOUT_DATA("sky");
  run_everywhere(data("openngc_galaxies.csv"));
  expect_column("DD", "expected_openngc_720.csv", "DD");
}

TEST_F(Correlate, AWeightedSurveyInFits) {
  ISOKERN_SKIP_WITHOUT_DATA("sky");
  const std::string job = data("mr19_mock_north.fits") + "--bins log:0.01:10:20";
  run_everywhere(job);
  expect_column("DD", "expected_mr19_log20.csv", "DD");
  run_everywhere(job + " --weight weight");
  expect_column("DD", "expected_mr19_log20.csv", "DD");
  expect_column("DD_w", "expected_mr19_log20.csv", "sum_w1w2", 1e-9);
}

TEST_F(Correlate, AMillionPointsInAnOctant) {
  ISOKERN_SKIP_WITHOUT_DATA("sky");
  const generators::SkyPoints points = generators::octant_sky(1'000'000);
  std::string text;
  for (std::size_t i = 0; i < points.ra.size(); ++i) {
    text += fmt::format("{} {}\n", points.ra[i], points.dec[i]);
  }
  run_everywhere(folder.write("octant.txt", text) + " --bins log:0.01:10:20");
  expect_column("DD", "expected_octant_1m_log20.csv", "DD");
}

TEST_F(Correlate, Float32FitsEqualsTheSameValuesAsText) {
  const generators::SkyPoints points = generators::ClusteredSky{30, 100, 0.02}.draw(1);
  const std::vector<float> ra(points.ra.begin(), points.ra.end());
  const std::vector<float> dec(points.dec.begin(), points.dec.end());
  std::string text = "RA,DEC\n";
  for (std::size_t i = 0; i < ra.size(); ++i) {
    text += fmt::format("{},{}\n", double(ra[i]), double(dec[i]));
  }
  folder.write("a.csv", text);
  const std::string fits = fits_file({{{"NOTE", "", {1}}}, {{"Dec", "deg", dec}, {"RA", "", ra}}});
  folder.write("a[1].fits", fits);
  const std::string bins = " --bins log:0.01:1:10";
  const Outcome expected = correlate("a.csv" + bins);
  ASSERT_EQ(expected.status, 0);
  EXPECT_EQ(correlate("'a[1].fits'" + bins).output, expected.output);
  EXPECT_EQ(run(folder, "gzip <'a[1].fits' >b.gz && isokern correlate b.gz" + bins).output,
            expected.output);
  folder.write("cut.fits", fits.substr(0, fits.size() - 5000));
  EXPECT_THAT(correlate("cut.fits").errors, HasSubstr("cut short"));
}

TEST_F(Correlate, PatchesInFitsKeepAllTheirDigits) {
  folder.write("a", fits_file({{{"RA", "", {1, 2, 3}},
                                {"DEC", "", {0, 0, 0}},
                                {"P", "", {10'000'001, 10'000'002, 10'000'003}}}}));
  EXPECT_THAT(correlate("a a --patch P").errors, HasSubstr("patches: 3"));
}

TEST_F(Correlate, TakesColumnsAndUnitsAsFilesGiveThem) {
  const std::pair<std::string, std::string> forms[] = {
      {"15 0\n30 0\n", ""},
      {"2\r\n900\t0\r\n1800\t0\r\n", "--unit arcmin"},
      {"# my galaxies\n15 0\n30 0\n", ""},
      {"dec,ra\n0,15\n0,30\n", ""},
      {"id;RAJ2000;DEJ2000\na;15,0;0\nb;30,0;0\n", ""},
      {"ra_rad,dec_rad\n0.25,0\n0.52,0\n", ""},
      {"RA (arcsec),Dec (arcsec)\n54000,0\n108000,0\n", "--unit arcsec"},
      {"RA (J2000),Dec (J2000)\n15,0\n30,0\n", ""},
      {"ra,dec\nh,deg\n1,0\n2,0\n", ""},
      {"# %ECSV 1.0\n# ---\n# datatype:\n# - {name: ra, unit: rad, datatype: float64}\n"
       "# - {name: dec, unit: rad, datatype: float64}\nra dec\n0.25 0\n0.52 0\n",
       ""},
      {"# %ECSV 1.0\n# ---\n# datatype:\n# - name: ra\n#   unit: hourangle\n# - name: dec\n#   "
       "unit: deg\nra dec\n1 "
       "0\n2 0\n",
       ""},
      {"ra_h,dec\n1,0\n2,0\n", ""},
      {"# dec ra\n# mock 2 of 9\n0 15\n0 30\n", ""},
      {"7 0 15\n8 0 30\n", "--ra 3 --dec 2"},
      {fits_file({{{"RA", "arcmin", {900, 1800}}, {"DEC", "arcmin", {0, 0}}}}), ""}};
  for (const auto& [bytes, options] : forms) {
    folder.write("a", bytes);
    const Outcome outcome = correlate("a --bins 0,15,16 " + options);
    EXPECT_EQ(outcome.output, "lo_deg,hi_deg,DD\n0,15,0\n15,16,1\n") << bytes << outcome.errors;
  }
}

TEST_F(Correlate, RefusesBadInputWithItsCause) {
  const std::string good = "ra,dec,p\n1,2,0\n3,4,0\n";
  const std::array<std::string, 3> cases[] = {
      {"1 2\n3 5400\n", "", "a:2: column 2: '5400' is beyond the pole"},
      {"ra,dec\n1,nan\n", "", "a:2"},
      {"1 2 3\n", "", "--ra and --dec"},
      {"x,y\n1,2\n", "", "its columns are x, y"},
      {"ra_rad,dec_rad\n1,1\n", "--unit deg", "is in rad, but --unit is deg"},
      {"ra_rad,dec\n1,1\n", "", "states no unit"},
      {fits_file({{{"RA", "Mpc", {1}}, {"DEC", "", {1}}}}), "", "the unit 'Mpc'"},
      {fits_file({{{"RA", "", {1, NAN}}, {"DEC", "", {1, 2}}}}), "", "row 2: column RA"},
      {fits_file({}), "", "holds no table"},
      {"ra (mas),dec (mas)\n1,1\n", "", "ra (mas) has an unknown unit"},
      {"RA_h,RA_m,Dec_deg,Dec_min\n0,42,41,16\n", "", "split into minutes"},
      {"100000\n", "", "states 100000 rows"},
      {good, "--weight 2", "both a position and the weight"},
      {good, "--ra 2", "both column dec"},
      {good, "--weight w", "no column is called 'w'"},
      {good, "--bins lin:0:1", "--bins is"},
      {good, "--bins lin:0:1:1e12", "expected 1 to 1000000"},
      {good, "--bins 2,1", "must rise"},
      {good, "--jackknife 2", "need a file of randoms"},
      {good, "a --jackknife 3", "only 2 rows"},
      {good, "a --patch p", "at least 2 patches"},
      {good, "--cross a --cross-randoms a", "a file of randoms for the data"},
      {good, "--random-weight p", "--random-weight needs a file of the randoms"}};
  for (const auto& [bytes, options, message] : cases) {
    folder.write("a", bytes);
    const Outcome outcome = correlate("a -o out.csv " + options);
    EXPECT_EQ(outcome.status, 2) << message;
    EXPECT_THAT(outcome.errors, HasSubstr(message));
    EXPECT_FALSE(std::filesystem::exists(folder.path() / "out.csv"));
  }
}

TEST_F(Correlate, RefusesAFileWhoseCommentsContradictTheDefaults) {
  for (const auto& [bytes, sign, cure] :
       {std::tuple("# Columns: ra_rad dec_rad\n1 1\n", "'rad'", " --unit rad"),
        std::tuple("# positions in arcmin\nra,dec\n1,1\n", "'arcmin'", " --unit arcmin")}) {
    folder.write("a", bytes);
    const auto refused = correlate("a");
    EXPECT_EQ(refused.status, 2);
    EXPECT_THAT(refused.errors, HasSubstr(sign));
    EXPECT_EQ(correlate(std::string("a") + cure).status, 0);
  }
}

TEST_F(Correlate, TakesNoUnitOfAnotherQuantityForThatOfThePositions) {
  for (const char* head : {"ra,dec,size_arcsec\n", "# seeing under 1 arcsec\nra,dec,z\n",
                           "# ra dec size_arcmin\n", "# angles of rotation in rad\nra,dec,z\n"}) {
    folder.write("a",
                 std::string(head) + (head[2] == 'r' ? "10 0 1\n10 1 1\n" : "10,0,1\n10,1,1\n"));
    EXPECT_THAT(correlate("a --bins 0.5,1.5").output, testing::EndsWith(",1\n")) << head;
  }
  folder.write("a", "ra_hours,dec\n1,0\n1.1,0\n");
  EXPECT_THAT(correlate("a --bins 1,2").output, testing::EndsWith(",1\n"));
}

TEST_F(Correlate, WarnsOfSignsThatAFileIsMisread) {
  for (const auto& [bytes, warning] :
       {std::pair("0,1\n2.5,3.5\n", "pandas"), std::pair("lat lon\n80 0\n", "read as RA and Dec"),
        std::pair("", "has no rows")}) {
    folder.write("a", bytes);
    EXPECT_THAT(correlate("a").errors, HasSubstr(warning));
  }
  folder.write("a", "id,ra,dec\n1,2,3\n");
  folder.write("r", "ra,dec,z\n1,2,3\n");
  EXPECT_THAT(correlate("a r --ra 2 --dec 3").errors,
              HasSubstr("r: by their numbers, RA is column dec"));
  folder.write("a", "# seeing in arcsec\nra_deg,dec_deg\n0,1\n");
  EXPECT_THAT(correlate("a").errors, testing::Not(HasSubstr("warning")));
}

TEST_F(Correlate, NoPairsGiveZerosAndNan) {
  folder.write("none", "");
  folder.write("one", "1 2\n");
  for (const char* files : {"none none", "none one", "one none"}) {
    EXPECT_EQ(correlate(std::string(files) + " --bins 0,1").output,
              "lo_deg,hi_deg,DD,DR,RR,omega\n0,1,0,0,0,nan\n");
  }
}

TEST_F(Correlate, TheSummarySaysWhichWeightsWereUsed) {
  folder.write("d", "ra,dec,w\n0,0,2\n1,0,3\n");
  folder.write("r", "0 1\n1 1\n");
  EXPECT_THAT(correlate("d r").errors, HasSubstr("column w is not used"));
  const Outcome outcome = correlate("d r --weight w --bins 0,2");
  EXPECT_EQ(outcome.output, "lo_deg,hi_deg,DD,DR,RR,omega,DD_w,DR_w,RR_w\n0,2,1,4,1,0,6,10,1\n");
  EXPECT_THAT(outcome.errors, testing::AllOf(HasSubstr("column w"), HasSubstr("all 1")));
  EXPECT_THAT(correlate("d r --cross d --cross-randoms r --bins 0,2").output,
              StartsWith("lo_deg,hi_deg,DD,DR,RD,RR,omega\n0,2,1,4,4,1,0"));
}

TEST_F(Correlate, ItsOwnPatchLabelsGiveTheSameErrors) {
  const generators::SkyPoints points[] = {generators::uniform_sky(500, 1),
                                          generators::uniform_sky(800, 2)};
  const auto write = [&](const std::function<std::string()>& patch) {
    for (const int k : {0, 1}) {
      std::string text = "ra,dec,region\n";
      for (std::size_t i = 0; i < points[k].ra.size(); ++i) {
        text += fmt::format("{},{},{}\n", points[k].ra[i], points[k].dec[i], patch());
      }
      folder.write(k == 0 ? "d" : "r", text);
    }
  };
  write([] { return "x"; });
  const std::string job = "d r --bins 5,10,20 ";
  const Outcome made = correlate(job + "--jackknife 12 --patch-labels l.csv --covariance c.csv");
  EXPECT_THAT(made.output, StartsWith("lo_deg,hi_deg,DD,DR,RR,omega,omega_err\n"));
  EXPECT_THAT(read_file(folder.path() / "c.csv"),
              testing::MatchesRegex("bin0,bin1\n([^,]+,[^,]+\n){2}"));
  const auto labels = read_cells(folder.path() / "l.csv").at("patch");
  std::size_t next = 0;
  write([&] { return fmt::format("{}.0", std::stoi(labels.at(next++)) - 1); });
  EXPECT_EQ(correlate(job + "--patch region").output, made.output);
}

}  // namespace
}  // namespace isokern::test
