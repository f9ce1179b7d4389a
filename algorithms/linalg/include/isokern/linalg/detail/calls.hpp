#pragma once

// The compiled calls behind the public ones.

#include <isokern/core/workspace.hpp>
#include <isokern/linalg/batch.hpp>
#include <isokern/linalg/detail/operand.hpp>
#include <isokern/linalg/views.hpp>

namespace isokern::linalg::detail {

/// The matrices to be eliminated.
template <class Matrices>
struct Input {
  Matrices matrices;
  Structure structure;
  Triangle triangle;
};

/// `Vectors` are a, c and d, and `Numbers` e.
template <class Vectors, class Numbers>
struct Terms {
  Vectors a, c, d;
  Numbers e;
};

/// On arrays whose lengths have been checked. An output that is not wanted is null.
template <class Real, class Exec>
struct Calls {
  using In = Input<Operand<const Real>>;

  const Exec& exec;
  const Sizes<Exec>& sizes;

  void invert(const In& a, Method method, const Operand<Real>& inverses, Status* status,
              Real* condition, Workspace<Exec>& workspace) const;
  void factor(const In& a, const Operand<Real>& lu, int* row_order, Status* status,
              Workspace<Exec>& workspace) const;
  void cholesky(const In& a, const Operand<Real>& lower, Status* status,
                Workspace<Exec>& workspace) const;
  void gaussian_forms(const In& b, const Terms<OptionalVectors<Real>, const Real*>& terms,
                      Real* mean, Real* variance, Status* status, Workspace<Exec>& workspace) const;
  void solve(const Operand<const Real>& lu, const int* row_order,
             const Operand<Real>& right_sides) const;
  void log_determinant(const Operand<const Real>& lu, const int* row_order, Real* log_magnitude,
                       Real* sign) const;
};

/// On Views, whose extents they check.
template <class Real, class Exec>
struct ViewCalls {
  using In = Input<Strided<const Real>>;

  const Exec& exec;
  Workspace<Exec>& workspace;

  void invert(const In& a, Method method, const Strided<Real>& inverses,
              const Strided<Status>& status, const Strided<Real>& condition) const;
  void factor(const In& a, const Strided<Real>& lu, const Strided<int>& row_order,
              const Strided<Status>& status) const;
  void cholesky(const In& a, const Strided<Real>& lower, const Strided<Status>& status) const;
  void gaussian_forms(const In& b, const Terms<Strided<const Real>, Strided<const Real>>& terms,
                      const Strided<Real>& mean, const Strided<Real>& variance,
                      const Strided<Status>& status) const;
  void solve(const Strided<const Real>& lu, const Strided<const int>& row_order,
             const Strided<Real>& right_sides) const;
  void log_determinant(const Strided<const Real>& lu, const Strided<const int>& row_order,
                       const Strided<Real>& log_magnitude, const Strided<Real>& sign) const;
};

template <class Exec, MatrixInput A>
Input<Strided<const RealOf<A>>> input_of(const A& a, Structure structure) {
  return {checked_strided<const RealOf<A>, 3, Exec>(view_of(a)), structure, triangle_of(a)};
}

}  // namespace isokern::linalg::detail
