#pragma once

// The baseline for appending: cuBLAS's batched triangular solve, which gives the new row of L. It
// is handed the covariances, and does not store the row or update the weights.

#include <cublas_v2.h>

#include <algorithm>
#include <isokern/core/array.hpp>
#include <vector>

#include "gp/series.hpp"

namespace isokern::bench {

inline double markov_factor(const Series& series, int row, int column) {
  return series.correlation(row - column) *
         (column == 0 ? 1 : std::sqrt(1 - series.correlation(2)));
}

/// `copies` of `block` on the device, and a pointer to each.
struct Copies {
  Array<double, Kokkos::Cuda> values;
  Array<std::uintptr_t, Kokkos::Cuda> addresses;  ///< A View of pointers would have rank 2.

  Copies(const Kokkos::Cuda& exec, const std::vector<double>& block, std::int64_t copies)
      : values(allocate<double>(exec, "values", block.size() * copies)) {
    detail::upload(exec, block, values);
    for (std::size_t done = block.size(); done < values.size(); done *= 2) {
      detail::copy_bytes(exec, values.data() + done, values.data(),
                         std::min(done, values.size() - done) * sizeof(double),
                         detail::Direction::on_device);
    }
    std::vector<std::uintptr_t> starts(copies);
    for (std::int64_t k = 0; k < copies; ++k) {
      starts[k] = reinterpret_cast<std::uintptr_t>(values.data() + k * block.size());
    }
    addresses = to_device(exec, starts);
  }

  [[nodiscard]] double** pointers() const { return reinterpret_cast<double**>(addresses.data()); }
};

/// With `upper` the factor is stored transposed.
inline void cublas_append(benchmark::State& state, const Series& series, bool upper) {
  const Kokkos::Cuda exec;
  const int n = series.rows;
  std::vector<double> factor(n * n);
  std::vector<double> covariances(n);
  for (int i = 0; i < n; ++i) {
    covariances[i] = series.correlation(n - i);
    for (int j = 0; j <= i; ++j)
      factor[upper ? j + i * n : i + j * n] = markov_factor(series, i, j);
  }
  const Copies factors(exec, factor, series.sensors);
  cublasHandle_t handle = nullptr;
  bool correct = cublasCreate(&handle) == CUBLAS_STATUS_SUCCESS &&
                 cublasSetStream(handle, exec.cuda_stream()) == CUBLAS_STATUS_SUCCESS;
  const auto solve = [&](const Copies& rows, int step) {
    const double one = 1;
    correct &=
        cublasDtrsmBatched(handle, CUBLAS_SIDE_LEFT,
                           upper ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER,
                           upper ? CUBLAS_OP_T : CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT, n, 1, &one,
                           factors.pointers(), n, rows.pointers() + step * series.sensors, n,
                           static_cast<int>(series.sensors)) == CUBLAS_STATUS_SUCCESS;
  };
  solve(Copies(exec, covariances, series.sensors), 0);
  const std::int64_t items = series.sensors * series.steps();
  for ([[maybe_unused]] auto iteration : state) {
    const Copies rows(exec, covariances, items);
    Series::time(state, exec, items, [&] {
      for (int step = 0; step < series.steps(); ++step) solve(rows, step);
    });
    const double last = detail::read(exec, rows.values, rows.values.size() - 1);
    correct &= std::abs(last - markov_factor(series, n, n - 1)) < 1e-10;
  }
  cublasDestroy(handle);
  check(state, correct);
}

}  // namespace isokern::bench
