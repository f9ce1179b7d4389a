// A whole correlation and a forecast, each in one call. This file needs no Kokkos and no nvcc.
#include <iostream>
#include <isokern/runtime/gp.hpp>
#include <isokern/runtime/sky.hpp>

int main() {
  using namespace isokern;
  const runtime::ScopeGuard guard;
  const runtime::Backend backend = runtime::fastest();

  const std::vector<double> ra{0, 1, 2, 3};
  const std::vector<double> dec(4);
  const runtime::SkyRows randoms{ra, dec};
  const runtime::SkyRows data{randoms.ra.first(2), randoms.dec.first(2)};
  const runtime::Correlation found =
      runtime::correlate(backend, {.first = {data, randoms}, .options = {sky::Estimator::natural}},
                         sky::Bins({0.5, 1.5}));
  std::cout << found.counts.pairs(sky::Term::dd).counts[0] << ' ' << found.counts.xi().values[0]
            << '\n';  // Prints: 1 1

  const std::vector<std::int64_t> starts{0, 1};
  const std::vector<double> times{0};
  const std::vector<double> values{22};
  const auto forecast = runtime::predict_at(backend, {starts, times, values}, times,
                                            {.model = {gp::Kernel::matern32, 3, 2.5, 1, 18}});
  std::cout << forecast[0].mean << '\n';  // Prints: 21
}
