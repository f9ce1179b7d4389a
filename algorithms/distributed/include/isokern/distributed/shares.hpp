#pragma once

// Events, matrices and sensors do not affect each other. So each rank runs the plain library on its
// share, and `Communicator::join` gives the results that one rank would have had.

#include <cstdint>
#include <isokern/distributed/communicator.hpp>
#include <span>

namespace isokern::distributed {

/// The items [begin, end). Shares follow each other in order of rank, and may be empty.
struct ItemRange {
  std::int64_t begin = 0;
  std::int64_t end = 0;

  [[nodiscard]] std::int64_t size() const { return end - begin; }
};

/// This rank's items, whose cost is within one item's of an equal part. Nothing is sent.
/// Throws InvalidArgument unless every cost is finite and not negative.
ItemRange share_by_cost(const Communicator& ranks, std::span<const double> costs);

/// This rank's share of `count` items that all cost the same.
ItemRange share_evenly(const Communicator& ranks, std::int64_t count);

/// This rank's share of pixel events, balanced by their digis.
ItemRange share_events(const Communicator& ranks, std::span<const std::int64_t> event_offsets);

/// This rank's share of matrices to invert, factor or find Gaussian forms of, balanced by the cubes
/// of their sizes.
ItemRange share_matrices(const Communicator& ranks, std::span<const int> sizes);

/// This rank's share of sensors that each take `readings` and answer `queries`, with a `window` or
/// 0 for none.
ItemRange share_sensors(const Communicator& ranks, std::span<const std::int64_t> readings,
                        std::int64_t window, std::int64_t queries);

}  // namespace isokern::distributed
