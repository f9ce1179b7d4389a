// The plain schedule: a team takes one matrix at a time through its plain statement.

#include <isokern/linalg/detail/plain_gauss_jordan.hpp>
#include <isokern/linalg/detail/plain_ldl.hpp>

#include "each_matrix.hpp"
#include "schedules.hpp"

namespace isokern::linalg::detail {
namespace {

template <class Problem>
struct Eliminate;

template <class Real>
struct Eliminate<GaussJordan<Real>> {
  static constexpr const char* label = "isokern::linalg::gauss_jordan::plain";
  static std::size_t scratch_bytes(int n) { return PlainGaussJordan<Real>::scratch_bytes(n); }
  static TeamShape shape(int n) { return shape_for(n); }

  GaussJordan<Real> problem;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team, const Item& item, ScratchSpace& scratch) const {
    const int n = item.size;
    const PlainGaussJordan<Real> elimination(problem, n, scratch);
    const auto found = elimination.run(team, problem.in[item]);
    const Matrix<Real> out = problem.out[item];
    for_each_entry(team, n, n, [&](int i, int j) { out(i, j) = elimination.results()(i, j); });
    if (problem.row_order != nullptr) {
      parallel_for(TeamVectorRange(team, n), [&](int k) {
        problem.row_order[item.rows_before + k] = elimination.row_order(k);
      });
    }
    single(PerTeam(team),
           [&] { problem.report(item, found.status, found.largest_in, found.largest_out); });
  }
};

template <class Real>
struct Eliminate<Ldl<Real>> {
  static constexpr const char* label = "isokern::linalg::ldl::plain";
  static std::size_t scratch_bytes(int n) { return PlainLdl<Real>::scratch_bytes(n); }
  static TeamShape shape(int n) { return shape_for(n); }

  Ldl<Real> problem;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team, const Item& item, ScratchSpace& scratch) const {
    const int n = item.size;
    PlainLdl<Real> elimination(n, scratch);
    const auto terms_of = [&](int j) {
      return typename PlainLdl<Real>::Terms{problem.a[item][j], problem.c[item][j],
                                            problem.d[item][j]};
    };
    const Forms<Real> forms = elimination.run(team, problem.checks_symmetry, problem.b[item],
                                              terms_of, entry_or_zero(problem.e, item.index));
    single(PerTeam(team), [&] { problem.report(item, forms); });
    if (problem.factors.data == nullptr) return;
    const Matrix<Real> lu = problem.factors[item];
    for_each_entry(team, n, n, [&](int i, int j) { lu(i, j) = elimination.factor(i, j); });
    parallel_for(TeamVectorRange(team, n),
                 [&](int k) { problem.row_order[item.rows_before + k] = k; });
  }
};

}  // namespace

template <class Exec, class Problem>
void eliminate_plainly(const Exec& exec, const Sizes<Exec>& sizes, const Problem& problem,
                       Workspace<Exec>& workspace) {
  for_each_matrix(Eliminate<Problem>::label, exec, sizes, Eliminate<Problem>{problem}, workspace);
}

#define ISOKERN_INSTANTIATE_FOR(Problem, Exec)                                     \
  template void eliminate_plainly(const Exec&, const Sizes<Exec>&, const Problem&, \
                                  Workspace<Exec>&);
#define ISOKERN_INSTANTIATE(Exec)                    \
  ISOKERN_INSTANTIATE_FOR(GaussJordan<float>, Exec)  \
  ISOKERN_INSTANTIATE_FOR(GaussJordan<double>, Exec) \
  ISOKERN_INSTANTIATE_FOR(Ldl<float>, Exec) ISOKERN_INSTANTIATE_FOR(Ldl<double>, Exec)
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::linalg::detail
