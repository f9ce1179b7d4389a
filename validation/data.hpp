#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

namespace isokern {

/// A file of the public data: `relative` to $ISOKERN_DATA, or to ../shared/data beside the project.
inline std::filesystem::path data_path(const std::string& relative) {
  const char* folder = std::getenv("ISOKERN_DATA");
  return std::filesystem::path(folder != nullptr ? folder : ISOKERN_DEFAULT_DATA) / relative;
}

}  // namespace isokern
