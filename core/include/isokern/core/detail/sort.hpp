#pragma once

#include <isokern/core/array.hpp>
#include <isokern/core/workspace.hpp>

namespace isokern::detail {

/// Sorts `keys`, all below 2^key_bits, in place, and `values` with them. The sort is stable, so
/// every backend gives the same order. Does not wait for `exec`.
/// (Key, Value) is (uint32_t, uint32_t), (uint64_t, uint32_t) or (uint64_t, uint64_t).
template <class Key, class Value, class Exec>
void sort_by_key(const Exec& exec, Array<Key, Exec> keys, Array<Value, Exec> values, int key_bits,
                 Workspace<Exec>& workspace);

}  // namespace isokern::detail
