#include "io/pixel/event_store.hpp"

#include <algorithm>

namespace isokern::io {

void EventStore::spill(const Workers& workers) {
  if (spilling_.valid()) spilling_.get();
  const TemporaryFile& file = file_ ? *file_ : file_.emplace();
  leaving_.swap(rows_);
  rows_.clear();
  const auto policy =
      workers.is_one_thread() ? std::launch::deferred : std::launch::async | std::launch::deferred;
  spilling_ = std::async(policy, [this, &file, first = spilled_] {
    index(leaving_, first);
    file.write(first * sizeof(PixelRow), std::as_bytes(std::span(leaving_)));
  });
  spilled_ += std::ssize(leaving_);
}

void EventStore::close() {
  if (spilling_.valid()) spilling_.get();
  leaving_ = Column<PixelRow>();
  index(rows_, spilled_);
}

std::span<PixelRow> EventStore::extend(std::size_t count, Workers& workers) {
  if (!rows_.empty() && rows_.size() + count > rows_in_memory_) spill(workers);
  if (rows_.size() + count > 1 << 14) rows_.reserve(rows_in_memory_);
  rows_.resize(rows_.size() + count);
  return std::span(rows_).last(count);
}

void EventStore::index(Column<PixelRow>& rows, std::int64_t first) {
  if (!std::ranges::is_sorted(rows, {}, &PixelRow::event))
    std::ranges::stable_sort(rows, {}, &PixelRow::event);
  for (auto begin = rows.begin(); begin != rows.end();) {
    const auto end =
        std::ranges::upper_bound(begin, rows.end(), begin->event, {}, &PixelRow::event);
    if (pieces_.size() <= begin->event) pieces_.resize(begin->event + 1);
    pieces_[begin->event].push_back({first + (begin - rows.begin()), end - begin});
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
