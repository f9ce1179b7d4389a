#pragma once

#include <cstdint>
#include <isokern/core/array.hpp>
#include <isokern/core/error.hpp>
#include <isokern/core/workspace.hpp>
#include <isokern/pixel/tables.hpp>
#include <vector>

namespace isokern::pixel {

/// The fired pixels of a batch of events. Within an event they may come in any order, though it is
/// fastest when each module's are together. Each column is any View of rank 1.
template <class Exec>
struct Digis {
  /// On the host. Event e owns digis [event_offsets[e], event_offsets[e + 1]).
  std::vector<std::int64_t> event_offsets;
  /// An index into the Detector, or `invalid_module`.
  StridedArray<const std::uint32_t, Exec> module;
  StridedArray<const std::uint16_t, Exec> row;
  StridedArray<const std::uint16_t, Exec> col;
  /// In any unit, so that sums are exact; `quantize_charges` makes these from fractions.
  StridedArray<const std::uint32_t, Exec> charge;
};

/// A copy of `table` in new arrays.
template <class Exec>
Digis<Exec> upload(const Exec& exec, const DigiTable& table) {
  return {table.event_offsets, to_device(exec, table.module), to_device(exec, table.row),
          to_device(exec, table.col), to_device(exec, table.charge)};
}

/// charge(i) is values(i) x scale, rounded to the nearest integer. Waits for `exec`.
/// Throws InvalidArgument, naming the first, if any is not a number from 0 to 2^32 - 1.
template <class Exec>
void quantize_charges(const Exec& exec, const StridedArray<const double, Exec>& values,
                      double scale, const StridedArray<std::uint32_t, Exec>& charge,
                      Workspace<Exec>& workspace);

}  // namespace isokern::pixel
