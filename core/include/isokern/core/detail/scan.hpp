#pragma once

#include <isokern/core/array.hpp>

namespace isokern::detail {

/// Replaces each entry by the sum of those before it; one spare entry at the end, whatever it held,
/// therefore receives the total. Does not wait for `exec`. T is uint32_t or int64_t.
template <class T, class Exec>
void exclusive_sum(const Exec& exec, Array<T, Exec> values);

}  // namespace isokern::detail
