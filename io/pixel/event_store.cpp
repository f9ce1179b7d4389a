#include "io/pixel/event_store.hpp"

#include <algorithm>

namespace isokern::io {

std::span<PixelRow> EventStore::extend(std::size_t count, Workers& workers) {
  if (!rows_.empty() && rows_.size() + count > rows_in_memory_) {
    index_rows();
    if (!file_) file_.emplace();
    const TemporaryFile& file = *file_;
    const auto bytes = std::as_bytes(std::span(rows_));
    constexpr std::size_t each = std::size_t{1} << 21;
    workers.for_each((bytes.size() + each - 1) / each, [&](std::size_t k) {
      file.write(spilled_ * sizeof(PixelRow) + k * each,
                 bytes.subspan(k * each, std::min(each, bytes.size() - k * each)));
    });
    spilled_ += std::ssize(rows_);
    rows_.clear();
  }
  if (rows_.size() + count > 1 << 14) rows_.reserve(rows_in_memory_);
  rows_.resize(rows_.size() + count);
  return std::span(rows_).last(count);
}

void EventStore::index_rows() {
  if (!std::ranges::is_sorted(rows_, {}, &PixelRow::event))
    std::ranges::stable_sort(rows_, {}, &PixelRow::event);
  for (auto begin = rows_.begin(); begin != rows_.end();) {
    const auto end =
        std::ranges::upper_bound(begin, rows_.end(), begin->event, {}, &PixelRow::event);
    if (pieces_.size() <= begin->event) pieces_.resize(begin->event + 1);
    pieces_[begin->event].push_back({spilled_ + (begin - rows_.begin()), end - begin});
    begin = end;
  }
}

std::int64_t EventStore::size_of(std::uint32_t event) const {
  std::int64_t count = 0;
  for (std::size_t k = 0; event < pieces_.size() && k < pieces_[event].size(); ++k)
    count += pieces_[event][k].count;
  return count;
}

void EventStore::read(std::uint32_t event, Column<PixelRow>& rows) const {
  if (event >= pieces_.size()) return;
  for (const auto [first, count] : pieces_[event]) {
    rows.resize(rows.size() + count);
    const auto place = std::span(rows).last(count);
    if (file_ && first < spilled_) {
      file_->read(first * sizeof(PixelRow), std::as_writable_bytes(place));
    } else {
      std::copy_n(rows_.begin() + (first - spilled_), count, place.begin());
    }
  }
}

}  // namespace isokern::io
