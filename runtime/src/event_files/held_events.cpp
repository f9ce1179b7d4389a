#include "held_events.hpp"

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

namespace isokern::event_files {
namespace {

struct EventLabel {
  std::int64_t place;
  std::size_t size;
};

void sort_in_memory(const HeldEvents& held, std::int64_t begin, std::int64_t end,
                    const EventSink& sink) {
  std::string all;
  all.reserve(held.size());
  std::vector<std::string_view> by_place(end - begin);
  pass_on(held, [&](std::int64_t place, std::string_view bytes) {
    by_place[place - begin] = {all.data() + all.size(), bytes.size()};
    all += bytes;
  });
  for (std::int64_t place = begin; place < end; ++place) sink(place, by_place[place - begin]);
}

}  // namespace

void hold_event(std::int64_t place, std::string_view bytes, HeldEvents& held) {
  const EventLabel label{place, bytes.size()};
  held.append({reinterpret_cast<const char*>(&label), sizeof(label)});
  held.append(bytes);
}

void pass_on(const HeldEvents& held, const EventSink& sink) {
  for (HeldEvents::Cursor cursor(held); cursor.left() > 0;) {
    EventLabel label{};
    std::memcpy(&label, cursor.take(sizeof(label)).data(), sizeof(label));
    sink(label.place, {cursor.take(label.size).data(), label.size});
  }
}

void pass_on_sorted(HeldEvents held, std::int64_t begin, std::int64_t end, std::size_t memory,
                    const EventSink& sink) {
  if (held.size() <= memory || end - begin == 1) return sort_in_memory(held, begin, end, sink);
  // Each bucket takes a range of places, and has a file open.
  constexpr std::size_t most_buckets = 64;
  const auto count = static_cast<std::int64_t>(std::min(2 * held.size() / memory, most_buckets));
  const std::int64_t width = (end - begin + count - 1) / count;
  std::vector<HeldEvents> buckets((end - begin + width - 1) / width);
  pass_on(held, [&](std::int64_t place, std::string_view bytes) {
    hold_event(place, bytes, buckets[(place - begin) / width]);
  });
  held = {};
  for (HeldEvents& bucket : buckets) {
    pass_on_sorted(std::move(bucket), begin, std::min(begin + width, end), memory, sink);
    begin += width;
  }
}

}  // namespace isokern::event_files
