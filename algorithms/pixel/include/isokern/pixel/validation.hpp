#pragma once

// Doublets and tracks against the particles that made them. All is on the host, and nothing here
// needs Kokkos.

#include <cstdint>
#include <isokern/pixel/track_types.hpp>
#include <limits>
#include <optional>
#include <span>
#include <vector>

namespace isokern::pixel {

/// What simulation says of a particle. NaN is unknown.
struct Particle {
  std::uint64_t id = noise;
  double pt = std::numeric_limits<double>::quiet_NaN();
  double eta = std::numeric_limits<double>::quiet_NaN();
};

/// Its eta is unknown if its pT is 0.
Particle particle_with_momentum(std::uint64_t id, double px, double py, double pz);

/// For each event of a batch, its particles in any order. Of several with one id, the first counts.
using ParticleTable = std::vector<std::vector<Particle>>;

/// The particles for which a track's hit counts.
enum class HitOwners {
  all,    ///< Each that has a pixel in its cluster, as in CMS.
  first,  ///< The one with most pixels.
};

/// How tracks are matched to simulated particles, and how the rates are selected and binned.
struct ValidationOptions {
  /// A track belongs to a particle that has at least this share of its hits. In (0, 1].
  double match_fraction = 0.75;
  HitOwners hit_owners = HitOwners::all;

  // The particles of which efficiencies are taken. One of unknown pT passes only a min_pt of 0.
  double min_pt = 0;
  double max_eta = std::numeric_limits<double>::infinity();
  /// The least number of layers in which it has hits. If not set: 3 for tracks, any for doublets.
  std::optional<int> min_layers = std::nullopt;

  /// Rising. A bin holds its lower edge.
  std::vector<double> pt_edges{0.1, 0.2, 0.3, 0.4, 0.5, 0.7, 1, 1.5, 2, 3, 5, 7, 10, 20, 50, 100};
  std::vector<double> eta_edges{-4,  -3.5, -3,  -2.5, -2,  -1.5, -1,  -0.5, 0,
                                0.5, 1,    1.5, 2,    2.5, 3,    3.5, 4};
};

/// A batch's Hits and Association, as far as validation reads them.
struct LabelledHits {
  std::vector<std::uint32_t> event_offsets{0};
  std::span<const std::uint16_t> layer;
  std::span<const float> r;
  std::span<const float> z;
  std::span<const std::uint32_t> cluster;
  std::span<const Leaders> leaders;  ///< For each cluster.
  /// May be empty, which leaves a hit its first particle alone.
  std::span<const std::uint32_t> share_offsets;
  std::span<const Share> shares;
};

/// A particle that has left a hit.
struct SeenParticle {
  std::uint64_t id;
  double pt;  ///< The table's, or NaN.
  /// The table's, or else that of the line in the r-z plane from its hit of least r to that of
  /// greatest r, in another layer; with hits in one layer, of the line from the origin.
  double eta;
  std::int32_t layers;     ///< In which it has hits.
  bool counts_for_tracks;  ///< Whether it passes the selection.
  bool counts_for_doublets;
};

/// Stands for an index into Truth::particles.
inline constexpr std::int32_t no_particle = -1;

/// The particles of one batch, and their hits.
struct Truth {
  double match_fraction = 1;
  /// Event e owns particles [event_offsets[e], event_offsets[e + 1]), in order of id.
  std::vector<std::int32_t> event_offsets{0};
  std::vector<SeenParticle> particles;
  std::int64_t particles_without_pt = 0;  ///< That pass the other cuts for tracks.

  std::vector<std::uint32_t> hit_offsets{0};  ///< Of each event.
  std::vector<std::uint16_t> layer;           ///< Of each hit.
  /// Hit h counts for owners [owner_offsets[h], owner_offsets[h + 1]), the first-ranked first.
  std::vector<std::uint32_t> owner_offsets{0};
  std::vector<std::int32_t> owners;

  [[nodiscard]] std::int64_t events() const { return std::ssize(event_offsets) - 1; }
  [[nodiscard]] std::span<const std::int32_t> owners_of(std::uint32_t hit) const {
    return std::span(owners).subspan(owner_offsets[hit],
                                     owner_offsets[hit + 1] - owner_offsets[hit]);
  }
};

/// Lists the particles that left a hit, and which of them are selected. `particles` may be null.
/// Throws InvalidArgument for an option out of range, lengths that disagree, or a cut on pT without
/// a table.
Truth find_truth(const LabelledHits& hits, const ParticleTable* particles,
                 const ValidationOptions& options);

/// How well one layer pair's cuts do. A hit belongs to the first-ranked particle of its cluster.
struct PairQuality {
  std::int64_t doublets = 0;
  std::int64_t true_doublets = 0;  ///< Both hits belong to one particle, selected or not.
  std::int64_t particles = 0;      ///< Selected, and with a hit in both layers.
  std::int64_t found = 0;          ///< Those of them that have a true doublet.

  /// Each is NaN if there is nothing to divide by.
  [[nodiscard]] double purity() const;
  [[nodiscard]] double efficiency() const;
};

/// Adds a batch's Doublets to `quality`, which has an entry a pair. If `truth` is null, it counts
/// only doublets, and needs no `list`.
void add_pair_quality(std::span<const LayerPair> pairs, std::span<const std::int64_t> pair_offsets,
                      std::span<const Doublet> list, const Truth* truth,
                      std::span<PairQuality> quality);

/// A batch's Tracks, as far as validation reads them.
struct TrackList {
  int width = 0;
  std::span<const std::uint32_t> event_offsets;
  std::span<const std::uint32_t> hits;
  std::span<const Fate> fate;
  std::span<const TrackFit> fit;  ///< May be empty; the tracks then fall in no bin.
};

/// The simulated particle that a track belongs to.
struct TrackMatch {
  std::uint64_t particle = noise;    ///< `noise` for a fake.
  std::int32_t index = no_particle;  ///< Of that in Truth::particles.
  std::int32_t hits = 0;             ///< The most that one particle has on the track, fake or not.

  bool operator==(const TrackMatch&) const = default;
};

/// For each track of any fate, the particle with most of its hits if those are enough. Of two with
/// as many, the one that is first in more of those hits wins, and then the lower id.
std::vector<TrackMatch> match_tracks(const Truth& truth, const TrackList& tracks);

/// So many of so many.
struct Rate {
  std::int64_t count = 0;
  std::int64_t total = 0;

  // Each is NaN if the total is 0.
  [[nodiscard]] double value() const;
  [[nodiscard]] double error() const;  ///< sqrt(value (1 - value) / total).
  /// Wilson's interval of one standard deviation, which has a width even at 0 and at 1.
  [[nodiscard]] double low() const;
  [[nodiscard]] double high() const;

  bool operator==(const Rate&) const = default;
};

/// A rate overall, and in each bin of pT and of eta.
struct BinnedRate {
  Rate all;  ///< Also of those that fall in no bin.
  std::vector<Rate> by_pt;
  std::vector<Rate> by_eta;

  bool operator==(const BinnedRate&) const = default;
};

/// Sums over batches. Only good tracks count.
struct TrackQuality {
  std::vector<double> pt_edges;
  std::vector<double> eta_edges;
  BinnedRate efficiency;  ///< Selected particles that have a track, by their own pT and eta.
  // By the fitted pT and eta, whatever the selection:
  BinnedRate fakes;       ///< Tracks without a particle.
  BinnedRate duplicates;  ///< Tracks whose particle has another track.
  /// The particles that pass the other cuts but have no known pT.
  std::int64_t particles_without_pt = 0;

  /// Throws InvalidArgument unless each axis has two or more edges, which rise.
  explicit TrackQuality(const ValidationOptions& options = {});

  /// `matches` are those of `match_tracks`.
  void add(const Truth& truth, const TrackList& tracks, std::span<const TrackMatch> matches);
  /// Throws InvalidArgument if the bins differ.
  TrackQuality& operator+=(const TrackQuality& other);

  /// Calls `visit` with each std::int64_t, so that they can be summed over ranks.
  void each_count(const auto& visit) {
    const auto both = [&](Rate& rate) {
      visit(rate.count);
      visit(rate.total);
    };
    for (BinnedRate* binned : {&efficiency, &fakes, &duplicates}) {
      both(binned->all);
      for (Rate& rate : binned->by_pt) both(rate);
      for (Rate& rate : binned->by_eta) both(rate);
    }
    visit(particles_without_pt);
  }

  bool operator==(const TrackQuality&) const = default;
};

}  // namespace isokern::pixel
