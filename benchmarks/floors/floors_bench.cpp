// floors/JOB/peak/BACKEND: the rates that bound every kernel, as bytes or operations a second.

#include <isokern/core/array.hpp>
#include <isokern/core/detail/launch.hpp>
#include <isokern/core/detail/math.hpp>

#include "support/harness.hpp"

namespace isokern::bench {
namespace {

/// Bytes read and bytes written both count.
template <class Exec>
void copy(benchmark::State& state) {
  const Exec exec;
  constexpr std::size_t size = std::size_t{1} << (detail::is_gpu<Exec> ? 30 : 28);
  const auto from = allocate<unsigned char>(exec, "from", size);
  const auto to = allocate<unsigned char>(exec, "to", size);
  detail::fill_bytes(exec, from.data(), 7, size);
  detail::fill_zero(exec, to);
  detail::fence("isokern::bench::floors", exec);
  for ([[maybe_unused]] const auto iteration : state) {
    detail::copy(exec, from, to);
    detail::fence("isokern::bench::floors", exec);
  }
  state.SetBytesProcessed(state.iterations() * 2 * static_cast<std::int64_t>(size));
  check(state, detail::read(exec, to, size - 1) == 7);
}

/// Enough independent chains to hide the latency. With `one` 1, each step adds 1.
template <class Real, int Chains>
struct FmaChains {
  static constexpr int steps = 4096;

  Real one;
  Real* sums;

  KOKKOS_FUNCTION void operator()(std::int64_t item) const {
    Real chain[Chains];
    for (int k = 0; k < Chains; ++k) chain[k] = static_cast<Real>(k);
    for (int step = 0; step < steps; ++step) {
      for (Real& x : chain) x = detail::fma(x, one, one);
    }
    Real sum = 0;
    for (int k = 0; k < Chains; ++k) sum += chain[k] - static_cast<Real>(k);
    sums[item] = sum;
  }
};

template <class Exec, class Real>
void fma_rate(benchmark::State& state) {
  constexpr int chains = detail::is_gpu<Exec> ? 16 : 384 / sizeof(Real);
  using Kernel = FmaChains<Real, chains>;
  const Exec exec;
  const std::int64_t items = std::int64_t{16} * exec.concurrency();
  const auto sums = allocate<Real>(exec, "sums", items);
  for ([[maybe_unused]] const auto iteration : state) {
    detail::for_each("isokern::bench::fma", exec, items, Kernel{1, sums.data()});
    detail::fence("isokern::bench::floors", exec);
  }
  state.SetItemsProcessed(state.iterations() * items * chains * Kernel::steps);
  check(state, detail::read(exec, sums, items - 1) == chains * Kernel::steps);
}

template <class Exec>
void add_backend() {
  const std::string ending = std::string("/peak/") + Exec::name();
  add("floors/copy" + ending, copy<Exec>);
  add("floors/fma_f32" + ending, fma_rate<Exec, float>);
  add("floors/fma_f64" + ending, fma_rate<Exec, double>);
}

}  // namespace

void register_benchmarks() {
  ISOKERN_IF_SERIAL(add_backend<Kokkos::Serial>();)
  ISOKERN_IF_CUDA(add_backend<Kokkos::Cuda>();)
}

}  // namespace isokern::bench
