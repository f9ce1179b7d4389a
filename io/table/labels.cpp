#include "io/table/labels.hpp"

#include <algorithm>
#include <functional>
#include <isokern/core/error.hpp>

namespace isokern::io {

std::size_t Labels::slot_of(std::string_view text) const {
  for (std::size_t slot = std::hash<std::string_view>()(text);; ++slot) {
    slot &= slots_.size() - 1;
    if (slots_[slot] == 0 || (*this)[slots_[slot] - 1] == text) return slot;
  }
}

std::optional<std::uint32_t> Labels::find(std::string_view text) const {
  const std::uint32_t entry = slots_[slot_of(text)];
  return entry == 0 ? std::nullopt : std::optional(entry - 1);
}

std::uint32_t Labels::find_or_add(std::string_view text) {
  std::uint32_t& entry = slots_[slot_of(text)];
  if (entry != 0) return entry - 1;
  detail::require(size() < INT32_MAX,
                  "the input is past the limit of 2^31 events, modules or sensors");
  starts_.push_back(bytes_.append(text).size());
  entry = size();
  if (size() > slots_.size() / 2) {
    slots_.assign(2 * slots_.size(), 0);
    for (std::uint32_t k = 0; k < size(); ++k) slots_[slot_of((*this)[k])] = k + 1;
  }
  return size() - 1;
}

void Labels::clear() {
  bytes_.clear();
  starts_.resize(1);
  std::ranges::fill(slots_, 0);
}

}  // namespace isokern::io
