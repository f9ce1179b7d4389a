#include "io/pixel/event_store.hpp"

#include <algorithm>

namespace isokern::io {

template <class Record>
void EventStore<Record>::spill(const Workers& workers) {
  if (spilling_.valid()) spilling_.get();
  const TemporaryFile& file = file_ ? *file_ : file_.emplace();
  leaving_.swap(rows_);
  rows_.clear();
  const auto policy =
      workers.is_one_thread() ? std::launch::deferred : std::launch::async | std::launch::deferred;
  spilling_ = std::async(policy, [this, &file, first = spilled_] {
    index(leaving_, first);
    file.write(first * sizeof(Record), std::as_bytes(std::span(leaving_)));
  });
  spilled_ += std::ssize(leaving_);
}

template <class Record>
void EventStore<Record>::close() {
  if (spilling_.valid()) spilling_.get();
  leaving_ = Column<Record>();
  index(rows_, spilled_);
}

template <class Record>
std::span<Record> EventStore<Record>::extend(std::size_t count, Workers& workers) {
  if (!rows_.empty() && rows_.size() + count > rows_in_memory_) spill(workers);
  if (rows_.size() + count > 1 << 14) rows_.reserve(rows_in_memory_);
  rows_.resize(rows_.size() + count);
  return std::span(rows_).last(count);
}

template <class Record>
void EventStore<Record>::index(Column<Record>& rows, std::int64_t first) {
  if (!std::ranges::is_sorted(rows, {}, &Record::event))
    std::ranges::stable_sort(rows, {}, &Record::event);
  for (auto begin = rows.begin(); begin != rows.end();) {
    const auto end = std::ranges::upper_bound(begin, rows.end(), begin->event, {}, &Record::event);
    if (pieces_.size() <= begin->event) pieces_.resize(begin->event + 1);
    pieces_[begin->event].push_back({first + (begin - rows.begin()), end - begin});
    begin = end;
  }
}

template <class Record>
std::int64_t EventStore<Record>::size_of(std::uint32_t event) const {
  std::int64_t count = 0;
  for (std::size_t k = 0; event < pieces_.size() && k < pieces_[event].size(); ++k)
    count += pieces_[event][k].count;
  return count;
}

template <class Record>
void EventStore<Record>::read(std::uint32_t event, Column<Record>& rows) const {
  if (event >= pieces_.size()) return;
  for (const auto [first, count] : pieces_[event]) {
    rows.resize(rows.size() + count);
    const auto place = std::span(rows).last(count);
    if (file_ && first < spilled_) {
      file_->read(first * sizeof(Record), std::as_writable_bytes(place));
    } else {
      std::copy_n(rows_.begin() + (first - spilled_), count, place.begin());
    }
  }
}

template class EventStore<PixelRow>;
template class EventStore<HitRow>;
template class EventStore<ParticleRow>;

}  // namespace isokern::io
