#pragma once

#include <cstdint>
#include <isokern/core/array.hpp>
#include <isokern/core/workspace.hpp>
#include <isokern/sky/bins.hpp>
#include <isokern/sky/catalogue.hpp>
#include <isokern/sky/pair_totals.hpp>

namespace isokern::sky {

/// The options of `count_pairs` and `total_pairs`.
struct CountOptions {
  /// Counts only share number `share` of `shares`, which cost about the same and sum to the whole.
  std::int64_t share = 0;
  std::int64_t shares = 1;
  /// For `total_pairs` of two catalogues: rows closer than this, in degrees or in the unit of
  /// length, are one point, and make no pair. `same_point_separation` gives the value.
  double same_point = 0;
  /// Has `total_pairs` also sum the separations in each bin, which takes a slower, second pass.
  bool mean_separation = false;
};

/// Sets counts(k) to the number of unordered pairs of distinct rows whose separation is in bin k;
/// of ordered pairs if the bins are oriented. Does not wait for `exec`. Throws InvalidArgument
/// unless `counts` has one entry a bin, and the points are on the sky or in space as the bins are.
template <class Exec>
void count_pairs(const Exec& exec, const Catalogue<Exec>& catalogue, const Bins& bins,
                 const CountOptions& options, const StridedArray<std::int64_t, Exec>& counts,
                 Workspace<Exec>& workspace);

/// The same for every pair of a row of `first` and a row of `second`.
template <class Exec>
void count_pairs(const Exec& exec, const Catalogue<Exec>& first, const Catalogue<Exec>& second,
                 const Bins& bins, const CountOptions& options,
                 const StridedArray<std::int64_t, Exec>& counts, Workspace<Exec>& workspace);

/// As `count_pairs`, with the sums of weights and each patch's part, all in one pass. Waits for
/// `exec`. Throws InvalidArgument if the result would pass `PairTotals::max_entries`.
template <class Exec>
PairTotals total_pairs(const Exec& exec, const Catalogue<Exec>& catalogue, const Bins& bins,
                       const CountOptions& options, Workspace<Exec>& workspace);

/// A point is not paired with itself: two catalogues of the same rows, in any order, count as one,
/// and two that differ only in weights or patches lose the pairs at one position. For those that
/// share only some points, set `options.same_point`.
/// Also throws InvalidArgument if only one of two catalogues, neither empty, has patches, and
/// Mismatch if `same_point` is above 1e-9 and passes the first edge, or a twentieth of a first bin
/// that starts at 0.
template <class Exec>
PairTotals total_pairs(const Exec& exec, const Catalogue<Exec>& first,
                       const Catalogue<Exec>& second, const Bins& bins, const CountOptions& options,
                       Workspace<Exec>& workspace);

/// Values for `CountOptions::same_point`. Each is 0 unless far more positions coincide than chance
/// explains; then 1e-9 degrees, or in space 1e-12 of the coordinates' size, or if they were rounded
/// differently a little more than that moves them.
struct SamePoint {
  /// For a count with randoms, where any pile of close pairs must be one of copies.
  double with_randoms = 0;
  /// For two samples of objects, where a pile may be real. It reaches only as far as a rounding
  /// that the values show.
  double between_samples = 0;
};

/// Judges two catalogues from all their rows. In a periodic box, give the `space()` of the bins, so
/// that an image of a point is that point. Waits for `exec`.
template <class Exec>
SamePoint same_point_separation(const Exec& exec, const Catalogue<Exec>& first,
                                const Catalogue<Exec>& second, Workspace<Exec>& workspace,
                                const Space& space = {});

}  // namespace isokern::sky
