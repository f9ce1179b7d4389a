#pragma once

// The library's ways to do the jobs.

#include <isokern/linalg/gaussian_forms.hpp>
#include <isokern/linalg/invert.hpp>
#include <memory>

#include "baselines/linalg.hpp"

namespace isokern::bench::linalg {

using namespace isokern::linalg;

/// The library's calls on one instance.
template <class Real, class Exec>
class Calls {
 public:
  Calls(const Exec& exec, const Operands<Real>& x, Schedule schedule = Schedule::tuned)
      : exec_(exec),
        sizes_(exec, x.sizes),
        terms_{In(x.a, rows()), {In(x.b, entries())}, In(x.c, rows()), In(x.d, rows())},
        status_(allocate<Status>(exec, "status", x.sizes.size())),
        out_(x.out),
        workspace_(schedule) {}

  void mean(Triangle triangle) {
    auto terms = terms_;
    terms.b.storage.triangle = triangle;
    gaussian_forms<Real>(exec_, sizes_, terms, {Out(out_, status_.size()), {}, status_},
                         workspace_);
  }
  void inverse(Method method) {
    invert<Real>(exec_, sizes_, terms_.b, {.method = method}, {{Out(out_, entries())}, status_},
                 workspace_);
  }
  void wait() const { isokern::detail::fence("bench", exec_); }

 private:
  using In = Array<const Real, Exec>;
  using Out = Array<Real, Exec>;

  [[nodiscard]] std::size_t rows() const { return sizes_.rows(); }
  [[nodiscard]] std::size_t entries() const { return sizes_.entries(); }

  Exec exec_;
  Sizes<Exec> sizes_;
  GaussianTerms<Real, Exec> terms_;
  Array<Status, Exec> status_;
  Real* out_;
  Workspace<Exec> workspace_;
};

/// The same calls on Views in LayoutLeft, where the matrices are interleaved.
template <class Real, class Exec>
Steps in_layout_left(Job job, const Operands<Real>& x) {
  using isokern::detail::copy_strided, isokern::detail::strided;
  using Matrices = Kokkos::View<Real***, Kokkos::LayoutLeft, Exec>;
  using Vectors = Kokkos::View<Real**, Kokkos::LayoutLeft, Exec>;
  const std::size_t count = x.sizes.size();
  const int n = x.sizes.front();
  const auto filled = [](const auto& view, const Real* packed) {
    const auto to = strided<Real>(view);
    copy_strided(Exec(), to.packed_at(packed), to);
    return view;
  };
  const Matrices b = filled(Matrices("b", count, n, n), x.b);
  const auto status = allocate<Status>(Exec(), "status", count);
  const auto workspace = std::make_shared<Workspace<Exec>>();
  if (job == Job::mean) {
    const Vectors a = filled(Vectors("a", count, n), x.a);
    const Vectors c = filled(Vectors("c", count, n), x.c);
    const Vectors d = filled(Vectors("d", count, n), x.d);
    const Array<Real, Exec> mean(x.out, count);
    return {[=] {
      gaussian_forms(Exec(), a, lower_triangle(b), c, d, {}, mean, {}, status, *workspace);
    }};
  }
  const Matrices inverses("inverses", count, n, n);
  const auto pack = [inverses, out = x.out] {
    const auto from = strided<const Real>(inverses);
    copy_strided(Exec(), from, from.packed_at(out));
  };
  return {.timed = [=] { invert(Exec(), b, inverses, status, *workspace); }, .after = pack};
}

template <class Real, class Exec>
std::vector<Route<Real>> own_routes() {
  const auto plan = [](Job job, Method method, Triangle triangle,
                       Schedule schedule = Schedule::tuned) {
    return [=](const Operands<Real>& x) -> Steps {
      const auto calls = std::make_shared<Calls<Real, Exec>>(Exec(), x, schedule);
      return {[=] { job == Job::mean ? calls->mean(triangle) : calls->inverse(method); }};
    };
  };
  // Like the baselines, all but `isokern_both_triangles` read one triangle.
  std::vector<Route<Real>> routes{
      {Job::mean, "isokern", plan(Job::mean, {}, Triangle::lower), 1024, true},
      {Job::mean, "isokern_both_triangles", plan(Job::mean, {}, Triangle::both), 1024, true},
      {.job = Job::inverse,
       .name = "isokern",
       .plan = plan(Job::inverse, Method::automatic, {}),
       .takes_mixed_sizes = true,
       .least = 2},
      {Job::inverse, "isokern_kokkos_kernels", plan(Job::inverse, Method::kokkos_kernels, {}),
       128}};
  if constexpr (sizeof(Real) == sizeof(double)) {
    for (const Job job : {Job::mean, Job::inverse}) {
      routes.push_back(
          {job, "isokern_plain", plan(job, {}, Triangle::lower, Schedule::plain), 256});
      routes.push_back({job, "isokern_layout_left", [=](const Operands<Real>& x) {
                          return in_layout_left<Real, Exec>(job, x);
                        }});
    }
  }
  return routes;
}

}  // namespace isokern::bench::linalg
