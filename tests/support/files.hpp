#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <string_view>

#include "validation/data.hpp"

namespace isokern::test {

std::string read_file(const std::filesystem::path& path);

/// A new empty folder, removed with its contents at the end of the scope.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  /// Writes a file into the folder and returns its path.
  std::string write(const std::string& name, std::string_view bytes) const;  // NOLINT(*-nodiscard)

 private:
  std::filesystem::path path_;
};

}  // namespace isokern::test

/// Skips the test unless the public data has `relative`.
#define ISOKERN_SKIP_WITHOUT_DATA(relative)                   \
  if (!std::filesystem::exists(isokern::data_path(relative))) \
  GTEST_SKIP() << "no " << isokern::data_path(relative) << "; set ISOKERN_DATA"
