#pragma once

// Finding a job's terms among earlier counts.

#include <isokern/runtime/sky.hpp>

namespace isokern::runtime {

/// A term that a job needs.
struct WantedPairs {
  std::vector<sky::PairSource> sources;  ///< In rising order.
  bool is_mirrored = false;
  bool has_separations = false;
};

/// `pairs` in the form that is wanted; null if they are others.
std::shared_ptr<const sky::BinnedPairs> adapted(
    const std::shared_ptr<const sky::BinnedPairs>& pairs, const WantedPairs& wanted,
    const sky::Bins& bins);

/// Each of `wanted` from `job.reuse`, or null. Throws NothingToReuse.
std::vector<std::shared_ptr<const sky::BinnedPairs>> find_reusable(
    const CorrelationJob& job, const sky::Bins& bins, std::span<const WantedPairs> wanted);

/// Throws InvalidArgument, on every rank, unless all want the same terms and have found the same.
void require_same_plan(const distributed::Communicator& ranks, std::span<const WantedPairs> wanted,
                       std::span<const std::shared_ptr<const sky::BinnedPairs>> found);

}  // namespace isokern::runtime
