#include <isokern/core/detail/strided.hpp>
#include <isokern/core/detail/team.hpp>

namespace isokern::detail {
namespace {

using namespace team_loops;

/// An array as a table: a row for each k, and a column for each of the entries (i, j) in turn.
template <class Word>
struct Table {
  Strided<Word> array;
  bool evenly_spaced;  ///< Then a column's offset needs no division.
  bool rows_adjoin;    ///< Neighbouring rows are nearer than neighbouring columns.

  explicit Table(const Strided<Word>& of)
      : array(of),
        evenly_spaced(of.extents[2] == 1 || of.strides[2] == of.extents[1] * of.strides[1]),
        rows_adjoin(of.strides[0] < of.strides[1]) {}

  ISOKERN_INLINE Word& operator()(std::int64_t row, int column) const {
    Word* const start = array.data + row * array.strides[0];
    if (evenly_spaced) return start[column * array.strides[1]];
    const auto length = static_cast<int>(array.extents[1]);
    return start[column % length * array.strides[1] + column / length * array.strides[2]];
  }
};

template <class Word>
struct CopyRows {
  Table<const Word> from;
  Table<Word> to;
  int columns;

  ISOKERN_INLINE void operator()(std::int64_t row) const {
    for (int column = 0; column < columns; ++column) to(row, column) = from(row, column);
  }
};

/// A team passes a tile through scratch, so that both arrays are touched along their own grain.
template <class Word, int Rows, int Columns>
struct CopyTiles {
  static constexpr int threads = 256;
  static constexpr int each = Rows * Columns / threads;
  static constexpr int padded_rows = Rows + 1;  // Spreads a row over the banks of scratch.

  Table<const Word> from;
  Table<Word> to;
  std::int64_t rows;
  int columns;

  struct Cell {
    int row;
    int column;
  };
  ISOKERN_INLINE static Cell cell(unsigned number, bool rows_adjoin) {
    if (rows_adjoin) return {int(number % Rows), int(number / Rows)};
    return {int(number / Columns), int(number % Columns)};
  }

  template <class Team>
  ISOKERN_INLINE void operator()(const Team& team) const {
    const auto tile = team_scratch(team).template take<Word>(padded_rows * Columns);
    const int across = ceil_div(columns, Columns);
    const std::int64_t top = std::int64_t{team.league_rank() / across} * Rows;
    const int left = team.league_rank() % across * Columns;
    const auto exists = [&](Cell at) { return top + at.row < rows && left + at.column < columns; };
    parallel_for(TeamThreadRange(team, threads), [&](int thread) {
      Word held[each];  // All of a thread's loads are in flight at once.
      ISOKERN_UNROLL
      for (int s = 0; s < each; ++s) {
        const Cell at = cell(thread + s * threads, from.rows_adjoin);
        held[s] = exists(at) ? from(top + at.row, left + at.column) : 0;
      }
      ISOKERN_UNROLL
      for (int s = 0; s < each; ++s) {
        const Cell at = cell(thread + s * threads, from.rows_adjoin);
        tile(at.row + at.column * padded_rows) = held[s];
      }
    });
    team.team_barrier();
    parallel_for(TeamThreadRange(team, threads), [&](int thread) {
      ISOKERN_UNROLL
      for (int s = 0; s < each; ++s) {
        const Cell at = cell(thread + s * threads, to.rows_adjoin);
        if (exists(at)) to(top + at.row, left + at.column) = tile(at.row + at.column * padded_rows);
      }
    });
  }
};

}  // namespace

template <class Word, class Exec>
void copy_words(const Exec& exec, const Strided<const Word>& from, const Strided<Word>& to) {
  constexpr const char* label = "isokern::core::copy_strided";

  const std::int64_t rows = from.extents[0];
  const auto columns = static_cast<int>(from.extents[1] * from.extents[2]);
  // Only the pixel columns have so short a word.
  if constexpr (sizeof(Word) > 2) {
    constexpr int tile_rows = 32;
    constexpr int tile_columns = 64;
    constexpr int few_columns = 8;
    if (columns > few_columns) {
      using Kernel = CopyTiles<Word, tile_rows, tile_columns>;
      const auto teams =
          static_cast<int>(ceil_div(rows, tile_rows) * ceil_div(columns, tile_columns));
      return launch_teams(
          label, exec,
          {teams, Kernel::threads, scratch_size<Word>(Kernel::padded_rows * tile_columns)},
          Kernel{Table(from), Table(to), rows, columns});
    }
  }
  for_each(label, exec, rows, CopyRows<Word>{Table(from), Table(to), columns});
}

#define ISOKERN_INSTANTIATE_FOR(Word, Exec) \
  template void copy_words<Word>(const Exec&, const Strided<const Word>&, const Strided<Word>&);
#define ISOKERN_INSTANTIATE(Exec)              \
  ISOKERN_INSTANTIATE_FOR(std::uint16_t, Exec) \
  ISOKERN_INSTANTIATE_FOR(std::uint32_t, Exec) ISOKERN_INSTANTIATE_FOR(std::uint64_t, Exec)
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::detail
