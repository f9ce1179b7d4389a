#include "support/program.hpp"

#include <gmock/gmock.h>

namespace isokern::test {
namespace {

using testing::HasSubstr;

TEST(Program, RefusesBadUsage) {
  const TemporaryFolder folder;
  const std::pair<std::string, std::string> cases[] = {
      {"", "name a command"},
      {"frobnicate", "frobnicate"},
      {"info --backend hip", "no backend 'hip'"},
      {"info --threads -1", "--threads is -1"},
      {"info --threads two", "expected a whole number"},
      {"info -o same --summary ./same", "would replace"},
      {"info -o absent/file", "cannot write absent/file"},
  };
  for (const auto& [arguments, message] : cases) {
    const Outcome outcome = run(folder, "isokern " + arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_THAT(outcome.errors, HasSubstr(message));
  }
  EXPECT_TRUE(std::filesystem::is_empty(folder.path()));
}

TEST(Program, InfoNamesVersionsAndStoresASummary) {
  const TemporaryFolder folder;
  const Outcome outcome = run(folder, "isokern info --summary s.json");
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.output, HasSubstr("Kokkos"));
  EXPECT_THAT(read_file(folder.path() / "s.json"), HasSubstr("\"command\": \"info\""));
}

TEST(Program, ValidatesEveryBackend) {
  const Outcome outcome = run(TemporaryFolder(), "isokern validate");
  EXPECT_EQ(outcome.status, 0) << outcome.output << outcome.errors;
  for (const std::string& backend : backend_names()) {
    EXPECT_THAT(outcome.output, HasSubstr("," + backend + ","));
  }
}

TEST(Program, DemoPassesItsChecks) {
  const Outcome outcome = run(TemporaryFolder(), "isokern demo");
  EXPECT_EQ(outcome.status, 0) << outcome.output << outcome.errors;
  EXPECT_THAT(outcome.output, HasSubstr("ok: "));
}

}  // namespace
}  // namespace isokern::test
