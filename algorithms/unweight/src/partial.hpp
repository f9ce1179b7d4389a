#pragma once

#include <isokern/unweight/sample.hpp>

namespace isokern::detail {

/// The candidates and statistics of both, with the higher threshold; nothing is pruned.
/// Throws InvalidArgument if the options differ, an index is in both, or `other` is malformed.
unweight::Partial unite(const unweight::Partial& own, const unweight::Partial& other);

/// The sample of a stream whose candidates have all passed its final threshold.
unweight::Sample to_sample(unweight::Partial settled);

}  // namespace isokern::detail
