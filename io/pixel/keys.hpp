#pragma once

// What tells one event, or one module, from another.

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace isokern::io {

/// The parts of an event's key, in the order in which events are sorted. A `part` of the input is a
/// file, or the rows under one header in files that were joined.
enum EventField {
  part_field,
  run_field,
  lumi_field,
  event_field,
  entry_field,
  time_field,
  event_fields
};
inline constexpr std::array<std::string_view, event_fields> event_field_names{
    "part", "run", "lumi", "event", "entry", "time"};

/// 0 where a table lacks a field. All but the event are signed.
using EventKey = std::array<std::uint64_t, event_fields>;

/// Where a key should be a whole number but is other text, it is a hash with these first bits.
inline constexpr std::uint64_t text_key = std::uint64_t{0b011} << 61;
inline bool is_text_key(std::uint64_t key) { return key >> 61 == text_key >> 61; }

struct ModuleKey {
  static constexpr std::uint64_t has_volume = 1;
  static constexpr std::uint64_t has_layer = 2;
  static constexpr std::uint64_t is_called_module =
      4;  ///< And not module_id, which may start again.

  std::uint64_t module = 0;
  std::uint64_t layer = 0;
  std::uint64_t volume = 0;
  std::uint64_t traits = 0;

  static std::uint64_t traits_of(bool with_layer, bool with_volume, bool called_module) {
    return (with_layer ? has_layer : 0) | (with_volume ? has_volume : 0) |
           (called_module ? is_called_module : 0);
  }

  bool operator==(const ModuleKey&) const = default;

  /// One id for modules whose numbers start again in each layer: 7,002,000,013 is module 13 of
  /// layer 2 in volume 7. Nothing if they do not fit.
  [[nodiscard]] std::optional<std::uint64_t> packed() const {
    if (module >= 1'000'000 || layer >= 1000 || volume >= 1'000'000) return std::nullopt;
    return (volume * 1000 + layer) * 1'000'000 + module;
  }
};

}  // namespace isokern::io
