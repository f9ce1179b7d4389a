#pragma once

#include <algorithm>
#include <utility>

#include "../walk.hpp"

namespace isokern::sky::detail {

/// One thread's sums, by cell, for one `Rows` at a time.
template <class Geometry, class Amount>
class ThreadHistogram {
 public:
  /// `cells` has room for one more than the geometry's.
  ThreadHistogram(const Job<Geometry>& job, Amount* cells) : job_(job), cells_(cells) {
    std::fill_n(cells, size_ + 1, Amount{});
  }

  /// Prepares for the pairs of two balls, which end up in the cells `used`.
  void cover(const Ball& tile, const Ball& node, EdgeRange used) {
    const Rows rows = job_.sums.rows(tile, node);
    if (rows != rows_ || (is_weighed<Amount> && pairs_ > std::int64_t{1} << 31)) flush();
    rows_ = rows;
    pairs_ += tile.size * node.size;
    used_ = {std::min(used_.first, used.first), std::max(used_.last, used.last)};
  }

  /// Drops a number that is not a cell.
  void add(int cell, const Amount& amount) {
    if (cell >= 0 && cell < size_) cells_[cell] = cells_[cell] + amount;
  }

  /// With one axis: adds pairs that amount to `all`, of which `below(edge)` do not reach an edge.
  template <class Below>
  void add_by_edge(EdgeRange straddled, const Amount& all, const Below& below) {
    Amount counted{};
    for (int edge = straddled.first; edge < straddled.last; ++edge) {
      const Amount amount = below(edge);
      add(edge - 1, amount - counted);
      counted = amount;
    }
    add(straddled.last - 1, all - counted);
  }

  [[nodiscard]] Rows rows() const { return rows_; }
  /// What is added to the one after the last is dropped.
  [[nodiscard]] Amount* cells() const { return cells_; }

  void flush() {
    for (int cell = std::max(used_.first, 0); cell < std::min(used_.last, size_); ++cell) {
      if (pairs_of(cells_[cell]) != 0) job_.add_cell(rows_, cell, std::exchange(cells_[cell], {}));
    }
    cells_[size_] = {};
    pairs_ = 0;
    used_ = {size_, 0};
  }

 private:
  const Job<Geometry>& job_;
  Amount* cells_;
  int size_ = job_.geometry.cells();
  Rows rows_;
  std::int64_t pairs_ = 0;
  EdgeRange used_{size_, 0};
};

}  // namespace isokern::sky::detail
