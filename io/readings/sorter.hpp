#pragma once

#include <cmath>
#include <functional>
#include <span>

#include "io/readings/gathered.hpp"
#include "io/readings/readings.hpp"

namespace isokern::io {

struct Range {
  double from = -INFINITY;
  double to = INFINITY;

  [[nodiscard]] bool has(double time) const { return time >= from && time < to; }
};

/// Puts gathered readings in the order of `readings`, whose names must be set.
class Sorter {
 public:
  Sorter(Gathered& all, Readings& readings) : all_(all), readings_(readings) {}

  /// Replaces each reading's series by its entry in `numbers`, which is its sensor.
  void renumber(Workers& workers, std::span<const std::uint32_t> numbers);
  /// Leaves out those that are missing, which it counts, and those outside `range`.
  Order sort(Workers& workers, Range range);
  /// Fills the columns of the readings.
  void gather(Workers& workers, const Order& order);

 private:
  Order group_by_sensor(Workers& workers, Range range);
  [[nodiscard]] std::size_t tasks_for(const Workers& workers) const;
  [[nodiscard]] std::size_t first_of(std::size_t task, std::size_t tasks) const;
  void each_sensor(Workers& workers, const std::function<void(std::size_t)>& visit) const;

  Gathered& all_;
  Readings& readings_;
};

}  // namespace isokern::io
