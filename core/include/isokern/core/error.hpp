#pragma once

#include <cstddef>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>

namespace isokern {

/// An argument breaks a function's contract. The message names the offending value.
class InvalidArgument : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

namespace detail {

/// Throws InvalidArgument, with `parts` joined as its message, unless `condition` holds.
template <class... Parts>
void require(bool condition, const Parts&... parts) {
  if (condition) return;
  std::ostringstream message;
  message.precision(15);
  (message << ... << parts);
  throw InvalidArgument(message.str());
}

inline void require_size(std::string_view name, std::size_t size, std::size_t expected) {
  require(size == expected, name, " has ", size, " entries, expected ", expected);
}

}  // namespace detail
}  // namespace isokern
