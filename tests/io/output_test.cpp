#include "io/output.hpp"

#include <cmath>
#include <isokern/core/error.hpp>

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
  output.commit();
  EXPECT_EQ(test::read_file(path), "new");
}

TEST(Output, ReportsAMissingFolderAndAFullDisk) {
  EXPECT_THROW(Output(test::TemporaryFolder().path() / "absent/result"), InvalidArgument);
  Output full("/dev/full");
  full.write("bytes");
  EXPECT_THROW(full.commit(), std::system_error);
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
