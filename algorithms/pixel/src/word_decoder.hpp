#pragma once

// From the words of a payload to digis.

#include "indexing.hpp"
#include "readout_tables.hpp"

namespace isokern::pixel::detail {

struct DecoderTables {
  ReadoutShape shape;
  const ChipEntry* chips;
  const std::uint32_t* gains;
  const Conversion* conversions;
};

struct UnpackedColumns {
  WordKind* kind;
  std::uint32_t* module;
  std::uint16_t* row;
  std::uint16_t* col;
  std::uint8_t* adc;
  std::uint32_t* charge;
};

/// Decodes up to `Most` words, in steps that have no branches. On a CPU the steps of arithmetic
/// then fill its SIMD lanes, and the cache misses of a look-up overlap. A GPU's thread has one
/// word.
template <int Most>
class WordDecoder {
 public:
  // NOLINTNEXTLINE(*-member-init): each step fills the arrays that later ones read.
  ISOKERN_INLINE WordDecoder(const DecoderTables& tables, int count)
      : tables_(tables), count_(Most == 1 ? 1 : count) {}

  /// Words outside `usable` are no digis. `first_chip` is that of their FED.
  ISOKERN_INLINE void decode(const std::uint32_t* words, Range usable, std::uint32_t first_chip) {
    each([&](int k) { word_[k] = words[k] & mask((k >= usable.begin) & (k < usable.end)); });
    look_up_chips(tables_.chips + first_chip);
    place_pixels();
    if (!tables_.shape.has_gains) return each([&](int k) { charge_[k] = word_[k] & 0xff; });
    look_up_gains();
    calibrate();
  }

  /// As entries `first` and on. The kinds of the words that are no digis are yet to be put right.
  ISOKERN_INLINE void store(const UnpackedColumns out, int first) const {
    const auto if_digi = [&](int k, std::uint32_t value) { return value & mask(kind_[k] == digi); };
    each([&](int k) { out.kind[first + k] = WordKind::digi; });
    each([&](int k) { out.module[first + k] = module_[k] | mask(kind_[k] != digi); });
    each([&](int k) {
      out.row[first + k] = static_cast<std::uint16_t>(if_digi(k, pixel_[k]) >> 16);
    });
    each([&](int k) { out.col[first + k] = static_cast<std::uint16_t>(if_digi(k, pixel_[k])); });
    each([&](int k) { out.adc[first + k] = static_cast<std::uint8_t>(if_digi(k, word_[k])); });
    each([&](int k) { out.charge[first + k] = if_digi(k, charge_[k]); });
  }

  /// Calls `visit(k, kind)` for each word that is no digi.
  template <class Visit>
  ISOKERN_INLINE void each_other(const Visit& visit) const {
    std::uint32_t others = 0;
    each([&](int k) { others += kind_[k] != digi; });
    for (int k = 0; k < count_ && others != 0; ++k) {
      if (kind_[k] == digi) continue;
      visit(k,
            names_chip(word_[k]) ? static_cast<WordKind>(kind_[k]) : kind_without_chip(word_[k]));
      --others;
    }
  }

 private:
  static constexpr auto digi = static_cast<std::uint32_t>(WordKind::digi);

  static ISOKERN_INLINE std::uint32_t mask(bool all) { return -static_cast<std::uint32_t>(all); }
  static ISOKERN_INLINE std::uint32_t link_of(std::uint32_t word) { return word >> 26; }
  static ISOKERN_INLINE std::uint32_t roc_of(std::uint32_t word) { return word >> 21 & 31; }
  static ISOKERN_INLINE bool names_chip(std::uint32_t word) {
    return (link_of(word) - 1 < links_of_fed) & (roc_of(word) - 1 < rocs_of_link);
  }

  static ISOKERN_INLINE WordKind kind_without_chip(std::uint32_t word) {
    constexpr std::uint32_t first_error_roc = 25;
    const std::uint32_t roc = roc_of(word);
    if (word == 0) return WordKind::filler;
    if (roc < first_error_roc) {
      return link_of(word) - 1 >= links_of_fed ? WordKind::bad_link : WordKind::bad_roc;
    }
    if (roc == 31) return WordKind::wrong_event;
    if (roc == 30 && (word >> 8 & 15) == 1) return WordKind::overflow;
    return static_cast<WordKind>(static_cast<int>(WordKind::bad_chip) + (roc - first_error_roc));
  }

  template <class Step>
  ISOKERN_INLINE void each(const Step& step) const {
    for (int k = 0, count = count_; k < count; ++k) step(k);
  }

  ISOKERN_INLINE void look_up_chips(const ChipEntry* chips) {
    each([&](int k) {
      const std::uint32_t word = word_[k];
      place_[k] = ReadoutShape::chip_at(link_of(word), roc_of(word)) & mask(names_chip(word));
    });
    each([&](int k) { chip_[k] = chips[place_[k]]; });
  }

  ISOKERN_INLINE void place_pixels() {
    const ReadoutShape shape = tables_.shape;
    each([&](int k) {
      const std::uint32_t word = word_[k];
      const std::uint32_t module = chip_[k].module;
      const std::uint32_t flags = chip_[k].flags;
      const bool is_direct = (flags & ChipEntry::row_and_column) != 0;
      const std::uint32_t r = is_direct ? word >> 8 & 127 : chip_rows - (word >> 9 & 127);
      const std::uint32_t c = is_direct ? word >> 15 & 63 : (word >> 15 & 62) | (word >> 8 & 1);
      const std::uint32_t pixel = chip_[k].origin +
                                  ((flags & ChipEntry::rows_fall) != 0 ? -r : r) * one_row +
                                  ((flags & ChipEntry::cols_fall) != 0 ? -c : c);
      const bool is_cabled = names_chip(word) & (module != invalid_module);
      const bool is_inside = (r < chip_rows) & (c < chip_cols);
      kind_[k] = (mask(!is_cabled) & static_cast<std::uint32_t>(WordKind::not_cabled)) |
                 (mask(is_cabled & !is_inside) & static_cast<std::uint32_t>(WordKind::bad_pixel));
      module_[k] = module;
      pixel_[k] = pixel;
      place_[k] = shape.gain_at(module, static_cast<int>(pixel / one_row),
                                static_cast<int>(pixel % one_row)) &
                  mask(is_cabled & is_inside);
    });
  }

  ISOKERN_INLINE void look_up_gains() {
    const std::uint32_t* const gains = tables_.gains;
    const Conversion* const conversions = tables_.conversions;
    each([&](int k) { gain_[k] = gains[place_[k]]; });
    each([&](int k) { conversion_[k] = conversions[chip_[k].conversion]; });
  }

  ISOKERN_INLINE void calibrate() {
    const ReadoutShape shape = tables_.shape;
    const auto low_byte = [](std::uint32_t bits) {
      return static_cast<float>(static_cast<int>(bits & 0xff));
    };
    each([&](int k) {
      const float gain = low_byte(gain_[k] >> 8) * shape.gain_step + shape.min_gain;
      const float pedestal = low_byte(gain_[k]) * shape.pedestal_step + shape.min_pedestal;
      const float vcal = low_byte(word_[k]) * gain - pedestal * gain;
      const float electrons = vcal * conversion_[k].slope + conversion_[k].offset;
      // Saturates, where the cast would be undefined.
      const std::uint32_t too_many = mask(electrons >= 0x1p32F);
      const auto in_range =
          bit_cast<float>(bit_cast<std::uint32_t>(electrons) & mask(electrons > 0) & ~too_many);
      charge_[k] = max(static_cast<std::uint32_t>(in_range) | too_many, shape.least_electrons);
      kind_[k] |= gain_[k] >> 16 & mask(kind_[k] == digi);
    });
  }

  static_assert(digi == 0);

  const DecoderTables& tables_;
  int count_;
  std::uint32_t word_[Most];
  std::uint32_t place_[Most];  ///< In the table of the next look-up; 0 for a word that has none.
  ChipEntry chip_[Most];
  std::uint32_t kind_[Most];  ///< `not_cabled` also for a word that names no chip.
  std::uint32_t module_[Most];
  std::uint32_t pixel_[Most];
  std::uint32_t gain_[Most];
  Conversion conversion_[Most];
  std::uint32_t charge_[Most];
};

}  // namespace isokern::pixel::detail
