// Matching and rates, on events small enough to work out by hand.

#include <gmock/gmock.h>

#include <cmath>
#include <isokern/core/error.hpp>
#include <isokern/pixel/validation.hpp>

#include "support/refuses.hpp"

namespace isokern::pixel {
namespace {

using testing::ElementsAre;
using Ids = std::vector<std::uint64_t>;
using test::refuses;
using Row = std::vector<std::uint32_t>;

/// Hits and tracks, written down one by one. Layer k is a cylinder of radius k + 1.
class Sample {
 public:
  static constexpr int width = 5;

  /// `particles` are in order of rank.
  std::uint32_t hit(int layer, const Ids& particles, float z = 0) {
    const auto number = static_cast<std::uint32_t>(layer_.size());
    layer_.push_back(layer);
    r_.push_back(static_cast<float>(layer + 1));
    z_.push_back(z);
    cluster_.push_back(number);
    leaders_.push_back({particles.empty() ? noise : particles.front()});
    for (const std::uint64_t particle : particles) shares_.push_back({particle, number, 1});
    share_offsets_.push_back(shares_.size());
    return number;
  }

  /// A new hit in each layer from 0.
  Row hits(const std::vector<Ids>& particles) {
    Row row;
    for (const Ids& own : particles) row.push_back(hit(static_cast<int>(row.size()), own));
    return row;
  }

  Row particle(std::uint64_t id, int layers) { return hits(std::vector<Ids>(layers, {id})); }

  void track(Row row, double pt = 1, double eta = 0, Fate fate = Fate::good) {
    row.resize(width, no_hit);
    rows_.insert(rows_.end(), row.begin(), row.end());
    fate_.push_back(fate);
    fit_.emplace_back().pt = pt;
    fit_.back().eta = eta;
  }

  void end_event() {
    hit_offsets_.push_back(layer_.size());
    track_offsets_.push_back(fate_.size());
  }

  [[nodiscard]] Truth truth(const ValidationOptions& options = {},
                            const ParticleTable* table = nullptr) const {
    return find_truth({hit_offsets_, layer_, r_, z_, cluster_, leaders_, share_offsets_, shares_},
                      table, options);
  }

  [[nodiscard]] TrackList tracks() const { return {width, track_offsets_, rows_, fate_, fit_}; }

  [[nodiscard]] Ids matched(const ValidationOptions& options = {}) const {
    Ids ids;
    for (const auto& match : match_tracks(truth(options), tracks())) ids.push_back(match.particle);
    return ids;
  }

  [[nodiscard]] TrackQuality quality(const ValidationOptions& options,
                                     const ParticleTable* table) const {
    const Truth found = truth(options, table);
    TrackQuality sum(options);
    sum.add(found, tracks(), match_tracks(found, tracks()));
    return sum;
  }

 private:
  Row hit_offsets_{0}, track_offsets_{0}, share_offsets_{0}, cluster_, rows_;
  std::vector<std::uint16_t> layer_;
  std::vector<float> r_, z_;
  std::vector<Leaders> leaders_;
  std::vector<Share> shares_;
  std::vector<Fate> fate_;
  std::vector<TrackFit> fit_;
};

TEST(TrackMatch, NeedsThreeQuartersOfTheHits) {
  Sample sample;
  sample.track(sample.hits({{7}, {7}, {7}}));
  sample.track(sample.hits({{7}, {7}, {8}}));
  sample.track(sample.hits({{7}, {}, {7}, {7}}));
  sample.track(sample.hits({{7}, {7}, {8}, {8}, {8}}));
  sample.track(sample.hits({{9}, {8}, {8}, {8}, {8}}));
  sample.track(sample.hits({{}, {}, {}}));
  sample.end_event();
  EXPECT_THAT(sample.matched(), ElementsAre(7, noise, 7, noise, 8, noise));
  EXPECT_THAT(sample.matched({.match_fraction = 0.6}), ElementsAre(7, 7, 7, 8, 8, noise));
  EXPECT_THAT(sample.matched({.match_fraction = 1}), ElementsAre(7, 0, 0, 0, 0, 0));
  const auto matches = match_tracks(sample.truth(), sample.tracks());
  EXPECT_EQ(matches[3], (TrackMatch{noise, no_particle, 3}));
  EXPECT_EQ(matches[4], (TrackMatch{8, 1, 4}));
}

TEST(TrackMatch, CountsASharedHitForAllItsParticlesOrTheFirst) {
  Sample sample;
  sample.track(sample.hits({{3, 5}, {3, 5}, {5}, {5}}));
  sample.track(sample.hits({{6, 4}, {6, 4}, {4, 6}}));          // First in more hits.
  sample.track(sample.hits({{2, 1}, {2, 1}, {1, 2}, {1, 2}}));  // The lower id.
  sample.end_event();
  EXPECT_THAT(sample.matched(), ElementsAre(5, 6, 1));
  EXPECT_THAT(sample.matched({.hit_owners = HitOwners::first}), ElementsAre(0, 0, 0));
}

TEST(Truth, TakesEtaFromTheTableOrElseFromTheHits) {
  Sample sample;
  // From (r, z) = (1, 10) to (5, 13): cot theta is 3/4, and so eta is ln 2.
  sample.hit(0, {1}, 10);
  sample.hit(2, {1}, 99);
  sample.hit(2, {1}, 98);
  sample.hit(4, {1}, 13);
  // In one layer: from the origin to (3, -4), where eta is -ln 3.
  sample.hit(2, {2}, -4);
  sample.hit(0, {3}, 0);
  sample.end_event();
  const ParticleTable table{{particle_with_momentum(3, 3, -4, 12), {1, 2.5}, {1, 7}, {44, 1}}};
  const auto seen = sample.truth({}, &table).particles;
  ASSERT_EQ(seen.size(), 3);
  EXPECT_DOUBLE_EQ(seen[0].eta, std::log(2));
  EXPECT_EQ(seen[0].pt, 2.5);
  EXPECT_EQ(seen[0].layers, 3);
  EXPECT_DOUBLE_EQ(seen[1].eta, -std::log(3));
  EXPECT_TRUE(std::isnan(seen[1].pt));
  EXPECT_DOUBLE_EQ(seen[2].eta, std::log(5));
  EXPECT_EQ(seen[2].pt, 5);
}

/// Six particles and seven ntuplets, of which six are good.
void add_event(Sample& sample, ParticleTable& table) {
  const Row twice = sample.particle(1, 4);
  sample.track(twice, 0.6, -1);
  sample.track({twice[0], twice[1], twice[3]}, 1.2, -1);
  sample.track(sample.particle(2, 3), 1.5, 0.5);
  sample.track(sample.particle(3, 4), 3, 1, Fate::failed);
  sample.track(sample.particle(4, 4), 50, 2.7);
  sample.particle(5, 2);
  sample.track(sample.particle(6, 4), 1.1, 0);
  sample.track(sample.hits({{}, {}, {2}}), 1, 1.9);
  sample.end_event();
  table.push_back({{1, 0.5, -1}, {2, 1, 0.5}, {3, 3, 1}, {4, 2, 2.5}, {5, 3, 0}});
}

ValidationOptions two_bins() { return {.pt_edges = {0, 1, 10}, .eta_edges = {-2, 0, 2}}; }

TEST(TrackQuality, CountsParticlesFakesAndDuplicatesInBins) {
  Sample sample;
  ParticleTable table;
  add_event(sample, table);
  const TrackQuality quality = sample.quality(two_bins(), &table);
  EXPECT_EQ(quality.efficiency, (BinnedRate{{4, 5}, {{1, 1}, {2, 3}}, {{1, 1}, {2, 3}}}));
  EXPECT_EQ(quality.fakes, (BinnedRate{{1, 6}, {{0, 1}, {1, 4}}, {{0, 2}, {1, 3}}}));
  EXPECT_EQ(quality.duplicates, (BinnedRate{{2, 6}, {{1, 1}, {1, 4}}, {{2, 2}, {0, 3}}}));
  EXPECT_EQ(quality.particles_without_pt, 1);
}

TEST(TrackQuality, SelectsParticlesButNoTracks) {
  Sample sample;
  ParticleTable table;
  add_event(sample, table);
  const auto efficiency = [&](const ValidationOptions& options) {
    const TrackQuality quality = sample.quality(options, &table);
    EXPECT_EQ(quality.fakes.all, (Rate{1, 6}));
    return quality.efficiency.all;
  };
  EXPECT_EQ(efficiency({.min_pt = 1}), (Rate{2, 3}));
  EXPECT_EQ(efficiency({.max_eta = 1}), (Rate{3, 4}));
  EXPECT_EQ(efficiency({.min_layers = 4}), (Rate{3, 4}));
  EXPECT_EQ(efficiency({.min_layers = 0}), (Rate{4, 6}));
  EXPECT_EQ(efficiency({.min_pt = 1, .max_eta = 1, .min_layers = 4}), (Rate{0, 1}));
}

TEST(TrackQuality, KeepsEventsApartAndAddsUp) {
  Sample one, two;
  ParticleTable first, both;
  add_event(one, first);
  add_event(two, both);
  two.end_event();
  both.emplace_back();
  add_event(two, both);
  TrackQuality sum = one.quality(two_bins(), &first);
  TrackQuality doubled = sum;
  sum += sum;
  doubled.each_count([](std::int64_t& count) { count *= 2; });
  EXPECT_EQ(sum.duplicates.all, (Rate{4, 12}));
  EXPECT_TRUE(sum == two.quality(two_bins(), &both));
  EXPECT_TRUE(sum == doubled);
  EXPECT_THAT([&] { sum += TrackQuality(); }, refuses("bins"));
}

TEST(PairQuality, SelectsTheParticlesOfItsEfficiency) {
  Sample sample;
  const Row soft = sample.particle(1, 4), hard = sample.particle(2, 2);
  sample.particle(3, 4);
  const Row hidden = sample.hits({{2, 4}, {4}});
  sample.end_event();
  const ParticleTable table{{{1, 0.5}, {2, 2}, {3, 2}, {4, 2}}};
  const std::vector<LayerPair> pairs{{0, 1, 0, 0, 0, 0}};
  const std::vector<Doublet> list{{soft[0], soft[1]},
                                  {hard[0], hard[1]},
                                  {hidden[0], hard[1]},
                                  {hidden[0], hidden[1]},
                                  {soft[0], hard[1]}};
  const auto counts = [&](const ValidationOptions& options) {
    const Truth truth = sample.truth(options, &table);
    std::vector<PairQuality> quality(1);
    add_pair_quality(pairs, std::vector<std::int64_t>{0, 5}, list, &truth, quality);
    const auto [doublets, true_doublets, particles, found] = quality[0];
    return std::vector{doublets, true_doublets, particles, found};
  };
  EXPECT_THAT(counts({}), ElementsAre(5, 3, 3, 2));
  EXPECT_THAT(counts({.min_pt = 1}), ElementsAre(5, 3, 2, 1));
  EXPECT_THAT(counts({.min_pt = 1, .min_layers = 3}), ElementsAre(5, 3, 1, 0));
}

TEST(Rate, HasBinomialErrors) {
  EXPECT_EQ((Rate{3, 4}).value(), 0.75);
  EXPECT_DOUBLE_EQ((Rate{80, 100}).error(), 0.04);
  // The roots of (count - total p)^2 = total p (1 - p).
  EXPECT_DOUBLE_EQ((Rate{3, 4}).low(), 0.5);
  EXPECT_DOUBLE_EQ((Rate{3, 4}).high(), 0.9);
  EXPECT_DOUBLE_EQ((Rate{9, 9}).low(), 0.9);
  EXPECT_EQ((Rate{9, 9}).high(), 1);
  EXPECT_EQ((Rate{0, 9}).low(), 0);
  for (const double none : {Rate().value(), Rate().error(), Rate().low(), Rate().high()}) {
    EXPECT_TRUE(std::isnan(none));
  }
}

TEST(Truth, NamesABadArgument) {
  Sample sample;
  sample.track({0, 1, 3});
  sample.particle(1, 3);
  sample.end_event();
  const ParticleTable no_events, negative{{{1, -2}}};
  EXPECT_THAT([&] { return sample.truth({.min_pt = 1}); }, refuses("needs their pT"));
  EXPECT_THAT([&] { return sample.truth({.match_fraction = 0}); }, refuses("match_fraction is 0"));
  EXPECT_THAT([&] { return sample.truth({}, &no_events); }, refuses("has 0 events"));
  EXPECT_THAT([&] { return sample.truth({}, &negative); }, refuses("pT of -2"));
  EXPECT_THAT([&] { return sample.matched(); }, refuses("no hit 3"));
  EXPECT_THAT([] { return TrackQuality({.pt_edges = {1, 1}}); }, refuses("must rise"));
}

}  // namespace
}  // namespace isokern::pixel
