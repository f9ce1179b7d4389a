#pragma once

// What an output's events no longer show of their inputs. It stands in a comment of its prologue.

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace isokern::io::lhe {

struct Origin {
  /// So many events were kept of so many attempts. Both are 0 unless the weights decided the
  /// number.
  double kept = 0;
  double attempts = 0;
  /// The variations that hold factors, by their places among the sorted ids; `<weights>` is last.
  std::vector<std::size_t> factors = {};
  /// The same word in all files of one split, and else empty.
  std::string split = {};
};

/// The comment within `prologue`, with the line end before it; empty if there is none.
std::string_view origin_comment(std::string_view prologue);

/// What is missing or malformed counts as unknown.
Origin parse_origin(std::string_view prologue);

/// As origin_comment finds it; empty if there is nothing to say.
std::string format_origin(const Origin& origin);

}  // namespace isokern::io::lhe
