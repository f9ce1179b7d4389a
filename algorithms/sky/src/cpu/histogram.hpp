#pragma once

#include <algorithm>
#include <utility>

#include "../walk.hpp"

namespace isokern::sky::detail {

/// One thread's sums for one `Rows` at a time.
template <class Amount>
class ThreadHistogram {
 public:
  ThreadHistogram(const DeviceHistogram& sums, Amount* bins) : sums_(sums), bins_(bins) {
    std::fill_n(bins, sums.bins, Amount{});
  }

  /// Prepares for the pairs of two balls, which end up on either side of the edges `straddled`.
  void cover(const Ball& tile, const Ball& node, EdgeRange straddled) {
    const Rows rows = sums_.rows(tile, node);
    if (rows != rows_ || (is_weighed<Amount> && pairs_ > std::int64_t{1} << 31)) flush();
    rows_ = rows;
    pairs_ += tile.size * node.size;
    first_used_ = std::min(first_used_, straddled.first - 1);
    last_used_ = std::max(last_used_, straddled.last - 1);
  }

  /// Drops a number that is not a bin.
  void add(int bin, const Amount& amount) {
    if (bin >= 0 && bin < sums_.bins) bins_[bin] = bins_[bin] + amount;
  }

  void flush() {
    for (int bin = std::max(first_used_, 0); bin <= std::min(last_used_, sums_.bins - 1); ++bin) {
      if (pairs_of(bins_[bin]) != 0) sums_.add(rows_, bin, std::exchange(bins_[bin], {}));
    }
    pairs_ = 0;
    first_used_ = sums_.bins;
    last_used_ = -1;
  }

 private:
  DeviceHistogram sums_;
  Amount* bins_;
  Rows rows_;
  std::int64_t pairs_ = 0;
  int first_used_ = sums_.bins;
  int last_used_ = -1;
};

}  // namespace isokern::sky::detail
