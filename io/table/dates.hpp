#pragma once

// ISO 8601 dates as days since 1970-01-01 UTC.

#include <optional>
#include <string>
#include <string_view>

namespace isokern::io {

/// Reads 2024-03-01 or 2024/03/01, then perhaps a time (T or a space, 12:30, :15, .250) and a zone
/// (Z, UTC, +01, +0100, +01:00). No zone means UTC. Nothing if there is no such day or time.
std::optional<double> parse_date(std::string_view text);

/// 2024-03-01 or, `with_time`, 2024-03-01T12:30:15Z, with microseconds where there are any.
std::string format_date(double days, bool with_time);

}  // namespace isokern::io
