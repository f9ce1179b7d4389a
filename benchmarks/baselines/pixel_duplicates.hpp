#pragma once

// Other ways to drop every digi on a repeated pixel. A team takes a module of 160 x 416 pixels.
// Unlike the library, they are told where modules start, check nothing and count nothing.

#include <isokern/core/detail/warp_team.hpp>

namespace isokern::bench {

enum class DuplicateMethod { all_pairs, bits_by_or, bits_by_cas, bytes_in_global };

template <DuplicateMethod Method>
struct DropDuplicates {
  static constexpr bool in_global = Method == DuplicateMethod::bytes_in_global;
  static constexpr int rows = 160;
  static constexpr int status_bits = in_global ? 8 : 2;
  static constexpr int per_word = 32 / status_bits;
  static constexpr int map_words = rows * 416 / per_word;
  static constexpr std::size_t scratch_bytes =
      in_global || Method == DuplicateMethod::all_pairs ? 0 : map_words * sizeof(std::uint32_t);
  static constexpr std::uint32_t seen = 1;
  static constexpr std::uint32_t repeated = 2;

  const int* starts;
  int modules;
  const std::uint16_t* row;
  const std::uint16_t* col;
  std::uint32_t* global_maps;  ///< One for each team. They start and end as zeros.
  std::uint8_t* keep;

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    for (int module = team.index(); module < modules; module += team.count()) {
      if constexpr (Method == DuplicateMethod::all_pairs) {
        compare_all(team, starts[module], starts[module + 1]);
      } else {
        use_map(team, starts[module], starts[module + 1]);
      }
    }
  }

  [[nodiscard]] ISOKERN_INLINE unsigned pixel(int digi) const {
    return col[digi] * rows + row[digi];
  }

  template <class Team>
  ISOKERN_INLINE void compare_all(const Team& team, int begin, int end) const {
    for (int digi = begin + team.rank(); digi < end; digi += team.size()) {
      const unsigned own = pixel(digi);
      int copies = 0;
      for (int other = begin; other < end; ++other) copies += pixel(other) == own;
      keep[digi] = copies == 1;
    }
  }

  template <class Team>
  ISOKERN_INLINE void use_map(const Team& team, int begin, int end) const {
    std::uint32_t* map =
        in_global ? global_maps + team.index() * map_words : team.template scratch<std::uint32_t>();
    const auto each_digi = [&](const auto& step) {
      for (int digi = begin + team.rank(); digi < end; digi += team.size()) {
        step(digi, map + pixel(digi) / per_word, pixel(digi) % per_word * status_bits);
      }
      team.barrier();
    };
    if constexpr (!in_global) {
      for (int word = team.rank(); word < map_words; word += team.size()) map[word] = 0;
      team.barrier();
    }
    each_digi([](int, std::uint32_t* word, int shift) { promote(word, shift); });
    each_digi([&](int digi, const std::uint32_t* word, int shift) {
      keep[digi] = (*word >> shift & repeated) == 0;
    });
    if constexpr (in_global) each_digi([](int, std::uint32_t* word, int) { *word = 0; });
  }

  static ISOKERN_INLINE void promote(std::uint32_t* word, int shift) {
    if constexpr (Method == DuplicateMethod::bits_by_cas) {
      for (std::uint32_t old = detail::atomic_load(word);;) {
        const std::uint32_t status = (old >> shift & seen) != 0 ? repeated : seen;
        const std::uint32_t found =
            detail::atomic_compare_exchange(word, old, old | status << shift);
        if (found == old) return;
        old = found;
      }
    } else if ((detail::atomic_or(word, seen << shift) >> shift & seen) != 0) {
      detail::atomic_or(word, repeated << shift);
    }
  }
};

}  // namespace isokern::bench
