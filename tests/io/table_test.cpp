#include "io/table/table.hpp"

#include <gmock/gmock.h>

#include <random>

#include "errors.hpp"
#include "io/output.hpp"
#include "support/files.hpp"

namespace isokern::io {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// Columns a and b, or the first two where there is no header, row by row.
std::vector<double> read_pairs(const std::string& path) {
  Table table(path);
  const bool named = table.columns().find({"a"}).has_value();
  const std::size_t a = named ? table.columns().require({"a"}) : 0;
  const std::size_t b = named ? table.columns().require({"b"}) : 1;
  std::vector<double> values;
  table.for_each([&](Row& row) { values.insert(values.end(), {row.number(a), row.number(b)}); });
  return values;
}

std::vector<double> read_text(std::string_view text) {
  return read_pairs(test::TemporaryFolder().write("t.csv", text));
}

TEST(Table, ReadsTheFormsInWhichPeopleSaveIt) {
  for (const std::string_view text : {
           "a,b\n1.5,-2\n30,4\n",
           "1.5 -2\n30 4",
           "  1.5 \t -2  # first\n\n 30   4 \n",
           "2\r\n1.5\t-2\r\n30\t4\r\n",
           "a,b\r1.5,-2\r30,4\r",
           "\xEF\xBB\xBF\"A\",\"B\"\n\"1.5\",\"-2\"\n\"30\",\"4\"\n",
           "sep=;\nB;A\n-2;1,5\n4;30\n",
           "b\ta\n-2\t1,5\n4\t30\n",
           "Survey of 2024, final,,\n,,\nb,a,\n-2,+1.5,\n,,\n4,3D1,\n",
           "Survey 7 of the sky\n1.5 -2\n30 4\n",
           "# made today\n# b a\n-2.000e+00,1.5e0\n# between\n4,30\n",
           "b (deg) a [deg]\n-2 1.5\n4 30\n",
           ",name,b,a\n0,\"x, \"\"y\"\"\nz\",-2,1.5\n1,NGC 12,4,30\n",
           "name\tb\ta\n\tdeg\tdeg\n--\t--\t--\nNGC 1\t-2\t1.5\nNGC 2\t4\t30\n",
           "a;b\n1.500;-2.000\n30.000;4.000\n",
           "a;b\n1.5;-2.000\n30;4\n",
           "n,a,b\nsum,1.5,-2\nsum,30,4\n",
           "b,a,m\ndeg,deg,mag\n-2,1.5,1\n4,30,1\n",
           "n,b,a\n,days,ppm\nx,-2,1.5\ny,4,30\n",
           "b a\ndeg deg\n-2 1.5\n4 30\n",
           "Exported,2024-01-01\nb,a\n-2,1.5\n4,30\n",
           "a,b,note\n1.5,-2,\na,b,note\n30,4,x;y\n",
           " a b\n0 1.5 -2\n1 30 4\n",
           "\"a\" \"b\"\n\"1\" 1.5 -2\n\"2\" 30 4\n",
           "n,b,a\n-,d,ppm\nx,-2,1.5\ny,4,30\n",
           "b,a,3.6,4.5\n-2,1.5,0,0\n4,30,0,0\n",
           "b,a\nrad,rad\nb,a\nrad,rad\n-2,1.5\n4,30\n",
           "b,a,Na\n-2,1.5,0\n4,30,0\n",
           "a b\n1,5 -2,0\n30,0 4,0\n",
           "\xEF\xBB\xBFn,a,b\nx,1.5,-2\n\xEF\xBB\xBFn,a,b\ny,30,4\n",
       }) {
    SCOPED_TRACE(text);
    EXPECT_THAT(read_text(text), ElementsAre(1.5, -2, 30, 4));
  }
}

TEST(Table, FirstRowsThatEndInAnEmptyCellAreNoTitles) {
  EXPECT_THAT(read_text("# n,a,b,c\nx,1,2,\ny,3,4,9\nz,5,6,9\n"), ElementsAre(1, 2, 3, 4, 5, 6));
  EXPECT_THAT(read_text("a,b,c\n1,2,\na,b,c\n3,4,9\n5,6,9\n"), ElementsAre(1, 2, 3, 4, 5, 6));
}

TEST(Table, DoubtsWhatItMayHaveMisread) {
  for (const auto& [text, sign] :
       {std::pair("0,1,2\n5,6,7\n", "pandas' header"),
        std::pair("a,n\nx,1\n#y,2\n", "look like rows"),
        std::pair("a;b\n22.019;1\n1.600;2\n", "decimals or thousands")}) {
    const test::TemporaryFolder folder;
    Table table(folder.write("t", text));
    table.for_each(
        [](Row& row) { static_cast<void>(row.number(is_digit(row.text(0).front()) ? 0 : 1)); });
    EXPECT_THAT(table.report(Roles(table.columns(), {})).doubts, ElementsAre(HasSubstr(sign)));
  }
}

TEST(Table, MayHaveNoRows) {
  for (const std::string_view text : {"", "\n\n", "a,b\n", "0\n", "# a b\n", "Title\na;b\n"}) {
    EXPECT_THAT(read_text(text), ElementsAre()) << text;
  }
}

TEST(Table, NamesWhatIsWrong) {
  const std::pair<std::string, std::string> cases[] = {
      {"a,b\n1,2\n3,NaN\n", "t.csv:3: column b: 'NaN' is a missing value"},
      {"nan nan\n1 2\n3 4\n", "t.csv:1: column 1: 'nan'"},
      {"a b\nNA NA\n1 2\n3 4\n", "t.csv:2: column a: 'NA'"},
      {"s,a,b\nx,2020-01-01,\nx,2020-01-02,1\n", "t.csv:2: column a: '2020-01-01'"},
      {"1 x\n1 2\n3 4\n", "t.csv:1: column 2: 'x'"},
      {"a,b\n1,\n3,4\n5,6\n", "t.csv:2: column b: '' is empty"},
      {"a,b\n1,2\n3\n4,5\n", "t.csv:3: the row '3' has 1 cells, expected 2"},
      {"a,b\n1,5,2,5\n", "t.csv:2: the row '1 | 5 | 2 | 5' has 4 cells, expected 2"},
      {"a,b\n12:30:00,+10:00:00\n", "t.csv:2: column a: '12:30:00'"},
      {"3\n1 2\n3 4\n", "states 3 rows above the table but holds 2"},
      {"3\n", "states 3 rows above the table but holds 0"},
      {"a;b\n1,5;1.234\n", "earlier numbers have the decimal mark ','"},
      {"a\tb\n1,234\t5\n", "may mark decimals or thousands"},
      {"a,b\n1,2\n3,4\n\"5,6\n7,8\n9,10\n", "t.csv:4: a quote opens here"},
      {"a;b\n1.234;5\n56;7\n", "t.csv:2: the points in column a may mark decimals or thousands"},
      {"a,b\n1,2\n#N/A,4\n5,6\n", "t.csv:3: column a: '#N/A'"},
      {"a b\n1 2\n#DIV/0! 4\n5 6\n", "t.csv:3: column a: '#DIV/0!'"},
      {"n,a,b\nx,1,2\ny,3,4\nTotal:,4,6\n\n", "t.csv:4: the last row looks like one of totals"},
      {"n,a,b\nx,1,2\nTotal,1,2\nAverage,1,2\n", "t.csv:4: the last row looks like one of totals"},
      {"# n a b\nx 1\nx 2 5\nx 3 6\n", "t.csv:2: the row 'x | 1' has 2 cells"},
      {"a,b,n\n1,1,x\n2,2,\"\n3,3,\"\n4,4,y\n", "t.csv:3: a quote stands alone"},
      {"a,b\n1,2\nb,a\n3,4\n", "t.csv:3: this header has the columns in another order"},
      {"a,A,b\n1,2,3\n", "columns 1 and 2 are both called 'a'"},
      {"a,c\n1,2\n", "no column is called 'b'; its columns are a, c"},
      {std::string("a\0,\0b\0", 6), "UTF-16"},
      {std::string(max_line_bytes + 1, '1'), "t.csv:1: the line is longer"},
  };
  for (const auto& bad : cases) {
    EXPECT_THAT(error_of([&] { read_text(bad.first); }), HasSubstr(bad.second));
  }
}

TEST(Table, KeepsEveryDigitOfAnId) {
  const test::TemporaryFolder folder;
  Table table(
      folder.write("t", "id,n\n18446744073709551615,-1.2e1\n9007199254740993.0,7\n4.5E+15,1.5\n"));
  table.for_each([](Row& row) {
    if (row.line() == 2) {
      EXPECT_EQ(row.id(0), 18446744073709551615U);
      EXPECT_EQ(row.integer(1), -12);
      EXPECT_THAT(error_of([&] { return row.integer(0); }), HasSubstr("does not fit"));
      EXPECT_THAT(error_of([&] { return row.id(1); }), HasSubstr("is negative"));
    } else if (row.line() == 3) {
      EXPECT_EQ(row.id(0), 9007199254740993U);
    } else {
      EXPECT_THAT(error_of([&] { return row.id(0); }), HasSubstr("may have lost digits"));
      EXPECT_THAT(error_of([&] { return row.integer(1); }), HasSubstr("not a whole number"));
    }
  });
  EXPECT_EQ(table.tally().rows, 3);
}

TEST(Table, ShortDecimalsRoundAsTheCLibraryDoes) {
  std::mt19937_64 random(1);
  std::string text = "a,b\n";
  std::vector<double> expected;
  for (int k = 0; k < 40000; ++k) {
    std::string cell = std::to_string(random() >> (8 + random() % 50));
    cell.insert(1 + random() % cell.size(), ".");
    if (random() % 2 == 0) cell.insert(0, "-");
    expected.push_back(std::strtod(cell.c_str(), nullptr));
    text += cell + (k % 2 == 0 ? "," : "\n");
  }
  EXPECT_EQ(read_text(text), expected);
}

TEST(Table, ColumnsAreChosenByNameOrNumber) {
  const Columns columns("t", 3, {"Particle ID", "RA (deg)", "x"});
  EXPECT_EQ(columns.select("particle_id"), 0U);
  EXPECT_EQ(columns.select("ra"), 1U);
  EXPECT_EQ(columns.select("3"), 2U);
  EXPECT_THAT(error_of([&] { return columns.select("0"); }), HasSubstr("no column 0"));
  EXPECT_THAT(error_of([&] { return columns.select("4"); }), HasSubstr("no column 4"));
}

TEST(Table, StreamsGzipAndNoticesACut) {
  const test::TemporaryFolder folder;
  const std::string path = folder.path() / "t.gz";
  std::vector<double> expected;
  Output output(path);
  for (int i = 0; i < 200000; ++i) {
    output.write(std::to_string(i) + "\t" + std::to_string(i % 977) + "\r\n");
    expected.insert(expected.end(), {1.0 * i, 1.0 * (i % 977)});
  }
  output.commit();
  EXPECT_EQ(read_pairs(path), expected);

  const std::string packed = test::read_file(path);
  for (const std::size_t kept : {packed.size() / 2, packed.size() - 4, std::size_t{12}}) {
    EXPECT_THAT(error_of([&] { read_text(packed.substr(0, kept)); }), HasSubstr("cut off"));
  }
}

}  // namespace
}  // namespace isokern::io
