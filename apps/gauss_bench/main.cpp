#include <fmt/format.h>

#include <isokern/runtime/detail/stopwatch.hpp>
#include <isokern/runtime/linalg.hpp>
#include <numeric>
#include <utility>

#include "io/error.hpp"
#include "io/npy/matrices.hpp"
#include "validation/matrix_trial.hpp"

namespace isokern::bench {
namespace {

/// One run's answers, and the seconds of each of its phases.
struct Pass {
  std::vector<double> mean;
  std::vector<double> variance;
  std::vector<std::pair<const char*, double>> phases;
};

Pass fused(runtime::Backend backend, const io::GaussianFolder& terms) {
  auto [mean, variance, status, seconds] = runtime::gaussian_forms<double>(
      backend, {terms.b.count, terms.b.size}, {terms.a, terms.b.values, terms.c, terms.d, terms.e});
  return {std::move(mean),
          std::move(variance),
          {{"upload", seconds.upload}, {"forms", seconds.compute}, {"download", seconds.download}}};
}

/// The same answers from explicit inverses. Only the inversion runs on `backend`.
template <linalg::Method method>
Pass by_inverse(runtime::Backend backend, const io::GaussianFolder& terms) {
  const std::size_t n = terms.b.size;
  const runtime::Stopwatch adding;
  std::vector<double> sums = terms.b.values;
  for (std::size_t row = 0; row < terms.c.size(); ++row) sums[row * n + row % n] += terms.c[row];
  const double add = adding.seconds();

  const auto x =
      runtime::invert(backend, {terms.b.count, terms.b.size}, std::move(sums), {.method = method});

  const runtime::Stopwatch multiplying;
  Pass pass{std::vector<double>(terms.e.size()), terms.e, {}};
  for (std::size_t row = 0; row < terms.a.size(); ++row) {
    const double* entries = &x.matrices[row * n];
    const std::size_t k = row / n;
    pass.mean[k] += terms.a[row] * std::inner_product(entries, entries + n, &terms.d[k * n], 0.0);
    pass.variance[k] -=
        terms.a[row] * std::inner_product(entries, entries + n, &terms.a[k * n], 0.0);
  }
  pass.phases = {{"add", add},
                 {"upload", x.seconds.upload},
                 {"invert", x.seconds.compute},
                 {"download", x.seconds.download},
                 {"multiply", multiplying.seconds()}};
  return pass;
}

Expected require_expected(const std::string& folder, const std::string& stem, std::size_t count) {
  if (auto expected = read_expected(folder, stem, count)) return std::move(*expected);
  throw io::InputError(folder,
                       fmt::format("it has no {0}.mats or {0}_f64.mats to check against", stem));
}

bool run(const Arguments& arguments) {
  const std::int64_t replications = arguments.counts[0];
  const io::GaussianFolder terms(arguments.folder);
  if (terms.b.count == 0) throw io::InputError(terms.b.path, "it holds no matrix to time");
  const Expected means = require_expected(arguments.folder, "means", terms.e.size());
  const Expected variances = require_expected(arguments.folder, "variances", terms.e.size());

  print_heading(terms.b.count, terms.b.size, replications);
  bool passed = true;
  for (const runtime::Backend backend : runtime::backends()) {
    for (const auto& [method, compute] :
         {std::pair("fused", &fused), std::pair("inverse", &by_inverse<linalg::Method::automatic>),
          std::pair("kokkos-kernels", &by_inverse<linalg::Method::kokkos_kernels>)}) {
      const Pass warm_up = compute(backend, terms);
      Timing whole;
      std::vector<Timing> phases(warm_up.phases.size());
      double mean_error = 0;
      double variance_error = 0;
      for (std::int64_t replication = 0; replication < replications; ++replication) {
        const Pass pass = compute(backend, terms);
        double seconds = 0;
        for (std::size_t k = 0; k < phases.size(); ++k) {
          phases[k].add(pass.phases[k].second);
          seconds += pass.phases[k].second;
        }
        whole.add(seconds);
        mean_error = worse(mean_error, means.error(pass.mean));
        variance_error = worse(variance_error, variances.error(pass.variance));
      }
      const std::string name = fmt::format("{}/{}", runtime::name(backend), method);
      print_row(name, whole, worse(mean_error, variance_error));
      for (std::size_t k = 0; arguments.flag && k < phases.size(); ++k) {
        print_row(fmt::format("  {}", warm_up.phases[k].first), phases[k]);
      }
      passed &= accept(name + " (means)", mean_error, means.tolerance);
      passed &= accept(name + " (variances)", variance_error, variances.tolerance);
    }
  }
  return passed;
}

}  // namespace
}  // namespace isokern::bench

int main(int argc, char** argv) {
  return isokern::bench::run_program(
      argc, argv,
      {"gauss_bench",
       {"NUM_REPLICATIONS"},
       "-d",
       "Times a'(b + diag c)^-1 d and e - a'(b + diag c)^-1 a on every backend and method, and\n"
       "checks them against the known answers. TEST_FOLDER holds a.mats to e.mats, means.mats\n"
       "and variances.mats. NUM_REPLICATIONS is the number of timed runs.\n"
       "-d adds a row for the time of each phase of a run."},
      isokern::bench::run);
}
