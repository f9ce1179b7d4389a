#pragma once

#include <isokern/core/growing_array.hpp>
#include <isokern/pixel/detector.hpp>
#include <isokern/pixel/digis.hpp>
#include <isokern/pixel/raw_types.hpp>
#include <memory>
#include <span>

namespace isokern::pixel {
namespace detail {

template <class Exec>
struct ReadoutTables;

}  // namespace detail

/// The cabling and the gains of a detector, in the memory of `Exec`. Copies share that memory.
template <class Exec>
class Readout {
 public:
  /// Without `gains`, which may be null, a digi's charge is its ADC count. `modules` give the
  /// layers and sizes, and may be empty if there are no gains.
  /// Throws InvalidArgument if a chip or a gain is listed twice or lies outside its module.
  Readout(const Exec& exec, std::span<const Chip> chips, const GainTable* gains,
          std::span<const Module> modules);

  [[nodiscard]] const detail::ReadoutTables<Exec>& tables() const { return *tables_; }

 private:
  std::shared_ptr<const detail::ReadoutTables<Exec>> tables_;
};

/// A batch of raw events. The blocks follow one another, and cover all the words.
template <class Exec>
struct RawEvents {
  /// On the host. Event e owns words [event_offsets[e], event_offsets[e + 1]).
  std::vector<std::int64_t> event_offsets;
  Array<const FedBlock, Exec> blocks;
  Array<const std::uint32_t, Exec> words;
};

/// A copy of `table` in new arrays.
template <class Exec>
RawEvents<Exec> upload(const Exec& exec, const RawTable& table) {
  return {table.event_offsets, to_device(exec, table.blocks), to_device(exec, table.words)};
}

/// Entry i of each column comes from word i, so that nothing has to wait for a count.
template <class Exec>
struct Unpacked {
  std::vector<std::int64_t> event_offsets{0};
  GrowingArray<WordKind, Exec> kind;
  GrowingArray<std::uint32_t, Exec> module;  ///< `invalid_module` unless the word is a digi.
  GrowingArray<std::uint16_t, Exec> row;     ///< 0 then, as are those below.
  GrowingArray<std::uint16_t, Exec> col;
  GrowingArray<std::uint8_t, Exec> adc;
  GrowingArray<std::uint32_t, Exec> charge;
  /// At block x word_kinds + kind: how many of that block's words are of that kind.
  GrowingArray<std::uint32_t, Exec> counts;

  /// These columns as the input of `find_clusters`, without a copy.
  [[nodiscard]] Digis<Exec> digis() const {
    return {event_offsets, module.view(), row.view(), col.view(), charge.view()};
  }
};

/// Decodes and calibrates every word. Does not wait for `exec`.
/// Throws InvalidArgument if the offsets disagree with the words.
template <class Exec>
void unpack(const Exec& exec, const RawEvents<Exec>& raw, const Readout<Exec>& readout,
            Unpacked<Exec>& unpacked);

}  // namespace isokern::pixel
