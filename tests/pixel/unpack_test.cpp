#include <gmock/gmock.h>

#include <cmath>
#include <cstring>
#include <isokern/pixel/unpack.hpp>
#include <map>
#include <random>
#include <tuple>

#include "io/table/table.hpp"
#include "support/backends.hpp"
#include "support/files.hpp"
#include "support/knobs.hpp"

namespace isokern::pixel {
namespace {

using Words = std::vector<std::uint32_t>;
using enum WordKind;

/// Kind, module, row, column, ADC count and charge.
using Entry = std::tuple<WordKind, std::uint32_t, int, int, int, std::uint32_t>;
Entry no_digi(WordKind kind) { return {kind, invalid_module, 0, 0, 0, 0}; }

struct Conditions {
  std::vector<Chip> chips;
  std::optional<GainTable> gains;
  std::vector<Module> modules;

  template <class Exec>
  [[nodiscard]] Readout<Exec> on(const Exec& exec) const {
    return {exec, chips, gains ? &*gains : nullptr, modules};
  }
};

/// Also checks the counts against the kinds.
template <class Exec>
std::vector<Entry> unpack_all(const Exec& exec, const RawTable& raw, const Readout<Exec>& readout) {
  Unpacked<Exec> out;
  unpack(exec, upload(exec, raw), readout, out);
  EXPECT_EQ(out.event_offsets, raw.event_offsets);
  const auto kind = to_host(exec, out.kind);
  const auto module = to_host(exec, out.module);
  const auto row = to_host(exec, out.row);
  const auto col = to_host(exec, out.col);
  const auto adc = to_host(exec, out.adc);
  const auto charge = to_host(exec, out.charge);
  std::vector<Entry> entries;
  entries.reserve(kind.size());
  for (std::size_t i = 0; i < kind.size(); ++i)
    entries.emplace_back(kind[i], module[i], row[i], col[i], adc[i], charge[i]);
  Words counts(raw.blocks.size() * word_kinds);
  for (std::size_t block = 0; block < raw.blocks.size(); ++block) {
    for (std::uint32_t i = raw.blocks[block].begin; i < raw.blocks[block].end; ++i)
      ++counts[block * word_kinds + static_cast<int>(kind[i])];
  }
  EXPECT_EQ(to_host(exec, out.counts), counts);
  return entries;
}

/// `payload`, padded, between one sound header and trailer.
Words framed(std::uint32_t fed, Words payload) {
  payload.resize((payload.size() + 1) / 2 * 2);
  payload.insert(payload.begin(), {fed << 8, 0x50000000});
  const auto length = static_cast<std::uint32_t>(payload.size() / 2 + 1);
  payload.insert(payload.end(), {0, 0xA0000000 + length});
  return payload;
}

RawTable one_block(std::uint32_t fed, const Words& block) {
  RawTable raw;
  raw.add(fed, block);
  raw.end_event();
  return raw;
}

/// Decodes a word of a payload as the format is written down, with maps for tables.
class NaiveDecoder {
 public:
  explicit NaiveDecoder(const Conditions& conditions) : conditions_(conditions) {
    for (const Chip& chip : conditions.chips) chips_[{chip.fed, chip.link, chip.roc}] = chip;
    if (!conditions.gains) return;
    for (const Gain& gain : conditions.gains->gains)
      gains_[{gain.module, gain.col, gain.block}] = gain;
  }

  [[nodiscard]] Entry decode(std::uint32_t fed, std::uint32_t word) const {
    const auto bits = [&](int high, int low) -> int {
      return (word >> low) % (2U << (high - low));
    };
    const int link = bits(31, 26);
    const int roc = bits(25, 21);
    if (word == 0) return no_digi(filler);
    if (roc == 30 && bits(11, 8) == 1) return no_digi(overflow);
    const WordKind errors[]{bad_chip, gap,           dummy,      fifo_nearly_full,
                            timeout,  trailer_error, wrong_event};
    if (roc >= 25) return no_digi(errors[roc - 25]);
    if (link == 0 || link > 48) return no_digi(bad_link);
    if (roc == 0 || roc > 8) return no_digi(bad_roc);
    const auto found = chips_.find({fed, link, roc});
    if (found == chips_.end()) return no_digi(not_cabled);
    const Chip& chip = found->second;
    int r = bits(14, 8);
    int c = bits(20, 15);
    if (chip.layout == WordLayout::double_column) {
      if (bits(20, 16) >= 26 || bits(15, 8) < 2 || bits(15, 8) > 161) return no_digi(bad_pixel);
      r = 80 - bits(15, 8) / 2;
      c = 2 * bits(20, 16) + bits(15, 8) % 2;
    }
    if (r >= 80 || c >= 52) return no_digi(bad_pixel);
    return calibrate(chip.module, chip.row0 + chip.row_step * r, chip.col0 + chip.col_step * c,
                     bits(7, 0));
  }

 private:
  [[nodiscard]] Entry calibrate(std::uint32_t module, int row, int col, int adc) const {
    if (!conditions_.gains) return {digi, module, row, col, adc, adc};
    const GainTable& table = *conditions_.gains;
    const auto found = gains_.find({module, col, row / table.rows_per_block});
    if (found == gains_.end()) return no_digi(no_gain);
    const Gain& gain = found->second;
    if (gain.pedestal == table.dead_flag) return no_digi(dead_column);
    if (gain.pedestal == table.noisy_flag) return no_digi(noisy_column);
    // A product of two float32 is exact in float64.
    const auto times = [](double a, double b) { return static_cast<float>(a * b); };
    const float g = times(gain.gain, table.gain_step) + table.min_gain;
    const float p = times(gain.pedestal, table.pedestal_step) + table.min_pedestal;
    const auto [slope, offset] = table.conversions[std::min<std::size_t>(
        conditions_.modules[module].layer, table.conversions.size() - 1)];
    const double electrons = std::trunc(times(times(adc, g) - times(p, g), slope) + offset);
    const double charge = std::clamp<double>(electrons, table.least_electrons, 0xffffffff);
    return {digi, module, row, col, adc, static_cast<std::uint32_t>(charge)};
  }

  const Conditions& conditions_;
  std::map<std::array<std::int64_t, 3>, Chip> chips_;
  std::map<std::array<std::int64_t, 3>, Gain> gains_;
};

/// FEDs 3 and 5, with most chips cabled, at any place on five modules.
Conditions random_conditions(std::mt19937& random, int rows_per_block) {
  const auto below = [&](int bound) { return static_cast<int>(random() % bound); };
  Conditions made;
  for (std::uint16_t layer = 0; layer < 5; ++layer)
    made.modules.push_back({.layer = layer, .rows = {.pixels = 170}, .cols = {.pixels = 60}});
  for (const std::uint32_t fed : {5, 3}) {
    for (std::uint32_t place = 0; place < 384; ++place) {
      if (below(8) == 0) continue;
      const int row_step = 1 - 2 * below(2);
      const int col_step = 1 - 2 * below(2);
      made.chips.push_back({fed, place / 8 + 1, place % 8 + 1, static_cast<std::uint32_t>(below(5)),
                            below(91) + (row_step < 0 ? 79 : 0), row_step,
                            below(9) + (col_step < 0 ? 51 : 0), col_step,
                            static_cast<WordLayout>(below(2))});
    }
  }
  if (rows_per_block == 0) return made;
  made.gains = {.gains = {},
                .rows_per_block = rows_per_block,
                .min_gain = 0.3F,
                .min_pedestal = -7.1F,
                .dead_flag = 3,
                .conversions = {{50, -670}, {4e6F, 0}, {47.3F, -60}},
                .least_electrons = 77};
  for (std::uint32_t module = 0; module < 5; ++module) {
    for (std::uint16_t col = 0; col < 60; ++col) {
      for (std::uint16_t block = 0; block * rows_per_block < 170; ++block) {
        if (below(10) == 0) continue;
        const int pedestal = below(10) == 0 ? (below(2) == 0 ? 3 : 254) : below(256);
        made.gains->gains.push_back({module, col, block, static_cast<std::uint8_t>(below(256)),
                                     static_cast<std::uint8_t>(pedestal)});
      }
    }
  }
  std::ranges::shuffle(made.gains->gains, random);
  return made;
}

/// Half of them have a roc of 1 to 8.
Words random_words(std::mt19937& random, std::size_t count) {
  Words words(count);
  for (std::uint32_t& word : words) {
    word = random();
    if (random() % 2 == 0) word = (word & ~(3U << 24)) + (1U << 21);
  }
  return words;
}

ISOKERN_BACKEND_SUITE(Unpack);

TYPED_TEST(Unpack, DecodesRandomWordsAsANaiveDecoderDoes) {
  std::mt19937 random(1);
  for (const int rows_per_block : {0, 1, 7, 80, 65535}) {
    const Conditions conditions = random_conditions(random, rows_per_block);
    const NaiveDecoder naive(conditions);
    RawTable raw;
    std::vector<Entry> expected;
    for (const std::size_t count : {0, 1, 700, 2001}) {
      for (const std::uint32_t fed : {2, 3, 4, 5, 6}) {
        const Words block = framed(fed, random_words(random, count));
        raw.add(fed, block);
        for (std::size_t i = 0; i < block.size(); ++i) {
          const bool in_frame = i < 2 || i + 2 >= block.size();
          expected.push_back(in_frame ? no_digi(frame) : naive.decode(fed, block[i]));
        }
      }
      raw.end_event();
    }
    const auto is_digi = [](const Entry& entry) { return std::get<0>(entry) == digi; };
    EXPECT_GT(std::ranges::count_if(expected, is_digi), 500);
    for (const int threads : {1, 2}) {
      const test::Knobs knobs({.team_threads = threads});
      EXPECT_EQ(unpack_all(this->exec, raw, conditions.on(this->exec)), expected)
          << rows_per_block << " rows a block";
    }
  }
}

TYPED_TEST(Unpack, NamesEachFaultOfAFrameAtTheWordThatShowsIt) {
  const auto readout = Conditions{{Chip{.fed = 7, .link = 1, .roc = 1}}, {}, {}}.on(this->exec);
  const auto kinds = [&](const Words& block) {
    std::vector<WordKind> all;
    for (const Entry& entry : unpack_all(this->exec, one_block(7, block), readout))
      all.push_back(std::get<0>(entry));
    return all;
  };
  constexpr std::uint32_t fed = 7 << 8;
  constexpr std::uint32_t head = 0x5fffffff;
  constexpr std::uint32_t tail = 0xAf000000;
  constexpr std::uint32_t more = 8;
  constexpr std::uint32_t crc = 4;
  constexpr std::uint32_t pixel = 0x0420a064;
  const std::vector<std::pair<Words, std::vector<WordKind>>> cases{
      {{}, {}},
      {{fed, head}, {bad_header, bad_header}},
      {{fed, head, 0, tail + 2}, {frame, frame, frame, frame}},
      {{fed, head, pixel, 0, 0, tail + 3}, {frame, frame, digi, filler, frame, frame}},
      {{fed + more, head, fed, head, pixel, pixel, 0, tail + 5, more, tail + 5},
       {frame, frame, frame, frame, digi, digi, frame, frame, frame, frame}},
      {{fed + more, 0, pixel, 0, 0, tail + 3}, {frame, bad_header, digi, filler, frame, frame}},
      {{8 << 8, head, pixel, 0, 0, tail + 3}, {wrong_fed, frame, digi, filler, frame, frame}},
      {{fed, head, pixel, 0, more, 3}, {frame, frame, digi, filler, frame, bad_trailer}},
      {{fed, head, pixel, 0, 0, tail + 4}, {frame, frame, digi, filler, frame, wrong_length}},
      {{fed, head, pixel, 0, tail + 2}, {frame, frame, digi, frame, wrong_length}},
      {{fed, head, pixel, 0, crc, tail + 3},
       {frame, frame, in_bad_block, in_bad_block, bad_crc, frame}},
      {{fed + more, head, fed + more, head, 0, tail + 3},
       {frame, frame, bad_header, frame, frame, frame}},
      {{fed, head, more, tail + 3, more, tail + 3},
       {frame, frame, bad_trailer, frame, frame, frame}}};
  for (const auto& [block, expected] : cases)
    EXPECT_EQ(kinds(block), expected) << testing::PrintToString(block);
}

TYPED_TEST(Unpack, GivesEveryWordAKindWhateverTheBlocksSay) {
  std::mt19937 random(2);
  const auto readout = random_conditions(random, 80).on(this->exec);
  const auto anywhere = [&]() -> std::uint32_t {
    return random() % 8 == 0 ? random() : random() % 45;
  };
  for (int trial = 0; trial < 200; ++trial) {
    RawTable raw = one_block(3, random_words(random, 40));
    for (std::uint32_t& word : raw.words) {
      if (random() % 2 == 0) word = random() % 2 == 0 ? 0x50000008 : 0xA0000008;
    }
    raw.blocks = {{anywhere(), anywhere(), anywhere(), anywhere()}};
    // Blocks that overlap would race for their words.
    if (const std::uint32_t end = std::max(raw.blocks[0].begin, raw.blocks[0].end); end < 45)
      raw.blocks.push_back({3, 0, end + trial % 3, anywhere()});
    Unpacked<TypeParam> out;
    out.kind.resize(this->exec, raw.words.size());
    isokern::detail::fill_bytes(this->exec, out.kind.data(), 0xff, out.kind.size());
    unpack(this->exec, upload(this->exec, raw), readout, out);
    EXPECT_THAT(to_host(this->exec, out.kind), testing::Each(testing::Le(wrong_event)));
  }
}

TYPED_TEST(Unpack, ARepeatedCallKeepsItsMemory) {
  const auto readout = Conditions{}.on(this->exec);
  const auto raw = upload(this->exec, one_block(1, framed(1, {1, 2, 3})));
  Unpacked<TypeParam> out;
  const auto run = [&] {
    unpack(this->exec, raw, readout, out);
    return std::tuple(out.kind.data(), out.charge.data(), out.counts.data());
  };
  const auto first = run();
  EXPECT_TRUE(run() == first);
  unpack(this->exec, upload(this->exec, RawTable{}), readout, out);
  EXPECT_EQ(out.kind.size() + out.counts.size(), 0U);
}

TYPED_TEST(Unpack, RefusesWhatDoesNotFit) {
  const auto refuses = [&](const char* message, const auto& spoil) {
    Conditions conditions{{Chip{.fed = 7, .link = 1, .roc = 1}},
                          GainTable{{Gain{0, 51, 0, 1, 1}}},
                          {Module{.rows = {.pixels = 80}, .cols = {.pixels = 52}}}};
    RawTable raw = one_block(7, framed(7, {}));
    spoil(conditions, raw);
    EXPECT_THAT([&] { unpack_all(this->exec, raw, conditions.on(this->exec)); },
                testing::ThrowsMessage<InvalidArgument>(testing::HasSubstr(message)));
  };
  refuses("roc 1 is listed twice", [](auto& c, auto&) { c.chips.push_back(c.chips[0]); });
  refuses("cannot be addressed", [](auto& c, auto&) { c.chips[0].fed = 4096; });
  refuses("cannot be addressed", [](auto& c, auto&) { c.chips[0].link = 49; });
  refuses("cannot be addressed", [](auto& c, auto&) { c.chips[0].roc = 0; });
  refuses("steps 2 and 1", [](auto& c, auto&) { c.chips[0].row_step = 2; });
  refuses("is on module 1", [](auto& c, auto&) { c.chips[0].module = 1; });
  refuses("rows 1 to 80", [](auto& c, auto&) { c.chips[0].row0 = 1; });
  refuses("columns -51 to 0", [](auto& c, auto&) { c.chips[0].col_step = -1; });
  refuses("need the modules", [](auto& c, auto&) { c.modules.clear(); });
  refuses("block 0 is listed twice", [](auto& c, auto&) { c.gains->gains.assign(2, Gain{}); });
  refuses("is on no module", [](auto& c, auto&) { c.gains->gains[0].module = 1; });
  refuses("lies outside", [](auto& c, auto&) { c.gains->gains[0].col = 52; });
  refuses("lies outside", [](auto& c, auto&) { c.gains->gains[0].block = 1; });
  refuses("rows_per_block is 0", [](auto& c, auto&) { c.gains->rows_per_block = 0; });
  refuses("no conversions", [](auto& c, auto&) { c.gains->conversions.clear(); });
  refuses("nan among", [](auto& c, auto&) { c.gains->gain_step = std::nanf(""); });
  refuses("run from 0 to 5", [](auto&, auto& raw) { raw.event_offsets.back() = 5; });
  refuses("no FED blocks", [](auto&, auto& raw) { raw.blocks.clear(); });
}

/// The rows of a file of integers among the public data.
std::vector<Words> read_integers(const std::string& name) {
  io::Table table(data_path(name).string());
  std::vector<Words> rows;
  table.for_each([&](io::Row& row) {
    rows.emplace_back();
    for (std::size_t k = 0; k < table.columns().size(); ++k)
      rows.back().push_back(static_cast<std::uint32_t>(row.number(k)));
  });
  return rows;
}

Conditions cms_conditions() {
  Conditions cms{{}, GainTable{}, {}};
  cms.modules.assign(1856, {.layer = 1, .rows = {.pixels = 160}, .cols = {.pixels = 416}});
  for (int module = 0; module < 96; ++module) cms.modules[module].layer = 0;
  for (const Words& line : read_integers("tracks/cms_cabling.csv.gz")) {
    const std::uint32_t det_id = line[3];
    const bool in_barrel = (det_id >> 25) % 8 == 1;
    const bool innermost = in_barrel && (det_id >> 20) % 16 == 1;
    const bool turned = !in_barrel || (!innermost && (det_id >> 2) % 1024 <= 4);
    const auto k = static_cast<int>(line[4] % 8);
    Chip chip{line[0], line[1], line[2], line[5], 159, -1, 52 * k, 1};
    if (turned == (line[4] < 8))
      chip = {line[0], line[1], line[2], line[5], 0, 1, 415 - 52 * k, -1};
    if (innermost) chip.layout = WordLayout::row_and_column;
    cms.chips.push_back(chip);
  }
  for (const Words& line : read_integers("tracks/cms_ttbar_gains.csv.gz")) {
    cms.gains->gains.push_back(
        {line[0], static_cast<std::uint16_t>(line[1]), static_cast<std::uint16_t>(line[2]),
         static_cast<std::uint8_t>(line[3]), static_cast<std::uint8_t>(line[4])});
  }
  return cms;
}

RawTable cms_event() {
  const std::string bytes = test::read_file(data_path("tracks/cms_ttbar_raw.bin"));
  Words file(bytes.size() / 4);
  std::memcpy(file.data(), bytes.data(), bytes.size());
  RawTable raw;
  for (std::size_t at = 1; at < file.size(); at += 2 + file[at + 1] / 4)
    raw.add(file[at], std::span(file).subspan(at + 2, file[at + 1] / 4));
  raw.end_event();
  return raw;
}

TYPED_TEST(Unpack, GivesPatatracksDigisForTheCmsEvent) {
  ISOKERN_SKIP_WITHOUT_DATA("tracks/cms_ttbar_raw.bin");
  std::vector<Entry> expected;
  for (const Words& line : read_integers("tracks/cms_ttbar_digis_from_raw.csv.gz"))
    expected.emplace_back(digi, line[0], line[1], line[2], line[3], line[4]);
  std::vector<Entry> found = unpack_all(this->exec, cms_event(), cms_conditions().on(this->exec));
  EXPECT_EQ(std::erase(found, no_digi(frame)), 4U * 108);
  EXPECT_EQ(std::erase(found, no_digi(filler)), 51U);
  EXPECT_EQ(found, expected);
}

// The lines of made_up_words.csv. Patatrack takes roc 9 for a neighbouring chip.
TYPED_TEST(Unpack, ReadsEdgeAndErrorWordsOfCms) {
  ISOKERN_SKIP_WITHOUT_DATA("tracks/cms_cabling.csv.gz");
  Conditions cms = cms_conditions();
  cms.gains.reset();
  const auto readout = cms.on(this->exec);
  const std::vector<std::pair<std::uint32_t, Entry>> cases{
      {0x04200064, {digi, 21, 0, 207, 100, 100}},
      {0x0439cf64, {digi, 21, 79, 156, 100, 100}},
      {0x04205064, no_digi(bad_pixel)},
      {0x043a0064, no_digi(bad_pixel)},
      {0x04600064, no_digi(not_cabled)},
      {0x4420a064, {digi, 798, 159, 0, 100, 100}},
      {0x44390364, {digi, 798, 80, 51, 100, 100}},
      {0x44200164, no_digi(bad_pixel)},
      {0x4420a264, no_digi(bad_pixel)},
      {0x443a0264, no_digi(bad_pixel)},
      {0x4520a064, no_digi(bad_roc)},
      {0x47400000, no_digi(gap)},
      {0x47a00000, no_digi(timeout)},
      {0x47c00800, no_digi(trailer_error)},
      {0x00000000, no_digi(filler)}};
  for (const auto& [word, expected] : cases)
    EXPECT_EQ(unpack_all(this->exec, one_block(1200, framed(1200, {word})), readout)[2], expected);
}

}  // namespace
}  // namespace isokern::pixel
