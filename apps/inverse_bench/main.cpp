#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <isokern/runtime/linalg.hpp>

#include "io/error.hpp"
#include "io/npy/matrices.hpp"
#include "validation/matrix_trial.hpp"

namespace isokern::bench {
namespace {

struct Route {
  const char* name;
  runtime::MatrixOptions options;
};

/// Whether every matrix is symmetric and positive definite.
bool suits_spd(const io::SquareMatrices& a) {
  const auto trial =
      runtime::invert(runtime::fastest(), {a.count, a.size}, a.values, {.spd = true});
  return std::ranges::none_of(trial.status, &linalg::Status::failed);
}

/// A X for each inverse in `x`, which holds whole copies of the batch.
std::vector<double> products(const io::SquareMatrices& a, std::span<const double> x) {
  const std::size_t n = a.size;
  std::vector<double> product(x.size());
  for (std::size_t row = 0; row < x.size() / n; ++row) {
    const double* left = &a.values[row * n % a.values.size()];
    const double* right = &x[row / n * n * n];
    for (std::size_t k = 0; k < n; ++k) {
      for (std::size_t j = 0; j < n; ++j) product[row * n + j] += left[k] * right[k * n + j];
    }
  }
  return product;
}

Expected identity(int n) {
  Expected expected{std::vector<double>(n * n), 1e-8};
  for (int i = 0; i < n; ++i) expected.values[i * n + i] = 1;
  return expected;
}

bool run(const Arguments& arguments) {
  const std::int64_t replications = arguments.counts[0];
  const std::int64_t duplicates = arguments.counts[1];
  const io::SquareMatrices a(io::read_array(arguments.folder, "a"));
  if (a.count == 0) throw io::InputError(a.path, "it holds no matrix to time");
  detail::require(duplicates <= io::max_array_values / std::ssize(a.values), duplicates,
                  " duplicates of ", a.path, " are more than ", io::max_array_values, " numbers");
  const auto inverses = read_expected(arguments.folder, "aInv", a.values.size());
  const Expected expected = inverses ? *inverses : identity(a.size);

  const runtime::MatrixShapes sizes(a.count * duplicates, a.size);
  std::vector<double> batch;
  batch.reserve(a.values.size() * duplicates);
  for (std::int64_t copy = 0; copy < duplicates; ++copy) {
    batch.insert(batch.end(), a.values.begin(), a.values.end());
  }
  std::vector<Route> routes{{"auto", {}},
                            {"kokkos-kernels", {.method = linalg::Method::kokkos_kernels}}};
  if (suits_spd(a)) routes.push_back({"spd", {.spd = true}});

  if (!arguments.flag) print_heading(sizes.count, a.size, replications);
  bool passed = true;
  for (const runtime::Backend backend : runtime::backends()) {
    for (const Route& route : routes) {
      Timing timing;
      double error = 0;
      for (std::int64_t pass = 0; pass <= replications; ++pass) {
        const auto x = runtime::invert(backend, sizes, batch, route.options);
        if (pass == 0) continue;  // It warms up.
        timing.add(x.seconds.upload + x.seconds.compute + x.seconds.download);
        error = worse(
            error, inverses ? expected.error(x.matrices) : expected.error(products(a, x.matrices)));
      }
      const std::string name = fmt::format("{}/{}", runtime::name(backend), route.name);
      if (arguments.flag) {
        fmt::print("{} {} {} {} {:e} {:e} {:e} {:e}\n", sizes.count, a.size, replications, name,
                   timing.total(), timing.mean(), timing.variance(), error);
      } else {
        print_row(name, timing, error);
      }
      passed &= accept(name, error, expected.tolerance);
    }
  }
  return passed;
}

}  // namespace
}  // namespace isokern::bench

int main(int argc, char** argv) {
  return isokern::bench::run_program(
      argc, argv,
      {"inverse_bench",
       {"REPLICATIONS", "DUPLICATES"},
       "-csv",
       "Times the inverses of DUPLICATES copies of the matrices in TEST_FOLDER/a.mats, on every\n"
       "backend and method, REPLICATIONS times each. It checks them against aInv_f64.mats or\n"
       "aInv.mats; if there is neither, it checks that A times its inverse is the identity.\n"
       "-csv prints only rows of N n R NAME total mean variance error, for N matrices of n x n\n"
       "and R replications. Times are in milliseconds."},
      isokern::bench::run);
}
