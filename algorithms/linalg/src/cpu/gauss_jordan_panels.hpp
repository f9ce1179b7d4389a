#pragma once

// Gauss-Jordan elimination of a larger matrix on one CPU thread.

#include "gauss_jordan_results.hpp"
#include "gauss_jordan_steps.hpp"
#include "symmetry_check.hpp"

namespace isokern::linalg::detail::cpu {

inline constexpr int largest_in_one_panel = 40;
inline constexpr int panel_columns = 16;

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
        columns_(round_up(n, panel_columns)),
        a_{scratch, 1, padded_rows<Real>(n)},
        blocks_{vectors(scratch), 1, a_.column_step / lanes},
        m_{&a_(0, columns_), 1, a_.column_step},
        scales_(vectors(&m_(0, panel_columns))),
        used_(reinterpret_cast<Integers<Real>*>(&m_(0, panel_columns + 1))),
        order_(reinterpret_cast<int*>(&m_(0, panel_columns + 2))),
        pivots_(&m_(0, panel_columns + 3)),
        scaling_{reinterpret_cast<int*>(&m_(0, panel_columns + 4)), n},
        u_{&m_(0, panel_columns + other_columns), columns_, 1} {
    for (int lane = 0; lane < lanes; ++lane) first_rows_[lane] = lane;
  }

  void run(const Item& item) {
    if (!attempt(item, false)) attempt(item, true);
  }

 private:
  using V = Vector<Real>;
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
      used_[v] = first_rows_ + v * lanes >= n_;
      scales_[v] = broadcast(Real{1});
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
    scale_rows<Real>(blocks_, row_vectors_, n_, scales_);
    const Eliminated<Real> done{a_,        order_,   {largest_before, asymmetry, scaled},
                                largest(), scaling_, m_.data};
    return conclude(problem_, item, done, status_of_steps(problem_, item, done, pivots_, 1));
  }

  [[nodiscard]] std::uint32_t largest() const {
    return static_cast<std::uint32_t>(largest_lane(largest_in<Real>(blocks_, row_vectors_, n_))[0]);
  }

  [[nodiscard]] ISOKERN_INLINE int choose_pivot(const V* column) const {
    PivotSearch<Real> search;
    for (int v = 0; v < row_vectors_; ++v) {
      search.offer(column[v], first_rows_ + v * lanes, used_[v]);
    }
    const Integers<Real> best = largest_lane(search.size);
    const Integers<Real> none = broadcast<Integer<Real>>(-max_size);
    return static_cast<int>(-largest_lane(search.size == best ? -search.row : none)[0]);
  }

  /// Chooses the pivot of step k, and returns its reciprocal.
  ISOKERN_INLINE Real prepare(int k) {
    const int p = problem_.symmetric ? k : choose_pivot(&blocks_(0, k));
    order_[k] = p;
    pivots_[k] = a_(p, k);
    return 1 / a_(p, k);
  }

  [[gnu::noinline]] void eliminate_panel(const Item& item, int first, int end) {
    const Matrix<const Real> in = problem_.in[item];
    const Matrix<Real> out = problem_.out[item];
    const Matrix<V> a = blocks_;
    const int rows = row_vectors_;
    const bool factor_only = problem_.factor_only;
    Real r = prepare(first);
    for (int k = first; k < end; ++k) {
      // The next matrix of a packed batch, and this one's result.
      prefetch(in.line(k), std::ptrdiff_t{n_} * n_, n_);
      prefetch(out.line(k), 0, n_);
      const int p = order_[k];
      V* m = vectors(&m_(0, k % panel_columns));
      for (int v = 0; v < rows; ++v) {
        m[v] = take_multiplier<Real>(factor_only, first_rows_ + v * lanes == p, broadcast(r),
                                     (&a(0, k))[v], used_[v], scales_[v]);
      }
      const auto u = [row = &a_(p, 0), step = a_.column_step](std::ptrdiff_t j) {
        return broadcast(row[j * step]);
      };
      // The next pivot comes first, so that the other columns hide its search and division.
      if (k + 1 < end) {
        add_outer_product(a, rows, k + 1, k + 2, m, u);
        r = prepare(k + 1);
      }
      add_outer_product(a, rows, k + 2, end, m, u);
      if (!factor_only) add_outer_product(a, rows, first, k, m, u);
    }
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
  V* scales_;
  Integers<Real>* used_;
  int* order_;
  Real* pivots_;
  Scaling scaling_;
  Matrix<Real> u_;
  Integers<Real> first_rows_ = {};
};

}  // namespace isokern::linalg::detail::cpu
