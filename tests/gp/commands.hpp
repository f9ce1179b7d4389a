#pragma once

// Running the programs and reading what they print, with none of their own code.

#include <gmock/gmock.h>

#include <sstream>
#include <string>
#include <vector>

#include "support/program.hpp"

namespace isokern::test {

using Row = std::vector<std::string>;

inline Row split(const std::string& text, char separator) {
  Row parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, separator);) parts.push_back(part);
  return parts;
}

/// The rows under the header of a CSV text with no comma inside a cell.
inline std::vector<Row> csv_rows(std::string text) {
  std::erase(text, '"');
  std::vector<Row> rows;
  for (const std::string& line : split(text.substr(text.find('\n') + 1), '\n')) {
    rows.push_back(split(line, ','));
  }
  return rows;
}

/// The quoted path of a file of the public data.
inline std::string data(const std::string& name) {
  return "'" + data_path("gp/" + name).string() + "'";
}

inline std::string unzip(const std::string& name) {
  return run(TemporaryFolder(), "gzip -dc " + data(name)).output;
}

/// What `command` prints, which must be the same bytes, with `status`, on every backend.
inline std::string on_every_backend(const TemporaryFolder& folder, const std::string& command,
                                    int status = 0) {
  std::vector<std::string> outputs;
  const std::string prefix = command + " --backend ";
  for (const std::string& backend : backend_names()) {
    const Outcome outcome = run(folder, prefix + backend);
    EXPECT_EQ(outcome.status, status) << prefix << backend << '\n' << outcome.errors;
    outputs.push_back(outcome.output);
    EXPECT_TRUE(outputs.back() == outputs.front()) << prefix << backend << " gives other bytes";
  }
  return outputs.front();
}

inline void expect_refusal(const TemporaryFolder& folder, const std::string& command,
                           const std::string& message) {
  const Outcome outcome = run(folder, command);
  EXPECT_EQ(outcome.status, 2) << command;
  EXPECT_EQ(outcome.output, "") << command;
  EXPECT_THAT(outcome.errors, testing::HasSubstr(message)) << command;
}

}  // namespace isokern::test
