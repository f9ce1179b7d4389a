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

// The entries are made of whole words, which a CPU takes apart in its SIMD lanes.

/// A Chip without its address.
struct alignas(16) ChipEntry {
  enum Flag : std::uint32_t { rows_fall = 1, cols_fall = 2, row_and_column = 4 };

  std::uint32_t module = invalid_module;  ///< If none is cabled here.
  std::uint32_t origin = 0;               ///< row0 x 65536 + col0.
  std::uint32_t flags = 0;
  std::uint32_t conversion = 0;
};

/// `kind` is that of a word on the entry's pixels.
constexpr std::uint32_t gain_entry(WordKind kind, std::uint32_t gain, std::uint32_t pedestal) {
  return static_cast<std::uint32_t>(kind) << 16 | gain << 8 | pedestal;
}

/// What there is to know of the tables besides their entries.
struct ReadoutShape {
  std::uint32_t first_fed = 0;
  std::uint32_t feds = 0;  ///< The chips of one more follow, none cabled, for any other FED.
  bool has_gains = false;
  std::uint32_t gain_cols = 0;
  std::uint32_t gain_blocks = 0;
  float blocks_per_row = 0;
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

  /// A cluster's gains mostly share a cache line. The middle of a row is too far from any block's
  /// edge for rounding to matter.
  [[nodiscard]] ISOKERN_INLINE std::uint32_t gain_at(std::uint32_t module, int row, int col) const {
    const auto block = static_cast<int>((static_cast<float>(row) + 0.5F) * blocks_per_row);
    return (module * gain_blocks + block) * gain_cols + col;
  }
};

struct HostReadout {
  ReadoutShape shape;
  std::vector<ChipEntry> chips;
  std::vector<std::uint32_t> gains;  ///< A `gain_entry` for every pixel that a chip can name.
  std::vector<Conversion> conversions;
};

/// Takes and throws what the constructor of Readout does.
HostReadout tabulate_readout(std::span<const Chip> chips, const GainTable* gains,
                             std::span<const Module> modules);

}  // namespace isokern::pixel::detail
