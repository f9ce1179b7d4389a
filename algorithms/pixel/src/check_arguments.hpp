#pragma once

#include <cstddef>
#include <isokern/pixel/track_types.hpp>
#include <span>

namespace isokern::pixel::detail {

// Each throws InvalidArgument, naming the offending value.

void check_modules(std::span<const Module> modules);
/// `items` is "digis" or "links".
void check_event_offsets(const char* items, std::span<const std::int64_t> offsets,
                         std::size_t size);
/// A table with `per_event` entries an event must fit a batch.
void check_table(const char* entries, std::int64_t events, std::int64_t per_event);
void check_cuts(std::span<const LayerPair> pairs, const DoubletOptions& options, int layers);
/// A batch must be able to number so many `entries`.
void check_list(const char* entries, std::int64_t length);
void check_options(const ConnectionOptions& options);
void check_options(const FishboneOptions& options);
void check_options(const NtupletOptions& options);
void check_options(const FitOptions& options);
void check_options(const QualityOptions& options);

}  // namespace isokern::pixel::detail
