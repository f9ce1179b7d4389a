#pragma once

// The plain types of isokern::linalg. This header does not include Kokkos.

#include <cstdint>
#include <isokern/core/detail/inline.hpp>
#include <string_view>

namespace isokern::linalg {

/// The most rows that a matrix may have.
inline constexpr int max_size = 32768;

/// Whether a column's entries or a row's are next to each other in memory.
enum class Layout { column_major, row_major };

/// Which entries hold a positive definite input. Results always fill the whole matrix.
enum class Triangle {
  both,   ///< The two are compared, and Outcome::not_symmetric says that they disagree.
  lower,  ///< Nothing above the diagonal is read.
  upper,  ///< Nothing below the diagonal is read.
};

/// How the matrices of a batch lie in their array. By default they are packed, one after another.
struct Storage {
  Layout layout = Layout::column_major;
  /// From one column to the next (one row, if row-major); 0 for no padding.
  std::int64_t leading_dimension = 0;
  /// From one matrix to the next. 0 means packed or, given a leading dimension, just enough for the
  /// largest matrix.
  std::int64_t stride = 0;
  Triangle triangle = Triangle::both;
};

/// What is known of the matrices, which decides how they are eliminated.
enum class Structure {
  general,            ///< Eliminated with partial pivoting, after scaling if its units need it.
  positive_definite,  ///< And symmetric; see Triangle.
};

/// Whose kernels invert: `automatic` takes the library's own.
enum class Method {
  automatic,
  /// KokkosKernels' batched LU and solves. They never pivot, so the rows are put in order first.
  kokkos_kernels,
};

/// The options of `invert`.
struct InvertOptions {
  Structure structure = Structure::general;
  Method method = Method::automatic;
};

/// Whether a matrix succeeded, and if not, why.
enum class Outcome : std::int32_t {
  ok,
  /// A warning: results are returned, but may have no correct digit, since the matrix is within
  /// rounding errors of a singular one. Scaling rows or columns does not change this test.
  nearly_singular,
  singular,               ///< A pivot is zero or subnormal.
  not_positive_definite,  ///< A pivot is negative, zero or subnormal.
  not_finite,             ///< The input holds a NaN or an infinity, or a value left the range.
  /// Entries (i, j) and (j, i) of a positive definite input differ by more than
  /// 1e-6 sqrt|A(i, i) A(j, j)|; 1e-5 in float32. Within that, the lower triangle is used.
  not_symmetric,
  /// A warning: results are returned, but a pivot outgrew its column by more than 1024 n, or 32 n
  /// in float32, and their errors have grown as much.
  unstable,
  /// Only inside a user's kernel, which cannot throw: the extents do not fit each other, or the
  /// matrix is too large for the memory at hand. Nothing was written.
  invalid_argument,
};

/// What became of one matrix.
struct alignas(8) Status {
  Outcome outcome;
  /// For a failure, the elimination step that met it, from 0; the matrix's size if only the result
  /// showed it. Otherwise 0.
  std::int32_t step;

  /// Whether the matrix has no results.
  [[nodiscard]] ISOKERN_INLINE constexpr bool failed() const {
    return outcome > Outcome::nearly_singular && outcome != Outcome::unstable;
  }

  friend bool operator==(const Status&, const Status&) = default;
};

/// The Gaussian forms of one matrix; NaN if it failed.
template <class Real>
struct Forms {
  Real mean;
  Real variance;
  Status status;
};

/// The enumerator's own spelling.
constexpr std::string_view name(Outcome outcome) {
  switch (outcome) {
    case Outcome::ok: return "ok";
    case Outcome::nearly_singular: return "nearly_singular";
    case Outcome::singular: return "singular";
    case Outcome::not_positive_definite: return "not_positive_definite";
    case Outcome::not_finite: return "not_finite";
    case Outcome::not_symmetric: return "not_symmetric";
    case Outcome::unstable: return "unstable";
    case Outcome::invalid_argument: return "invalid_argument";
  }
  return "unknown";
}

}  // namespace isokern::linalg
