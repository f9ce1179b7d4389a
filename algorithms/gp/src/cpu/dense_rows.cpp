#include "../fit/dense_rows.hpp"

#include <isokern/core/detail/simd.hpp>

namespace isokern::gp::detail::ISOKERN_SIMD_LEVEL {

void rows_on_lanes(RowWork work, const Batch& batch, std::int64_t matrix, int top) {
  using Lanes = core::simd::Vector<double>;
  const int end = core::min(top + rows_a_task, batch.places[matrix].rows);
  for (; top < end; top += lanes_of<Lanes>) DenseRows<Lanes>(batch, matrix, top).run(work);
}

}  // namespace isokern::gp::detail::ISOKERN_SIMD_LEVEL
