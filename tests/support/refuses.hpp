#pragma once

#include <gmock/gmock.h>

#include <isokern/core/error.hpp>

namespace isokern::test {

/// Matches a call that throws InvalidArgument with these `words` in its message.
inline auto refuses(const char* words) {
  return testing::ThrowsMessage<InvalidArgument>(testing::HasSubstr(words));
}

}  // namespace isokern::test
