#pragma once

#include <isokern/core/workspace.hpp>
#include <isokern/linalg/batch.hpp>
#include <isokern/linalg/detail/calls.hpp>
#include <isokern/linalg/views.hpp>

namespace isokern::linalg {

/// Inverts each matrix of the View `a`. The outputs are as in Inverses, and `condition` may be
/// `{}`.
template <class Exec, MatrixInput A>
void invert(const Exec& exec, const A& a, const InvertOptions& options,
            const ViewOf<RealOf<A>, Exec, 3>& inverses, const ViewOf<Status, Exec, 1>& status,
            const ViewOf<RealOf<A>, Exec, 1>& condition, Workspace<Exec>& workspace) {
  detail::ViewCalls<RealOf<A>, Exec>{exec, workspace}.invert(
      detail::input_of<Exec>(a, options.structure), options.method, inverses, status, condition);
}

/// The same without the condition numbers.
template <class Exec, MatrixInput A>
void invert(const Exec& exec, const A& a, const InvertOptions& options,
            const ViewOf<RealOf<A>, Exec, 3>& inverses, const ViewOf<Status, Exec, 1>& status,
            Workspace<Exec>& workspace) {
  invert(exec, a, options, inverses, status, {}, workspace);
}

/// The same for general matrices, with the default options.
template <class Exec, MatrixInput A>
void invert(const Exec& exec, const A& a, const ViewOf<RealOf<A>, Exec, 3>& inverses,
            const ViewOf<Status, Exec, 1>& status, Workspace<Exec>& workspace) {
  invert(exec, a, InvertOptions{}, inverses, status, {}, workspace);
}

/// The outputs of `invert` on flat arrays.
template <class Real, class Exec>
struct Inverses {
  /// May be the input itself, but must not overlap it otherwise. All NaN for a failed matrix.
  /// Exactly symmetric for Structure::positive_definite.
  Matrices<Real, Exec> matrices;
  Array<Status, Exec> status;
  /// Optional: n max|A| max|inverse|, which is within a factor of n of the condition number in the
  /// 1-, 2- and infinity-norms. NaN for a failed matrix. Unlike the status, it depends on the
  /// units of the rows and columns.
  Array<Real, Exec> condition = {};
};

/// Inverts each matrix of the flat array `a`.
template <class Real, class Exec>
void invert(const Exec& exec, const Sizes<Exec>& sizes, const Matrices<const Real, Exec>& a,
            const InvertOptions& options, const Inverses<Real, Exec>& inverses,
            Workspace<Exec>& workspace);

}  // namespace isokern::linalg
