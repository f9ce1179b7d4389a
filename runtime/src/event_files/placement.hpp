#pragma once

// Where each kept event goes, and what each file then holds. It needs only the weights.

#include <cstdint>
#include <vector>

#include "scale.hpp"

namespace isokern::event_files {

struct PlacedEvent {
  std::int64_t index;
  double weight;
  std::int64_t place;  ///< In the output, counted through all its files.
  /// 1 in text. In LHEH5 its own, those of the events dropped since the last one kept, and for the
  /// very last also those after it; so the sum is that of the inputs.
  double trials;
};

struct Placement {
  io::Spool<PlacedEvent> events;    ///< Of this rank, by index. All else is of all ranks.
  std::int64_t events_of_file = 0;  ///< The last may have fewer.
  std::vector<FileTotals> files;
  std::vector<Scale> scales;  ///< For each file.
  double trials = 0;
};

/// Throws InvalidArgument if there would be too many files.
Placement place(const Job& job, const Survey& survey, const Selection& selection);

}  // namespace isokern::event_files
