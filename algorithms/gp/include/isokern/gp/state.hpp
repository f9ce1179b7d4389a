#pragma once

// A bank as plain data on the host. This header does not need Kokkos.

#include <cstdint>
#include <isokern/gp/expression.hpp>
#include <vector>

namespace isokern::gp {

/// All that a bank holds. One that is made from this, on any backend, goes on with the same bits.
struct BankState {
  Models models;
  Options options;

  /// Sensor s holds the readings [starts[s], starts[s + 1]), in an order that restores it.
  std::vector<std::int64_t> starts = {0};
  std::vector<double> inputs = {};  ///< `options.dimensions` for each reading.
  std::vector<double> values = {};
  std::vector<double> noise = {};  ///< Empty without `options.own_noise`.

  /// The factor of a dense window bears the rounding of readings that have left, so it is kept too.
  /// For each sensor, its rows; 0 where the readings alone restore the sensor.
  std::vector<std::int64_t> factor_rows = {};
  /// Those factors, one after another: a weight for each row, and then the lower triangle by
  /// columns, whose diagonal holds reciprocals.
  std::vector<double> factors = {};

  /// The numbers that a saved factor of so many rows takes in `factors`.
  static constexpr std::int64_t factor_size(std::int64_t rows) { return rows * (rows + 3) / 2; }

  /// The number of readings that `sensor` holds.
  [[nodiscard]] std::int64_t readings(std::int64_t sensor) const {
    return starts[sensor + 1] - starts[sensor];
  }

  /// Adds the readings and factors of the sensors [first, last) of `other`, but not their models.
  void add_sensors(const BankState& other, std::int64_t first, std::int64_t last);

  /// Throws InvalidArgument unless the parts fit each other.
  void validate() const;
};

}  // namespace isokern::gp
