#include <cmath>
#include <isokern/core/detail/floating_point.hpp>
#include <isokern/core/error.hpp>
#include <isokern/distributed/shares.hpp>

namespace isokern::distributed {
namespace {

using isokern::detail::require;

template <class Cost>
ItemRange share_of(const Communicator& ranks, std::int64_t count, const Cost& cost) {
  const isokern::detail::DefaultFloatingPoint mode;
  double total = 0;
  for (std::int64_t k = 0; k < count; ++k) total += cost(k);
  if (total == 0) return share_evenly(ranks, count);
  // An item goes to the rank whose part of the total holds its middle.
  ItemRange share;
  double before = 0;
  for (std::int64_t k = 0; k < count; before += cost(k++)) {
    const int owner =
        std::min(static_cast<int>((before + cost(k) / 2) / total * ranks.size()), ranks.size() - 1);
    if (owner < ranks.rank()) share.begin = k + 1;
    if (owner <= ranks.rank()) share.end = k + 1;
  }
  return share;
}

}  // namespace

ItemRange share_by_cost(const Communicator& ranks, std::span<const double> costs) {
  const isokern::detail::DefaultFloatingPoint mode;
  double total = 0;
  for (const double cost : costs) {
    require(cost >= 0 && std::isfinite(total += cost), "a cost is ", cost);
  }
  return share_of(ranks, std::ssize(costs), [&](std::int64_t k) { return costs[k]; });
}

ItemRange share_evenly(const Communicator& ranks, std::int64_t count) {
  require(count >= 0, "count is ", count, ", expected 0 or more");
  const auto start = [&](std::int64_t rank) {
    return count / ranks.size() * rank + std::min(rank, count % ranks.size());
  };
  return {start(ranks.rank()), start(ranks.rank() + 1)};
}

ItemRange share_events(const Communicator& ranks, std::span<const std::int64_t> event_offsets) {
  require(!event_offsets.empty() && std::ranges::is_sorted(event_offsets),
          "event_offsets must rise, with one more entry than there are events");
  return share_of(ranks, std::ssize(event_offsets) - 1, [&](std::int64_t k) {
    return static_cast<double>(event_offsets[k + 1] - event_offsets[k]);
  });
}

ItemRange share_matrices(const Communicator& ranks, std::span<const int> sizes) {
  return share_of(ranks, std::ssize(sizes), [&](std::int64_t k) {
    const double n = std::max(sizes[k], 0);
    return n * n * (n + 16);  // Small matrices cost what it takes to move them.
  });
}

ItemRange share_sensors(const Communicator& ranks, std::span<const std::int64_t> readings,
                        std::int64_t window, std::int64_t queries) {
  return share_of(ranks, std::ssize(readings), [&](std::int64_t k) {
    const auto all = static_cast<double>(std::max<std::int64_t>(readings[k], 0));
    const double held = window > 0 ? std::min(all, static_cast<double>(window)) : all;
    return (held + 1) * (held + 1) *
           (held / 3 + all - held + std::abs(static_cast<double>(queries)));
  });
}

}  // namespace isokern::distributed
