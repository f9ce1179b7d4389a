#pragma once

// The CPU schedule: small matrices go one to a SIMD lane, and larger ones through panels.

#include <cstddef>
#include <isokern/core/detail/simd_level.hpp>

#include "../problems.hpp"

namespace isokern::linalg::detail::cpu {

inline constexpr std::size_t vector_alignment = 64;

// clang-format off
ISOKERN_DECLARE_FOR_EACH_LEVEL(
  template <class Real> std::size_t scratch_bytes(const GaussJordan<Real>&, int);
  template <class Real> std::size_t scratch_bytes(const Ldl<Real>&, int);
  template <class Real> void eliminate(const GaussJordan<Real>&, const Queue&, std::byte*);
  template <class Real> void eliminate(const Ldl<Real>&, const Queue&, std::byte*);
)
// clang-format on

/// The scratch that `eliminate` needs for matrices of up to `largest` rows.
template <class Problem>
std::size_t scratch_bytes(const Problem& problem, int largest) {
  return ISOKERN_CALL_FOR_LEVEL(scratch_bytes(problem, largest));
}

/// Does all of `queue` on the calling thread.
template <class Problem>
void eliminate(const Problem& problem, const Queue& queue, std::byte* scratch) {
  ISOKERN_CALL_FOR_LEVEL(eliminate(problem, queue, scratch));
}

}  // namespace isokern::linalg::detail::cpu
