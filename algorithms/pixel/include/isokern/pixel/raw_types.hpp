#pragma once

// Raw data and the conditions that turn them into digis. Nothing here needs Kokkos.

#include <array>
#include <cstdint>
#include <isokern/pixel/types.hpp>
#include <vector>

namespace isokern::pixel {

/// What one front-end driver (FED) sent for one event: headers, payload and trailers.
struct alignas(16) FedBlock {
  std::uint32_t fed;
  std::uint32_t event;  ///< In the batch.
  std::uint32_t begin;  ///< The block is the batch's 32-bit words [begin, end), an even number.
  std::uint32_t end;

  bool operator==(const FedBlock&) const = default;
};

/// A batch of raw events on the host. Call `add` for each FED of an event, and then `end_event`.
struct RawTable {
  std::vector<std::int64_t> event_offsets{0};  ///< Into `words`.
  std::vector<FedBlock> blocks;
  std::vector<std::uint32_t> words;

  [[nodiscard]] std::int64_t size() const { return static_cast<std::int64_t>(words.size()); }
  [[nodiscard]] std::int64_t events() const {
    return static_cast<std::int64_t>(event_offsets.size()) - 1;
  }

  /// `block` is a range of 32-bit words, the low half of each 64-bit one first.
  template <class Words>
  void add(std::uint32_t fed, const Words& block) {
    const auto begin = static_cast<std::uint32_t>(words.size());
    words.insert(words.end(), block.begin(), block.end());
    blocks.push_back({fed, static_cast<std::uint32_t>(events()), begin,
                      static_cast<std::uint32_t>(words.size())});
  }

  /// Ends the event to which the blocks added so far belong.
  void end_event() { event_offsets.push_back(size()); }
};

/// How a word states a pixel of its chip, which has 80 rows and 52 columns.
enum class WordLayout : std::uint8_t {
  double_column,   ///< A double column and a pixel id in it.
  row_and_column,  ///< As in CMS's innermost layer.
};

/// Where one readout chip lies. Its pixel (r, c) is the module's (row0 + row_step r, col0 +
/// col_step c).
struct Chip {
  std::uint32_t fed = 0;
  std::uint32_t link = 0;  ///< 1 to 48.
  std::uint32_t roc = 0;   ///< The chip's place on its link, 1 to 8.
  std::uint32_t module = 0;
  int row0 = 0;
  int row_step = 1;  ///< 1 or -1, as is `col_step`.
  int col0 = 0;
  int col_step = 1;
  WordLayout layout = WordLayout::double_column;

  bool operator==(const Chip&) const = default;
};

/// The calibration of one block of rows in one column.
struct Gain {
  std::uint32_t module;
  std::uint16_t col;
  std::uint16_t block;  ///< row / rows_per_block.
  std::uint8_t gain;
  std::uint8_t pedestal;

  bool operator==(const Gain&) const = default;
};

/// electrons = vcal x slope + offset.
struct Conversion {
  float slope;
  float offset;

  bool operator==(const Conversion&) const = default;
};

/// From ADC counts to electrons, in float32. The defaults are CMS's.
///   g = gain x gain_step + min_gain,   p = pedestal x pedestal_step + min_pedestal,
///   vcal = adc g - p g,   electrons = max(least_electrons, trunc(vcal x slope + offset))
struct GainTable {
  std::vector<Gain> gains;  ///< In any order. Blocks that never fire may be left out.
  int rows_per_block = 80;
  float gain_step = 0.0395257F;
  float min_gain = 0;
  float pedestal_step = 1.00791F;
  float min_pedestal = 0;
  int dead_flag = 255;  ///< The pedestal that marks a dead column.
  int noisy_flag = 254;
  /// For each layer. The last serves all later layers.
  std::vector<Conversion> conversions{{50, -670}, {47, -60}};
  std::uint32_t least_electrons = 100;
};

/// What became of a 32-bit word. A fault of a block's frame is that of the word that shows it.
enum class WordKind : std::uint8_t {
  digi,
  frame,   ///< Half of a sound header or trailer.
  filler,  ///< A 0.
  // Left out as the conditions ask.
  not_cabled,
  dead_column,
  noisy_column,
  // Errors from here on. With these four the payload is still used.
  bad_header,  ///< Its mark is wrong, or the headers never end.
  wrong_fed,
  bad_trailer,
  wrong_length,
  bad_crc,       ///< The trailer's flag, for which the payload is dropped.
  in_bad_block,  ///< A word of such a payload.
  bad_link,      ///< 0, or above 48.
  bad_roc,       ///< 0, or 9 to 24.
  bad_pixel,     ///< Outside the chip.
  no_gain,       ///< The gains lack the pixel's block.
  // Error words, which a FED sends in place of a pixel.
  bad_chip,
  gap,
  dummy,
  fifo_nearly_full,
  timeout,
  trailer_error,
  overflow,
  wrong_event,
};
/// The number of kinds of word.
inline constexpr int word_kinds = static_cast<int>(WordKind::wrong_event) + 1;

/// Whether words of this kind contain or report a fault.
constexpr bool is_error(WordKind kind) { return kind >= WordKind::bad_header; }

/// The name of each kind, as in the enumeration.
inline constexpr std::array<const char*, word_kinds> word_kind_names{
    "digi",         "frame",         "filler",    "not_cabled",  "dead_column",
    "noisy_column", "bad_header",    "wrong_fed", "bad_trailer", "wrong_length",
    "bad_crc",      "in_bad_block",  "bad_link",  "bad_roc",     "bad_pixel",
    "no_gain",      "bad_chip",      "gap",       "dummy",       "fifo_nearly_full",
    "timeout",      "trailer_error", "overflow",  "wrong_event"};

}  // namespace isokern::pixel
