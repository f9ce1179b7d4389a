#pragma once

// The parts of the library that are compiled in sources of their own. `Problem` is a GaussJordan or
// an Ldl.

#include <isokern/core/workspace.hpp>
#include <isokern/linalg/batch.hpp>

#include "problems.hpp"

namespace isokern::linalg::detail {

template <class Exec, class Problem>
void eliminate_plainly(const Exec& exec, const Sizes<Exec>& sizes, const Problem& problem,
                       Workspace<Exec>& workspace);

template <class Exec, class Real>
void eliminate_on_gpu(const Exec& exec, const Sizes<Exec>& sizes, const GaussJordan<Real>& problem,
                      Workspace<Exec>& workspace);
template <class Exec, class Real>
void eliminate_on_gpu(const Exec& exec, const Sizes<Exec>& sizes, const Ldl<Real>& problem,
                      Workspace<Exec>& workspace);

/// `problem.row_order` and `problem.status` hold those of the library's own inversion.
template <class Exec, class Real>
void invert_with_kokkos_kernels(const Exec& exec, const Sizes<Exec>& sizes,
                                const GaussJordan<Real>& problem, Workspace<Exec>& workspace);

}  // namespace isokern::linalg::detail
