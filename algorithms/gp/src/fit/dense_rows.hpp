#pragma once

// The work on the rows of a batch of covariance matrices: one row if `T` is a number, and one in
// each lane if it is a SIMD vector. No Kokkos here.

#include <isokern/core/detail/simd_level.hpp>

#include "problems.hpp"

namespace isokern::gp::detail {

/// Where a problem lies in the packed arrays of its batch.
struct Place {
  std::int64_t entries_before;
  std::int64_t rows_before;
  std::int32_t problem;
  std::int32_t rows;
};

struct Batch {
  Problems problems;
  const Place* places;
  Terms* terms;
  double* matrices;  ///< C, by columns, and later its factors L and U = D L'.
  double* inverses;  ///< Each row of C^-1 from about its diagonal on; see `inverse_row`.
  double* weights;   ///< The values less the mean, and later w.
  double* row_sums;  ///< For each problem and parameter, a number for each row.

  /// So many neighbouring rows start at one column, and lie together in `inverses`. A multiple of
  /// any vector's lanes.
  int rows_together;

  struct Entries {
    double* start;
    int step;

    ISOKERN_INLINE double& operator[](int j) const { return start[std::int64_t{j} * step]; }
  };

  [[nodiscard]] ISOKERN_INLINE int first_column(int row) const { return row - row % rows_together; }
  /// The next row's entries lie just after these, unless it starts at another column.
  [[nodiscard]] ISOKERN_INLINE Entries inverse_row(const Place& place, int row) const {
    const int first = first_column(row);
    return {inverses + place.entries_before + std::int64_t{first} * place.rows + (row - first),
            core::min(rows_together, place.rows - first)};
  }

  [[nodiscard]] ISOKERN_INLINE double* sums_of(const Place& place, int parameter) const {
    return row_sums + place.rows_before * problems.form->parameters +
           std::int64_t{parameter} * place.rows;
  }
};

enum class RowWork { fill, invert, sum };

template <class T>
class DenseRows {
 public:
  /// Those from `top` on, of which there must be one.
  ISOKERN_INLINE DenseRows(const Batch& batch, std::int64_t matrix, int top)
      : batch_(batch),
        terms_(batch.terms[matrix]),
        place_(batch.places[matrix]),
        first_(batch.problems.stretch(place_.problem).first),
        top_(top),
        count_(core::min(lanes_of<T>, place_.rows - top)),
        first_column_(batch.first_column(top)),
        inverse_(batch.inverse_row(place_, top)),
        row_(gathered([](int i) { return static_cast<double>(i); })) {
    for (int axis = 0; axis < max_dimensions; ++axis)
      input_.x[axis] = gathered([&](int i) { return batch.problems.input(first_ + i).x[axis]; });
  }

  ISOKERN_INLINE void run(RowWork work) const {
    work == RowWork::fill ? fill() : work == RowWork::invert ? invert() : sum();
  }

 private:
  /// The entries of a row of the inverse that are found at a time.
  static constexpr int tile = 8;

  /// Writes them in the lower triangle of C, and their values less the mean.
  ISOKERN_INLINE void fill() const {
    const Problems& problems = batch_.problems;
    const double* parameters = problems.row(place_.problem);
    const T noise = parameters[problems.form->noise()] +
                    gathered([&](int i) { return problems.own_noise(first_ + i); });
    for (int j = 0; j < top_ + count_; ++j) {
      const T entry = covariance(terms_, input_, problems.input(first_ + j));
      store(row_ == j ? entry + noise : entry, column(j) + top_);
    }
    store(load(problems.values + first_ + top_) - parameters[problems.form->mean()],
          batch_.weights + place_.rows_before + top_);
  }

  /// Solves U' L' x = e for their unit vectors e, which reads the factors along their columns.
  /// The zeros before the 1 need no work, and symmetry gives the
  /// entries there, so all rows together take a third of n^3 multiplications.
  ISOKERN_INLINE void invert() const {
    const int n = place_.rows;
    int j = first_column_;
    for (; j + tile <= n; j += tile) substitute_forward<tile>(j);
    for (; j < n; ++j) substitute_forward<1>(j);
    for (; (j - first_column_) % tile != 0; --j) substitute_back<1>(j - 1);
    for (; j > first_column_; j -= tile) substitute_back<tile>(j - tile);
  }

  /// Takes the terms of entries `from` to before `to`, by steps of `step`, from the sums of those
  /// at `first`.
  template <int Width>
  ISOKERN_INLINE void eliminate_entries(T (&sums)[Width], int first, int from, int to,
                                        int step) const {
    ISOKERN_UNROLL_BY_4
    for (int k = from; k != to; k += step) {
      const T known = load(&inverse_[k]);
      ISOKERN_UNROLL
      for (int c = 0; c < Width; ++c)
        sums[c] = eliminate(sums[c], known, in_all_lanes<T>(column(first + c)[k]));
    }
  }

  template <int Width>
  ISOKERN_INLINE void substitute_forward(int first) const {
    T sums[Width];
    ISOKERN_UNROLL
    for (int c = 0; c < Width; ++c) sums[c] = row_ == first + c ? in_all_lanes<T>(1) : T{};
    eliminate_entries(sums, first, first_column_, first, 1);
    ISOKERN_UNROLL
    for (int c = 0; c < Width; ++c) {
      store(sums[c] = flush(sums[c] / column(first + c)[first + c]), &inverse_[first + c]);
      ISOKERN_UNROLL
      for (int later = c + 1; later < Width; ++later)
        sums[later] =
            eliminate(sums[later], sums[c], in_all_lanes<T>(column(first + later)[first + c]));
    }
  }

  template <int Width>
  ISOKERN_INLINE void substitute_back(int first) const {
    T sums[Width];
    ISOKERN_UNROLL
    for (int c = 0; c < Width; ++c) sums[c] = load(&inverse_[first + c]);
    eliminate_entries(sums, first, place_.rows - 1, first + Width - 1, -1);
    ISOKERN_UNROLL
    for (int c = Width - 1; c >= 0; --c) {
      store(sums[c] = flush(sums[c]), &inverse_[first + c]);
      ISOKERN_UNROLL
      for (int earlier = 0; earlier < c; ++earlier)
        sums[earlier] =
            eliminate(sums[earlier], sums[c], in_all_lanes<T>(column(first + earlier)[first + c]));
    }
  }

  /// Sums the derivatives over their entries from the diagonal on, a term at a time.
  ISOKERN_INLINE void sum() const {
    const Form& form = *batch_.problems.form;
    for (int k = 0; k < form.noise(); ++k) store(T{}, batch_.sums_of(place_, k) + top_);
    for (int term = 0; term < form.terms; ++term) {
      // The sums of a kernel that stands alone stay in registers.
      if (core::popcount(form.term[term]) == 1) {
        add_term<1>(term);
      } else {
        add_term<max_factors>(term);
      }
    }
  }

  /// `of_row(i)` for each of the rows. Lanes past the last row repeat it.
  template <class OfRow>
  [[nodiscard]] ISOKERN_INLINE T gathered(const OfRow& of_row) const {
    if constexpr (lanes_of<T> == 1) {
      return of_row(top_);
    } else {
      T all{};
      for (int lane = 0; lane < lanes_of<T>; ++lane)
        all[lane] = of_row(top_ + core::min(lane, count_ - 1));
      return all;
    }
  }

  /// These two take the address of the first row's entry.
  [[nodiscard]] ISOKERN_INLINE T load(const double* from) const {
    if (count_ != lanes_of<T>) return gathered([&](int i) { return from[i - top_]; });
    T all;
    memcpy(&all, from, sizeof(T));
    return all;
  }
  ISOKERN_INLINE void store(T all, double* to) const {
    if constexpr (lanes_of<T> == 1) {
      *to = all;
    } else if (count_ == lanes_of<T>) {
      memcpy(to, &all, sizeof(T));
    } else {
      for (int lane = 0; lane < count_; ++lane) to[lane] = all[lane];
    }
  }

  [[nodiscard]] ISOKERN_INLINE double* column(int j) const {
    return batch_.matrices + place_.entries_before + std::int64_t{j} * place_.rows;
  }

  template <int MostFactors>
  ISOKERN_INLINE void add_term(int term) const {
    const Problems& problems = batch_.problems;
    const int count = MostFactors == 1 ? 1 : core::popcount(terms_.term[term]);
    int members[MostFactors] = {};
    Factor factors[MostFactors] = {};
    std::uint32_t rest = terms_.term[term];
    for (int f = 0; f < count; ++f, rest &= rest - 1) {
      members[f] = core::lowest_bit(rest);
      factors[f] = terms_.factor[members[f]];
    }

    const double* w = batch_.weights + place_.rows_before;
    const T own_w = load(w + top_);
    FactorValue<T> at[MostFactors];
    FactorValue<T> sums[MostFactors];  // The first one's value is the derivative by the variance.
    for (int j = first_column_; j < place_.rows; ++j) {
      const T entry = core::fma(own_w, in_all_lanes<T>(w[j]), -load(&inverse_[j]));
      const T weight = row_ < j ? entry : row_ == j ? 0.5 * entry : T{};
      for (int f = 0; f < count; ++f)
        at[f] = value_of(factors[f], input_, problems.input(first_ + j));
      for (int f = 0; f < count; ++f) {
        T others = weight;
        for (int g = 0; g < count; ++g) others = g != f ? others * at[g].value : others;
        add_multiple(others, at[f], sums[f]);
      }
    }

    const auto add = [&](int parameter, int offset, T sum) {
      if (parameter < 0) return;
      double* totals = batch_.sums_of(place_, parameter + offset) + top_;
      store(load(totals) + terms_.variance[term] * sum, totals);
    };
    for (int f = 0; f < count; ++f) {
      const Expression::Factor& places = problems.form->factor[members[f]];
      add(places.variance, 0, sums[0].value);
      ISOKERN_UNROLL
      for (int axis = 0; axis < max_dimensions; ++axis) {
        if (axis >= problems.form->dimensions) continue;
        add(places.length, places.length_by_axis ? axis : 0, sums[f].by_length[axis]);
        add(places.shape, places.shape_by_axis ? axis : 0, sums[f].by_shape[axis]);
      }
    }
  }

  ISOKERN_INLINE static void add_multiple(T weight, const FactorValue<T>& factor,
                                          FactorValue<T>& sums) {
    sums.value = core::fma(weight, factor.value, sums.value);
    for (int axis = 0; axis < max_dimensions; ++axis) {
      sums.by_length[axis] = core::fma(weight, factor.by_length[axis], sums.by_length[axis]);
      sums.by_shape[axis] = core::fma(weight, factor.by_shape[axis], sums.by_shape[axis]);
    }
  }

  const Batch& batch_;
  const Terms& terms_;
  Place place_;
  std::int64_t first_;  ///< The sensor's first reading.
  int top_;
  int count_;
  int first_column_;
  Batch::Entries inverse_;
  T row_;
  PointOf<T> input_ = {};
};

/// The rows that a CPU's thread takes at a time.
inline constexpr int rows_a_task = 16;

ISOKERN_DECLARE_FOR_EACH_LEVEL(void rows_on_lanes(RowWork work, const Batch& batch,
                                                  std::int64_t matrix, int top);)

}  // namespace isokern::gp::detail
