#pragma once

#include <cstdint>
#include <isokern/core/error.hpp>
#include <string>

namespace isokern::io {

/// A file cannot be used as it is. The message reads "file:line: cause; cure".
class InputError : public InvalidArgument {
 public:
  InputError(const std::string& path, const std::string& message)
      : InvalidArgument(path + ": " + message) {}
  InputError(const std::string& path, std::int64_t line, const std::string& message)
      : InputError(path + ":" + std::to_string(line), message) {}
};

/// A gzip stream ends before its last block.
class TruncatedInput : public InputError {
 public:
  using InputError::InputError;
};

}  // namespace isokern::io
