#include <isokern/core/detail/team.hpp>
#include <isokern/pixel/unpack.hpp>

#include "check_arguments.hpp"
#include "fed_frame.hpp"
#include "word_decoder.hpp"

namespace isokern::pixel {
namespace detail {

template <class Exec>
struct ReadoutTables {
  ReadoutShape shape;
  Array<ChipEntry, Exec> chips;
  Array<std::uint32_t, Exec> gains;
  Array<Conversion, Exec> conversions;
};

namespace {

/// A team to each FED block.
struct UnpackBlocks {
  static constexpr int most_threads = 512;

  DecoderTables tables;
  const FedBlock* blocks;
  const std::uint32_t* words;
  std::uint32_t size;
  UnpackedColumns out;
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
    const std::uint32_t first_chip = tables.shape.first_chip_of(stated.fed);

    // Digis are counted as all words less the others, which are few.
    std::uint32_t* const tally = team_scratch(team).template take<std::uint32_t>(word_kinds).data();
    parallel_for(TeamThreadRange(team, int{word_kinds}), [&](int k) { tally[k] = 0; });
    team.team_barrier();
    constexpr int piece = in_gpu_code ? 1 : 128;
    parallel_for(TeamThreadRange(team, ceil_div(own.size(), piece)), [&](int k) {
      const int first = own.begin + k * piece;
      WordDecoder<piece> decoder(tables, min(int{piece}, own.end - first));
      decoder.decode(words + first, {usable.begin - first, usable.end - first}, first_chip);
      decoder.store(out, first);
      decoder.each_other([&](int offset, WordKind as_payload) {
        const int word = first + offset;
        const WordKind kind =
            word >= usable.begin && word < usable.end ? as_payload : frame.kind_of(word);
        out.kind[word] = kind;
        atomic_add(&tally[static_cast<int>(kind)], 1);
      });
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
          {unpacked.kind.data(), unpacked.module.data(), unpacked.row.data(), unpacked.col.data(),
           unpacked.adc.data(), unpacked.charge.data()},
          unpacked.counts.data()});
}

#define ISOKERN_INSTANTIATE(Exec) \
  template class Readout<Exec>;   \
  template void unpack(const Exec&, const RawEvents<Exec>&, const Readout<Exec>&, Unpacked<Exec>&);
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::pixel
