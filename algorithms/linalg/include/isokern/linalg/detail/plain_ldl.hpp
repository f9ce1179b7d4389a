#pragma once

// L D L' of one matrix by a team, in plain Kokkos.

#include <isokern/linalg/detail/ldl.hpp>
#include <isokern/linalg/detail/plain_loops.hpp>

namespace isokern::linalg::detail {

template <class Real>
class PlainLdl {
 public:
  /// The entries of the three vectors that belong to one row.
  struct Terms {
    Real a = 0;
    Real c = 0;
    Real d = 0;
  };

  ISOKERN_INLINE static constexpr std::size_t scratch_bytes(std::size_t n) {
    return scratch_size<Real>((n + row_of_r + 1) * n) + 2 * scratch_size<Real>(n);
  }

  ISOKERN_INLINE PlainLdl(int n, ScratchSpace& scratch)
      : n_(n),
        w_(scratch.take<Real>(n + row_of_r + 1, n)),
        c_(scratch.take<Real>(n)),
        probe_sizes_(scratch.take<Real>(n)) {}

  /// Eliminates the matrix whose entries are `b(i, j)`, with the Terms `terms_of(j)`.
  template <class Team, class Entry, class TermsOf>
  ISOKERN_FUNCTION Forms<Real> run(const Team& team, bool checks_symmetry, const Entry& b,
                                   const TermsOf& terms_of, Real e) {
    parallel_for(TeamVectorRange(team, n_), [&](int j) {
      const Terms terms = terms_of(j);
      w_(n_ + row_of_a, j) = terms.a;
      w_(n_ + row_of_d, j) = terms.d;
      w_(n_ + row_of_probe, j) = 0;
      c_(j) = terms.c;
    });
    for_each_entry(team, n_, n_, [&](int i, int j) {
      if (checks_symmetry || i >= j) w_(i, j) = b(i, j);
    });
    const Matrix<Real> w = matrix_of(w_);
    const Asymmetry asymmetry =
        checks_symmetry ? find_asymmetry<Team, Real>(team, w.read_only(), {c_.data()}, n_)
                        : Asymmetry{};
    parallel_for(TeamVectorRange(team, n_), [&](int j) {
      w_(j, j) += c_(j);
      probe_sizes_(j) = probe_size(w_(j, j));
    });
    team.team_barrier();
    for (int k = 0; k < n_; ++k) step(team, k);
    const Status first_failure = check_pivots(w, n_, asymmetry.status<Real>());
    failed_pivots_ = first_failure.failed();
    return forms_of(n_, first_failure, asymmetry, find_corner(w, n_, e));
  }

  /// Entry (i, j) of the LU factors, after `run`.
  [[nodiscard]] ISOKERN_INLINE Real factor(int i, int j) const {
    return failed_pivots_ ? canonical_nan<Real>() : factor_entry(matrix_of(w_), n_, i, j);
  }

 private:
  template <class Team>
  ISOKERN_INLINE void step(const Team& team, int k) const {
    const Real r = 1 / w_(k, k);
    single(PerTeam(team), [&] {
      w_(n_ + row_of_probe, k) = probe_entry(w_(n_ + row_of_probe, k), probe_sizes_(k));
      w_(n_ + row_of_r, k) = r;
    });
    team.team_barrier();
    parallel_for(TeamThreadRange(team, k + 1, n_), [&](int j) {
      const Real multiplier = multiplier_of(w_(j, k), r);
      parallel_for(ThreadVectorRange(team, j, n_ + riding_rows),
                   [&](int i) { w_(i, j) = eliminated(w_(i, j), multiplier, w_(i, k)); });
    });
    team.team_barrier();
  }

  int n_;
  KernelView<Real**> w_;
  KernelView<Real*> c_;
  KernelView<Real*> probe_sizes_;
  bool failed_pivots_ = false;
};

}  // namespace isokern::linalg::detail
