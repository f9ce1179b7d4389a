#include <algorithm>
#include <cmath>
#include <map>

#include "gp/commands.hpp"
#include "validation/reference/gp.hpp"

namespace isokern::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const std::string matern32 = " --kernel matern32 --variance 100 --length 2.5 --noise 20 --mean 18";
const std::string stiff = " --kernel rbf --variance 100 --length 30 --noise 0.01 --mean 18";
const std::string small = "isokern gp r.csv --kernel matern52 --variance 2 --length 3 --noise 0.5 ";

std::string stations(const std::string& options) {
  return "isokern gp " + data("pm10/readings.csv.gz") + options;
}

/// The expected rows are sensor,from,to,n,query,mean,variance,lml: five queries for each sensor.
void expect_stations(const std::string& file, const std::string& model, double tolerance) {
  std::map<std::string, std::vector<Row>> ranges;
  for (const Row& row : csv_rows(unzip(file))) {
    ranges[" --from " + row[1] + " --to " + row[2]].push_back(row);
  }
  ASSERT_EQ(ranges.size(), 6);
  for (const auto& [range, expected] : ranges) {
    std::string options = model + range;
    for (int q = 0; q < 5; ++q) options += (q == 0 ? " --at " : ",") + expected[q][4];
    const auto rows = csv_rows(on_every_backend(TemporaryFolder(), stations(options)));
    ASSERT_EQ(rows.size(), 59 * 5);
    for (std::size_t k = 0; k < rows.size(); ++k) {
      const Row& want = expected.at(k);
      ASSERT_EQ((Row{rows[k][0], rows[k][1], rows[k][2], rows[k][6]}),
                (Row{want[0], want[4], want[3], "ok"}));
      ASSERT_NEAR(std::stod(rows[k][3]), std::stod(want[5]), tolerance);
      ASSERT_NEAR(std::stod(rows[k][4]), std::stod(want[6]), tolerance);
      ASSERT_NEAR(std::stod(rows[k][5]), std::stod(want[7]),
                  tolerance * std::abs(std::stod(want[7])));
    }
  }
}

TEST(GpCommand, ReproducesTheStations) {
  ISOKERN_SKIP_WITHOUT_DATA("gp/pm10");
  expect_stations("pm10/expected_matern32.csv.gz", matern32, 1e-10);
}

TEST(GpCommand, ReproducesTheStationsUnderAStiffModel) {
  ISOKERN_SKIP_WITHOUT_DATA("gp/pm10");
  expect_stations("pm10/expected_rbf_stiff.csv.gz", stiff, 1e-7);
}

TEST(GpCommand, PredictsEachStationReadingFromEarlierOnes) {
  ISOKERN_SKIP_WITHOUT_DATA("gp/pm10");
  std::map<Row, Row> rows;
  for (const Row& row :
       csv_rows(on_every_backend(TemporaryFolder(), stations(matern32 + " --one-step")))) {
    rows[{row[0], row[1], row[2]}] = row;
  }
  EXPECT_EQ(rows.size(), 38367);
  const auto expected = csv_rows(unzip("pm10/expected_next_matern32.csv.gz"));
  ASSERT_EQ(expected.size(), 5451);
  for (const Row& want : expected) {
    const Row& row = rows.at({want[0], want[1], want[2]});
    const double mean = std::stod(want[3]);
    const double variance = std::stod(want[4]);
    ASSERT_NEAR(std::stod(row[3]), mean, 1e-10);
    ASSERT_NEAR(std::stod(row[4]), variance, 1e-10);
    ASSERT_NEAR(std::stod(row[8]), (std::stod(row[7]) - mean) / std::sqrt(variance + 20), 1e-10);
  }
}

TEST(GpCommand, NeitherTheOrderOfRowsNorGroupsChangeAByte) {
  const TemporaryFolder folder;
  std::string forward;
  std::string backward;
  for (int k = 0; k < 1200; ++k) {
    const std::string row = "s" + std::to_string(k % 7 % 5) + "," + std::to_string(k / 10) + "," +
                            std::to_string(std::sin(k)) + "\n";
    forward += row;
    backward.insert(0, row);
  }
  for (const char* question : {"--at 3,500", "--one-step", "--one-step --window 200"}) {
    folder.write("r.csv", "sensor,time,value\n" + forward);
    const std::string whole = on_every_backend(folder, small + question);
    folder.write("r.csv", "sensor,time,value\n" + backward);
    EXPECT_TRUE(run(folder, small + question + " --memory 1").output == whole) << question;
  }
}

TEST(GpCommand, SelectsAHalfOpenRangeAndListsEverySensor) {
  const TemporaryFolder folder;
  folder.write("r.csv",
               "sensor,t,value\n007,1,5\n007,2,6\n007,3,\n007,3.5,4\n007,4,7\n7,9,1\n=a,2,\n");
  const Outcome outcome = run(folder, small + "--at 2.5 --from 2 --to 4 --mean 1");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(split(outcome.output, '\n'),
              ElementsAre("sensor,t,n,mean,variance,lml,status", HasSubstr("\"007\",2.5,2,"),
                          "\"7\",2.5,0,1,2,0,ok", "\"'=a\",2.5,0,1,2,0,ok"));
  EXPECT_THAT(outcome.errors, HasSubstr("readings: 2\nmissing: 2\noutside_range: 3\n"));
  const auto expected = reference::posterior({5, 2, 3, 0.5, 1}, 1, {{2, 3.5}}, {{6, 4}}, {{2.5}});
  EXPECT_NEAR(std::stod(csv_rows(outcome.output)[0][3]), expected.means[0], 1e-14);
  EXPECT_EQ(run(folder, small + "--at 2 --window 2").output,
            run(folder, small + "--at 2 --from 3").output);
}

TEST(GpCommand, ReadingsAtOneTimeDoNotSeeEachOtherButBothCountLater) {
  const TemporaryFolder folder;
  folder.write("r.csv", "sensor,time,value\na,2,1\na,1,4\na,1,3\n");
  const auto rows = csv_rows(on_every_backend(folder, small + "--one-step"));
  ASSERT_EQ(rows.size(), 3);
  EXPECT_THAT(rows[1], ElementsAre("a", "1", "0", "0", "2", "0", "ok", "4", testing::_));
  EXPECT_DOUBLE_EQ(std::stod(rows[1][8]), 4 / std::sqrt(2.5));
  const auto expected = reference::posterior({5, 2, 3, 0.5, 0}, 1, {{1, 1}}, {{3, 4}}, {{2.0}});
  EXPECT_NEAR(std::stod(rows[2][3]), expected.means[0], 1e-14);
}

TEST(GpCommand, DatesCountInDaysUtc) {
  const TemporaryFolder folder;
  folder.write("r.csv", "sensor,day,value\na,19781,1.5\na,19782.5,2\na,19783.25,-1\n");
  const std::string by_number = run(folder, small + "--at 19784").output;
  ASSERT_THAT(by_number, HasSubstr("19784,3,"));
  folder.write(
      "r.csv",
      "\xEF\xBB\xBFStation;Date;PM10\r\na;2024-02-28T00:00Z;1,5\r\na;2024-02-29 12:00 UTC;2\r\n"
      "a;2024-03-01T08:00:00+02:00;-1\r\n");
  EXPECT_EQ(run(folder, small + "--at 2024-03-02 --zone UTC | sed s/2024-03-02/19784/").output,
            by_number);
  EXPECT_THAT(run(folder, small + "--one-step --from 2024-03-01T00:00Z").output,
              HasSubstr("\n\"a\",2024-03-01T06:00:00Z,0,"));
}

TEST(GpCommand, ReadsATableWithoutAHeaderAndWarnsOfNamesThatLookAlike) {
  const TemporaryFolder folder;
  folder.write("r.csv", "a,1,1\na,2,2\nA,3,3\n");
  const Outcome outcome = run(folder, small + "--at 1");
  EXPECT_THAT(outcome.output, HasSubstr("\"a\",1,2,"));
  EXPECT_THAT(outcome.errors, HasSubstr("warning: 'A' and 'a' are read as two sensors"));
}

TEST(GpCommand, RefusesColumnsThatWouldBeMisreadUntilTheyAreChosen) {
  const TemporaryFolder folder;
  const Row cases[] = {
      {"id,place,t,value\n1,a,1,5\n2,a,2,6\n", "makes each row a sensor", "--sensor-column place"},
      {"sensor,day,value\na,01/02/2024,5\na,02/02/2024,6\n", "the day or the month first",
       "--date-format %d/%m/%Y"}};
  for (const Row& doubtful : cases) {
    folder.write("r.csv", doubtful[0]);
    expect_refusal(folder, small + "--one-step", doubtful[1]);
    EXPECT_EQ(csv_rows(run(folder, small + "--one-step " + doubtful[2]).output).at(1).at(2), "1");
  }
  folder.write("r.csv", "when where ppm\n1 7 5\n2 7 6\n");
  EXPECT_THAT(run(folder, small + "--one-step").errors,
              HasSubstr("read as sensor, time and value"));
}

TEST(GpCommand, AFailedSensorSetsTheExitStatusAndLeavesTheOthers) {
  const TemporaryFolder folder;
  folder.write("r.csv", "sensor,time,value\na,1,1\na,1,2\nb,1,3\n");
  const auto rows = csv_rows(on_every_backend(
      folder, "isokern gp r.csv --kernel rbf --variance 1 --length 1 --noise 0 --at 1", 3));
  EXPECT_THAT(rows, ElementsAre(Row{"a", "1", "2", "nan", "nan", "nan", "not_positive_definite"},
                                ElementsAre("b", "1", "1", "3", "0", testing::_, "ok")));
}

TEST(GpCommand, RefusesBadInputAndWritesNothing) {
  const TemporaryFolder folder;
  std::string too_long;
  for (int k = 0; k <= 32768; ++k) too_long += "a," + std::to_string(k) + ",1\n";
  const Row cases[] = {
      {"a,1,2\n", "", "either --at"},
      {"a,1,2\n", "--at 1 --one-step", "either --at"},
      {"a,1,2\n", "--at 1,x", "--at has 'x'"},
      {"a,1,2\n", "--at 1 --window 0", "--window is 0"},
      {"a,1,2\n", "--at 1 --from 3 --to 2", "is after --to"},
      {"a,1,2\n", "--at 2024-01-01", "is a date, but"},
      {"a,1,2\na,2,inf\n", "--at 1", "r.csv:3: column value: 'inf'"},
      {"a,1,2\n,2,3\n", "--at 1", "name the sensor"},
      {"a,01/02/2024,2\n", "--one-step", "'01/02/2024', may have the day or the month first"},
      {"a,2023-02-29,2\n", "--one-step", "'2023-02-29' is neither"},
      {"a,2024-01-01,2\na,5,2\n", "--at 1", "mixes dates and numbers"},
      {"a,2024-01-01,2\n", "--at 20240102", "write --at 20240102 as a date"},
      {"a,2023-01-01,2\n", "--one-step --from 2024", "write --from 2024 as a date"},
      {too_long, "--at 1 --method dense", "has 32769 readings"},
  };
  for (const Row& bad : cases) {
    folder.write("r.csv", "sensor,time,value\n" + bad[0]);
    expect_refusal(folder, small + bad[1] + " -o out.csv", bad[2]);
    EXPECT_FALSE(std::filesystem::exists(folder.path() / "out.csv"));
  }
  EXPECT_THAT(run(folder, small + "--at 1 --window 10").output, HasSubstr("\"a\",1,10,"));
  folder.write("r.csv", "station,date,t,value\na,2024-01-01,5,1\n");
  expect_refusal(folder, small + "--one-step", "--time-column");
}

}  // namespace
}  // namespace isokern::test
