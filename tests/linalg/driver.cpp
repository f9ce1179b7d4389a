#include "driver.hpp"

#include <isokern/linalg/factor.hpp>
#include <isokern/linalg/gaussian_forms.hpp>
#include <isokern/linalg/invert.hpp>
#include <memory>

#include "factors.hpp"
#include "gpu/gauss_jordan_panels.hpp"
#include "gpu/gauss_jordan_registers.hpp"
#include "gpu/gauss_jordan_staged.hpp"
#include "gpu/ldl_panels.hpp"
#include "gpu/ldl_registers.hpp"
#include "support/knobs.hpp"

namespace isokern::linalg::test {
namespace {

/// A job's arrays in the memory of a backend.
template <class Real, class Exec>
struct Arrays {
  Arrays(const Exec& exec, const Job<Real>& job) : exec(exec), sizes(exec, job.sizes) {
    const auto output = [&](Operation wanted, std::size_t size) {
      return to_device(exec, std::vector<Real>(job.operation == wanted ? size : 0, unwritten));
    };
    const std::size_t count = job.sizes.size();
    const bool factors = job.operation == Operation::factor;
    in = {to_device(exec, job.matrices), job.storage};
    out = {job.in_place ? in.values
                        : output(factors ? Operation::factor : Operation::invert, in.values.size()),
           job.storage};
    right_sides = {to_device(exec, job.right_sides), job.right_storage};
    status = to_device(exec, std::vector(count, Status{Outcome::singular, -1}));
    row_order = to_device(exec, std::vector(factors ? sizes.rows() : 0, -1));
    condition = output(Operation::invert, count);
    log_magnitude = output(Operation::factor, count);
    sign = output(Operation::factor, count);
    mean = output(Operation::gaussian_forms, count);
    variance = output(Operation::gaussian_forms, count);
    terms = {to_device(exec, job.a), in, to_device(exec, job.c), to_device(exec, job.d),
             to_device(exec, job.e)};
  }

  [[nodiscard]] Results<Real> results() const {
    return {to_host(exec, status),
            to_host(exec, out.values),
            to_host(exec, condition),
            to_host(exec, row_order),
            to_host(exec, right_sides.values),
            to_host(exec, log_magnitude),
            to_host(exec, sign),
            to_host(exec, mean),
            to_host(exec, variance)};
  }

  Exec exec;
  Sizes<Exec> sizes;
  Matrices<Real, Exec> in, out, right_sides;
  GaussianTerms<Real, Exec> terms;
  Array<Status, Exec> status;
  Array<int, Exec> row_order;
  Array<Real, Exec> condition, log_magnitude, sign, mean, variance;
};

template <class Real, class Exec>
Results<Real> run_public(const Job<Real>& job, Workspace<Exec>& workspace) {
  const Exec exec;
  const Arrays<Real, Exec> x(exec, job);
  if (job.operation == Operation::invert) {
    invert<Real>(exec, x.sizes, x.in, job.options, {x.out, x.status, x.condition}, workspace);
  } else if (job.operation == Operation::factor) {
    const Factors<Real, Exec> factors{x.out, x.row_order, x.status};
    factor<Real>(exec, x.sizes, x.in, job.options.structure, factors, workspace);
    isokern::detail::upload(exec, job.row_order, x.row_order);
    solve<Real>(exec, x.sizes, factors, job.columns, x.right_sides);
    log_determinant<Real>(exec, x.sizes, factors, x.log_magnitude, x.sign);
  } else {
    gaussian_forms<Real>(exec, x.sizes, x.terms, {x.mean, x.variance, x.status}, workspace);
  }
  Results<Real> results = x.results();
  results.workspace_bytes = workspace.bytes();
  return results;
}

template <class Real, class Exec>
Runner<Real> backend() {
  return {Exec::name(), [workspace = std::make_shared<Workspace<Exec>>()](const Job<Real>& job) {
            return run_public(job, *workspace);
          }};
}

template <class Real, class Exec>
Runner<Real> plain_backend(isokern::detail::TestKnobs knobs) {
  return {
      std::string(Exec::name()) + ", plain, teams of " + std::to_string(knobs.team_threads),
      [=, workspace = std::make_shared<Workspace<Exec>>(Schedule::plain)](const Job<Real>& job) {
        const isokern::test::Knobs turned(knobs);
        return run_public(job, *workspace);
      }};
}

// A CUDA build runs the team kernels where they belong, and need not compile them twice.
#if defined(KOKKOS_ENABLE_OPENMP) && !defined(KOKKOS_ENABLE_CUDA)
#define ISOKERN_TEAMS_ON_HOST
using Host = Kokkos::OpenMP;
constexpr int lanes = 2;

void eliminate(const Sizes<Host>& sizes, const detail::GaussJordan<double>& problem, bool staged,
               Workspace<Host>& workspace) {
  using namespace detail;
  with_task(problem, [&]<Task Does> {
    if (staged) {
      GaussJordanStaged<double, Does, 4, 2>{queue_of(sizes, -1, 4), problem}.template launch<lanes>(
          Host());
    } else {
      GaussJordanInRegisters<double, Does, 4, 1, 2>{queue_of(sizes, -1, 4), problem}
          .template launch<lanes>(Host());
    }
    GaussJordanInRegisters<double, Does, 4, 2, 8>{queue_of(sizes, 4, 8), problem}
        .template launch<lanes>(Host());
  });
  using InPanels = GaussJordanInPanels<lanes, 8, 2, Host, double>;
  for_each_part(sizes, 8, InPanels::bytes_each, [&](const Queue& part) {
    InPanels(Host(), part, problem, false, workspace).run();
  });
}

void eliminate(const Sizes<Host>& sizes, const detail::Ldl<double>& problem,
               Workspace<Host>& workspace) {
  using namespace detail;
  const Queue small = queue_of(sizes, -1, 8);
  if (problem.factors.data != nullptr) {
    LdlInRegisters<double, true, 2, 4, 2>{small, problem}.launch<lanes>(Host());
  } else {
    LdlInRegisters<double, false, 2, 4, 2>{small, problem}.launch<lanes>(Host());
  }
  using InPanels = LdlInPanels<lanes, 8, 16>;
  for_each_part(sizes, 8, InPanels::bytes_each<double>,
                [&](const Queue& part) { InPanels::run(Host(), part, problem, false, workspace); });
}

template <bool Staged>
Results<double> run_teams(const Job<double>& job) {
  using namespace detail;
  Workspace<Host> workspace;
  const Arrays<double, Host> x(Host(), job);
  const Operand<const double> in{x.in.values.data()};
  const Operand<double> out{x.out.values.data()};
  const bool symmetric = job.options.structure == Structure::positive_definite;
  const bool factors = job.operation == Operation::factor;
  const bool checked = symmetric && job.storage.triangle == Triangle::both;
  if (job.operation == Operation::gaussian_forms) {
    eliminate(x.sizes,
              Ldl<double>{in,
                          x.status.data(),
                          {job.a.data()},
                          {job.c.data()},
                          {job.d.data()},
                          job.e.data(),
                          x.mean.data(),
                          x.variance.data(),
                          {},
                          nullptr,
                          checked},
              workspace);
  } else if (factors && symmetric) {
    eliminate(x.sizes,
              Ldl<double>{.b = in,
                          .status = x.status.data(),
                          .factors = out,
                          .row_order = x.row_order.data(),
                          .checks_symmetry = checked},
              workspace);
  } else {
    eliminate(x.sizes,
              GaussJordan<double>{{symmetric, factors, checked},
                                  in,
                                  out,
                                  x.status.data(),
                                  factors ? nullptr : x.condition.data(),
                                  factors ? x.row_order.data() : nullptr},
              Staged, workspace);
    if (factors) clear_suspects(Host(), x.sizes, out, x.status.data(), workspace);
  }
  if (factors) {
    solve<double>(Host(), x.sizes, {x.out, x.row_order, x.status}, job.columns, x.right_sides);
    log_determinant<double>(Host(), x.sizes, {x.out, x.row_order, x.status}, x.log_magnitude,
                            x.sign);
  }
  return x.results();
}
#endif

}  // namespace

template <class Real>
std::vector<Runner<Real>> backends() {
#define ISOKERN_LIST(Exec) backend<Real, Exec>(),
  return { ISOKERN_FOR_EACH_BACKEND(ISOKERN_LIST) };
}
template std::vector<Runner<float>> backends();
template std::vector<Runner<double>> backends();

template <class Real>
std::vector<Runner<Real>> plain_backends(bool with_small_teams) {
  std::vector<Runner<Real>> all;
#define ISOKERN_ADD(Exec)                       \
  all.push_back(plain_backend<Real, Exec>({})); \
  if (with_small_teams) all.push_back(plain_backend<Real, Exec>({2, 1024}));
  ISOKERN_FOR_EACH_BACKEND(ISOKERN_ADD)
  return all;
}
template std::vector<Runner<float>> plain_backends(bool);
template std::vector<Runner<double>> plain_backends(bool);

std::vector<Runner<double>> team_schedules_on_host() {
#ifdef ISOKERN_TEAMS_ON_HOST
  if (Host().concurrency() >= lanes)
    return {{"teams", run_teams<false>}, {"staged teams", run_teams<true>}};
#endif
  return {};
}

}  // namespace isokern::linalg::test
