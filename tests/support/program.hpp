#pragma once

#include <string>
#include <vector>

#include "support/files.hpp"

namespace isokern::test {

struct Outcome {
  int status = 0;
  std::string output;
  std::string errors;
};

/// Runs the shell line `command` in `folder`, with this build's programs first on the PATH.
Outcome run(const TemporaryFolder& folder, const std::string& command);

/// The values that --backend takes in this build.
std::vector<std::string> backend_names();

}  // namespace isokern::test
