#pragma once

// How a sensor lies in device memory.

#include <cstdint>

#include "arithmetic.hpp"

namespace isokern::gp::detail {

/// What changes as readings arrive. L has a row for each of the first `factored` readings, which is
/// all of them unless reading `factored` failed with `status`.
struct Progress {
  Evidence evidence;
  int readings = 0;
  int factored = 0;
  Status status = Status::ok;

  [[nodiscard]] ISOKERN_INLINE Fit fit() const { return make_fit(evidence, readings, status); }
};

struct Sensor {
  Prior prior;
  std::int64_t offset = 0;
  int capacity = 0;
  Progress progress;
};

/// A sensor's part of the arena: its readings (input, value, and perhaps own noise), its weights,
/// and L packed by columns, so that neighbouring threads or SIMD lanes read neighbouring rows. The
/// diagonal holds reciprocals.
class Slot {
 public:
  ISOKERN_INLINE Slot(double* start, int capacity, int dimensions, int reading_size)
      : start_(start), capacity_(capacity), dimensions_(dimensions), reading_size_(reading_size) {}

  [[nodiscard]] ISOKERN_INLINE int dimensions() const { return dimensions_; }
  [[nodiscard]] ISOKERN_INLINE int reading_size() const { return reading_size_; }
  [[nodiscard]] ISOKERN_INLINE double* reading(int i) const { return start_ + i * reading_size(); }
  [[nodiscard]] ISOKERN_INLINE Point input(int i) const {
    return load_point(reading(i), dimensions_);
  }
  [[nodiscard]] ISOKERN_INLINE double& value(int i) const { return reading(i)[dimensions_]; }
  [[nodiscard]] ISOKERN_INLINE bool has_own_noise() const {
    return reading_size_ > dimensions_ + 1;
  }
  [[nodiscard]] ISOKERN_INLINE double own_noise(int i) const {
    return has_own_noise() ? reading(i)[dimensions_ + 1] : 0.0;
  }
  [[nodiscard]] ISOKERN_INLINE double* weights() const { return reading(capacity_); }

  /// Entry i of the result is L(i, j), for i >= j.
  [[nodiscard]] ISOKERN_INLINE double* column(int j) const {
    return weights() + ((j + 1) * capacity_ - (j * (j + 1) >> 1));
  }
  /// column(j + 1) - column(j).
  [[nodiscard]] ISOKERN_INLINE int column_step(int j) const { return capacity_ - j - 1; }

 private:
  double* start_;
  int capacity_;
  int dimensions_;
  int reading_size_;
};

/// A bank as kernels see it.
struct Store {
  Sensor* sensors;
  double* arena;
  int dimensions;
  int reading_size;

  [[nodiscard]] ISOKERN_INLINE Slot slot(const Sensor& sensor) const {
    return {arena + sensor.offset, sensor.capacity, dimensions, reading_size};
  }
};

}  // namespace isokern::gp::detail
