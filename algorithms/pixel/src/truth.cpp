// The particles of a batch, and their selection.

#include <algorithm>
#include <cmath>
#include <isokern/core/detail/floating_point.hpp>
#include <isokern/core/error.hpp>
#include <isokern/core/math.hpp>
#include <isokern/pixel/validation.hpp>

namespace isokern::pixel {
namespace {

using detail::require;
using detail::require_size;

constexpr double unknown = std::numeric_limits<double>::quiet_NaN();
constexpr int usual_layers_for_tracks = 3;

/// Of a direction that goes so far along z, and so far across.
double eta_of(double along, double across) {
  if (!(across > 0)) return unknown;
  const double slope = std::abs(along) / across;
  return std::copysign(math::log(slope + std::sqrt(1 + slope * slope)), along);
}

void check(const LabelledHits& hits, const ParticleTable* particles,
           const ValidationOptions& options) {
  require(options.match_fraction > 0 && options.match_fraction <= 1, "match_fraction is ",
          options.match_fraction, ", expected more than 0 and at most 1");
  require(options.min_pt >= 0, "the particles' least pT is ", options.min_pt,
          ", expected 0 or more");
  require(options.max_eta >= 0, "the particles' greatest |eta| is ", options.max_eta,
          ", expected 0 or more");
  require(options.min_layers.value_or(0) >= 0, "the particles' least number of layers is negative");
  require(options.min_pt == 0 || particles != nullptr,
          "a cut on the particles' pT needs their pT; give a table of particles, or links with pt");

  const std::size_t count = hits.layer.size();
  require(!hits.event_offsets.empty() && hits.event_offsets.front() == 0 &&
              hits.event_offsets.back() == count && std::ranges::is_sorted(hits.event_offsets),
          "the hits' event offsets must rise from 0 to ", count);
  require_size("r", hits.r.size(), count);
  require_size("z", hits.z.size(), count);
  require_size("cluster", hits.cluster.size(), count);
  require(std::ranges::all_of(hits.cluster, [&](auto k) { return k < hits.leaders.size(); }),
          "validation needs each hit's particles; give links, or a particle for each hit");
  if (!hits.share_offsets.empty()) {
    require_size("share_offsets", hits.share_offsets.size(), hits.leaders.size() + 1);
    require(std::ranges::is_sorted(hits.share_offsets) &&
                hits.share_offsets.back() == hits.shares.size(),
            "the shares' offsets must rise to ", hits.shares.size());
  }
  if (particles == nullptr) return;
  require(particles->size() == hits.event_offsets.size() - 1, "the table of particles has ",
          particles->size(), " events, but the hits have ", hits.event_offsets.size() - 1);
}

/// One particle in one hit.
struct Crossing {
  std::uint64_t particle;
  std::uint32_t hit;
  std::uint32_t owner;  ///< Its place in Truth::owners.
};

/// Adds the event's hits to `truth`, with owners that are yet to be numbered.
std::vector<Crossing> add_hits(const LabelledHits& hits, std::size_t event, HitOwners owners,
                               Truth& truth) {
  std::vector<Crossing> crossings;
  for (std::uint32_t hit = hits.event_offsets[event]; hit < hits.event_offsets[event + 1]; ++hit) {
    const auto add = [&](std::uint64_t particle) {
      if (particle == noise) return;
      crossings.push_back({particle, hit, static_cast<std::uint32_t>(truth.owners.size())});
      truth.owners.push_back(no_particle);
    };
    const std::uint32_t cluster = hits.cluster[hit];
    if (owners == HitOwners::first || hits.share_offsets.empty()) {
      add(hits.leaders[cluster].particle1);
    } else {
      for (auto k = hits.share_offsets[cluster]; k < hits.share_offsets[cluster + 1]; ++k) {
        add(hits.shares[k].particle);
      }
    }
    truth.owner_offsets.push_back(static_cast<std::uint32_t>(truth.owners.size()));
  }
  return crossings;
}

/// `own` are one particle's.
std::int32_t count_layers(const LabelledHits& hits, std::span<const Crossing> own) {
  std::vector<std::uint16_t> layers;
  for (const Crossing& crossing : own) layers.push_back(hits.layer[crossing.hit]);
  std::ranges::sort(layers);
  return static_cast<std::int32_t>(std::unique(layers.begin(), layers.end()) - layers.begin());
}

double eta_from_hits(const LabelledHits& hits, std::span<const Crossing> own) {
  const auto place = [&](const Crossing& at) { return std::pair(hits.r[at.hit], hits.z[at.hit]); };
  const std::uint32_t first = std::ranges::min(own, {}, place).hit;
  std::uint32_t last = first;
  for (const Crossing& crossing : own) {
    if (hits.layer[crossing.hit] != hits.layer[first] &&
        place(crossing) > std::pair(hits.r[last], hits.z[last])) {
      last = crossing.hit;
    }
  }
  if (last == first) return eta_of(hits.z[first], hits.r[first]);
  return eta_of(double{hits.z[last]} - hits.z[first], double{hits.r[last]} - hits.r[first]);
}

/// `listed` is in order of id.
SeenParticle seen_particle(const LabelledHits& hits, std::span<const Crossing> own,
                           std::span<const Particle> listed, const ValidationOptions& options) {
  const std::uint64_t id = own.front().particle;
  const auto entry = std::ranges::lower_bound(listed, id, {}, &Particle::id);
  Particle known = entry != listed.end() && entry->id == id ? *entry : Particle{id};
  require(!(known.pt < 0), "particle ", id, " has a pT of ", known.pt, ", expected 0 or more");
  if (std::isnan(known.eta)) known.eta = eta_from_hits(hits, own);
  const std::int32_t layers = count_layers(hits, own);
  const bool passes = (options.min_pt == 0 || known.pt >= options.min_pt) &&
                      (std::isinf(options.max_eta) || std::abs(known.eta) <= options.max_eta);
  return {id,
          known.pt,
          known.eta,
          layers,
          passes && layers >= options.min_layers.value_or(usual_layers_for_tracks),
          passes && layers >= options.min_layers.value_or(0)};
}

bool lacks_only_pt(const SeenParticle& particle, const ValidationOptions& options) {
  return std::isnan(particle.pt) &&
         particle.layers >= options.min_layers.value_or(usual_layers_for_tracks) &&
         (std::isinf(options.max_eta) || std::abs(particle.eta) <= options.max_eta);
}

}  // namespace

Particle particle_with_momentum(std::uint64_t id, double px, double py, double pz) {
  const detail::DefaultFloatingPoint mode;
  const double pt = std::sqrt(px * px + py * py);
  return {id, pt, eta_of(pz, pt)};
}

Truth find_truth(const LabelledHits& hits, const ParticleTable* particles,
                 const ValidationOptions& options) {
  const detail::DefaultFloatingPoint mode;
  check(hits, particles, options);
  Truth truth;
  truth.match_fraction = options.match_fraction;
  truth.hit_offsets = hits.event_offsets;
  truth.layer.assign(hits.layer.begin(), hits.layer.end());
  for (std::size_t event = 0; event + 1 < hits.event_offsets.size(); ++event) {
    std::vector<Particle> listed;
    if (particles != nullptr) listed = (*particles)[event];
    std::ranges::stable_sort(listed, {}, &Particle::id);
    std::vector<Crossing> crossings = add_hits(hits, event, options.hit_owners, truth);
    std::ranges::stable_sort(crossings, {}, &Crossing::particle);
    for (auto begin = crossings.begin(); begin != crossings.end();) {
      const auto end = std::find_if(begin, crossings.end(), [&](const Crossing& crossing) {
        return crossing.particle != begin->particle;
      });
      const std::span<const Crossing> own(begin, end);
      for (const Crossing& crossing : own) {
        truth.owners[crossing.owner] = static_cast<std::int32_t>(truth.particles.size());
      }
      truth.particles.push_back(seen_particle(hits, own, listed, options));
      truth.particles_without_pt += lacks_only_pt(truth.particles.back(), options) ? 1 : 0;
      begin = end;
    }
    truth.event_offsets.push_back(static_cast<std::int32_t>(truth.particles.size()));
  }
  return truth;
}

}  // namespace isokern::pixel
