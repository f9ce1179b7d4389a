#include "validation/generators/raw.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "validation/generators/dice.hpp"

namespace isokern::generators {
namespace {

using pixel::WordKind;

constexpr int chip_rows = 80;
constexpr int chip_cols = 52;
constexpr int chips_across = 8;
constexpr int chips_per_module = 2 * chips_across;
constexpr std::uint32_t first_fed = 1200;
constexpr std::uint32_t links_per_fed = 48;

/// By module, half and column. The inner layers have fewer chips on a link, the chips of a
/// module's two halves face each other, and every third module is turned round.
std::vector<pixel::Chip> cable(const std::vector<pixel::Module>& modules) {
  std::vector<pixel::Chip> chips;
  std::uint32_t links = 0;
  for (std::uint32_t module = 0; module < modules.size(); ++module) {
    const int layer = modules[module].layer;
    const int per_link = 2 << std::min(layer, 2);
    for (int place = 0; place < chips_per_module; ++place) {
      if (place % per_link == 0) ++links;
      const int upper = place / chips_across;
      const int row_step = upper == 1 ? -1 : 1;
      const int col_step = module % 3 == 0 ? row_step : -row_step;
      chips.push_back(
          {first_fed + (links - 1) / links_per_fed, (links - 1) % links_per_fed + 1,
           static_cast<std::uint32_t>(place % per_link + 1), module, upper * (2 * chip_rows - 1),
           row_step, place % chips_across * chip_cols + (col_step < 0 ? chip_cols - 1 : 0),
           col_step,
           layer == 0 ? pixel::WordLayout::row_and_column : pixel::WordLayout::double_column});
    }
  }
  return chips;
}

std::uint32_t address_of(const pixel::Chip& chip, int row, int col) {
  const int r = (row - chip.row0) * chip.row_step;
  const int c = (col - chip.col0) * chip.col_step;
  const int place = chip.layout == pixel::WordLayout::row_and_column
                        ? c << 7 | r
                        : c / 2 << 8 | (2 * (chip_rows - r) + c % 2);
  return chip.link << 26 | chip.roc << 21 | static_cast<std::uint32_t>(place) << 8;
}

struct Word {
  std::uint32_t bits;
  WordKind kind;
  std::uint32_t module = pixel::invalid_module;
  std::uint16_t row = 0;
  std::uint16_t col = 0;
  std::uint32_t charge = 0;
};

/// The ADC count that is nearest to `charge`, and the electrons that it stands for.
std::pair<std::uint32_t, std::uint32_t> digitize(std::uint32_t charge, const pixel::Gain& bytes,
                                                 const pixel::GainTable& table, std::size_t layer) {
  const auto [slope, offset] = table.conversions[std::min(layer, table.conversions.size() - 1)];
  const float gain = static_cast<float>(bytes.gain) * table.gain_step;
  const float pedestal = static_cast<float>(bytes.pedestal) * table.pedestal_step;
  const float adc =
      std::min(std::rint((static_cast<float>(charge) - offset) / slope / gain + pedestal), 255.0F);
  const float electrons = (adc * gain - pedestal * gain) * slope + offset;
  return {
      static_cast<std::uint32_t>(adc),
      static_cast<std::uint32_t>(std::max(electrons, static_cast<float>(table.least_electrons)))};
}

void add_block(std::uint32_t fed, std::vector<Word> words, RawSample& sample) {
  if (words.size() % 2 == 1) words.push_back({0, WordKind::filler});
  const auto trigger = static_cast<std::uint32_t>(sample.raw.events() + 1);
  const auto length = static_cast<std::uint32_t>(words.size() / 2 + 2);
  words.insert(words.begin(),
               {{fed << 8, WordKind::frame}, {0x51000000 | trigger, WordKind::frame}});
  words.insert(words.end(), {{0, WordKind::frame}, {0xa0000000 | length, WordKind::frame}});
  std::vector<std::uint32_t> bits;
  for (const Word& word : words) {
    bits.push_back(word.bits);
    sample.kinds.push_back(word.kind);
    sample.digis.add(word.module, word.row, word.col, word.charge);
  }
  sample.raw.add(fed, bits);
}

}  // namespace

RawSample RawEncoder::encode(const pixel::DigiTable& digis,
                             const std::vector<pixel::Module>& modules, std::uint64_t seed) const {
  RawSample sample;
  sample.chips = cable(modules);
  const pixel::GainTable& table = sample.gains;
  std::map<std::uint64_t, pixel::Gain> gains;
  const auto gain_at = [&](std::uint32_t module, std::uint16_t col, std::uint16_t block) {
    const std::uint64_t key = (std::uint64_t{module} << 16 | col) * 2 + block;
    Dice dice{seed, key};
    const double state = dice.uniform();
    const int flag = state < masked ? table.dead_flag : table.noisy_flag;
    const int pedestal = state < 2 * masked ? flag : 10 + dice.below(20);
    return gains[key] = {module, col, block, static_cast<std::uint8_t>(70 + dice.below(30)),
                         static_cast<std::uint8_t>(pedestal)};
  };
  for (std::int64_t event = 0; event < digis.events(); ++event) {
    Dice dice{~seed, static_cast<std::uint64_t>(event)};
    std::vector<std::vector<Word>> payloads(sample.chips.back().fed + 1 - first_fed);
    for (auto k = digis.event_offsets[event]; k < digis.event_offsets[event + 1]; ++k) {
      const std::uint32_t module = digis.module[k];
      const std::uint16_t row = digis.row[k];
      const std::uint16_t col = digis.col[k];
      const pixel::Chip& chip =
          sample
              .chips[module * chips_per_module + row / chip_rows * chips_across + col / chip_cols];
      const pixel::Gain gain = gain_at(module, col, row / chip_rows);
      const auto [adc, charge] = digitize(digis.charge[k], gain, table, modules[module].layer);
      Word word{address_of(chip, row, col) | adc, WordKind::digi, module, row, col, charge};
      if (gain.pedestal == table.dead_flag) word = {word.bits, WordKind::dead_column};
      if (gain.pedestal == table.noisy_flag) word = {word.bits, WordKind::noisy_column};
      std::vector<Word>& payload = payloads[chip.fed - first_fed];
      payload.push_back(word);
      if (dice.uniform() >= errors) continue;
      payload.push_back(k % 2 == 0 ? Word{chip.link << 26 | 29 << 21, WordKind::timeout}
                                   : Word{chip.link << 26 | 9 << 21, WordKind::bad_roc});
    }
    for (std::uint32_t k = 0; k < payloads.size(); ++k) {
      add_block(first_fed + k, std::move(payloads[k]), sample);
    }
    sample.raw.end_event();
    sample.digis.end_event();
  }
  for (const auto& [key, gain] : gains) sample.gains.gains.push_back(gain);
  return sample;
}

}  // namespace isokern::generators
