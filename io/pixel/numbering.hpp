#pragma once

// From the keys that rows have to the events and the modules that they mean.

#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "io/pixel/pixel_rows.hpp"

namespace isokern::io {

struct Event {
  EventKey key;
  std::uint32_t digis;               ///< Its number among the digis' events.
  std::vector<std::uint32_t> links;  ///< Those among the links'.
};

struct EventList {
  std::vector<Event> events;  ///< In the order of the output.
  /// Those beyond the event's own number that are needed to tell them apart.
  std::vector<EventField> further_fields;
  std::size_t taken = 0;  ///< The events that have gone into batches.

  [[nodiscard]] std::span<const Event> rest() const { return std::span(events).subspan(taken); }
  /// The first `count` of the rest.
  std::span<const Event> take(std::size_t count) {
    return std::span(events).subspan(std::exchange(taken, taken + count), count);
  }
  [[nodiscard]] double share_taken() const {
    return events.empty() ? 1 : double(taken) / double(events.size());
  }
};

/// `digis` may be hits, and `links` null. Throws InputError if keys could mean several things.
EventList list_events(const EventKeys& digis, const EventKeys* links);

/// The events of tables that go with raw events, which have only their numbers. Failures throw
/// InputError.
class EventsByNumber {
 public:
  /// `keys` must outlive this.
  explicit EventsByNumber(const EventKeys& keys);

  /// Its numbers among the events of `keys`.
  [[nodiscard]] std::vector<std::uint32_t> of(std::uint64_t event) const;

 private:
  const EventKeys& keys_;
  std::map<std::uint64_t, std::vector<std::uint32_t>> by_number_;
};

/// For each of the rows' module keys, its place in the geometry; without one, its id.
struct ModuleCodes {
  static constexpr std::uint64_t unknown_place = UINT64_MAX;

  std::vector<std::uint64_t> of_digis;
  std::vector<std::uint64_t> of_links;
  /// With a geometry: what the digis call each of its modules.
  std::vector<std::uint64_t> shown_ids;
  bool are_packed = false;  ///< Whether ids are those of ModuleKey::packed.
};

/// Throws InputError if different modules would get one code.
ModuleCodes code_modules(const PixelRows& digis, const PixelRows& links, const Geometry* geometry);

}  // namespace isokern::io
