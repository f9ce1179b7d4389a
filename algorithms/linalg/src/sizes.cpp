#include <algorithm>
#include <isokern/core/error.hpp>
#include <isokern/linalg/batch.hpp>
#include <numeric>

namespace isokern::linalg {
namespace {

namespace core = isokern::detail;

void require_valid_size(int size) {
  core::require(size >= 0 && size <= max_size, "a matrix has ", size, " rows, expected 0 to ",
                max_size);
}

}  // namespace

template <class Exec>
Sizes<Exec>::Sizes(std::int64_t count, int size) : count_(count), largest_(size) {
  require_valid_size(size);
  const std::int64_t most = (std::int64_t{1} << 60) / std::max(size * size, 1);
  core::require(count >= 0 && count <= most, "count is ", count, ", expected 0 to ", most);
  rows_ = count * size;
  entries_ = rows_ * size;
}

template <class Exec>
Sizes<Exec>::Sizes(const Exec& exec, std::span<const int> sizes)
    : count_(static_cast<std::int64_t>(sizes.size())) {
  for (const int size : sizes) {
    require_valid_size(size);
    largest_ = std::max(largest_, size);
  }
  // A counting sort: next[n] is the position of the next matrix of size n.
  std::vector<std::int64_t> next(largest_ + 1);
  for (const int size : sizes) ++next[size];
  const bool mixed = next[largest_] != count_;
  std::exclusive_scan(next.rbegin(), next.rend(), next.rbegin(), std::int64_t{0});
  std::vector<detail::Item> items(sizes.size());
  for (std::int64_t index = 0; index < count_; ++index) {
    const int size = sizes[index];
    items[next[size]++] = {index, rows_, entries_, size};
    rows_ += size;
    entries_ += std::int64_t{size} * size;
  }
  if (!mixed) return;
  for (const detail::Item& item : items) falling_sizes_.push_back(item.size);
  items_ = allocate<detail::Item>(exec, "isokern::linalg::sizes", items.size());
  core::upload(exec, items, items_);
}

template <class Exec>
detail::Queue detail::queue_of(const Sizes<Exec>& sizes, int above, int up_to) {
  const std::vector<int>& falling = sizes.falling_sizes_;
  if (falling.empty()) {
    const int size = sizes.largest();
    return {nullptr, 0, size > above && size <= up_to ? sizes.count() : 0, size};
  }
  const auto first_within = [&](int size) {
    return std::ranges::lower_bound(falling, size, std::greater<>());
  };
  const auto begin = first_within(up_to);
  const auto count = first_within(above) - begin;
  return {sizes.items_.data(), begin - falling.begin(), count, count > 0 ? *begin : 0};
}

#define ISOKERN_INSTANTIATE(Exec) \
  template class Sizes<Exec>;     \
  template detail::Queue detail::queue_of(const Sizes<Exec>&, int, int);
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::linalg
