#pragma once

// L D L' of a matrix whose triangle fits in registers. It is dealt cyclically to a Grid x Grid
// square of workers, so all stay busy as it shrinks, and one column at a time passes through
// scratch. A smaller matrix is padded at the front, where the steps can be skipped.

#include "../problems.hpp"
#include "matrix_threads.hpp"
#include "symmetry_check.hpp"

namespace isokern::linalg::detail {

template <class Real, bool StoresFactors, int Grid, int Tile, int WorkersPerThread = 1>
struct LdlInRegisters {
  static constexpr int capacity = Grid * Tile;
  static constexpr int threads = Grid * Grid / WorkersPerThread;
  static constexpr int width = threads <= 32 ? threads : 0;

  static_assert(Grid == 2 || threads >= 2 * Grid, "a thread's workers share their rows");

  /// How many of the riding rows a worker holds: row p, and the probe too if no other p is left.
  static constexpr int riders = Grid < riding_rows ? 2 : 1;

  static constexpr int column_size = round_up(capacity + riding_rows, 2);
  /// An odd multiple of Grid keeps the groups of a warp in different banks.
  struct Scratch {
    /// Used in turn so that a step needs one barrier; each ends with its riding rows.
    Real columns[2 * column_size];
    Real probe_sizes[round_up(2 * column_size + capacity, 2 * Grid) + Grid - 2 * column_size];
  };

  /// Holds entries (u Grid + p, v Grid + q) for u >= v.
  struct Worker {
    Real w[Tile][Tile];
    Real extra[riders][Tile];
    Real corner[riders];
    int p;
    int q;

    [[nodiscard]] ISOKERN_INLINE int riding_row(int rider) const {
      return rider == 0 ? min(p, int{row_of_probe}) : row_of_probe;
    }
    [[nodiscard]] ISOKERN_INLINE bool is_probe(int rider) const {
      return rider == riders - 1 && riding_row(rider) == row_of_probe;
    }
  };
  using Workers = Worker[WorkersPerThread];

  Queue queue;
  Ldl<Real> problem;

  /// Returns whether the upper triangle was compared with the worker's entries, and differs.
  ISOKERN_INLINE bool load(const Item& item, unsigned thread, int number, Scratch& scratch,
                           Worker& worker) const {
    // Four neighbouring lanes make a 2 x 2 block: shared memory serves such pairs at twice the
    // rate.
    const unsigned rank = thread + number * threads;
    worker.p = (thread & 1) | (thread / 4 % (Grid / 2)) << 1;
    worker.q = (rank >> 1 & 1) | (rank / (2 * Grid)) << 1;
    const Matrix<const Real> b = problem.b[item];
    const int padding = capacity - item.size;
    const OptionalVector<Real> extra = worker.p == row_of_a   ? problem.a[item]
                                       : worker.p == row_of_d ? problem.d[item]
                                                              : OptionalVector<Real>{};
    const OptionalVector<Real> c = worker.p == worker.q ? problem.c[item] : OptionalVector<Real>{};
    Real diagonal[Tile];
    ISOKERN_UNROLL
    for (int v = 0; v < Tile; ++v) {
      const int j = v * Grid + worker.q - padding;
      const Real* const column = as_base(b.data + max(j, 0) * b.column_step);
      ISOKERN_UNROLL
      for (int u = v; u < Tile; ++u) {
        const bool inside = j >= 0 && (u > v || worker.p >= worker.q);
        worker.w[u][v] = inside ? column[(u * Grid + worker.p - padding) * b.row_step] : Real{0};
      }
      worker.extra[riders - 1][v] = 0;
      worker.extra[0][v] = j >= 0 ? extra[j] : Real{0};
      diagonal[v] = j < 0 && worker.p == worker.q ? 1 : 0;
      if (j >= 0 && c.data != nullptr) diagonal[v] = c[j];
    }
    worker.corner[0] = worker.corner[riders - 1] = 0;
    if (rank == 0 && item.index >= 0) worker.corner[0] = entry_or_zero(problem.e, item.index);
    // Only now, so that no load waits for an earlier one.
    const bool differs = problem.checks_symmetry && differs_from_upper(b, padding, worker);
    ISOKERN_UNROLL
    for (int v = 0; v < Tile; ++v) {
      worker.w[v][v] += diagonal[v];
      const int j = v * Grid + worker.q;
      if (worker.p == worker.q)
        scratch.probe_sizes[j] = j < padding ? 0 : probe_size(worker.w[v][v]);
    }
    return differs;
  }

  ISOKERN_INLINE static bool differs_from_upper(const Matrix<const Real>& b, int padding,
                                                const Worker& worker) {
    bool found = false;
    ISOKERN_UNROLL
    for (int u = 0; u < Tile; ++u) {
      const Real* const column =
          as_base(b.data + max(u * Grid + worker.p - padding, 0) * b.column_step);
      ISOKERN_UNROLL
      for (int v = 0; v <= u; ++v) {
        const int j = v * Grid + worker.q - padding;
        const bool inside = j >= 0 && (u > v || worker.p >= worker.q);
        found |= (inside ? column[j * b.row_step] : Real{0}) != worker.w[u][v];
      }
    }
    return found;
  }

  ISOKERN_INLINE static void publish(const Worker& worker, int level, Real* column) {
    ISOKERN_UNROLL
    for (int u = level; u < Tile; ++u) column[u * Grid + worker.p] = worker.w[u][level];
    if (worker.p < riding_rows) column[capacity + worker.p] = worker.extra[0][level];
    if (riders == 2 && worker.p == 0) {
      column[capacity + row_of_probe] = worker.extra[riders - 1][level];
    }
  }

  /// Finished entries of the tile's first row and column are updated too, and never read again.
  ISOKERN_INLINE static void update(Worker& worker, int level, const Real* column, Real r,
                                    const Real* size) {
    Real extra[riders];
    Real partner[riders];  // The corner's other factor: the entry of a, or the probe's own.
    ISOKERN_UNROLL
    for (int i = 0; i < riders; ++i) {
      extra[i] = column[capacity + worker.riding_row(i)];
      // One load for both kinds of row, since loads from scratch bound the kernel.
      partner[i] = *(worker.is_probe(i) ? size : column + capacity + row_of_a);
      if (worker.is_probe(i)) partner[i] = extra[i] = probe_entry(extra[i], partner[i]);
    }
    ISOKERN_UNROLL
    for (int v = level; v < Tile; ++v) {
      const Real l = multiplier_of(column[v * Grid + worker.q], r);
      ISOKERN_UNROLL
      for (int u = v; u < Tile; ++u) {
        worker.w[u][v] = eliminated(worker.w[u][v], l, column[u * Grid + worker.p]);
      }
      ISOKERN_UNROLL
      for (int i = 0; i < riders; ++i)
        worker.extra[i][v] = eliminated(worker.extra[i][v], l, extra[i]);
    }
    ISOKERN_UNROLL
    for (int i = 0; i < riders; ++i) {
      // For the probe this is with_probe_term, in a form that shares the other rows' arithmetic.
      const Real before = worker.corner[i];
      const Real sum =
          eliminated(worker.is_probe(i) ? Real{0} : before, multiplier_of(partner[i], r), extra[i]);
      worker.corner[i] = !worker.is_probe(i) || sum < before ? sum : before;
    }
  }

  ISOKERN_INLINE void store_factor(const Item& item, int k, const Real* column, Real r,
                                   LoopSlice slice) const {
    const int padding = capacity - item.size;
    if (k < padding) return;
    const Matrix<Real> lu = problem.factors[item];
    ISOKERN_NO_UNROLL
    for (int i = k + slice.rank; i < capacity; i += slice.count) {
      problem.store_factor(lu, i - padding, k - padding, column[i], r);
    }
  }

  template <class Threads>
  ISOKERN_INLINE Status eliminate(const Threads& group, const Item& item, Workers& workers) const {
    // Steps in pairs know their columns at compile time, but double the code.
    constexpr int at_once = StoresFactors || Tile > 8 ? 1 : 2;
    auto& scratch = group.template scratch<Scratch>();
    const int first = (capacity - group.warp_max(item.size)) / at_once * at_once;
    // The leading bits of the first pivot to fail, or else of the last one, with its step in the
    // lowest. So it takes one register.
    constexpr std::uint32_t step_mask = 0xff;
    static_assert(capacity <= step_mask + 1);
    std::uint32_t noted = leading_bits(Real{1});
    ISOKERN_UNROLL
    for (int level = 0; level < Tile; ++level) {
      ISOKERN_NO_UNROLL
      for (int start = max(first, level * Grid); start < (level + 1) * Grid; start += at_once) {
        ISOKERN_UNROLL
        for (int s = 0; s < at_once; ++s) {
          const int k = start + s;
          Real* const column = scratch.columns + (at_once == 2 ? s : k & 1) * column_size;
          ISOKERN_UNROLL
          for (int w = 0; w < WorkersPerThread; ++w) {
            if (workers[w].q == k - level * Grid) publish(workers[w], level, column);
          }
          group.barrier();
          const Real r = 1 / column[k];
          if (is_normal<Real>(noted)) noted = (leading_bits(column[k]) & ~step_mask) | k;
          ISOKERN_UNROLL
          for (int w = 0; w < WorkersPerThread; ++w)
            update(workers[w], level, column, r, scratch.probe_sizes + k);
          if constexpr (StoresFactors) store_factor(item, k, column, r, group.slice());
        }
      }
    }
    Status verdict{};
    const auto k = static_cast<int>(noted & step_mask);
    check_pivot(from_magnitude<Real>(noted), k - (capacity - item.size), true, verdict);
    return verdict;
  }

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    assume(problem.b.is_square() && problem.factors.is_square());
    const MatrixThreads<Team, width> group(team);
    const Item item = item_or_empty(queue, group.position());
    Workers workers;
    bool differs = false;
    ISOKERN_UNROLL
    for (int w = 0; w < WorkersPerThread; ++w) {
      differs |= load(item, group.rank(), w, group.template scratch<Scratch>(), workers[w]);
    }
    // Only a whole team needs this room, and it has it after its one Scratch.
    auto& room = *team.template scratch<SymmetryScratch>(sizeof(Scratch));
    const Asymmetry asymmetry =
        problem.checks_symmetry
            ? asymmetry_of(group, differs, problem.b[item], problem.c[item], item.size, room)
            : Asymmetry{};
    const Status verdict = problem.first_failure(asymmetry, eliminate(group, item, workers));
    // Threads 1 and 4 have p = 1 and p = 2.
    const Real(&own)[riders] = workers[0].corner;
    const Corner<Real> corner{
        own[0], team.shuffle(own[0], team.lane() ^ 1),
        riders == 2 ? own[riders - 1] : team.shuffle(own[0], team.lane() ^ 4)};
    if (group.rank() == 0 && item.index >= 0) problem.report(item, verdict, asymmetry, corner);
    if constexpr (StoresFactors) {
      problem.store_row_order(item, group.slice());
      group.barrier();
      if (verdict.failed()) fill_nan(problem.factors[item], item.size, group.slice());
    }
  }

  template <int Lanes, class Bounds = TeamBounds<>, class Exec>
  void launch(const Exec& exec) const {
    static_assert(Lanes >= 2, "two lanes hold the mean and the variance");
    const int warps = width != 0 ? 4 : threads / Lanes;
    launch_warp_teams<Lanes, Bounds>(
        "isokern::linalg::ldl::registers", exec,
        group_shape<Exec, Lanes, width>(
            queue.count, warps, sizeof(Scratch) + (width == 0 ? sizeof(SymmetryScratch) : 0)),
        *this);
  }
};

}  // namespace isokern::linalg::detail
