#pragma once

#include <chrono>
#include <cmath>
#include <cstdint>
#include <isokern/core/detail/backends.hpp>
#include <isokern/core/detail/random.hpp>
#include <isokern/gp/model.hpp>

#include "support/harness.hpp"

namespace isokern::bench {

/// Sensors of about `rows` readings, one a unit of time. Under Matern 1/2 without noise the factor
/// and the predictions have closed forms, and with this length no entry is negligible.
struct Series {
  int rows;
  std::int64_t sensors;

  /// As many as have square matrices that fill `bytes`.
  Series(std::int64_t size, std::int64_t bytes)
      : rows(static_cast<int>(size)), sensors(bytes / (8 * size * size)) {}

  [[nodiscard]] gp::Model model() const { return {gp::Kernel::matern12, 1, rows / 8.0, 0, 0}; }
  [[nodiscard]] double correlation(int lag) const { return std::exp(-lag / model().length); }
  [[nodiscard]] static double value(std::int64_t sensor, int time) {
    return detail::uniform(1, sensor, time);
  }

  /// A timed iteration gives each sensor this many readings, a call each. That is one whole cycle
  /// of growth, and it is centred on `rows`.
  [[nodiscard]] int steps() const { return rows / 6 + 1; }
  [[nodiscard]] int start() const { return rows - steps() / 2; }

  /// Reports the time of `work`, which handles `items`, as the iteration's.
  template <class Exec, class Work>
  static void time(benchmark::State& state, const Exec& exec, std::int64_t items,
                   const Work& work) {
    detail::fence("isokern::bench::start", exec);
    const auto start = std::chrono::steady_clock::now();
    work();
    detail::fence("isokern::bench::stop", exec);
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    state.SetIterationTime(elapsed.count());
    state.counters["per_item"] = {
        static_cast<double>(items),
        benchmark::Counter::kIsIterationInvariantRate | benchmark::Counter::kInvert};
  }
};

}  // namespace isokern::bench
