#pragma once

// From the ids by which an experiment names its modules to the numbers that a Detector gives them.
// `Id` is std::uint32_t, where `invalid_module` marks a digi invalid, or std::uint64_t.

#include <cstdint>
#include <isokern/core/workspace.hpp>
#include <isokern/pixel/types.hpp>

namespace isokern::pixel {

/// The highest of `ids`; 0 if there is none. Waits for `exec`.
template <class Id, class Exec>
std::uint64_t highest_module(const Exec& exec, const StridedArray<const Id, Exec>& ids,
                             Workspace<Exec>& workspace);

/// Sets `numbers(i)` to the place of `ids(i)` among the rising `listed`, or to their count if it is
/// none of them. With no list, an id below `max_batch_size` is its own number. Does not wait.
template <class Id, class Exec>
void number_modules(const Exec& exec, const StridedArray<const std::uint64_t, Exec>& listed,
                    const StridedArray<const Id, Exec>& ids,
                    const StridedArray<std::uint32_t, Exec>& numbers);

}  // namespace isokern::pixel
