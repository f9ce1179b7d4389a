#include "io/output.hpp"

#include <cmath>
#include <isokern/core/error.hpp>

#include "io/source.hpp"
#include "io/table/csv.hpp"
#include "support/files.hpp"

namespace isokern::io {
namespace {

TEST(Output, AppearsWholeOrNotAtAll) {
  const test::TemporaryFolder folder;
  const std::string path = folder.write("result", "old");
  Output(path).write(std::string(1 << 20, 'x'));
  EXPECT_EQ(test::read_file(path), "old");
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);

  Output output(path);
  output.write("new");
  EXPECT_EQ(output.take(), "");
  output.commit();
  EXPECT_EQ(test::read_file(path), "new");
}

TEST(Output, ReportsAMissingFolderAndAFullDisk) {
  EXPECT_THROW(Output(test::TemporaryFolder().path() / "absent/result"), InvalidArgument);
  Output full("/dev/full");
  full.write("bytes");
  EXPECT_THROW(full.commit(), std::system_error);
}

TEST(Output, PacksTheSameBytesOnAnyThreadsAndInAnyCalls) {
  const test::TemporaryFolder folder;
  std::string text;
  for (std::uint64_t k = 1; text.size() < 1'700'000; ++k)
    text += std::to_string(k * k * k % 1'000'003) + "\n";
  for (const std::size_t size : {0, 1, 1 << 17, 1 << 19, (1 << 19) + 1, 1'700'000}) {
    const auto packed = [&](int threads, std::size_t step) {
      Output output(folder.path() / "t.gz", threads);
      for (std::size_t at = 0; at < size; at += step)
        output.write(text.substr(at, std::min(step, size - at)));
      output.commit();
      return test::read_file(folder.path() / "t.gz");
    };
    EXPECT_TRUE(packed(1, 999) == packed(3, 700'000)) << size;
    EXPECT_TRUE(Source(folder.path() / "t.gz").peek(size + 1) == text.substr(0, size)) << size;
  }
}

TEST(Output, OfSeveralLeavesNoneIfOneCannotTakeItsName) {
  const test::TemporaryFolder folder;
  {
    std::list<Output> outputs;
    for (const char* name : {"a", "b", "c"}) outputs.emplace_back(folder.path() / name);
    std::filesystem::create_directory(folder.path() / "b");
    EXPECT_THROW(commit_all(outputs), std::system_error);
  }
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder.path()), {}), 1);
}

TEST(Csv, WritesNumbersExactlyAndTextAsText) {
  const test::TemporaryFolder folder;
  Output output(folder.path() / "t.csv");
  CsvWriter csv(output);
  csv.add("ok", -3, std::uint64_t{18446744073709551615U});
  csv.row(0.1, 0.1F, 180.0, 1.0 / 3, -std::nan(""));
  csv.row(UserText{"007"}, UserText{"a,\"b\""}, UserText{"=1+1"});
  output.commit();
  EXPECT_EQ(test::read_file(folder.path() / "t.csv"),
            "ok,-3,18446744073709551615,0.1,0.1,180,0.3333333333333333,nan\n"
            "\"007\",\"a,\"\"b\"\"\",\"'=1+1\"\n");
}

}  // namespace
}  // namespace isokern::io
