#pragma once

// What the tests of `isokern pixel` have in common.

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <nlohmann/json.hpp>

#include "support/program.hpp"
#include "support/rows.hpp"

namespace isokern::test {

using nlohmann::json;
using testing::HasSubstr;

inline std::string pixel_data(const std::string& name) { return data_path("pixel/" + name); }
inline std::string track_data(const std::string& name) { return data_path("tracks/" + name); }

class PixelCommand : public testing::Test {
 protected:
  std::string output_of(const std::string& command) {
    const Outcome outcome = run(folder, command);
    EXPECT_EQ(outcome.status, 0) << outcome.errors;
    return outcome.output;
  }

  /// Leaves the main output in c.csv.
  json summary_of(const std::string& arguments) {
    output_of("isokern pixel " + arguments + " -o c.csv --summary s.json");
    return json::parse(text_of("s.json"));
  }

  /// Likewise. The summary, like all files c*.csv, must be the same on every backend.
  json on_every_backend(const std::string& arguments) {
    std::string first;
    for (const std::string& backend : backend_names()) {
      summary_of(fmt::format("{} --backend {}", arguments, backend));
      const std::string digests = output_of("cksum c*.csv && grep -v 'backend\\|seconds' s.json");
      if (first.empty()) first = digests;
      EXPECT_EQ(digests, first) << backend;
    }
    return json::parse(text_of("s.json"));
  }

  void expect_refusal(const std::string& arguments, const std::string& words) {
    const Outcome outcome = run(folder, "isokern pixel -o out.csv " + arguments);
    EXPECT_EQ(outcome.status, 2) << arguments;
    EXPECT_THAT(outcome.errors, HasSubstr(words)) << arguments;
    EXPECT_FALSE(std::filesystem::remove(folder.path() / "out.csv"));
  }

  [[nodiscard]] std::string text_of(const std::string& name) const {
    return read_file(folder.path() / name);
  }
  [[nodiscard]] auto cells_of(const std::string& name) const {
    return read_cells(folder.path() / name);
  }

  TemporaryFolder folder;
};

}  // namespace isokern::test
