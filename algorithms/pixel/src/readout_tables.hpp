#pragma once

// The conditions as `unpack` looks them up: dense tables, so that a word costs two loads.

#include <isokern/core/detail/inline.hpp>
#include <isokern/pixel/raw_types.hpp>
#include <span>
#include <vector>

namespace isokern::pixel::detail {

inline constexpr std::uint32_t max_fed = 4095;  ///< A header has 12 bits for it.
inline constexpr std::uint32_t links_of_fed = 48;
inline constexpr std::uint32_t rocs_of_link = 8;
inline constexpr std::uint32_t chips_of_fed = links_of_fed * rocs_of_link;
inline constexpr std::uint32_t chip_rows = 80;
inline constexpr std::uint32_t chip_cols = 52;

/// A Chip without its address.
struct alignas(16) ChipEntry {
  std::uint32_t module = invalid_module;  ///< If none is cabled here.
  std::uint32_t first_gain = 0;           ///< Of the module.
  std::uint16_t row0 = 0;
  std::uint16_t col0 = 0;
  std::int8_t row_step = 0;
  std::int8_t col_step = 0;
  WordLayout layout = WordLayout::double_column;
  std::uint8_t conversion = 0;
};

struct alignas(4) GainEntry {
  std::uint8_t gain = 0;
  std::uint8_t pedestal = 0;
  WordKind kind = WordKind::no_gain;  ///< Of a word on these pixels.
};

/// What there is to know of the tables besides their entries.
struct ReadoutShape {
  std::uint32_t first_fed = 0;
  std::uint32_t feds = 0;  ///< The chips of one more follow, none cabled, for any other FED.
  bool has_gains = false;
  std::uint32_t gain_cols = 0;
  std::uint64_t blocks_per_row = 0;  ///< In units of 2^-32, rounded up: exact for 16-bit rows.
  float gain_step = 0;
  float min_gain = 0;
  float pedestal_step = 0;
  float min_pedestal = 0;
  std::uint32_t least_electrons = 0;

  [[nodiscard]] ISOKERN_INLINE std::uint32_t first_chip_of(std::uint32_t fed) const {
    return (fed - first_fed < feds ? fed - first_fed : feds) * chips_of_fed;
  }

  /// Among the chips of a FED.
  [[nodiscard]] static ISOKERN_INLINE std::uint32_t chip_at(std::uint32_t link, std::uint32_t roc) {
    return (link - 1) * rocs_of_link + (roc - 1);
  }

  /// Among the gains of a module. A cluster's mostly share a cache line.
  [[nodiscard]] ISOKERN_INLINE std::uint32_t gain_at(std::uint32_t row, std::uint32_t col) const {
    return static_cast<std::uint32_t>(row * blocks_per_row >> 32) * gain_cols + col;
  }
};

struct HostReadout {
  ReadoutShape shape;
  std::vector<ChipEntry> chips;
  std::vector<GainEntry> gains;  ///< One for every pixel that a chip can name.
  std::vector<Conversion> conversions;
};

/// Takes and throws what the constructor of Readout does.
HostReadout tabulate_readout(std::span<const Chip> chips, const GainTable* gains,
                             std::span<const Module> modules);

}  // namespace isokern::pixel::detail
