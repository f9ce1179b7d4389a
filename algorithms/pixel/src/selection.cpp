// Quality cuts, and then two contests: for each doublet, and for each hit. Tracks enter a contest
// in any order, but they are ranked in a total one, so the winner is always the same.

#include <isokern/core/detail/math.hpp>

#include "batch.hpp"
#include "stages.hpp"

namespace isokern::pixel {
namespace detail {
namespace {

ISOKERN_INLINE bool passes(const QualityOptions& cuts, const TrackFit& fit, int hits) {
  const auto& c = cuts.chi2_coefficients;
  const double max_chi2 =
      cuts.chi2_scale * horner(min(fit.pt, cuts.chi2_max_pt), c[0], c[1], c[2], c[3]);
  return fit.chi2 < max_chi2 && abs(fit.z0) < cuts.max_z0 &&
         abs(fit.d0) < (hits == 3 ? cuts.triplet_max_d0 : cuts.max_d0) &&
         fit.pt > (hits == 3 ? cuts.triplet_min_pt : cuts.min_pt);
}

/// What names a hit, whatever its number.
struct HitNames {
  const std::uint32_t* module;
  const std::uint32_t* least_pixel;
  const float* x;
  const float* y;
  const float* z;

  /// Negative if `a` comes first, and 0 if nothing tells the two apart.
  [[nodiscard]] ISOKERN_INLINE int compare(std::uint32_t a, std::uint32_t b) const {
    int order = 0;
    const auto by = [&](const auto* column) {
      if (order == 0 && column[a] != column[b]) order = column[a] < column[b] ? -1 : 1;
    };
    by(module);
    by(least_pixel);
    by(x);
    by(y);
    by(z);
    return order;
  }
};

struct Contests {
  HitNames names;
  int width;
  const std::uint16_t* lengths;
  const std::uint32_t* hits;
  const std::uint32_t* doublets;
  const TrackFit* fits;
  Fate* fates;
  // The leading track plus one. These start as zeros.
  std::uint32_t* leader_of_doublet;
  std::uint32_t* leader_of_hit;

  [[nodiscard]] ISOKERN_INLINE std::uint32_t hit(std::int64_t track, int k) const {
    return hits[track * width + k];
  }
  [[nodiscard]] ISOKERN_INLINE std::uint32_t doublet(std::int64_t track, int k) const {
    return doublets[track * width + k];
  }

  [[nodiscard]] ISOKERN_INLINE bool is_nearer_beam(std::uint32_t a, std::uint32_t b) const {
    if (abs(fits[a].d0) != abs(fits[b].d0)) return abs(fits[a].d0) < abs(fits[b].d0);
    for (int k = 0; k < min(lengths[a], lengths[b]); ++k) {
      if (hit(a, k) == hit(b, k)) continue;
      if (const int order = names.compare(hit(a, k), hit(b, k))) return order < 0;
    }
    return lengths[a] != lengths[b] ? lengths[a] < lengths[b] : a < b;
  }

  /// Tracks of equal length may share a hit, unless they are triplets.
  [[nodiscard]] ISOKERN_INLINE bool takes_hit_from(std::uint32_t a, std::uint32_t b) const {
    return lengths[a] != lengths[b] ? lengths[a] > lengths[b]
                                    : lengths[a] == 3 && a != b && is_nearer_beam(a, b);
  }

  template <class Beats>
  static ISOKERN_INLINE void enter(std::uint32_t* leader, std::uint32_t track, const Beats& beats) {
    for (std::uint32_t expected = 0;;) {
      const std::uint32_t seen = atomic_compare_exchange(leader, expected, track + 1);
      if (seen == expected || !beats(seen - 1)) return;
      expected = seen;
    }
  }
};

struct CutAndContestDoublets : Contests {
  QualityOptions cuts;

  ISOKERN_INLINE void operator()(std::int64_t track) const {
    if (fates[track] == Fate::shorter) return;
    const bool good = passes(cuts, fits[track], lengths[track]);
    fates[track] = good ? Fate::good : Fate::failed;
    if (!good) return;
    for (int k = 0; k + 1 < lengths[track]; ++k) {
      enter(leader_of_doublet + doublet(track, k), track,
            [&](std::uint32_t rival) { return is_nearer_beam(track, rival); });
    }
  }
};

struct ContestHits : Contests {
  ISOKERN_INLINE void operator()(std::int64_t track) const {
    if (fates[track] != Fate::good) return;
    bool won = true;
    for (int k = 0; k + 1 < lengths[track]; ++k) {
      won &= leader_of_doublet[doublet(track, k)] == track + 1;
    }
    if (!won) {
      fates[track] = Fate::shares_doublet;
      return;
    }
    for (int k = 0; k < lengths[track]; ++k) {
      enter(leader_of_hit + hit(track, k), track,
            [&](std::uint32_t rival) { return takes_hit_from(track, rival); });
    }
  }
};

struct MarkHitLosers : Contests {
  ISOKERN_INLINE void operator()(std::int64_t track) const {
    if (fates[track] != Fate::good) return;
    for (int k = 0; k < lengths[track]; ++k) {
      if (takes_hit_from(leader_of_hit[hit(track, k)] - 1, track)) fates[track] = Fate::shares_hit;
    }
  }
};

}  // namespace

template <class Exec>
void queue_selection(Pipeline<Exec>& pipeline, const Hits<Exec>& hits,
                     const Doublets<Exec>& doublets, const QualityOptions& options,
                     Tracks<Exec>& tracks) {
  check_options(options);
  check_doublets_of(hits, doublets);
  check_tracks_of(hits, tracks);
  require(tracks.fit.size() == tracks.length.size(), "select_tracks needs tracks that are fitted");
  auto* leaders = pipeline.template zeros<std::uint32_t>(doublets.list.size() + hits.count());
  const Contests contests{
      {hits.module.data(), hits.least_pixel.data(), hits.x.data(), hits.y.data(), hits.z.data()},
      tracks.width,
      tracks.length.data(),
      tracks.hits.data(),
      tracks.doublets.data(),
      tracks.fit.data(),
      tracks.fate.data(),
      leaders,
      leaders + doublets.list.size()};
  const Length count = pipeline.length(track_list, tracks.count());
  pipeline.for_each("isokern::pixel::select_tracks::doublets", count,
                    CutAndContestDoublets{contests, options});
  pipeline.for_each("isokern::pixel::select_tracks::hits", count, ContestHits{contests});
  pipeline.for_each("isokern::pixel::select_tracks::mark", count, MarkHitLosers{contests});
}

}  // namespace detail

template <class Exec>
void select_tracks(const Exec& exec, const Hits<Exec>& hits, const Doublets<Exec>& doublets,
                   const QualityOptions& options, Tracks<Exec>& tracks,
                   Workspace<Exec>& workspace) {
  const detail::Region region("isokern::pixel::select_tracks");
  detail::Pipeline pipeline(exec, workspace);
  detail::queue_selection(pipeline, hits, doublets, options, tracks);
}

#define ISOKERN_INSTANTIATE(Exec)                                                                  \
  template void detail::queue_selection(Pipeline<Exec>&, const Hits<Exec>&, const Doublets<Exec>&, \
                                        const QualityOptions&, Tracks<Exec>&);                     \
  template void select_tracks(const Exec&, const Hits<Exec>&, const Doublets<Exec>&,               \
                              const QualityOptions&, Tracks<Exec>&, Workspace<Exec>&);
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::pixel
