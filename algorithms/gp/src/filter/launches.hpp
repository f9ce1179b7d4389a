#pragma once

// The launches of the filter's kernels, which are compiled apart from the dense form's.

#include <span>

#include "../items.hpp"

namespace isokern::gp::detail {

/// Each call launches once for each of `kinds`, the filters that a bank's sensors have.
template <class Exec>
struct FilterLaunches {
  const Exec& exec;
  Store store;
  std::span<const FilterKind> kinds;

  void append(const Arrivals& arrivals, std::int64_t runs, int window) const;
  void undo(const Arrivals& arrivals, std::int64_t runs, const Progress* before) const;
  void slide(const std::int32_t* sensors, std::int64_t count, int window) const;
  void predict(const Queries& queries, std::int64_t items, std::int64_t asked) const;
};

}  // namespace isokern::gp::detail
