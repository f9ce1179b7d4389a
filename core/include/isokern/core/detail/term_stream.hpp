#pragma once

// The terms of a WarpTile's product on their way from global memory. They wait in scratch, so more
// are in flight than registers could hold, and the first can start before the tile is loaded.

#include <isokern/core/detail/async_copy.hpp>
#include <isokern/core/detail/intrinsics.hpp>
#include <isokern/core/detail/warp_tile.hpp>

namespace isokern::detail {

/// What a TermStream needs, for a square of `Across` x `Across` tiles with a warp to each.
template <class Real, int Lanes, int Side, int Across = 1>
struct TermStreamScratch {
  static constexpr int batches = 4;
  static constexpr int batch = Across * WarpTile<Real, Lanes, Side>::round;

  /// The padding puts the terms of a round in different banks.
  struct alignas(16) Term {
    Real of_rows[Across * Side];
    Real of_columns[Across * Side];
    Real parameter;
    Real padding[32 / sizeof(Real) - 1];
  };
  Term ring[batches][batch];
};

/// One side of a product in global memory, aligned as Neighbours. Entries after `last` may repeat
/// earlier ones, which spoils only sums that nothing should read.
template <class Real>
struct TermLines {
  const Real* entries;
  int step;  ///< From one term to the next.
  int last;

  /// Of entries i and i + 1 of term k, for an even i.
  [[nodiscard]] ISOKERN_INLINE const Real* address(int k, int i) const {
    return entries + (k * step + min(i, last & ~1));
  }
  [[nodiscard]] ISOKERN_INLINE Neighbours<Real> load(int k, int i) const {
    return Neighbours<Real>::load(address(k, i));
  }
};

/// For a right side that is used as it is stored.
struct AsStored {};

/// Unless `map` is AsStored, R(k, j) is `map(stored, parameter)`, and each term's parameter lies
/// `map.offset` entries after its first.
///
/// All lanes of a warp take part. A square of several tiles takes all threads of the team, which
/// then fetches each term only once.
template <class Team, class Real, int Lanes, int Side, int Across, class Map = AsStored>
class TermStream {
 public:
  using Tile = WarpTile<Real, Lanes, Side>;

  /// Starts on the terms from `begin` up to `end`.
  ISOKERN_INLINE TermStream(const Team& team, TermStreamScratch<Real, Lanes, Side, Across>& scratch,
                            int begin, int end, const TermLines<Real>& left,
                            const TermLines<Real>& right, const Map& map = {})
      : team_(team),
        ring_(scratch.ring[0]),
        begin_(begin),
        end_(end),
        left_step_(left.step),
        right_step_(right.step),
        map_(map) {
    const int k = begin + rank() / pairs;
    ISOKERN_UNROLL
    for (int p = 0; p < pairs_each; ++p) {
      left_[p] = as_base(left.address(k, own_entry(p)));
      right_[p] = as_base(right.address(k, own_entry(p)));
    }
    if constexpr (is_mapped) parameter_ = as_base(right.address(k, 0) + map.offset);
    ISOKERN_NO_UNROLL
    for (int done = 0; done < ahead; done += batch) start(done);
  }

  /// Where this warp's tile is in the square.
  [[nodiscard]] ISOKERN_INLINE int first_row() const { return team_.warp() % Across * Side; }
  [[nodiscard]] ISOKERN_INLINE int first_column() const {
    return team_.warp() / Across % Across * Side;
  }

  /// As WarpTile::add_products, but for any number of terms. A tile of a square takes only those
  /// from `own_begin` on, which is a whole number of tiles past `begin`, or `end` for none.
  ISOKERN_INLINE void add_to(Tile& tile, bool use_tensor_cores, int own_begin = 0) const {
    if (begin_ >= end_) return;
    tile.in_rounds(use_tensor_cores, [&](auto unit) {
      ISOKERN_NO_UNROLL
      for (int done = 0; done < end_ - begin_; done += batch) {
        wait_for_copies<Scratch::batches - 2>();
        Across == 1 ? team_.warp_barrier() : team_.barrier();
        const Term* const terms = slot(done);
        const auto of_rows = [&](int k, int i) {
          return Neighbours<Real>::load(terms[k].of_rows + first_row() + i);
        };
        const auto of_columns = [&](int k, int j) { return mapped(terms[k], first_column() + j); };
        if (Across == 1 || done >= own_begin - begin_) {
          ISOKERN_UNROLL
          for (int k = 0; k < batch; k += Tile::round) tile.add_round(unit, k, of_rows, of_columns);
        }
        start(done + ahead);
      }
    });
  }

 private:
  using Scratch = TermStreamScratch<Real, Lanes, Side, Across>;
  using Term = typename Scratch::Term;
  static constexpr int batch = Scratch::batch;
  static constexpr int ahead = (Scratch::batches - 1) * batch;
  static constexpr bool is_mapped = !std::is_same_v<Map, AsStored>;

  // Neighbouring threads copy neighbouring pairs of entries, and several terms at once if they can.
  static constexpr int threads = Across * Across * Lanes;
  static constexpr int pairs = Across * Side / 2;
  static constexpr int pairs_each = max(pairs / threads, 1);
  static constexpr int terms_at_once = max(threads / pairs, 1);

  [[nodiscard]] ISOKERN_INLINE unsigned rank() const {
    return Across == 1 ? team_.lane() : team_.rank();
  }
  [[nodiscard]] ISOKERN_INLINE int own_entry(int p) const {
    return 2 * (rank() % pairs + p * threads);
  }
  [[nodiscard]] ISOKERN_INLINE Term* slot(unsigned done) const {
    return ring_ + done % (Scratch::batches * batch);
  }

  /// The batch that follows `done` terms. Zeros fill the last one.
  ISOKERN_INLINE void start(int done) const {
    if (done < end_ - begin_) {
      const int own = rank() / pairs;
      ISOKERN_UNROLL
      for (int s = 0; s < batch; s += terms_at_once) {
        Term& term = slot(done)[own + s];
        const bool exists = done + s < end_ - begin_ - own;
        ISOKERN_UNROLL
        for (int p = 0; p < pairs_each; ++p) {
          start_copy<2>(term.of_rows + own_entry(p), left_[p], (done + s) * left_step_, exists);
          start_copy<2>(term.of_columns + own_entry(p), right_[p], (done + s) * right_step_,
                        exists);
        }
        if (is_mapped && own_entry(0) == 0) {
          start_copy<1>(&term.parameter, parameter_, (done + s) * right_step_, exists);
        }
      }
    }
    end_batch_of_copies();
  }

  [[nodiscard]] ISOKERN_INLINE Neighbours<Real> mapped(const Term& term, int j) const {
    const auto stored = Neighbours<Real>::load(term.of_columns + j);
    if constexpr (is_mapped) {
      return {{map_(stored.entry[0], term.parameter), map_(stored.entry[1], term.parameter)}};
    } else {
      return stored;
    }
  }

  const Team& team_;
  Term* ring_;
  int begin_;
  int end_;
  int left_step_;
  int right_step_;
  Map map_;
  // This thread's entries of its first term.
  const Real* left_[pairs_each];
  const Real* right_[pairs_each];
  const Real* parameter_ = nullptr;
};

}  // namespace isokern::detail
