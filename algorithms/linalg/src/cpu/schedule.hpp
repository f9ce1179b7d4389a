#pragma once

// The CPU schedule: small matrices go one to a SIMD lane, and larger ones through panels.

#include <cstddef>

#include "../problems.hpp"

namespace isokern::linalg::detail::cpu {

inline constexpr std::size_t vector_alignment = 64;

/// The scratch that `eliminate` needs for matrices of up to `largest` rows.
template <class Real>
std::size_t scratch_bytes(const GaussJordan<Real>& problem, int largest);
template <class Real>
std::size_t scratch_bytes(const Ldl<Real>& problem, int largest);

/// Does all of `queue` on the calling thread.
template <class Real>
void eliminate(const GaussJordan<Real>& problem, const Queue& queue, std::byte* scratch);
template <class Real>
void eliminate(const Ldl<Real>& problem, const Queue& queue, std::byte* scratch);

}  // namespace isokern::linalg::detail::cpu
