#pragma once

// The bytes of events on their way to the output, where they have to wait or be put in order.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string_view>

#include "io/spool.hpp"

namespace isokern::event_files {

/// The place of text that stands between events.
inline constexpr std::int64_t no_place = -1;

/// Takes the bytes of the event at a place in the output.
using EventSink = std::function<void(std::int64_t place, std::string_view bytes)>;

/// For each event, its place and its bytes.
using HeldEvents = io::Spool<char>;

void hold_event(std::int64_t place, std::string_view bytes, HeldEvents& held);

/// In the order in which they were added.
void pass_on(const HeldEvents& held, const EventSink& sink);

/// In the order of their places, which are those from `begin` to below `end`. About `memory` bytes
/// of them are held at a time, and the rest wait in temporary files.
void pass_on_sorted(HeldEvents held, std::int64_t begin, std::int64_t end, std::size_t memory,
                    const EventSink& sink);

}  // namespace isokern::event_files
