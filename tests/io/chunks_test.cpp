// Texts of many blocks, whose seams fall everywhere.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <random>

#include "errors.hpp"
#include "io/npy/arrays.hpp"
#include "io/print.hpp"
#include "io/table/table.hpp"
#include "support/files.hpp"

namespace isokern::io {
namespace {

using testing::HasSubstr;

constexpr int rows = 120'000;

struct Sample {
  std::string text = "a,note,b\n";
  std::vector<double> values;
  std::int64_t lines = 1;

  /// Has every line end, comments, repeated headers, and cells whose lines look like rows.
  void add_rows(int count, unsigned seed) {
    std::mt19937 random(seed);
    for (int k = 0; k < count; ++k) {
      const char* end = std::array{"\n", "\r\n", "\r"}[random() % 3];
      const int inner_lines = random() % 4 == 0 ? static_cast<int>(random() % 6) : 0;
      std::string note = "x";
      for (int line = 0; line < inner_lines; ++line) note += fmt::format("{}7,8,9", end);
      values.insert(values.end(), {k + 0.5, static_cast<double>(random() % 1000)});
      text +=
          fmt::format("{},{},{}{}", k + 0.5, k < 300 || inner_lines == 0 ? "y" : "\"" + note + "\"",
                      values.back(), end);
      lines += 1 + (k < 300 ? 0 : inner_lines);
      if (random() % 100 != 0) continue;
      text += random() % 2 == 0 ? "# \"open\n" : "a,note,b\n";
      ++lines;
    }
  }
};

std::vector<double> read(const std::string& path, int threads) {
  Workers workers(threads);
  Table table(InputFile(path, {}, workers));
  std::vector<double> values;
  table.read([](Row& row, Part& part) { part.add(std::array{row.number(0), row.number(2)}); },
             [&](Parts parts) {
               for (Part* part : parts)
                 std::ranges::copy(part->records<double>(), std::back_inserter(values));
             });
  return values;
}

TEST(Chunks, AnyThreadsGiveTheRowsOfOne) {
  const test::TemporaryFolder folder;
  Sample sample;
  sample.add_rows(rows, 1);
  for (const char* name : {"t.csv", "t.csv.gz"}) {
    Output output(folder.path() / name);
    output.write(sample.text);
    output.commit();
    for (const int threads : {1, 2, 7})
      EXPECT_TRUE(read(folder.path() / name, threads) == sample.values) << name << threads;
  }
}

TEST(Chunks, AnyThreadsGiveTheFirstError) {
  const test::TemporaryFolder folder;
  for (const char* bad : {"oops,y,1\n", "\"1,5\",y,1\n", "1,y\n"}) {
    Sample sample;
    sample.add_rows(rows / 2, 2);
    const std::int64_t line = sample.lines + 1;
    sample.text += bad;
    sample.add_rows(rows / 4, 3);
    sample.text += "later,y,1\n";
    const std::string path = folder.write("t.csv", sample.text);
    for (const int threads : {1, 2, 7})
      EXPECT_THAT(error_of([&] { read(path, threads); }),
                  HasSubstr(fmt::format("t.csv:{}: ", line)));
  }
}

TEST(Chunks, BlocksThatAgreeWithThemselvesMayContradictEachOther) {
  std::string text = "a;n;b\n";
  for (int k = 0; k < 3 * rows; ++k)
    text += k < rows ? "1.5;0;1\n" : k < 2 * rows ? "1;0;1\n" : "1,5;0;1\n";
  const test::TemporaryFolder folder;
  const std::string path = folder.write("t.csv", text);
  for (const int threads : {1, 7})
    EXPECT_THAT(error_of([&] { read(path, threads); }),
                HasSubstr(fmt::format("t.csv:{}: column a: '1,5'", 2 * rows + 2)));
}

TEST(Chunks, MatricesOnLinesOfAnyLength) {
  const test::TemporaryFolder folder;
  Workers workers(5);
  std::vector<double> values(4 * rows);
  for (std::size_t k = 0; k < values.size(); ++k) values[k] = static_cast<double>(k) / 8;
  for (const std::size_t each_line : {3, 150'000}) {
    std::string text;
    for (std::size_t k = 0; k < values.size(); ++k)
      text += fmt::format("{}{}", values[k], k % each_line == 0 ? "# 1 2\r\n" : " ");
    EXPECT_TRUE(
        read_array({folder.write("m", fmt::format("{} 2 2 ", rows) + text), {}, workers}).values ==
        values);
    EXPECT_THAT(
        error_of([&] {
          read_array({folder.write("m", fmt::format("{} 2 2 ", rows / 2) + text), {}, workers});
        }),
        HasSubstr(fmt::format("m:{}: '30000' follows", (2 * rows - 1) / each_line + 2)));
  }
}

TEST(Print, KeepsTheOrderOnAnyThreads) {
  std::string expected;
  for (int k = 0; k < 1000; ++k) expected += std::to_string(k);
  for (const int threads : {1, 3}) {
    Workers workers(threads);
    Output output;
    print_in_order(workers, output, 1000, 7,
                   [](std::string& text, std::size_t begin, std::size_t end) {
                     while (begin < end) text += std::to_string(begin++);
                   });
    EXPECT_EQ(output.take(), expected);
  }
}

}  // namespace
}  // namespace isokern::io
