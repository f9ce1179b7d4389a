#pragma once

// On a CPU the plain search for connections spends its time on the mispredicted ends of short
// loops. So the ends of each hit's doublets are first gathered side by side, and then tested in
// blocks.

#include <isokern/core/detail/simd_level.hpp>

#include "../connection_job.hpp"
#include "../indexing.hpp"

namespace isokern::pixel::detail {

/// The outer hits of each hit's followers, with their positions.
struct GatheredFollowers {
  /// The arrays have this many spare entries, so that any block can be read whole.
  static constexpr int block = 8;

  const std::uint32_t* offsets;  ///< For each hit, and one more.
  double* r;
  double* z;
  std::uint32_t* hits;
};

/// Leaves the count and the memo of each of `doublets`.
ISOKERN_DECLARE_FOR_EACH_LEVEL(void connect_gathered(const ConnectionJob& job,
                                                     const GatheredFollowers& followers,
                                                     Range doublets);)

}  // namespace isokern::pixel::detail
