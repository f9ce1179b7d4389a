#pragma once

#include <cstddef>
#include <cstdint>
#include <isokern/core/array.hpp>
#include <isokern/core/confirm.hpp>
#include <isokern/core/workspace.hpp>
#include <isokern/linalg/views.hpp>
#include <memory>
#include <span>

namespace isokern::linalg {
namespace detail {
class GrowthPlanner;
}

/// Positive definite matrices B + diag c of independent sizes, whose L D L' stays in the memory of
/// `Exec` while rows arrive. `Real` is float or double. A matrix's forms and status have the bits
/// of `gaussian_forms` on its lower triangle, however its rows were split into calls.
///
/// Item k of a call belongs to matrix `matrices[k]`. That list is on the host, in any order, and
/// may repeat a matrix. Views may have any layout. One of rank 1 packs the items' vectors, each of
/// its own length; one of a higher rank has an item at each first index, and needs equal sizes.
///
/// A matrix fails alone, with a status. It still takes rows, and stays failed until it is cleared.
/// A call that throws changes nothing. Calls may return before `exec` is done, but have read their
/// lists by then. Use the object with one instance at a time, and destroy it before Kokkos is
/// finalised.
template <class Real, class Exec>
class GrowingMatrices {
 public:
  using List = std::span<const std::int64_t>;

  /// `count` matrices with no rows, numbered from 0. Each has room for `reserve` rows from the
  /// start.
  GrowingMatrices(const Exec& exec, std::int64_t count, int reserve = 0);
  GrowingMatrices(GrowingMatrices&&) noexcept;
  GrowingMatrices& operator=(GrowingMatrices&&) noexcept;
  ~GrowingMatrices();

  /// Adds rows of B, each up to and with the diagonal, and their entries of c, in O(n^2) a row.
  ///
  ///   rows                c           Each item gives a matrix that has n rows so far
  ///   (sum of n + 1)      (items)     one row. So a matrix that is listed again gets its next.
  ///   (items, n + 1)      (items)     one row.
  ///   (items, r, n + r)   (items, r)  r rows. Nothing right of the diagonal is read.
  ///
  /// `c` may be `{}`, for zeros. Throws InvalidArgument if a matrix would exceed `max_size`.
  void append(const Exec& exec, List matrices, const ViewOf<const Real, Exec, 1, 3>& rows,
              const ViewOf<const Real, Exec, 1, 2>& c, Workspace<Exec>& workspace,
              const Confirm& confirm = {});

  /// The mean a' (B + diag c)^-1 d and the variance e - a' (B + diag c)^-1 a, in O(n^2) an item.
  /// `a` and `d` have the extents (sum of n) or (items, n), and the rest (items). Any of `d`, `e`,
  /// `mean` and `variance` may be `{}`.
  void gaussian_forms(const Exec& exec, List matrices, const ViewOf<const Real, Exec, 1, 2>& a,
                      const ViewOf<const Real, Exec, 1, 2>& d, const ViewOf<const Real, Exec, 1>& e,
                      const ViewOf<Real, Exec, 1>& mean, const ViewOf<Real, Exec, 1>& variance,
                      const ViewOf<Status, Exec, 1>& status, Workspace<Exec>& workspace) const;

  /// Forgets all rows of `matrices`, and with them any failure. Their memory serves later rows.
  void clear(List matrices, const Confirm& confirm = {});

  /// The rows of each matrix. It does not wait, and follows later calls.
  [[nodiscard]] std::span<const int> sizes() const;

  /// The memory held. When it grows, it becomes at most (n + 6)^2 numbers for each matrix, where n
  /// is its size or `reserve`; the old copy is held meanwhile.
  [[nodiscard]] std::size_t bytes() const { return arena_.size() * sizeof(Real); }

 private:
  std::unique_ptr<detail::GrowthPlanner> planner_;
  Array<Real, Exec> arena_;
};

}  // namespace isokern::linalg
