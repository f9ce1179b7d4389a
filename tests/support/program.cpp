#include "support/program.hpp"

#include <sys/wait.h>

#include <cstdlib>

namespace isokern::test {

Outcome run(const TemporaryFolder& folder, const std::string& command) {
  const TemporaryFolder streams;
  const std::string output = streams.path() / "output";
  const std::string errors = streams.path() / "errors";
  const std::string line = "cd '" + folder.path().string() +
                           "' && PATH='" ISOKERN_BIN "':$PATH && (" + command + ") >'" + output +
                           "' 2>'" + errors + "'";
  const int status = std::system(line.c_str());  // NOLINT(bugprone-command-processor)
  return {WIFEXITED(status) ? WEXITSTATUS(status) : -1, read_file(output), read_file(errors)};
}

std::vector<std::string> backend_names() {
  static const std::string info = run(TemporaryFolder(), "isokern info").output;
  std::vector<std::string> names;
  for (const std::string name : {"serial", "threads", "openmp", "cuda"}) {
    if (info.find("\n" + name + " ") != std::string::npos) names.push_back(name);
  }
  if (names.empty()) throw std::runtime_error("isokern info lists no backend");
  return names;
}

}  // namespace isokern::test
