#include "frames.hpp"

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

namespace isokern::event_files {
namespace {

struct FrameHead {
  std::int64_t place;
  std::size_t size;
};

void sort_in_memory(const Frames& frames, std::int64_t begin, std::int64_t end,
                    const EventSink& sink) {
  std::string all;
  all.reserve(frames.size());
  std::vector<std::string_view> by_place(end - begin);
  pass_on(frames, [&](std::int64_t place, std::string_view bytes) {
    by_place[place - begin] = {all.data() + all.size(), bytes.size()};
    all += bytes;
  });
  for (std::int64_t place = begin; place < end; ++place) sink(place, by_place[place - begin]);
}

}  // namespace

void add_frame(std::int64_t place, std::string_view bytes, Frames& frames) {
  const FrameHead head{place, bytes.size()};
  frames.append({reinterpret_cast<const char*>(&head), sizeof(head)});
  frames.append(bytes);
}

void pass_on(const Frames& frames, const EventSink& sink) {
  for (Frames::Cursor cursor(frames); cursor.left() > 0;) {
    FrameHead head{};
    std::memcpy(&head, cursor.take(sizeof(head)).data(), sizeof(head));
    sink(head.place, {cursor.take(head.size).data(), head.size});
  }
}

void pass_on_sorted(Frames frames, std::int64_t begin, std::int64_t end, std::size_t memory,
                    const EventSink& sink) {
  if (frames.size() <= memory || end - begin == 1) return sort_in_memory(frames, begin, end, sink);
  // Each bucket takes a range of places, and has a file open.
  constexpr std::size_t most_buckets = 64;
  const auto count = static_cast<std::int64_t>(std::min(2 * frames.size() / memory, most_buckets));
  const std::int64_t width = (end - begin + count - 1) / count;
  std::vector<Frames> buckets((end - begin + width - 1) / width);
  pass_on(frames, [&](std::int64_t place, std::string_view bytes) {
    add_frame(place, bytes, buckets[(place - begin) / width]);
  });
  frames = {};
  for (Frames& bucket : buckets) {
    pass_on_sorted(std::move(bucket), begin, std::min(begin + width, end), memory, sink);
    begin += width;
  }
}

}  // namespace isokern::event_files
