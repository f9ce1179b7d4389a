#pragma once

// How gauss_jordan_registers.hpp deals a matrix to its workers, and loads it into their registers.

#include <algorithm>
#include <bit>

#include "../problems.hpp"
#include "matrix_threads.hpp"
#include "symmetry_check.hpp"

namespace isokern::linalg::detail {

/// Each has a kernel of its own, which spares the others its registers.
enum class Task { inverse, symmetric_inverse, factors };

/// For up to Columns * MostParts rows. A matrix in one part takes some lanes of a warp, if those
/// are enough. Any other takes a team, and a warp's workers hold the same columns.
template <class Real, Task Does, int Columns, int MostParts, int WorkersPerThread,
          template <class> class Matrices>
struct GaussJordanWorkers {
  static constexpr bool symmetric = Does == Task::symmetric_inverse;
  static constexpr bool factor_only = Does == Task::factors;
  static constexpr bool one_part = MostParts == 1;
  static constexpr int capacity = Columns * MostParts;
  /// Rows are padded to a multiple of this, which keeps groups and parts aligned with warps.
  static constexpr int row_step = std::min(std::bit_ceil(unsigned{Columns}), one_part ? ~0U : 32U);
  static constexpr int most_rows = (capacity + row_step - 1) / row_step * row_step;
  static constexpr bool takes_team = !one_part || row_step > 32 * WorkersPerThread;
  static constexpr int width = takes_team ? 0 : row_step / WorkersPerThread;
  static constexpr int tag_mask = (1 << pivot_bits_dropped) - 1;
  static_assert(most_rows <= tag_mask + 1);

  /// A step's entries of lu_probe, which one load fetches.
  struct alignas(2 * sizeof(Real)) Probes {
    Real q;
    Real g;
  };

  struct Contents {
    Line<Real, Columns> pivot_row[MostParts];
    Line<int, Columns> targets[MostParts];  ///< Each slot's offset in an output row, or -1.
    Real pivot_column[one_part ? 1 : most_rows];
    Probes probes[factor_only ? capacity : 1];  ///< By step.
    int winners[takes_team ? capacity : 1];     ///< By step.
    std::uint32_t largest_of_row[MostParts][one_part ? 1 : most_rows];
    std::uint32_t largest[4];
    std::uint64_t sums[2];
    std::uint64_t nearest;
    Votes votes[3];
    SymmetryScratch symmetry;
    int exponents[Scaling::room * capacity];
    std::uint8_t order[capacity];
  };
  using Scratch = Staggered<Contents>;

  struct Worker {
    Real a[Columns];  ///< After k steps, slot s holds column (s + k) % Columns of its part.
    Real pivot;       ///< That of the row's own step.
    Real by_row;      ///< What the row has gathered of lu_probe.
    Real by_column;   ///< The same for the column of that number.
    int row;
    int part;
    /// tag_mask - row, and then ~step once the row has been the pivot. With the leading bits of a
    /// magnitude above it, the largest such key is the next pivot's.
    int tag;

    [[nodiscard]] ISOKERN_INLINE int step() const { return ~tag; }
  };
  /// Loop over these by index: nvcc may leave a range loop rolled, and then they are in memory.
  using Workers = Worker[WorkersPerThread];

  Queue queue;
  GaussJordan<Real, Matrices> problem;

  ISOKERN_INLINE GaussJordanWorkers(const Queue& matrices, const GaussJordan<Real, Matrices>& of)
      : queue(matrices), problem(of) {}

  ISOKERN_INLINE static unsigned part_of(unsigned column) { return column / Columns; }
  ISOKERN_INLINE static unsigned slot_of(unsigned column, unsigned steps) {
    return (column + capacity - steps) % Columns;
  }

  [[nodiscard]] ISOKERN_INLINE int parts() const {
    return one_part ? 1 : ceil_div(queue.largest, Columns);
  }

  [[nodiscard]] ISOKERN_INLINE int rows() const {
    return ceil_div(parts() * Columns, row_step) * row_step;
  }

  ISOKERN_INLINE static std::uint32_t largest_of(const Worker& worker) {
    std::uint32_t largest = 0;
    ISOKERN_UNROLL
    for (int s = 0; s < Columns; ++s) largest = max(largest, magnitude(worker.a[s]));
    return largest;
  }

  /// Padded rows count as used.
  ISOKERN_INLINE void place(int n, int rank, Worker& worker) const {
    worker.part = one_part ? 0 : rank / rows();
    worker.row = rank - worker.part * rows();
    worker.tag = worker.row < n ? tag_mask - worker.row : ~worker.row;
    worker.pivot = 1;
    worker.by_row = worker.by_column = 0;
  }

  /// Pads with zeros.
  ISOKERN_INLINE static void load(const Matrix<const Real>& in, int n, Worker& worker) {
    const int left = worker.part * Columns;
    const int count = worker.row < n ? n - left : 0;
    const Real* from = Matrices<Real>::base(count > 0 ? &in(worker.row, left) : in.data);
    if (symmetric) {
      ISOKERN_UNROLL
      for (int s = 0; s < Columns; ++s) {
        worker.a[s] = s < count ? in.at(worker.row, left + s, true) : Real{0};
      }
    } else {
      ISOKERN_UNROLL
      for (int s = 0; s < Columns; ++s) {
        worker.a[s] = s < count ? from[s * in.column_step] : Real{0};
      }
    }
  }

  /// Whether the upper triangle differs from what the workers have taken from the lower.
  ISOKERN_INLINE static bool differs(const Matrix<const Real>& in, int n, const Workers& workers) {
    bool found = false;
    ISOKERN_UNROLL
    for (int w = 0; w < WorkersPerThread; ++w) {
      const Worker& worker = workers[w];
      const int left = worker.part * Columns;
      const Real* from =
          Matrices<Real>::base(worker.row < n && left < n ? &in(worker.row, left) : in.data);
      ISOKERN_UNROLL
      for (int s = 0; s < Columns; ++s) {
        const bool above = left + s > worker.row && left + s < n;
        found |= (above ? from[s * in.column_step] : worker.a[s]) != worker.a[s];
      }
    }
    return found;
  }

  /// Examines the loaded matrix, and notes whether it has a `small_row`.
  template <class Threads>
  ISOKERN_INLINE InputSummary summarise(const Threads& group, const Item& item, Scratch& scratch,
                                        const Workers& workers, bool& small_row) const {
    const int n = item.size;
    std::uint32_t of_rows[WorkersPerThread];
    std::uint32_t largest = 0;
    ISOKERN_UNROLL
    for (int w = 0; w < WorkersPerThread; ++w) {
      largest = max(largest, of_rows[w] = largest_of(workers[w]));
      if constexpr (!one_part) scratch.largest_of_row[workers[w].part][workers[w].row] = of_rows[w];
    }
    largest = group.largest(largest, scratch.largest[0]);
    if (symmetric) {
      if (!problem.checks_symmetry) return {largest};
      const Matrix<const Real> in = problem.in[item];
      return {largest, asymmetry_of<Threads, Real>(group, differs(in, n, workers), in, {}, n,
                                                   scratch.symmetry)};
    }

    bool small = false;
    ISOKERN_UNROLL
    for (int w = 0; w < WorkersPerThread; ++w) {
      for (int part = 0; !one_part && part < parts(); ++part) {
        of_rows[w] = max(of_rows[w], scratch.largest_of_row[part][workers[w].row]);
      }
      small |= is_small_row<Real>(of_rows[w], largest);
    }
    small_row = group.any(small, scratch.votes[0]);
    return {largest};
  }

  /// Loads the equilibrated matrix.
  template <class Threads>
  ISOKERN_INLINE InputSummary load_scaled(const Threads& group, const Item& item, Scratch& scratch,
                                          Workers& workers) const {
    const Matrix<const Real> in = problem.in[item];
    const int n = item.size;
    std::uint32_t largest = 0;
    ISOKERN_NO_UNROLL
    for (int k = group.rank(); k < n * n; k += group.size()) {
      largest = max(largest, magnitude(in(k % n, k / n)));
    }
    largest = group.largest(largest, scratch.largest[0]);
    equilibrate(in, problem.out[item], {scratch.exponents, n},
                SlicedLoops<Threads>{group, scratch.nearest});
    ISOKERN_UNROLL
    for (int w = 0; w < WorkersPerThread; ++w) {
      load(problem.source(item, true), n, workers[w]);
    }
    return {largest, {}, true};
  }
};

}  // namespace isokern::linalg::detail
