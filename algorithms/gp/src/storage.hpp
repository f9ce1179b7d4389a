#pragma once

// How a sensor lies in device memory.

#include <cstdint>
#include <isokern/core/detail/intrinsics.hpp>

#include "arithmetic.hpp"

namespace isokern::gp::detail {

/// What changes as readings arrive. L, or the filter, has taken the first `factored` readings,
/// which is all of them unless reading `factored` failed with `status`.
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
  int states = 0;  ///< Of its filter; 0 for the dense form.
  Progress progress;
};

/// A dense sensor's part of the arena: its readings (input, value, and perhaps own noise), its
/// weights, and L packed by columns, so that neighbouring threads or SIMD lanes read neighbouring
/// rows. The diagonal holds reciprocals.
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

/// `*to = value`, by stores of 16 bytes where `to` allows. The threads of a GPU that run filters
/// each write to a place of their own, and the number of those stores is what bounds them.
template <class T>
ISOKERN_INLINE void store_widely(void* to, const T& value) {
  struct alignas(16) Wide {
    T value;
  };
  if (core::in_gpu_code && reinterpret_cast<std::uintptr_t>(to) % alignof(Wide) == 0) {
    *static_cast<Wide*>(to) = {value};
  } else {
    memcpy(static_cast<double*>(to), &value, sizeof(T));
  }
}

/// A filtered sensor's part of the arena: blocks, each with the evidence and the belief after the
/// last of its readings that the filter has taken, and then those readings. A reading is a time and
/// a value, perhaps its own noise, and in a window its rank by arrival.
class FilterSlot {
 public:
  struct TimeAndValue {
    double time;
    double value;
  };

  ISOKERN_INLINE FilterSlot(double* start, int states, bool has_own_noise, bool has_window)
      : start_(start),
        state_size_(evidence_size + belief_size(states)),
        reading_size_(2 + (has_own_noise ? 1 : 0) + (has_window ? 1 : 0)),
        has_own_noise_(has_own_noise),
        has_window_(has_window) {}

  /// The numbers that hold so many readings.
  [[nodiscard]] ISOKERN_INLINE std::int64_t size_for(int readings) const {
    return core::ceil_div(readings, filter_block) * block_size();
  }

  /// That of the block of reading i.
  [[nodiscard]] ISOKERN_INLINE double* state_after(unsigned i) const {
    return start_ + i / filter_block * block_size();
  }
  [[nodiscard]] ISOKERN_INLINE double* reading(unsigned i) const {
    return state_after(i) + state_size_ + i % filter_block * reading_size_;
  }
  [[nodiscard]] ISOKERN_INLINE double time(int i) const { return reading(i)[0]; }
  [[nodiscard]] ISOKERN_INLINE double value(int i) const { return reading(i)[1]; }
  [[nodiscard]] ISOKERN_INLINE double own_noise(int i) const {
    return has_own_noise_ ? reading(i)[2] : 0.0;
  }
  [[nodiscard]] ISOKERN_INLINE double& arrival(int i) const {
    return reading(i)[reading_size_ - 1];
  }

  ISOKERN_INLINE void set_reading(int i, double time, double value, double own_noise,
                                  int arrival) const {
    double* numbers = reading(i);
    store_widely(numbers, TimeAndValue{time, value});
    if (has_own_noise_) numbers[2] = own_noise;
    if (has_window_) numbers[reading_size_ - 1] = arrival;
  }

  ISOKERN_INLINE void copy_reading(int from, int to) const {
    const double* source = reading(from);
    double* target = reading(to);
    target[0] = source[0];
    target[1] = source[1];
    if (reading_size_ > 2) target[2] = source[2];
    if (reading_size_ > 3) target[3] = source[3];
  }

  ISOKERN_INLINE void exchange_readings(int i, int j) const {
    for (int k = 0; k < reading_size_; ++k) {
      const double kept = reading(i)[k];
      reading(i)[k] = reading(j)[k];
      reading(j)[k] = kept;
    }
  }

 private:
  [[nodiscard]] ISOKERN_INLINE std::int64_t block_size() const {
    return state_size_ + filter_block * reading_size_;
  }

  double* start_;
  int state_size_;
  int reading_size_;
  bool has_own_noise_;
  bool has_window_;
};

/// A bank as kernels see it.
struct Store {
  Sensor* sensors;
  double* arena;
  int dimensions;
  int reading_size;  ///< In the dense form.
  bool has_window;

  [[nodiscard]] ISOKERN_INLINE Slot slot(const Sensor& sensor) const {
    return {arena + sensor.offset, sensor.capacity, dimensions, reading_size};
  }
  [[nodiscard]] ISOKERN_INLINE FilterSlot filter_slot(const Sensor& sensor) const {
    return {arena + sensor.offset, sensor.states, reading_size > dimensions + 1, has_window};
  }
};

}  // namespace isokern::gp::detail
