#pragma once

// The passes over the weights alone: which events are kept, and with what weight.

#include <cstdint>
#include <isokern/unweight/statistics.hpp>
#include <map>

#include "survey.hpp"

namespace isokern::event_files {

struct KeptRecord {
  std::int64_t index;
  double weight;
};

struct ProcessTotals {
  unweight::Statistics input;  ///< Its events count as trials of every process.
  double largest_kept = 0;
};

/// All weights are on the scale of Survey::for_each_weight.
struct Selection {
  io::Spool<KeptRecord> records;  ///< Of this rank. All else is of all ranks.
  unweight::Statistics input;
  unweight::Statistics kept;
  std::map<std::int64_t, ProcessTotals> processes;
  double threshold = 0;
  std::int64_t overweights = 0;
  double excess_fraction =
      0;  ///< The sum of |w| - threshold over overweights, over that of all |w|.
  /// The standard deviation, over seeds, of the sum of the kept weights once any rescaling is done.
  double scatter = 0;
};

/// Throws InvalidArgument if too few weights are non-zero.
Selection select(const Request& request, const Survey& survey);

}  // namespace isokern::event_files
