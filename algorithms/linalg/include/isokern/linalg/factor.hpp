#pragma once

#include <isokern/core/workspace.hpp>
#include <isokern/linalg/batch.hpp>
#include <isokern/linalg/detail/calls.hpp>
#include <isokern/linalg/views.hpp>

namespace isokern::linalg {

/// P A = L U for each matrix. For Structure::positive_definite, P = I and U = D L'.
/// Pivots are chosen as if the rows were of one size, so an entry of L may be far above 1.
template <class Real, class Exec>
struct Factors {
  /// U on and above the diagonal; below it L, whose diagonal is 1. All NaN for a failed matrix.
  /// May be the input itself, but must not overlap it otherwise.
  Matrices<Real, Exec> lu;
  /// A packed vector for each matrix: row k of P A is row `row_order[k]` of A. LAPACK's pivots
  /// differ; anything but a permutation counts as a failed matrix.
  Array<int, Exec> row_order;
  Array<Status, Exec> status;
};

/// Factors each matrix of `a`.
template <class Real, class Exec>
void factor(const Exec& exec, const Sizes<Exec>& sizes, const Matrices<const Real, Exec>& a,
            Structure structure, const Factors<Real, Exec>& factors, Workspace<Exec>& workspace);

/// Replaces each matrix B of `right_sides`, which has `columns` columns, by the X with A X = B.
/// The factors' status is also X's: X is NaN where A failed, and in doubt where A has a warning.
/// An X too large for `Real` holds infinities or NaN.
template <class Real, class Exec>
void solve(const Exec& exec, const Sizes<Exec>& sizes, const Factors<Real, Exec>& factors,
           int columns, const Matrices<Real, Exec>& right_sides);

/// log |det A| and, unless `sign` is empty, the determinant's sign as +1 or -1. Both are NaN where
/// A failed. The determinant itself need not be representable.
template <class Real, class Exec>
void log_determinant(const Exec& exec, const Sizes<Exec>& sizes, const Factors<Real, Exec>& factors,
                     Array<Real, Exec> log_magnitude, Array<Real, Exec> sign = {});

/// Finds P A = L U for each matrix of the View `a`. The outputs are as in Factors.
template <class Exec, MatrixInput A>
void factor(const Exec& exec, const A& a, Structure structure, const ViewOf<RealOf<A>, Exec, 3>& lu,
            const ViewOf<int, Exec, 2>& row_order, const ViewOf<Status, Exec, 1>& status,
            Workspace<Exec>& workspace) {
  detail::ViewCalls<RealOf<A>, Exec>{exec, workspace}.factor(detail::input_of<Exec>(a, structure),
                                                             lu, row_order, status);
}

/// Replaces each B of `right_sides` by the X with A X = B, from the factors of A. `right_sides` has
/// the extents (count, n) or (count, n, columns).
template <class Exec, AnyView Lu>
void solve(const Exec& exec, const Lu& lu, const ViewOf<const int, Exec, 2>& row_order,
           const ViewOf<RealOf<Lu>, Exec, 2, 3>& right_sides, Workspace<Exec>& workspace) {
  detail::ViewCalls<RealOf<Lu>, Exec>{exec, workspace}.solve(ViewOf<const RealOf<Lu>, Exec, 3>(lu),
                                                             row_order, right_sides);
}

/// log |det A| and the determinant's sign, from the factors of each A. `sign` may be `{}`.
template <class Exec, AnyView Lu>
void log_determinant(const Exec& exec, const Lu& lu, const ViewOf<const int, Exec, 2>& row_order,
                     const ViewOf<RealOf<Lu>, Exec, 1>& log_magnitude,
                     const ViewOf<RealOf<Lu>, Exec, 1>& sign, Workspace<Exec>& workspace) {
  detail::ViewCalls<RealOf<Lu>, Exec>{exec, workspace}.log_determinant(
      ViewOf<const RealOf<Lu>, Exec, 3>(lu), row_order, log_magnitude, sign);
}

/// The triangular L with L L' = A, for positive definite matrices; all NaN for one that fails.
/// `lower` may be `a` itself, and gets zeros above the diagonal.
template <class Exec, MatrixInput A>
void cholesky(const Exec& exec, const A& a, const ViewOf<RealOf<A>, Exec, 3>& lower,
              const ViewOf<Status, Exec, 1>& status, Workspace<Exec>& workspace) {
  detail::ViewCalls<RealOf<A>, Exec>{exec, workspace}.cholesky(
      detail::input_of<Exec>(a, Structure::positive_definite), lower, status);
}

}  // namespace isokern::linalg
