#pragma once

#include <isokern/runtime/sky.hpp>

#include "validation/reference/sky.hpp"

namespace isokern::test {

inline runtime::SkyRows view(const reference::SkyRows& rows) {
  return {rows.ra, rows.dec, rows.weight, rows.patch};
}

inline runtime::Correlation correlate(const runtime::CorrelationJob& job, const sky::Bins& bins) {
  static const runtime::ScopeGuard guard;
  return runtime::correlate(runtime::backends().front(), job, bins);
}

}  // namespace isokern::test
