#pragma once

#include <functional>
#include <string>

#include "io/error.hpp"

namespace isokern::io {

/// The message of the InputError that `action` throws.
inline std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const InputError& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace isokern::io
