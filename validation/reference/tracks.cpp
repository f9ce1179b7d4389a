#include "validation/reference/tracks.hpp"

#include <algorithm>
#include <cmath>
#include <complex>
#include <map>
#include <tuple>

namespace isokern::reference {
namespace {

using pixel::Fate;
using Real = long double;
using Point = std::complex<Real>;
using Indices = std::vector<std::uint32_t>;
/// For each key, the items that have it.
using Groups = std::map<std::uint32_t, Indices>;

Point transverse(const TrackHit& hit) { return {hit.position[0], hit.position[1]}; }

bool aligned_in_rz(const TrackHit& one, const TrackHit& two, const TrackHit& three,
                   const pixel::ConnectionOptions& options) {
  const Point to_two(Real{two.r} - one.r, Real{two.position[2]} - one.position[2]);
  const Point to_three(Real{three.r} - one.r, Real{three.position[2]} - one.position[2]);
  const Real twice_area = std::abs((std::conj(to_two) * to_three).imag());
  const Real theta = two.barrel_rank >= 0 ? options.theta_barrel : options.theta_disc;
  return options.min_pt * twice_area <= theta * std::abs(to_three) * std::abs(to_three.real());
}

bool comes_from_the_beam(const TrackHit& one, const TrackHit& two, const TrackHit& three,
                         const pixel::ConnectionOptions& options) {
  const Point middle = transverse(two);
  const Point a = transverse(one) - middle;
  const Point b = transverse(three) - middle;
  const Real limit = one.barrel_rank == 0 ? options.max_dca_first : options.max_dca;
  const Real turn = (std::conj(a) * b).imag();
  if (turn == 0) return std::abs((std::conj(b - a) * middle).imag()) < limit * std::abs(b - a);
  const Point to_centre = (std::norm(a) * b - std::norm(b) * a) / Point(0, 2 * turn);
  const Real radius = std::abs(to_centre);
  return 1 / radius <= options.max_curvature &&
         std::abs(std::abs(middle + to_centre) - radius) < limit;
}

/// The square of the length of `first`, and its scalar product with `second`.
std::pair<Real, Real> products(const std::vector<TrackHit>& hits, pixel::Doublet first,
                               pixel::Doublet second) {
  std::pair<Real, Real> sums{0, 0};
  for (int k = 0; k < 3; ++k) {
    const Real v = Real{hits[first.inner].position[k]} - hits[first.outer].position[k];
    const Real w = Real{hits[second.inner].position[k]} - hits[second.outer].position[k];
    sums.first += v * v;
    sums.second += v * w;
  }
  return sums;
}

void extend(Indices& path, const Groups& next, std::vector<Indices>& paths) {
  const auto found = next.find(path.back());
  if (found == next.end()) return paths.push_back(path);
  for (const std::uint32_t doublet : found->second) {
    path.push_back(doublet);
    extend(path, next, paths);
    path.pop_back();
  }
}

/// The ntuplets whose fate is `good` so far, by each of their `parts`.
Groups good_ones_by(Indices Ntuplet::* parts, const std::vector<Ntuplet>& ntuplets,
                    const std::vector<Fate>& fates) {
  Groups groups;
  for (std::uint32_t k = 0; k < ntuplets.size(); ++k) {
    if (fates[k] != Fate::good) continue;
    for (const std::uint32_t part : ntuplets[k].*parts) groups[part].push_back(k);
  }
  return groups;
}

bool passes(const pixel::TrackFit& fit, std::size_t hits, const pixel::QualityOptions& cuts) {
  if (std::isnan(fit.eta) || std::isnan(fit.phi)) return false;
  const Real pt = std::min(fit.pt, cuts.chi2_max_pt);
  Real limit = 0;
  for (int k = 0; k < 4; ++k) limit += cuts.chi2_coefficients[k] * std::pow(pt, k);
  return fit.chi2 < cuts.chi2_scale * limit && std::abs(fit.z0) < cuts.max_z0 &&
         std::abs(fit.d0) < (hits == 3 ? cuts.triplet_max_d0 : cuts.max_d0) &&
         fit.pt > (hits == 3 ? cuts.triplet_min_pt : cuts.min_pt);
}

}  // namespace

bool passes_size_cuts(const TrackHit& inner, const TrackHit& outer, const pixel::SizeCuts& cuts) {
  if (!cuts.enabled || inner.barrel_rank < 0 || inner.length <= 0) return true;
  const bool first = inner.barrel_rank == 0;
  if (first && cuts.exempt_inner_ladders && inner.module / 8 % 2 == 1) return true;
  if (outer.barrel_rank >= 0) {
    return outer.length <= 0 || std::abs(outer.length - inner.length) <=
                                    (first ? cuts.max_difference_first : cuts.max_difference);
  }
  if (first && inner.length < cuts.min_length_first) return false;
  if (inner.barrel_rank == 1 && inner.length < cuts.min_length_second) return false;
  const Real slope = (Real{outer.position[2]} - inner.position[2]) / (Real{outer.r} - inner.r);
  const Real expected = std::floor(cuts.length_per_slope * std::abs(slope) + 0.5L);
  return std::abs(inner.length - expected) <= cuts.max_from_slope;
}

std::vector<pixel::Connection> connect(const std::vector<TrackHit>& hits,
                                       const std::vector<pixel::Doublet>& doublets,
                                       const pixel::ConnectionOptions& options) {
  Groups starting_on;
  for (std::uint32_t k = 0; k < doublets.size(); ++k) starting_on[doublets[k].inner].push_back(k);
  std::vector<pixel::Connection> connections;
  for (std::uint32_t inner = 0; inner < doublets.size(); ++inner) {
    for (const std::uint32_t outer : starting_on[doublets[inner].outer]) {
      const TrackHit& one = hits[doublets[inner].inner];
      const TrackHit& two = hits[doublets[inner].outer];
      const TrackHit& three = hits[doublets[outer].outer];
      if (aligned_in_rz(one, two, three, options) &&
          comes_from_the_beam(one, two, three, options)) {
        connections.push_back({inner, outer});
      }
    }
  }
  return connections;
}

std::vector<std::uint8_t> fishbone(const std::vector<TrackHit>& hits,
                                   const std::vector<pixel::Doublet>& doublets,
                                   const std::vector<pixel::Connection>& connections,
                                   const pixel::FishboneOptions& options) {
  std::vector<bool> connected(doublets.size());
  for (const auto [inner, outer] : connections) connected[inner] = connected[outer] = true;
  Groups ending_on;
  for (std::uint32_t k = 0; k < doublets.size(); ++k) {
    if (connected[k]) ending_on[doublets[k].outer].push_back(k);
  }
  std::vector<std::uint8_t> killed(doublets.size());
  for (const auto& [hit, group] : ending_on) {
    for (const std::uint32_t victim : group) {
      for (const std::uint32_t other : group) {
        const std::uint32_t module = hits[doublets[victim].inner].module;
        if (module == hits[doublets[other].inner].module && module != pixel::invalid_module) {
          continue;
        }
        const auto [own, mixed] = products(hits, doublets[victim], doublets[other]);
        const Real others = products(hits, doublets[other], doublets[victim]).first;
        if (others < own && mixed * mixed >= options.min_cos2 * own * others) killed[victim] = 1;
      }
    }
  }
  return killed;
}

std::vector<Ntuplet> follow_paths(const std::vector<TrackHit>& hits,
                                  const std::vector<pixel::Doublet>& doublets,
                                  const std::vector<pixel::Connection>& connections,
                                  const std::vector<std::uint8_t>& killed,
                                  const pixel::NtupletOptions& options) {
  const auto lives = [&](std::uint32_t doublet) { return killed.empty() || killed[doublet] == 0; };
  Groups next;
  for (const auto [inner, outer] : connections) {
    if (lives(outer)) next[inner].push_back(outer);
  }
  std::vector<Indices> paths;
  for (std::uint32_t k = 0; k < doublets.size(); ++k) {
    if (lives(k) && std::ranges::count(options.start_layers, hits[doublets[k].inner].layer) > 0) {
      Indices path{k};
      extend(path, next, paths);
    }
  }
  std::erase_if(paths,
                [&](const Indices& path) { return std::ssize(path) + 1 < options.min_hits; });
  std::ranges::sort(paths);

  std::vector<std::size_t> longest(doublets.size());
  for (const Indices& path : paths) {
    for (const std::uint32_t k : path) longest[k] = std::max(longest[k], path.size());
  }
  std::vector<Ntuplet> ntuplets;
  for (const Indices& path : paths) {
    Ntuplet ntuplet{path, {doublets[path.front()].inner}};
    for (const std::uint32_t k : path) {
      ntuplet.hits.push_back(doublets[k].outer);
      if (path.size() < longest[k]) ntuplet.fate = Fate::shorter;
    }
    ntuplets.push_back(std::move(ntuplet));
  }
  return ntuplets;
}

std::vector<Fate> select(const std::vector<TrackHit>& hits, const std::vector<Ntuplet>& ntuplets,
                         const std::vector<pixel::TrackFit>& fits,
                         const pixel::QualityOptions& options) {
  const auto rank = [&](std::uint32_t track) {
    std::vector<std::tuple<std::uint32_t, std::uint32_t, std::array<double, 3>>> names;
    for (const std::uint32_t k : ntuplets[track].hits) {
      names.emplace_back(hits[k].module, hits[k].least_pixel, hits[k].position);
    }
    return std::pair(std::abs(fits[track].d0), names);
  };
  const auto length = [&](std::uint32_t track) { return ntuplets[track].hits.size(); };

  std::vector<Fate> fates;
  fates.reserve(ntuplets.size());
  for (std::uint32_t k = 0; k < ntuplets.size(); ++k) {
    fates.push_back(ntuplets[k].fate == Fate::shorter     ? Fate::shorter
                    : passes(fits[k], length(k), options) ? Fate::good
                                                          : Fate::failed);
  }
  for (const auto& [doublet, tracks] : good_ones_by(&Ntuplet::doublets, ntuplets, fates)) {
    const std::uint32_t best = std::ranges::min(tracks, {}, rank);
    for (const std::uint32_t track : tracks) {
      if (track != best) fates[track] = Fate::shares_doublet;
    }
  }
  for (const auto& [hit, tracks] : good_ones_by(&Ntuplet::hits, ntuplets, fates)) {
    const std::size_t longest = length(std::ranges::max(tracks, {}, length));
    const std::uint32_t best = std::ranges::min(tracks, {}, rank);
    for (const std::uint32_t track : tracks) {
      if (longest == 3 ? track != best : length(track) < longest) fates[track] = Fate::shares_hit;
    }
  }
  return fates;
}

}  // namespace isokern::reference
