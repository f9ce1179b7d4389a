#pragma once

#include <vector>

#include "../space_filter.hpp"

namespace isokern::sky::detail {

/// One thread's weighed sums of single pairs, by cell, for one `Rows` at a time. Each holds its
/// count above its weight, in half the cache that a `Weighed` takes and for one addition.
class PackedSums {
 public:
  /// It has one cell more than the geometry, whose sum is dropped.
  PackedSums(const SpaceJob& job, bool is_used)
      : job_(job), sums_(is_used ? job.geometry.cells() + 1 : 0) {}

  void set_rows(Rows rows) {
    if (rows != rows_) flush();
    rows_ = rows;
  }

  /// Adds `weight(k)`, which is at most 2^94 in size, to cell `cells[k]` for each k below `pairs`.
  template <class Weight>
  void add(const std::uint32_t* cells, int pairs, const Weight& weight) {
    Bits128* const sums = sums_.data();
    for (int k = 0; k < pairs; ++k) {
      const Bits128 sum = sums[cells[k]] += static_cast<Bits128>(weight(k)) + one_pair;
      if (static_cast<std::int64_t>(sum >> 64) < 0) [[unlikely]]
        move(cells[k]);
    }
    is_empty_ &= pairs == 0;
  }

  void flush() {
    for (std::size_t cell = 0; !is_empty_ && cell < sums_.size(); ++cell) {
      if (sums_[cell] != 0) move(cell);
    }
    is_empty_ = true;
  }

 private:
  static constexpr int count_shift = 112;
  static constexpr Bits128 one_pair = Bits128{1} << count_shift;

  __attribute__((noinline)) void move(std::size_t cell) {
    const Bits128 pairs = (sums_[cell] + one_pair / 2) >> count_shift;
    job_.add_cell(rows_, static_cast<int>(cell),
                  Weighed{static_cast<Int128>(sums_[cell] - pairs * one_pair),
                          static_cast<std::int64_t>(pairs)});
    sums_[cell] = 0;
  }

  const SpaceJob& job_;
  std::vector<Bits128> sums_;
  Rows rows_;
  bool is_empty_ = true;
};

}  // namespace isokern::sky::detail
