#pragma once

// The parts of the library that are compiled in sources of their own.

#include <isokern/core/workspace.hpp>
#include <isokern/linalg/batch.hpp>
#include <isokern/linalg/detail/gauss_jordan.hpp>
#include <isokern/linalg/detail/ldl.hpp>

namespace isokern::linalg::detail {

template <class Exec, class Real>
void eliminate_on_gpu(const Exec& exec, const Sizes<Exec>& sizes, const GaussJordan<Real>& problem,
                      Workspace<Exec>& workspace);
template <class Exec, class Real>
void eliminate_on_gpu(const Exec& exec, const Sizes<Exec>& sizes, const Ldl<Real>& problem,
                      Workspace<Exec>& workspace);

/// `problem.row_order` and `problem.status` hold those of the library's own inversion. `lu` and
/// `spare` each have room for the packed batch, and `exponents` for each matrix's Scaling.
template <class Exec, class Real>
void invert_with_kokkos_kernels(const Exec& exec, const Queue& queue,
                                const GaussJordan<Real>& problem, Real* lu, Real* spare,
                                int* exponents);

}  // namespace isokern::linalg::detail
