#pragma once

#include <cstdint>
#include <isokern/pixel/raw_types.hpp>
#include <isokern/pixel/tables.hpp>
#include <vector>

namespace isokern::generators {

struct RawSample {
  std::vector<pixel::Chip> chips;
  pixel::GainTable gains;  ///< Of the blocks that fire.
  pixel::RawTable raw;
  // For each word, what unpacking must make of it:
  std::vector<pixel::WordKind> kinds;
  pixel::DigiTable digis;
};

/// Sends digis through a readout like CMS's, with a made-up cabling and made-up gains.
struct RawEncoder {
  double masked = 0.002;  ///< The share of the gains' blocks that are dead, and that are noisy.
  double errors = 0.002;  ///< The share of the pixels that an error word follows.

  /// `modules` have 160 x 416 pixels. Charges are rounded to ADC counts, and so saturate.
  [[nodiscard]] RawSample encode(const pixel::DigiTable& digis,
                                 const std::vector<pixel::Module>& modules,
                                 std::uint64_t seed) const;
};

}  // namespace isokern::generators
