#pragma once

#include <cstdint>
#include <isokern/core/confirm.hpp>
#include <isokern/linalg/types.hpp>
#include <isokern/runtime/backend.hpp>
#include <memory>
#include <span>

namespace isokern::runtime {

/// A linalg::GrowingMatrices on a backend chosen at run time; the contracts are the same.
template <class Real>
class GrowingMatrices {
 public:
  using List = std::span<const std::int64_t>;  ///< On the host.

  /// A row-major array. Without a shape it has one axis.
  struct Numbers {
    std::span<const Real> values = {};
    std::span<const std::int64_t> shape = {};
  };

  virtual ~GrowingMatrices() = default;

  /// `c` may be empty.
  virtual void append(List matrices, const Numbers& rows, const Numbers& c,
                      const Confirm& confirm) = 0;
  /// Any of `d`, `e`, `mean` and `variance` may be empty.
  virtual void gaussian_forms(List matrices, const Numbers& a, const Numbers& d,
                              std::span<const Real> e, std::span<Real> mean,
                              std::span<Real> variance, std::span<linalg::Status> status) = 0;
  /// Takes all rows from the listed matrices, and keeps their memory.
  virtual void clear(List matrices, const Confirm& confirm) = 0;
  /// The number of rows that each matrix has.
  [[nodiscard]] virtual std::span<const int> sizes() const = 0;
};

/// Makes `count` matrices with no rows. `Real` is float or double.
template <class Real>
std::unique_ptr<GrowingMatrices<Real>> growing_matrices(Backend backend, std::int64_t count,
                                                        int reserve = 0);

}  // namespace isokern::runtime
