#include <isokern/core/detail/math.hpp>
#include <isokern/core/detail/team.hpp>
#include <isokern/pixel/unpack.hpp>

#include "check_arguments.hpp"
#include "fed_frame.hpp"
#include "readout_tables.hpp"

namespace isokern::pixel {
namespace detail {

template <class Exec>
struct ReadoutTables {
  ReadoutShape shape;
  Array<ChipEntry, Exec> chips;
  Array<GainEntry, Exec> gains;
  Array<Conversion, Exec> conversions;
};

namespace {

/// One entry of each column of Unpacked.
struct Decoded {
  WordKind kind;
  std::uint32_t module = invalid_module;
  std::uint16_t row = 0;
  std::uint16_t col = 0;
  std::uint8_t adc = 0;
  std::uint32_t charge = 0;
};

/// Decodes the words of a payload.
struct Decoder {
  ReadoutShape shape;
  const ChipEntry* chips;
  const GainEntry* gains;
  const Conversion* conversions;

  [[nodiscard]] static ISOKERN_INLINE std::uint32_t link_of(std::uint32_t word) {
    return word >> 26;
  }
  [[nodiscard]] static ISOKERN_INLINE std::uint32_t roc_of(std::uint32_t word) {
    return word >> 21 & 31;
  }

  [[nodiscard]] ISOKERN_INLINE Decoded decode(std::uint32_t word, std::uint32_t first_chip) const {
    const std::uint32_t link = link_of(word);
    const std::uint32_t roc = roc_of(word);
    if (link - 1 >= links_of_fed || roc - 1 >= rocs_of_link) return {kind_without_chip(word)};
    const ChipEntry chip = chips[first_chip + ReadoutShape::chip_at(link, roc)];
    if (chip.module == invalid_module) return {WordKind::not_cabled};

    const bool is_direct = chip.layout == WordLayout::row_and_column;
    const std::uint32_t r = is_direct ? word >> 8 & 127 : chip_rows - (word >> 9 & 127);
    const std::uint32_t c = is_direct ? word >> 15 & 63 : (word >> 15 & 62) | (word >> 8 & 1);
    if (r >= chip_rows || c >= chip_cols) return {WordKind::bad_pixel};
    const auto row = static_cast<std::uint16_t>(chip.row0 + chip.row_step * static_cast<int>(r));
    const auto col = static_cast<std::uint16_t>(chip.col0 + chip.col_step * static_cast<int>(c));
    const auto adc = static_cast<std::uint8_t>(word);
    if (!shape.has_gains) return {WordKind::digi, chip.module, row, col, adc, adc};

    const GainEntry gain = gains[chip.first_gain + shape.gain_at(row, col)];
    const Conversion conversion = conversions[chip.conversion];
    if (gain.kind != WordKind::digi) return {gain.kind};
    return {WordKind::digi, chip.module, row, col, adc, electrons(adc, gain, conversion)};
  }

  [[nodiscard]] static ISOKERN_INLINE WordKind kind_without_chip(std::uint32_t word) {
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

  /// Saturates, where a conversion would be undefined.
  [[nodiscard]] ISOKERN_INLINE std::uint32_t electrons(float adc, GainEntry entry,
                                                       Conversion conversion) const {
    const float gain = static_cast<float>(entry.gain) * shape.gain_step + shape.min_gain;
    const float pedestal =
        static_cast<float>(entry.pedestal) * shape.pedestal_step + shape.min_pedestal;
    const float amount = (adc * gain - pedestal * gain) * conversion.slope + conversion.offset;
    if (amount >= 0x1p32F) return 0xffffffff;
    return max(static_cast<std::uint32_t>(amount > 0 ? amount : 0), shape.least_electrons);
  }
};

/// A team to each FED block.
struct UnpackBlocks {
  static constexpr int most_threads = 512;

  Decoder decoder;
  const FedBlock* blocks;
  const std::uint32_t* words;
  std::uint32_t size;
  WordKind* kind;
  std::uint32_t* module;
  std::uint16_t* row;
  std::uint16_t* col;
  std::uint8_t* adc;
  std::uint32_t* charge;
  std::uint32_t* counts;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    using namespace team_loops;
    const int index = team.league_rank();
    const FedBlock stated = blocks[index];
    const Range block{within_words(stated.begin), within_words(max(stated.begin, stated.end))};
    // If the blocks leave words out, against the contract, those still get a kind.
    const int next = within_words(index + 1 < team.league_size() ? blocks[index + 1].begin : size);
    const Range own{index == 0 ? 0 : block.begin, max(block.end, next)};
    const FedFrame frame(words, block, stated.fed);
    const Range usable = frame.usable();
    const std::uint32_t first_chip = decoder.shape.first_chip_of(stated.fed);

    // Digis are counted as all words less the others, which are few.
    std::uint32_t* const tally = team_scratch(team).template take<std::uint32_t>(word_kinds).data();
    parallel_for(TeamThreadRange(team, int{word_kinds}), [&](int k) { tally[k] = 0; });
    team.team_barrier();
    parallel_for(TeamThreadRange(team, own.begin, own.end), [&](int i) {
      const Decoded word = i >= usable.begin && i < usable.end
                               ? decoder.decode(words[i], first_chip)
                               : Decoded{frame.kind_of(i)};
      kind[i] = word.kind;
      this->module[i] = word.module;
      row[i] = word.row;
      col[i] = word.col;
      adc[i] = word.adc;
      charge[i] = word.charge;
      if (word.kind != WordKind::digi) atomic_add(&tally[static_cast<int>(word.kind)], 1);
    });
    team.team_barrier();
    parallel_for(TeamThreadRange(team, int{word_kinds}), [&](int k) {
      std::uint32_t count = tally[k];
      if (k == static_cast<int>(WordKind::digi)) {
        count = own.size();
        for (int other = 0; other < word_kinds; ++other) count -= tally[other];
      }
      counts[std::int64_t{index} * word_kinds + k] = count;
    });
  }

  [[nodiscard]] ISOKERN_INLINE int within_words(std::uint32_t word) const {
    return static_cast<int>(min(word, size));
  }
};

}  // namespace
}  // namespace detail

template <class Exec>
Readout<Exec>::Readout(const Exec& exec, std::span<const Chip> chips, const GainTable* gains,
                       std::span<const Module> modules) {
  using namespace detail;
  const Region region("isokern::pixel::readout");
  const HostReadout host = tabulate_readout(chips, gains, modules);
  tables_ = std::make_shared<const ReadoutTables<Exec>>(
      ReadoutTables<Exec>{host.shape, to_device(exec, host.chips), to_device(exec, host.gains),
                          to_device(exec, host.conversions)});
}

template <class Exec>
void unpack(const Exec& exec, const RawEvents<Exec>& raw, const Readout<Exec>& readout,
            Unpacked<Exec>& unpacked) {
  using namespace detail;
  const Region region("isokern::pixel::unpack");
  const std::size_t size = raw.words.size();
  const std::size_t blocks = raw.blocks.size();
  check_event_offsets("words", raw.event_offsets, size);
  require(blocks != 0 || size == 0, "there are ", size, " words, but no FED blocks to hold them");
  require(blocks <= max_batch_size, "a batch holds at most ", max_batch_size, " FED blocks, not ",
          blocks);

  unpacked.event_offsets = raw.event_offsets;
  unpacked.kind.resize(exec, size);
  unpacked.module.resize(exec, size);
  unpacked.row.resize(exec, size);
  unpacked.col.resize(exec, size);
  unpacked.adc.resize(exec, size);
  unpacked.charge.resize(exec, size);
  unpacked.counts.resize(exec, blocks * word_kinds);

  // A few events cannot fill a GPU, so there large teams cut the latency of the fullest block.
  constexpr std::size_t few_blocks = 512;
  const int threads = blocks < few_blocks ? UnpackBlocks::most_threads : 128;
  const ReadoutTables<Exec>& tables = readout.tables();
  launch_teams<TeamBounds<UnpackBlocks::most_threads>>(
      "isokern::pixel::unpack::decode", exec,
      {static_cast<int>(blocks), threads, scratch_size<std::uint32_t>(word_kinds)},
      UnpackBlocks{
          {tables.shape, tables.chips.data(), tables.gains.data(), tables.conversions.data()},
          raw.blocks.data(),
          raw.words.data(),
          static_cast<std::uint32_t>(size),
          unpacked.kind.data(),
          unpacked.module.data(),
          unpacked.row.data(),
          unpacked.col.data(),
          unpacked.adc.data(),
          unpacked.charge.data(),
          unpacked.counts.data()});
}

#define ISOKERN_INSTANTIATE(Exec) \
  template class Readout<Exec>;   \
  template void unpack(const Exec&, const RawEvents<Exec>&, const Readout<Exec>&, Unpacked<Exec>&);
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::pixel
