#pragma once

#include <cstdint>
#include <isokern/core/detail/simd_level.hpp>

#include "../space_count.hpp"
#include "../sphere_block.hpp"

namespace isokern::sky::detail {

/// One CPU thread's part in a job: it takes tasks until none is left, with a tile's points in SIMD
/// lanes. `cells` is its own temporary space, with an entry a bin and one more.
ISOKERN_DECLARE_FOR_EACH_LEVEL(void count_with_simd(const SphereJob& job, std::int64_t* cells);
                               void count_with_simd(const SphereJob& job, Weighed* cells);
                               void count_with_simd(const Pass& pass, const RotaView& rota,
                                                    std::int64_t* cells);
                               void count_with_simd(const Pass& pass, const RotaView& rota,
                                                    Weighed* cells);)

template <class... Arguments>
void count_with_simd(const Arguments&... arguments) {
  ISOKERN_CALL_FOR_LEVEL(count_with_simd(arguments...));
}

}  // namespace isokern::sky::detail
