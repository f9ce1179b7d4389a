#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "io/readings/readings.hpp"

namespace isokern::io {

inline constexpr std::int64_t max_grid_points = 10'000'000;

/// The inputs at which sensors predict.
struct Queries {
  std::vector<double> at;            ///< A time each, or x and y.
  std::vector<std::int64_t> starts;  ///< Of each sensor's; empty if every sensor answers all.
  bool dated = false;                ///< Whether they were given as dates.
  std::vector<FileReport> files;
};

/// Whether the value of --at is a list of times or a grid, and so not the name of a file.
bool states_times(const std::string& text);

/// From T0,T1,... or FROM:TO:STEP, which includes TO. Throws InvalidArgument.
Queries parse_queries(const std::string& text, const Readings& readings);
/// From a table of times, or of x and y, and perhaps of sensors. `options` has the user's choices
/// for its columns. Throws InputError.
Queries read_queries(const InputFile& file, const ReadingsOptions& options,
                     const Readings& readings);

}  // namespace isokern::io
