#pragma once

// One evaluation of many problems, in either form.

#include <isokern/core/workspace.hpp>
#include <span>

#include "problems.hpp"

namespace isokern::gp::detail {

/// The problems that one round evaluates.
struct Round {
  Problems problems;
  std::span<const std::int32_t> chosen;  ///< On the host, as is the next.
  std::span<const Stretch> stretches;
  int parameters;

  [[nodiscard]] int count_of(int problem) const { return stretches[problem / problems.each].count; }
};

/// Temporary memory stays near this, which suits a small card.
template <class Exec>
inline constexpr std::int64_t round_bytes = std::int64_t{core::is_gpu<Exec> ? 1024 : 128} << 20;

template <class Exec>
void evaluate_by_filter(const Exec& exec, const Round& round, FilterKind kind, int states,
                        Workspace<Exec>& workspace);

template <class Exec>
void evaluate_densely(const Exec& exec, const Round& round, Workspace<Exec>& workspace);

}  // namespace isokern::gp::detail
