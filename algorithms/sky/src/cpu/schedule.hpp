#pragma once

#include <cstdint>
#include <isokern/core/detail/simd_level.hpp>

#include "../walk.hpp"

namespace isokern::sky::detail {

/// One CPU thread's part in a job: it takes tasks until none is left, with a tile's points in SIMD
/// lanes. `bins` is its own temporary space, an entry a bin.
ISOKERN_DECLARE_FOR_EACH_LEVEL(void count_with_simd(const Job& job, std::int64_t* bins);
                               void count_with_simd(const Job& job, Weighed* bins);)

template <class Amount>
void count_with_simd(const Job& job, Amount* bins) {
  ISOKERN_CALL_FOR_LEVEL(count_with_simd(job, bins));
}

}  // namespace isokern::sky::detail
