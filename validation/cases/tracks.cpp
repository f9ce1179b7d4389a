#include "validation/cases/tracks.hpp"

#include <algorithm>

#include "validation/cases/pixel_audit.hpp"
#include "validation/generators/pixel.hpp"

namespace isokern::cases {
namespace {

Digest digest_of_tracks(const runtime::PixelResults& results) {
  Digest digest;
  digest.add(results.hits.sigma_x).add(results.hits.sigma_y).add(results.hits.length);
  digest.add(results.hits.least_pixel).add(results.doublets.pair_offsets);
  for (const auto [inner, outer] : results.connections.list) digest.add(inner).add(outer);
  const runtime::PixelResults::Tracks& tracks = results.tracks;
  digest.add(results.connections.killed)
      .add(tracks.event_offsets)
      .add(tracks.hits)
      .add(tracks.fate);
  for (const pixel::TrackFit& fit : tracks.fit) {
    digest.add(std::array{fit.pt, fit.eta, fit.phi, fit.d0, fit.z0, fit.chi2, fit.var_phi,
                          fit.var_d0, fit.var_qpt, fit.cov_phi_d0, fit.cov_phi_qpt, fit.cov_d0_qpt,
                          fit.var_cot, fit.var_z0, fit.cov_cot_z0});
    digest.add(fit.charge);
  }
  return digest;
}

generators::RawSample raw_collisions(std::uint64_t seed) {
  const generators::BarrelCollisions collisions{.particles = 150, .noisy_pixels = 100};
  return generators::RawEncoder{.masked = 0.01, .errors = 0.01}.encode(
      collisions.draw(2, seed).digis, generators::barrel(), seed);
}

Answer unpack(runtime::Backend backend) {
  const generators::RawSample sample = raw_collisions(4);
  const runtime::PixelResults results = runtime::pixel_chain(backend, setup_for(sample))
                                            ->unpack(runtime::columns_of(sample.raw))
                                            ->fetch();
  const auto& [kind, module, row, col, adc, charge, counts] = results.words;
  return {Digest().add(kind).add(module).add(row).add(col).add(adc).add(charge).add(counts),
          words_agree(sample, results)};
}

Answer raw_to_tracks(runtime::Backend backend) {
  const generators::RawSample sample = raw_collisions(5);
  const runtime::PixelSetup setup = setup_for(sample);
  const runtime::PixelResults results =
      runtime::pixel_chain(backend, setup)->run(sample.raw, nullptr);
  return {digest_of_tracks(results),
          words_agree(sample, results) && audit(setup, sample.digis, nullptr, results).empty()};
}

Answer hits_to_tracks(runtime::Backend backend) {
  const generators::HelixGun gun{
      .particles = 150, .min_pt = 0.3, .overlapping = 0.2, .missed = 0.05, .noise_hits = 500};
  runtime::PixelSetup setup = setup_for(gun);
  setup.doublets.size_cuts.enabled = true;
  track_options(setup).fit.max_hits = 5;
  const runtime::PixelResults results =
      run_hits(*runtime::pixel_chain(backend, setup), gun.draw(3, 6));
  return {digest_of_tracks(results), audit_from_hits(setup, results).empty()};
}

}  // namespace

runtime::PixelSetup barrel_setup(pixel::Estimator estimator) {
  runtime::PixelSetup setup;
  setup.modules = generators::barrel();
  setup.clustering.min_charge = {2000, 4000};
  setup.hits = {.estimator = estimator};
  setup.pairs = generators::barrel_pairs();
  return setup;
}

runtime::PixelSetup setup_for(const generators::RawSample& sample) {
  runtime::PixelSetup setup = barrel_setup(pixel::Estimator::edge);
  setup.cabling = sample.chips;
  setup.gains = sample.gains;
  setup.doublets.size_cuts.enabled = true;
  setup.tracks.emplace();
  return setup;
}

runtime::PixelSetup setup_for(const generators::HelixGun& gun) {
  const auto layers = static_cast<int>(gun.surfaces.size());
  runtime::PixelSetup setup;
  pixel::MeasuredHitOptions& measured = setup.measured.emplace();
  measured = {
      .layers = layers, .barrel_layers = {}, .sigma_x = gun.sigma_x, .sigma_y = gun.sigma_y};
  for (int layer = 0; layer < layers; ++layer) {
    if (gun.surfaces[layer].barrel) measured.barrel_layers.push_back(layer);
  }
  setup.pairs = std::ssize(measured.barrel_layers) < layers
                    ? pixel::cms_phase1_pairs()
                    : generators::neighbouring_pairs(layers);
  setup.tracks.emplace().fit = {.field = gun.field, .material = gun.material};
  return setup;
}

runtime::PixelResults run_hits(const runtime::PixelChain& chain,
                               const generators::HelixEvents& events) {
  using generators::HelixHit;
  const auto column = [&]<class T>(T HelixHit::* member) {
    std::vector<T> values;
    values.reserve(events.hits.size());
    for (const HelixHit& hit : events.hits) values.push_back(hit.*member);
    return values;
  };
  const auto layer = column(&HelixHit::layer);
  const auto x = column(&HelixHit::x);
  const auto y = column(&HelixHit::y);
  const auto z = column(&HelixHit::z);
  const auto module = column(&HelixHit::module);
  const auto length = column(&HelixHit::length);
  runtime::HitColumns columns{events.event_offsets, layer, x, y, z, std::span(module)};
  columns.length = length;
  return chain.run_hits(columns)->fetch();
}

bool words_agree(const generators::RawSample& sample, const runtime::PixelResults& results) {
  const runtime::PixelResults::Words& words = results.words;
  const pixel::DigiTable& sent = sample.digis;
  std::vector<std::uint32_t> counts;
  for (const pixel::FedBlock& block : sample.raw.blocks) {
    counts.resize(counts.size() + pixel::word_kinds);
    const std::span own = std::span(counts).last(pixel::word_kinds);
    for (auto word = block.begin; word < block.end; ++word) {
      ++own[static_cast<int>(sample.kinds[word])];
    }
  }
  return words.kind == sample.kinds && words.module == sent.module && words.row == sent.row &&
         words.col == sent.col && words.charge == sent.charge && words.counts == counts;
}

std::vector<Validation> validations_of_tracks() {
  return {{"unpack", 0x78a9c63dd7b2e680, unpack},
          {"raw-to-tracks", 0xf715221efef8a92d, raw_to_tracks},
          {"hits-to-tracks", 0xe61fc8d762c89619, hits_to_tracks}};
}

}  // namespace isokern::cases
