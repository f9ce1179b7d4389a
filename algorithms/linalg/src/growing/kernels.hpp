#pragma once

// What a team does for one item of a call. `buffer` is its room for `buffer_rows` rows.

#include <isokern/linalg/detail/ldl.hpp>

#include "substitution.hpp"

namespace isokern::linalg::detail {

/// The caller's numbers for each item, in any layout; zeros if `data` is null.
template <class Real>
struct ItemNumbers {
  const Real* data = nullptr;
  std::int64_t packed_stride = 0;  ///< Either this or the next is 0.
  std::int64_t item_stride = 0;
  std::int64_t row_stride = 0;
  std::int64_t entry_stride = 0;

  ISOKERN_INLINE Real operator()(std::int64_t k, const ListedMatrix& item, int row, int j) const {
    return entry_or_zero(data, item.packed_start * packed_stride + k * item_stride +
                                   row * row_stride + j * entry_stride);
  }
};

/// Where a result of each item goes; nowhere if `data` is null.
template <class T>
struct ItemResults {
  T* data = nullptr;
  std::int64_t stride = 1;

  ISOKERN_INLINE void store(std::int64_t k, T value) const {
    if (data != nullptr) data[k * stride] = value;
  }
};

/// The team of a matrix's first item adds the rows of all its items, in order.
template <class Real>
struct AppendRows {
  static constexpr int buffer_rows = 1;

  Real* arena;
  const ListedMatrix* items;
  int rows_each;
  ItemNumbers<Real> b;
  ItemNumbers<Real> c;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team, std::int64_t first, Real* buffer) const {
    if (!items[first].is_first) return;
    for (std::int64_t k = first; k != ListedMatrix::none; k = items[k].next) {
      for (int row = 0; row < rows_each; ++row) add_row(team, k, row, buffer);
    }
  }

  template <class Team>
  ISOKERN_INLINE void add_row(const Team& team, std::int64_t k, int row, Real* w) const {
    using namespace team_loops;
    const ListedMatrix item = items[k];
    const StoredFactor<Real> factor(arena, item.slot());
    const int n = item.size + row;
    parallel_for(TeamThreadRange(team, n), [&](int j) { w[j] = b(k, item, row, j); });
    substitute_rows<1>(team, factor, n, w);
    parallel_for(TeamThreadRange(team, n),
                 [&](int j) { factor.multipliers(j)[n] = multiplier_of(w[j], factor.step(j).r); });
    single(PerTeam(team), [&] {
      factor.step(n) = next_step(factor, n, w, b(k, item, row, n) + c(k, item, row, 0));
    });
    team.team_barrier();
  }

  /// Column n of W, given the rest of row n. The probe does not depend on a or d, so it is kept.
  ISOKERN_INLINE static typename StoredFactor<Real>::Step next_step(
      const StoredFactor<Real>& factor, int n, const Real* w, Real diagonal) {
    Real pivot = diagonal;
    Real gathered = 0;
    ISOKERN_UNROLL_BY_4
    for (int j = 0; j < n; ++j) {
      const Real multiplier = multiplier_of(w[j], factor.step(j).r);
      pivot = eliminated(pivot, multiplier, w[j]);
      gathered = eliminated(gathered, multiplier, factor.step(j).probe);
    }
    return {pivot, 1 / pivot, probe_entry(gathered, probe_size(diagonal))};
  }
};

template <class Real>
struct EvaluateForms {
  static constexpr int buffer_rows = 2;

  Real* arena;
  const ListedMatrix* items;
  ItemNumbers<Real> a;
  ItemNumbers<Real> d;
  ItemNumbers<Real> e;
  ItemResults<Real> mean;
  ItemResults<Real> variance;
  ItemResults<Status> status;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team, std::int64_t k, Real* riders) const {
    using namespace team_loops;
    const ListedMatrix item = items[k];
    const StoredFactor<Real> factor(arena, item.slot());
    const int n = item.size;
    parallel_for(TeamThreadRange(team, n), [&](int j) {
      riders[j * buffer_rows + row_of_a] = a(k, item, 0, j);
      riders[j * buffer_rows + row_of_d] = d(k, item, 0, j);
    });
    substitute_rows<buffer_rows>(team, factor, n, riders);
    single(PerTeam(team), [&] {
      const Forms<Real> forms = finish(factor, n, riders, e(k, item, 0, 0));
      mean.store(k, forms.mean);
      variance.store(k, forms.variance);
      status.store(k, forms.status);
    });
  }

  ISOKERN_INLINE static Forms<Real> finish(const StoredFactor<Real>& factor, int n,
                                           const Real* riders, Real start) {
    Corner<Real> corner{start, 0, 0};
    Status verdict{};
    ISOKERN_UNROLL_BY_4
    for (int j = 0; j < n; ++j) {
      const auto step = factor.step(j);
      const Real* column = riders + j * buffer_rows;
      corner = corner.after_step(column[row_of_a], column[row_of_d], step.probe, step.r);
      check_pivot(step.pivot, j, true, verdict);
    }
    return forms_of(n, verdict, Asymmetry{}, corner);
  }
};

/// No new slot overlaps an old one.
template <class Real>
struct MoveFactors {
  static constexpr int buffer_rows = 0;

  Real* old_arena;
  Real* new_arena;
  const Move* moves;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team, std::int64_t k, Real* /*buffer*/) const {
    using namespace team_loops;
    const Move move = moves[k];
    const StoredFactor<Real> from(old_arena, move.from);
    const StoredFactor<Real> to(new_arena, move.to);
    parallel_for(TeamThreadRange(team, move.size), [&](int j) { to.step(j) = from.step(j); });
    for (int j = 0; j < move.size; ++j) {
      parallel_for(TeamThreadRange(team, j + 1, move.size),
                   [&](int i) { to.multipliers(j)[i] = from.multipliers(j)[i]; });
    }
  }
};

}  // namespace isokern::linalg::detail
