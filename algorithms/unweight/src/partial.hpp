#pragma once

#include <isokern/unweight/sample.hpp>

namespace isokern::detail {

/// Throws InvalidArgument if `partial` is malformed.
void validate(const unweight::Partial& partial);

/// The candidates and statistics of both, with the higher threshold; nothing is pruned.
/// Throws InvalidArgument if the options differ, an index is in both, or `other` is malformed.
unweight::Partial unite(const unweight::Partial& own, const unweight::Partial& other);

/// The sample of a stream whose candidates have all passed its final threshold, or its final floor.
unweight::Sample to_sample(unweight::Partial settled);

}  // namespace isokern::detail
