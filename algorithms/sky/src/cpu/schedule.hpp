#pragma once

#include <cstdint>

#include "../walk.hpp"

namespace isokern::sky::detail {

/// One CPU thread's part in a job: it takes tasks until none is left, with a tile's points in SIMD
/// lanes. `bins` is its own temporary space, an entry a bin.
void count_with_simd(const Job& job, std::int64_t* bins);
void count_with_simd(const Job& job, Weighed* bins);

}  // namespace isokern::sky::detail
