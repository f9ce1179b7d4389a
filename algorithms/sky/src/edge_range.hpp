#pragma once

#include <isokern/core/detail/inline.hpp>

namespace isokern::sky::detail {

/// The edges numbered from `first` up to but not including `last`. Edge k is the lower one of bin
/// k.
struct EdgeRange {
  int first;
  int last;

  [[nodiscard]] ISOKERN_INLINE int size() const { return last - first; }
};

/// The first edge of `range` for which `reached` is false, or its end.
template <class Predicate>
ISOKERN_INLINE int first_unreached(EdgeRange range, const Predicate& reached) {
  int found = range.first;
  for (int left = range.size(); left > 0; left /= 2) {
    if (reached(found + left / 2)) found += left - left / 2;
  }
  return found;
}

}  // namespace isokern::sky::detail
