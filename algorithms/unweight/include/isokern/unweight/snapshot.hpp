#pragma once

#include <cstdint>
#include <isokern/unweight/sample.hpp>
#include <string>
#include <string_view>

namespace isokern::unweight {

/// A stream under any rule, from which another can go on. One that keeps no sample has no
/// candidates.
struct Snapshot {
  Partial events;
  std::int64_t next_index = 0;
};

/// A snapshot as bytes, for another process or a file. They do not depend on the backend.
std::string to_bytes(const Snapshot& snapshot);

/// Throws InvalidArgument if `bytes` are damaged, or of a later version.
Snapshot snapshot_from_bytes(std::string_view bytes);

}  // namespace isokern::unweight
