#pragma once

// Duplicates by two status bits a pixel, `seen` and `repeated`, in one launch.
//
// A team owns the runs that start in its tile of digis. Pixels are hashed to the cells of the
// team's map, so that one map serves many modules, of any size. A digi whose cell is not `repeated`
// is alone on its pixel. The few others are suspects, which a small hash table then settles
// exactly.

#include <isokern/core/detail/team_loops.hpp>

#include "four_digis.hpp"

namespace isokern::pixel::detail {

/// The head of a team's scratch.
struct alignas(16) MapHeader {
  int first_start;  ///< Of the runs that start in the tile.
  int next_start;   ///< The first past the tile.
  int suspects;
  int lost;
};

/// The repeats of one module. A team gathers them in scratch, since additions to one line of global
/// memory take turns.
struct alignas(16) ModuleTally {
  static constexpr int of_team = 32;

  std::uint32_t taken_by;  ///< 1 + the module, or 0.
  Repeats repeats;
};

struct MapShape {
  /// A suspect has a place in a list, and two in a table.
  static constexpr std::size_t words_per_suspect = 3;

  int threads;
  // These are multiples of four.
  int tile;       ///< The digis of a team.
  int overhang;   ///< How far past its tile a team looks at first, for the end of its last run.
  int map_words;  ///< Of 16 cells each.
  int suspects;   ///< The most that scratch holds. More use global memory.

  [[nodiscard]] std::size_t scratch_bytes() const {
    return sizeof(MapHeader) + ModuleTally::of_team * sizeof(ModuleTally) +
           (map_words + suspects * words_per_suspect) * sizeof(std::uint32_t);
  }
};

struct MapJob : DuplicateJob {
  bool aligned;          ///< As in FourReader.
  std::uint32_t* spill;  ///< `words_per_suspect` for each digi.
};

/// The work of one team. Between two barriers, a word of scratch is only read, or has one writer,
/// or is changed only by atomics.
template <class Team>
class TileMapper {
 public:
  ISOKERN_INLINE TileMapper(const Team& team, const MapJob& job, const MapShape& shape, int event)
      : team_(team),
        job_(job),
        shape_(shape),
        reader_{job, job.events.range(event), job.aligned},
        first_slot_(event * job.modules),
        header_(*reinterpret_cast<MapHeader*>(start_of_scratch(team))),
        tallies_(reinterpret_cast<ModuleTally*>(&header_ + 1)),
        map_(reinterpret_cast<std::uint32_t*>(tallies_ + ModuleTally::of_team)),
        table_(map_ + shape.map_words),
        list_(table_ + 2 * shape.suspects) {}

  /// An event's tiles are counted from the multiple of four at or before its first digi.
  ISOKERN_INLINE void run(int tile_of_event) {
    const int begin = (reader_.event.begin & ~3) + tile_of_event * shape_.tile;
    next_first_ = begin + 4 * team_.team_rank();
    clear(tile_of_event == 0);
    const Range span = mark_runs({begin, min(begin + shape_.tile, reader_.event.end)});
    if (header_.lost != 0) {
      if (team_.team_rank() == 0) job_.lose();
    } else if (span.begin < span.end) {
      list_suspects(span);
      settle_suspects(span);
      publish_tallies();
    }
  }

 private:
  static constexpr int unknown = max_batch_size + 1;

  /// Odd for a valid digi, and else 0.
  using Hashes = Four<std::uint32_t>;

  struct Cell {
    std::uint32_t* word;
    std::uint32_t seen;  ///< Its lower bit, or 0 for an invalid digi. The next is `repeated`.
  };

  template <class Step>
  ISOKERN_INLINE void each(int count, const Step& step) const {
    ISOKERN_NO_UNROLL
    for (int k = team_.team_rank(); k < count; k += team_.team_size()) step(k);
  }

  /// The halves of the pixel's multiplier are those of the R2 sequence, which spreads a block of
  /// pixels more evenly than chance would.
  [[nodiscard]] static ISOKERN_INLINE Hashes hashes_of(const FourDigis& four) {
    Hashes hashes;
    each_of_four([&](int k) {
      const std::uint32_t hash = four.pixel[k] * 0xC13F91E1U + four.module.at[k] * 0x9E3779B1U;
      hashes.at[k] = four.module.at[k] != invalid_module ? hash | 1 : 0;
    });
    return hashes;
  }

  [[nodiscard]] ISOKERN_INLINE Cell cell_of(std::uint32_t hash) const {
    const std::uint64_t words = static_cast<std::uint32_t>(shape_.map_words);
    return {map_ + static_cast<std::uint32_t>(hash * words >> 32), (hash & 1) << (hash & 30)};
  }

  ISOKERN_INLINE void clear(bool is_first_tile) const {
    if (team_.team_rank() == 0)
      header_ = {is_first_tile ? reader_.event.begin : unknown, unknown, 0, 0};
    each(ModuleTally::of_team, [&](int k) { tallies_[k] = {}; });
    // The table follows the map.
    each((shape_.map_words + 2 * shape_.suspects) / 4,
         [&](int k) { reinterpret_cast<Four<std::uint32_t>*>(map_)[k] = {}; });
    team_.team_barrier();
  }

  /// Marks the runs that start in `tile`, and returns their digis. Their end is not known until it
  /// is met, so digis of other runs are marked too, which only makes for more suspects.
  [[nodiscard]] ISOKERN_INLINE Range mark_runs(Range tile) {
    const int stride = 4 * team_.team_size();
    for (int reach = tile.end + shape_.overhang;; reach += max(stride, shape_.overhang)) {
      ISOKERN_NO_UNROLL
      for (; next_first_ < min(reach, reader_.event.end); next_first_ += stride) {
        mark(next_first_, next_first_ < tile.end);
      }
      team_.team_barrier();
      const Range span{header_.first_start, min(header_.next_start, reader_.event.end)};
      if (span.begin == unknown || span.end <= reach) return span;
      team_.team_barrier();
    }
  }

  ISOKERN_INLINE void mark(int first, bool in_tile) {
    const std::uint32_t before =
        first > reader_.event.begin ? job_.module[first - 1] : invalid_module;
    const FourDigis four = reader_.load(first);
    bool lost = reader_.has_fault(four);
    latest_[1] = latest_[0];
    latest_[0] = hashes_of(four);
    Cell cells[4];
    std::uint32_t again[4];
    each_of_four([&](int k) {
      cells[k] = cell_of(latest_[0].at[k]);
      again[k] = atomic_or(cells[k].word, cells[k].seen) & cells[k].seen;
    });
    each_of_four([&](int k) {
      if (again[k] != 0) atomic_or(cells[k].word, again[k] << 1);
    });
    std::uint32_t change = 0;
    each_of_four([&](int k) { change |= four.module.at[k] ^ before; });
    if (change != 0)
      lost |= !note_starts(first, reader_.starts_among(four, first, before), in_tile);
    if (lost) atomic_or(&header_.lost, 1);
  }

  /// False if a module has had a run before.
  [[nodiscard]] ISOKERN_INLINE bool note_starts(int first, std::uint32_t starts,
                                                bool in_tile) const {
    if (starts == 0) return true;
    atomic_min(in_tile ? &header_.first_start : &header_.next_start, first + lowest_bit(starts));
    bool are_new = true;
    for (; in_tile && starts != 0; starts &= starts - 1) {
      const std::uint32_t id = job_.module[first + lowest_bit(starts)];
      are_new &= id < job_.modules && job_.repeats.claim(first_slot_ + id);
    }
    return are_new;
  }

  [[nodiscard]] ISOKERN_INLINE std::uint32_t* spill_of(Range span) const {
    return job_.spill + MapShape::words_per_suspect * span.begin;
  }

  /// Goes back through the Fours that this thread has marked, and keeps every valid digi for now.
  ISOKERN_INLINE void list_suspects(Range span) const {
    const int stride = 4 * team_.team_size();
    int age = 0;
    ISOKERN_NO_UNROLL
    for (int first = next_first_ - stride; first + 4 > span.begin; first -= stride, ++age) {
      if (first >= span.end) continue;
      const Hashes hashes = age == 0   ? latest_[0]
                            : age == 1 ? latest_[1]
                                       : hashes_of(reader_.load(first));
      for (std::uint32_t suspects = suspects_of_four(first, hashes, span); suspects != 0;
           suspects &= suspects - 1) {
        const int digi = first + lowest_bit(suspects);
        const int index = atomic_add(&header_.suspects, 1);
        if (index < shape_.suspects) {
          list_[index] = digi;
        } else {
          spill_of(span)[index] = digi;
        }
      }
    }
    team_.team_barrier();
  }

  /// Bit k tells whether digi `first` + k is in `span`, and a suspect.
  [[nodiscard]] ISOKERN_INLINE std::uint32_t suspects_of_four(int first, const Hashes hashes,
                                                              Range span) const {
    Four<std::uint8_t> keep{};
    std::uint32_t suspects = 0;
    each_of_four([&](int k) {
      const Cell cell = cell_of(hashes.at[k]);
      keep.at[k] = hashes.at[k] & 1;
      if ((*cell.word >> 1 & cell.seen) != 0) suspects |= 1U << k;
    });
    if (first >= span.begin && first + 4 <= span.end) {
      *reinterpret_cast<Four<std::uint8_t>*>(job_.keep + first) = keep;
      return suspects;
    }
    each_of_four([&](int k) {
      if (first + k >= span.begin && first + k < span.end) {
        job_.keep[first + k] = keep.at[k];
      } else {
        suspects &= ~(1U << k);
      }
    });
    return suspects;
  }

  ISOKERN_INLINE void settle_suspects(Range span) const {
    const int suspects = header_.suspects;
    if (suspects <= shape_.suspects) {
      return each(suspects, [&](int k) { settle(list_[k], table_, 2 * shape_.suspects); });
    }
    std::uint32_t* const spill = spill_of(span);
    each(2 * suspects, [&](int k) { spill[suspects + k] = 0; });
    team_.team_barrier();
    each(suspects, [&](int k) {
      settle(k < shape_.suspects ? list_[k] : spill[k], spill + suspects, 2 * suspects);
    });
  }

  /// `table` has a Holder for each pixel met so far.
  ISOKERN_INLINE void settle(int digi, std::uint32_t* table, std::uint32_t size) const {
    const std::uint32_t module = job_.module[digi];
    const std::uint32_t pixel = pack_pixel(job_.row[digi], job_.col[digi]);
    std::uint32_t position = hash_position(pixel, module, size);
    Holder holder{};
    for (;; position = next_position(position, size)) {
      holder.bits = atomic_compare_exchange(table + position, 0, Holder::first(digi).bits);
      if (holder.bits == 0) return;
      const int other = holder.digi();
      if ((job_.module[other] == module) & (pack_pixel(job_.row[other], job_.col[other]) == pixel))
        break;
    }
    Holder next{};
    for (std::uint32_t expected = 0; holder.bits != expected;) {
      expected = holder.bits;
      next = job_.challenge(holder, digi);
      holder.bits = atomic_compare_exchange(table + position, expected, next.bits);
    }
    count(module, job_.put_out(holder, digi, next));
  }

  ISOKERN_INLINE void count(std::uint32_t module, Repeats more) const {
    ModuleTally& tally = tallies_[module % ModuleTally::of_team];
    const std::uint32_t taken_by = atomic_compare_exchange(&tally.taken_by, 0, module + 1);
    if (taken_by != 0 && taken_by != module + 1)
      return job_.repeats.add(first_slot_ + module, more);
    atomic_add(&tally.repeats.pixels, more.pixels);
    atomic_add(&tally.repeats.digis, more.digis);
  }

  ISOKERN_INLINE void publish_tallies() const {
    team_.team_barrier();
    each(ModuleTally::of_team, [&](int k) {
      const ModuleTally tally = tallies_[k];
      if (tally.taken_by != 0) job_.repeats.add(first_slot_ + tally.taken_by - 1, tally.repeats);
    });
  }

  const Team& team_;
  const MapJob& job_;
  const MapShape& shape_;
  FourReader reader_;
  std::uint32_t first_slot_;
  MapHeader& header_;
  ModuleTally* tallies_;
  std::uint32_t* map_;
  std::uint32_t* table_;
  std::uint32_t* list_;
  int next_first_ = 0;  ///< Of the next Four for this thread to mark.
  Hashes latest_[2]{};  ///< Of the last two that it has marked, which mostly are all.
};

/// The first teams sweep the counts of repeats, and each of the others has a tile.
struct MapTiles {
  static constexpr int most_threads = 1024;

  MapJob job;
  MapShape shape;
  Events tiles;
  int sweepers;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    if (const int tile = team.league_rank() - sweepers; tile >= 0) {
      const int event = tiles.event_of(tile);
      return TileMapper<Team>(team, job, shape, event).run(tile - tiles.range(event).begin);
    }
    const int slots = job.events.count * static_cast<int>(job.modules);
    for (int slot = team.league_rank() * team.team_size() + team.team_rank(); slot < slots;
         slot += sweepers * team.team_size()) {
      job.repeats.sweep(slot);
    }
  }
};

}  // namespace isokern::pixel::detail
