// Doublets and tracks against a batch's Truth.

#include <algorithm>
#include <cmath>
#include <isokern/core/detail/floating_point.hpp>
#include <isokern/core/error.hpp>
#include <isokern/pixel/validation.hpp>
#include <tuple>

namespace isokern::pixel {
namespace {

using detail::require;
using detail::require_size;

constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

std::int32_t first_owner(const Truth& truth, std::uint32_t hit) {
  require(hit < truth.layer.size(), "there is no hit ", hit, " among the truth's ",
          truth.layer.size());
  const auto owners = truth.owners_of(hit);
  return owners.empty() ? no_particle : owners.front();
}

void keep_distinct(std::vector<std::int32_t>& particles) {
  std::ranges::sort(particles);
  particles.erase(std::unique(particles.begin(), particles.end()), particles.end());
}

/// For each layer up to `layers`, the selected particles that are first in one of its hits.
std::vector<std::vector<std::int32_t>> particles_by_layer(const Truth& truth, std::size_t event,
                                                          std::size_t layers) {
  std::vector<std::vector<std::int32_t>> found(layers);
  for (auto hit = truth.hit_offsets[event]; hit < truth.hit_offsets[event + 1]; ++hit) {
    const std::int32_t particle = first_owner(truth, hit);
    if (particle == no_particle || truth.layer[hit] >= layers) continue;
    if (truth.particles[particle].counts_for_doublets) found[truth.layer[hit]].push_back(particle);
  }
  for (auto& particles : found) keep_distinct(particles);
  return found;
}

void add_true_doublets(const Truth& truth, std::span<const Doublet> doublets, PairQuality& sum) {
  std::vector<std::int32_t> found;
  for (const auto [inner, outer] : doublets) {
    const std::int32_t particle = first_owner(truth, inner);
    if (particle == no_particle || particle != first_owner(truth, outer)) continue;
    ++sum.true_doublets;
    if (truth.particles[particle].counts_for_doublets) found.push_back(particle);
  }
  keep_distinct(found);
  sum.found += std::ssize(found);
}

/// One particle's hits on a track.
struct Votes {
  std::int32_t particle;
  std::int32_t hits = 0;
  std::int32_t first_in = 0;
};

/// `votes` is room to work in.
TrackMatch match_track(const Truth& truth, std::span<const std::uint32_t> row,
                       std::vector<Votes>& votes) {
  votes.clear();
  const auto hits = row.first(std::ranges::find(row, no_hit) - row.begin());
  for (const std::uint32_t hit : hits) {
    const std::int32_t first = first_owner(truth, hit);
    for (const std::int32_t particle : truth.owners_of(hit)) {
      const auto known = std::ranges::find(votes, particle, &Votes::particle);
      Votes& own = known != votes.end() ? *known : votes.emplace_back(Votes{particle});
      ++own.hits;
      own.first_in += particle == first ? 1 : 0;
    }
  }
  if (votes.empty()) return {};
  const Votes best = std::ranges::max(votes, {}, [](const Votes& own) {
    return std::tuple(own.hits, own.first_in, -own.particle);
  });
  // The quotient rounds as the user's decimal does: 3 of 5 are at least 0.6.
  const double share = best.hits / static_cast<double>(hits.size());
  if (share < truth.match_fraction) return {noise, no_particle, best.hits};
  return {truth.particles[best.particle].id, best.particle, best.hits};
}

void check(const Truth& truth, const TrackList& tracks) {
  require_size("the tracks' event_offsets", tracks.event_offsets.size(),
               truth.event_offsets.size());
  require_size("the tracks' hits", tracks.hits.size(), tracks.fate.size() * tracks.width);
  if (!tracks.fit.empty()) require_size("the tracks' fit", tracks.fit.size(), tracks.fate.size());
}

void check_edges(const char* axis, const std::vector<double>& edges) {
  require(edges.size() >= 2, "the bins of ", axis, " have ", edges.size(),
          " edges, expected 2 or more");
  for (std::size_t k = 1; k < edges.size(); ++k) {
    require(edges[k - 1] < edges[k], "the edges of the bins of ", axis, " must rise, but ",
            edges[k], " follows ", edges[k - 1]);
  }
}

void add_to(Rate& rate, const Rate& more) {
  rate.count += more.count;
  rate.total += more.total;
}

void add_to_bin(std::vector<Rate>& bins, const std::vector<double>& edges, double value,
                const Rate& more) {
  if (!(value >= edges.front() && value < edges.back())) return;
  add_to(bins[std::ranges::upper_bound(edges, value) - edges.begin() - 1], more);
}

/// The lower end of Wilson's interval for `side` -1, and the upper for 1.
double wilson_bound(const Rate& rate, double side) {
  if (rate.total == 0) return unknown;
  const detail::DefaultFloatingPoint mode;
  const auto count = static_cast<double>(rate.count);
  const auto total = static_cast<double>(rate.total);
  return (count + 0.5 + side * std::sqrt(count * (total - count) / total + 0.25)) / (total + 1);
}

}  // namespace

double Rate::value() const {
  const detail::DefaultFloatingPoint mode;
  return total == 0 ? unknown : static_cast<double>(count) / static_cast<double>(total);
}

double Rate::error() const {
  const detail::DefaultFloatingPoint mode;
  return total == 0 ? unknown : std::sqrt(value() * (1 - value()) / static_cast<double>(total));
}

double Rate::low() const { return wilson_bound(*this, -1); }
double Rate::high() const { return wilson_bound(*this, 1); }

double PairQuality::purity() const { return Rate{true_doublets, doublets}.value(); }
double PairQuality::efficiency() const { return Rate{found, particles}.value(); }

void add_pair_quality(std::span<const LayerPair> pairs, std::span<const std::int64_t> pair_offsets,
                      std::span<const Doublet> list, const Truth* truth,
                      std::span<PairQuality> quality) {
  require_size("quality", quality.size(), pairs.size());
  if (pairs.empty()) return;
  require(!pair_offsets.empty() && (pair_offsets.size() - 1) % pairs.size() == 0 &&
              pair_offsets.front() == 0 && std::ranges::is_sorted(pair_offsets),
          "the doublets are not of these ", pairs.size(), " layer pairs");
  const std::size_t events = (pair_offsets.size() - 1) / pairs.size();
  int layers = 0;
  for (const LayerPair& pair : pairs) {
    require(pair.inner >= 0 && pair.outer >= 0, "a layer pair names a negative layer");
    layers = std::max({layers, pair.inner + 1, pair.outer + 1});
  }
  if (truth != nullptr) {
    require(truth->event_offsets.size() == events + 1, "the doublets are of ", events,
            " events, but the truth is of ", truth->events());
    require_size("the list of doublets", list.size(), pair_offsets.back());
  }
  for (std::size_t event = 0; event < events; ++event) {
    const auto offsets = pair_offsets.subspan(event * pairs.size());
    for (std::size_t k = 0; k < pairs.size(); ++k) {
      quality[k].doublets += offsets[k + 1] - offsets[k];
    }
    if (truth == nullptr) continue;
    const auto in_layer = particles_by_layer(*truth, event, layers);
    for (std::size_t k = 0; k < pairs.size(); ++k) {
      add_true_doublets(*truth, list.subspan(offsets[k], offsets[k + 1] - offsets[k]), quality[k]);
      quality[k].particles += std::ranges::count_if(in_layer[pairs[k].inner], [&](auto particle) {
        return std::ranges::binary_search(in_layer[pairs[k].outer], particle);
      });
    }
  }
}

std::vector<TrackMatch> match_tracks(const Truth& truth, const TrackList& tracks) {
  const detail::DefaultFloatingPoint mode;
  check(truth, tracks);
  std::vector<TrackMatch> matches(tracks.fate.size());
  std::vector<Votes> votes;
  for (std::size_t k = 0; k < matches.size(); ++k) {
    matches[k] = match_track(truth, tracks.hits.subspan(k * tracks.width, tracks.width), votes);
  }
  return matches;
}

TrackQuality::TrackQuality(const ValidationOptions& options)
    : pt_edges(options.pt_edges), eta_edges(options.eta_edges) {
  check_edges("pT", pt_edges);
  check_edges("eta", eta_edges);
  for (BinnedRate* binned : {&efficiency, &fakes, &duplicates}) {
    binned->by_pt.resize(pt_edges.size() - 1);
    binned->by_eta.resize(eta_edges.size() - 1);
  }
}

void TrackQuality::add(const Truth& truth, const TrackList& tracks,
                       std::span<const TrackMatch> matches) {
  check(truth, tracks);
  require_size("matches", matches.size(), tracks.fate.size());
  require(std::ranges::count(tracks.fate, Fate::unselected) == 0,
          "rates are of good tracks, but these are unselected; call select_tracks first");
  std::vector<std::int64_t> tracks_of(truth.particles.size());
  for (std::size_t k = 0; k < matches.size(); ++k) {
    if (tracks.fate[k] != Fate::good || matches[k].index == no_particle) continue;
    require(static_cast<std::size_t>(matches[k].index) < tracks_of.size(),
            "the matches are not of this truth");
    ++tracks_of[matches[k].index];
  }

  const auto enter = [&](BinnedRate& rate, double pt, double eta, bool counts) {
    const Rate one{counts ? 1 : 0, 1};
    add_to(rate.all, one);
    add_to_bin(rate.by_pt, pt_edges, pt, one);
    add_to_bin(rate.by_eta, eta_edges, eta, one);
  };
  for (std::size_t k = 0; k < tracks_of.size(); ++k) {
    const SeenParticle& particle = truth.particles[k];
    if (particle.counts_for_tracks) enter(efficiency, particle.pt, particle.eta, tracks_of[k] > 0);
  }
  for (std::size_t k = 0; k < matches.size(); ++k) {
    if (tracks.fate[k] != Fate::good) continue;
    const double pt = tracks.fit.empty() ? unknown : tracks.fit[k].pt;
    const double eta = tracks.fit.empty() ? unknown : tracks.fit[k].eta;
    const bool is_fake = matches[k].index == no_particle;
    enter(fakes, pt, eta, is_fake);
    enter(duplicates, pt, eta, !is_fake && tracks_of[matches[k].index] > 1);
  }
  particles_without_pt += truth.particles_without_pt;
}

TrackQuality& TrackQuality::operator+=(const TrackQuality& other) {
  require(pt_edges == other.pt_edges && eta_edges == other.eta_edges,
          "rates can only be added if their bins are the same");
  std::vector<std::int64_t> counts;
  TrackQuality(other).each_count([&](std::int64_t count) { counts.push_back(count); });
  auto next = counts.begin();
  each_count([&](std::int64_t& count) { count += *next++; });
  return *this;
}

}  // namespace isokern::pixel
