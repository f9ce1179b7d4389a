// Each call states its problem, and hands it to a schedule.

#include <isokern/core/error.hpp>
#include <isokern/linalg/detail/calls.hpp>

#include "cpu/threads.hpp"
#include "factors.hpp"
#include "schedules.hpp"

namespace isokern::linalg::detail {
namespace {

template <class Exec, class Problem>
void eliminate(const Exec& exec, const Sizes<Exec>& sizes, const Problem& problem,
               Workspace<Exec>& workspace) {
  const auto tuned = [&]<class Tuned>(const Tuned& on) {
    if constexpr (is_gpu<Tuned>) {
      eliminate_on_gpu(on, sizes, problem, workspace);
    } else {
      cpu::share_batch(
          "isokern::linalg::eliminate::simd", on, sizes,
          [&](int n) { return cpu::scratch_bytes(problem, n); },
          [&](const Queue& part, std::byte* scratch) { cpu::eliminate(problem, part, scratch); },
          workspace);
    }
  };
  by_schedule(exec, workspace.schedule(), tuned,
              [&] { eliminate_plainly(exec, sizes, problem, workspace); });
}

/// The matrices, with a symmetric one in its lower triangle.
template <class Real>
Operand<const Real> matrices_of(const Input<Operand<const Real>>& input) {
  require(input.structure == Structure::positive_definite || input.triangle == Triangle::both,
          "one triangle can hold only a positive definite matrix, but these are general");
  Operand<const Real> matrices = input.matrices;
  if (input.triangle == Triangle::upper) matrices.row_major = !matrices.row_major;
  return matrices;
}

}  // namespace

template <class Real, class Exec>
void Calls<Real, Exec>::invert(const In& a, Method method, const Operand<Real>& inverses,
                               Status* status, Real* condition, Workspace<Exec>& workspace) const {
  const Region region("isokern::linalg::invert");
  const bool symmetric = a.structure == Structure::positive_definite;
  GaussJordan<Real> problem{
      {.symmetric = symmetric, .checks_symmetry = symmetric && a.triangle == Triangle::both},
      matrices_of(a),
      inverses,
      status,
      condition};
  if (sizes.count() == 0) return;
  if (method == Method::automatic) return eliminate(exec, sizes, problem, workspace);

  WorkspaceScope<Exec> scope(exec, workspace);
  problem.row_order = scope.template take<int>(sizes.rows()).data();
  GaussJordan<Real> trial = problem;
  trial.out = {scope.template take<Real>(sizes.entries()).data()};
  eliminate(exec, sizes, trial, workspace);
  invert_with_kokkos_kernels(exec, sizes, problem, workspace);
}

template <class Real, class Exec>
void Calls<Real, Exec>::factor(const In& a, const Operand<Real>& lu, int* row_order, Status* status,
                               Workspace<Exec>& workspace) const {
  const Region region("isokern::linalg::factor");
  if (a.structure == Structure::positive_definite) {
    const Ldl<Real> problem{.b = matrices_of(a),
                            .status = status,
                            .factors = lu,
                            .row_order = row_order,
                            .checks_symmetry = a.triangle == Triangle::both};
    return eliminate(exec, sizes, problem, workspace);
  }
  const GaussJordan<Real> problem{
      {.factor_only = true}, matrices_of(a), lu, status, nullptr, row_order};
  eliminate(exec, sizes, problem, workspace);
  clear_suspects(exec, sizes, lu, status, workspace);
}

template <class Real, class Exec>
void Calls<Real, Exec>::cholesky(const In& a, const Operand<Real>& lower, Status* status,
                                 Workspace<Exec>& workspace) const {
  const Region region("isokern::linalg::cholesky");
  WorkspaceScope<Exec> scope(exec, workspace);
  factor(a, lower, scope.template take<int>(sizes.rows()).data(), status, workspace);
  take_roots(exec, sizes, lower);
}

template <class Real, class Exec>
void Calls<Real, Exec>::gaussian_forms(const In& b,
                                       const Terms<OptionalVectors<Real>, const Real*>& terms,
                                       Real* mean, Real* variance, Status* status,
                                       Workspace<Exec>& workspace) const {
  const Region region("isokern::linalg::gaussian_forms");
  const Ldl<Real> problem{.b = matrices_of(b),
                          .status = status,
                          .a = terms.a,
                          .c = terms.c,
                          .d = terms.d,
                          .e = terms.e,
                          .mean = mean,
                          .variance = variance,
                          .checks_symmetry = b.triangle == Triangle::both};
  eliminate(exec, sizes, problem, workspace);
}

template <class Real, class Exec>
void Calls<Real, Exec>::solve(const Operand<const Real>& lu, const int* row_order,
                              const Operand<Real>& right_sides) const {
  const Region region("isokern::linalg::solve");
  if (sizes.rows() != 0) solve_each(exec, sizes, lu, row_order, right_sides);
}

template <class Real, class Exec>
void Calls<Real, Exec>::log_determinant(const Operand<const Real>& lu, const int* row_order,
                                        Real* log_magnitude, Real* sign) const {
  for_each("isokern::linalg::log_determinant", exec, sizes.count(),
           FindLogDeterminant<Real>{queue_of(sizes), lu, row_order, log_magnitude, sign});
}

#define ISOKERN_INSTANTIATE(Exec)     \
  template struct Calls<float, Exec>; \
  template struct Calls<double, Exec>;
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::linalg::detail
