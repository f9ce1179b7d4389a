#pragma once

#include <cstdint>
#include <isokern/runtime/event_files.hpp>
#include <optional>
#include <string>
#include <vector>

#include "io/output.hpp"

namespace isokern::event_files {

struct InputReport {
  std::string path;
  Norm norm = Norm::average;
  std::int64_t events = 0;
  std::int64_t negative = 0;
  double sum = 0;  ///< These three are of XWGTUP as the file has it.
  double sum_abs = 0;
  double largest = 0;
  double cross_section = 0;
};

struct Report {
  std::vector<InputReport> inputs;
  std::int64_t events_read = 0;
  std::int64_t events_written = 0;
  std::int64_t negative_written = 0;
  double effective_size = 0;  ///< Of the input.
  double threshold = 0;       ///< On the scale where the mean weight is the cross section.
  std::int64_t overweights = 0;
  double overweight_fraction = 0;
  CrossSection from_events;                 ///< All that were read.
  std::optional<CrossSection> from_header;  ///< Unless it holds placeholders.
  /// What the written weights give; a shower that takes XSECUP reads `from_events` instead. Its
  /// error is the scatter about `from_events` that comes from the choice of events.
  CrossSection from_written;
  /// The variations that are copied as factors of XWGTUP: "<weights>", or a `<weight>`'s name.
  std::vector<std::string> factors;
  std::uint64_t seed = 0;
};

/// Writes the unweighted events of the inputs, as one Les Houches file. Needs a
/// runtime::ScopeGuard. Bad arguments or files throw InvalidArgument.
Report unweight_files(const Request& request, io::Output& output);

}  // namespace isokern::event_files
