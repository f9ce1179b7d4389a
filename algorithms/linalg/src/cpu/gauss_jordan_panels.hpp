#pragma once

// Gauss-Jordan elimination of a larger matrix on one CPU thread.

#include "gauss_jordan_copy.hpp"
#include "gauss_jordan_results.hpp"
#include "gauss_jordan_steps.hpp"
#include "symmetry_check.hpp"

namespace isokern::linalg::detail::cpu {

/// Up to this size the caches keep up with passes over the whole matrix.
inline constexpr int largest_in_one_panel = vector_bytes == 64 ? 64 : 96;
inline constexpr int panel_columns = 16;

/// A row of a matrix with vectors down its columns, as BlockedSteps needs it.
template <class Real>
class RowAcrossLanes {
 public:
  ISOKERN_INLINE static Integers<Real> rows_in(int v) {
    Integers<Real> first = {};
    for (int lane = 0; lane < width<Real>; ++lane) first[lane] = lane;
    return first + v * width<Real>;
  }

  ISOKERN_INLINE static Integers<Real> best(const PivotSearch<Real>& search) {
    const Integers<Real> is_best = search.size == largest_of_lanes<Real>(search.size);
    return max_size - largest_of_lanes<Real>(is_best & (max_size - search.row));
  }

  RowAcrossLanes() = default;
  ISOKERN_INLINE explicit RowAcrossLanes(Integers<Real> rows) : row_(rows[0]) {}

  [[nodiscard]] ISOKERN_INLINE int row() const { return static_cast<int>(row_); }
  [[nodiscard]] ISOKERN_INLINE Vector<Real> entry(const Vector<Real>* column) const {
    return broadcast(reinterpret_cast<const Real*>(column)[row_]);
  }

 private:
  std::ptrdiff_t row_;
};

/// One matrix with vectors down its columns. A panel's steps touch the panel alone, and then reach
/// all other columns at once.
template <class Real>
class PanelElimination {
 public:
  static std::size_t scratch_bytes(int n) {
    const std::size_t columns = round_up(n, panel_columns);
    return sizeof(Real) * (padded_rows<Real>(n) * (columns + panel_columns + other_columns) +
                           columns * panel_columns);
  }

  PanelElimination(const GaussJordan<Real>& problem, int n, Real* scratch)
      : problem_(problem),
        n_(n),
        row_vectors_(round_up(ceil_div(n, lanes), n > largest_in_one_panel ? tile_vectors : 1)),
        columns_(round_up(n, n > largest_in_one_panel ? panel_columns : 1)),
        a_{scratch, 1, padded_rows<Real>(n)},
        blocks_{vectors(scratch), 1, a_.column_step / lanes},
        m_{&a_(0, columns_), 1, a_.column_step},
        scales_(&m_(0, panel_columns)),
        used_(reinterpret_cast<Integers<Real>*>(&m_(0, panel_columns + 1))),
        order_(reinterpret_cast<int*>(&m_(0, panel_columns + 2))),
        pivots_(&m_(0, panel_columns + 3)),
        scaling_{reinterpret_cast<int*>(&m_(0, panel_columns + 4)), n},
        u_{&m_(0, panel_columns + other_columns), columns_, 1} {}

  void run(const Item& item) {
    if (!attempt(item, false)) attempt(item, true);
  }

 private:
  using V = Vector<Real>;
  using Row = RowAcrossLanes<Real>;
  static constexpr int lanes = width<Real>;
  /// Those of scales_, used_, order_ and pivots_, and of scaling_.
  static constexpr int other_columns = 4 + Scaling::room;

  /// False if the matrix must start `again`.
  bool attempt(const Item& item, bool again) {
    for (int j = 0; j < columns_; ++j) {
      for (int v = j < n_ ? n_ / lanes : 0; v < row_vectors_; ++v) blocks_(v, j) = V{};
    }
    const Matrix<const Real> in = problem_.in[item];
    load(in, n_, problem_.symmetric, a_);
    const Asymmetry asymmetry =
        problem_.checks_symmetry ? asymmetry_by_blocks<Real>(in, {}, n_) : Asymmetry{};
    for (int v = 0; v < row_vectors_; ++v) {
      used_[v] = Row::rows_in(v) >= n_;
      vectors(scales_)[v] = broadcast(Real{1});
    }
    const RowSizes<Real> rows(blocks_, row_vectors_, n_);
    const auto largest_before = static_cast<std::uint32_t>(largest_lane(rows.largest)[0]);
    const bool scaled =
        again || (!problem_.symmetric &&
                  any_lane(is_small_row<Real>(rows.least, largest_lane(rows.largest))));
    if (scaled) load_equilibrated(problem_, item, scaling_, a_);
    const int panel = n_ > largest_in_one_panel ? panel_columns : n_;
    for (int first = 0; first < n_; first += panel) {
      const int depth = min(panel, n_ - first);
      eliminate_panel(item, first, first + depth);
      if (panel < n_) update(first, depth);
    }
    const Integers<Real> largest = scale_rows<Real>(blocks_, row_vectors_, n_, vectors(scales_));
    const Eliminated<Real> done{.a = a_,
                                .order = order_,
                                .places = order_,
                                .before = {largest_before, asymmetry, scaled},
                                .largest_out = static_cast<std::uint32_t>(largest_lane(largest)[0]),
                                .scaling = scaling_,
                                .spare = m_.data};
    return conclude(problem_, item, done, status_of_steps(problem_, item, done, pivots_, 1));
  }

  [[gnu::noinline]] void eliminate_panel(const Item& item, int first, int end) {
    const Matrix<const Real> in = problem_.in[item];
    const Matrix<Real> out = problem_.out[item];
    const auto note = [&](int k, const Row& pivot, Integers<Real> /*p*/, V value, V r) {
      // The next matrix of a packed batch, and this one's result.
      prefetch(in.line(k), std::ptrdiff_t{n_} * n_, n_);
      prefetch(out.line(k), 0, n_);
      order_[k] = pivot.row();
      pivots_[k] = value[0];
      if (!problem_.factor_only) scales_[pivot.row()] = r[0];
    };
    const Matrix<V> m{vectors(m_.data), 1, blocks_.column_step};
    BlockedSteps<Real, Row>{problem_.symmetric, problem_.factor_only, blocks_, row_vectors_, used_}
        .take(first, end, m, end - first < n_ ? panel_columns : steps_at_once, note);
  }

  /// Applies a panel's steps to the columns outside it.
  void update(int first, int depth) {
    const int begin = problem_.factor_only ? first + panel_columns : 0;
    for (int j = begin; j < columns_; j += panel_columns) {
      if (j == first) continue;
      find_pivot_rows(first, depth, j);
      for (int i = 0; i < row_vectors_ * lanes; i += tile_vectors * lanes) {
        for (int tile = j; tile < min(j + panel_columns, n_); tile += tile_columns) {
          update_tile(&a_(i, tile), &m_(i, 0), a_.column_step, &u_(0, tile), u_.row_step, depth);
        }
      }
    }
  }

  /// Row k of u becomes the k-th pivot row as its own step saw it, for a panel's width of columns.
  [[gnu::noinline]] void find_pivot_rows(int first, int depth, int column) {
    constexpr int count = panel_columns / lanes;
    for (int k = 0; k < depth; ++k) {
      const Real* from = &a_(order_[first + k], column);
      Real* to = &u_(k, column);
      for (std::ptrdiff_t j = 0; j < panel_columns; ++j) to[j] = from[j * a_.column_step];
    }
    for (int s = 0; s < depth; ++s) {
      const V* source = vectors(&u_(s, column));
      for (int k = s + 1; k < depth; ++k) {
        const V m = broadcast(m_(order_[first + k], s));
        V* target = vectors(&u_(k, column));
        for (int v = 0; v < count; ++v) target[v] = eliminated(target[v], m, source[v]);
      }
    }
  }

  const GaussJordan<Real>& problem_;
  int n_;
  int row_vectors_;
  int columns_;
  Matrix<Real> a_;
  Matrix<V> blocks_;  ///< The same values as a_.
  Matrix<Real> m_;
  Real* scales_;
  Integers<Real>* used_;
  int* order_;
  Real* pivots_;
  Scaling scaling_;
  Matrix<Real> u_;
};

}  // namespace isokern::linalg::detail::cpu
