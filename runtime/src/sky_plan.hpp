#pragma once

// Which catalogues a correlation pairs, and what is known of them before anything is counted.

#include <isokern/runtime/sky.hpp>

#include "sky_inputs.hpp"

namespace isokern::runtime {

/// The summary of each of `SkyInputs::files`.
using Summaries = std::array<std::vector<const sky::detail::CatalogueSummary*>, 4>;

/// One of those files.
struct SkyFile {
  SkyInputs::Role role;
  std::size_t index = 0;

  auto operator<=>(const SkyFile&) const = default;
};

struct PlannedTerm {
  sky::Term term;
  /// The counts that are summed.
  std::vector<std::pair<SkyFile, SkyFile>> parts;
  const char* catalogues;  ///< For messages.
  bool is_mirrored = false;
};

std::vector<PlannedTerm> plan_terms(const Summaries& summaries, const sky::Bins& bins);

/// Throws sky::Mismatch, and returns the warnings.
std::vector<std::string> check_catalogues(const Summaries& summaries, const sky::Bins& bins,
                                          std::span<const std::string> labels);

/// A region with the jackknife's patches, and no terms yet. `are_cut` unless the rows had labels.
sky::Region outline_region(const Summaries& summaries, std::span<const std::string> labels,
                           bool are_cut);

}  // namespace isokern::runtime
