#pragma once

#include <isokern/core/workspace.hpp>
#include <isokern/linalg/batch.hpp>
#include <isokern/linalg/detail/calls.hpp>
#include <isokern/linalg/views.hpp>

namespace isokern::linalg {

/// The inputs of `gaussian_forms` on flat arrays. `a`, `c` and `d` pack a vector for each matrix,
/// and `e` has one number for each. Any of `c`, `d` and `e` may be empty, which stands for zeros.
template <class Real, class Exec>
struct GaussianTerms {
  Array<const Real, Exec> a;
  Matrices<const Real, Exec> b;  ///< Symmetric, unless its storage names one triangle.
  Array<const Real, Exec> c = {};
  Array<const Real, Exec> d = {};
  Array<const Real, Exec> e = {};
};

/// One entry for each matrix; NaN for a failed one. `mean` or `variance` may be empty.
template <class Real, class Exec>
struct GaussianForms {
  Array<Real, Exec> mean;      ///< a' (B + diag c)^-1 d
  Array<Real, Exec> variance;  ///< e - a' (B + diag c)^-1 a, not clamped at 0
  Array<Status, Exec> status;
};

/// Both forms in one pass, with no inverse formed. B + diag c must be positive definite.
template <class Real, class Exec>
void gaussian_forms(const Exec& exec, const Sizes<Exec>& sizes,
                    const GaussianTerms<Real, Exec>& terms, const GaussianForms<Real, Exec>& forms,
                    Workspace<Exec>& workspace);

/// The same on Views. Any of `c`, `d`, `e`, `mean` and `variance` may be `{}`.
template <class Exec, MatrixInput B, class Real = RealOf<B>>
void gaussian_forms(const Exec& exec, const ViewOf<const RealOf<B>, Exec, 2>& a, const B& b,
                    const ViewOf<const RealOf<B>, Exec, 2>& c,
                    const ViewOf<const RealOf<B>, Exec, 2>& d,
                    const ViewOf<const RealOf<B>, Exec, 1>& e,
                    const ViewOf<RealOf<B>, Exec, 1>& mean,
                    const ViewOf<RealOf<B>, Exec, 1>& variance,
                    const ViewOf<Status, Exec, 1>& status, Workspace<Exec>& workspace) {
  detail::ViewCalls<Real, Exec>{exec, workspace}.gaussian_forms(
      detail::input_of<Exec>(b, Structure::positive_definite), {a, c, d, e}, mean, variance,
      status);
}

}  // namespace isokern::linalg
