#include "pixel/raw_samples.hpp"

#include <algorithm>
#include <span>

#include "io/pixel/conditions.hpp"
#include "io/pixel/raw.hpp"
#include "pixel/samples.hpp"
#include "validation/cases/tracks.hpp"
#include "validation/data.hpp"
#include "validation/generators/pixel.hpp"

namespace isokern::bench {
namespace {

using generators::RawSample;
using pixel::WordKind;

constexpr int varieties = 8;

/// Appends an event of `from` to `to`, without its blocks [gap, gap + missing).
void append(const RawSample& from, std::int64_t event, RawSample& to, int gap = 0,
            int missing = 0) {
  int place = -1;
  for (const pixel::FedBlock& block : from.raw.blocks) {
    if (block.event != event) continue;
    ++place;
    if (place >= gap && place < gap + missing) continue;
    to.raw.add(block.fed, std::span(from.raw.words).subspan(block.begin, block.end - block.begin));
    const pixel::DigiTable& digis = from.digis;
    for (auto k = block.begin; k < block.end; ++k) {
      to.kinds.push_back(from.kinds[k]);
      to.digis.add(digis.module[k], digis.row[k], digis.col[k], digis.charge[k]);
    }
  }
  to.raw.end_event();
  to.digis.end_event();
}

RawBatches repeat(RawBatches few, int events) {
  const RawSample& from = few.batches[0];
  RawSample many;
  for (int copy = 0; copy < events; ++copy) append(from, copy % from.raw.events(), many);
  return {std::move(few.setup), {std::move(many)}};
}

/// The words of CMS's event stand for Patatrack's digis, in their order.
RawBatches read_cms_event() {
  const auto file = [](const char* name) { return io::OpenFile(data_path(name).string()); };
  io::Geometry geometry = io::read_geometry(data_path("pixel/cms_modules.csv.gz").string());
  io::read_hit_errors(file("tracks/cms_hit_sigmas.csv.gz"), geometry);
  RawBatches one{cms_setup(geometry.modules), {RawSample()}};
  one.setup.cabling = io::read_cabling(file("tracks/cms_cabling.csv.gz"), &geometry).chips;
  one.setup.gains = io::read_gains(file("tracks/cms_ttbar_gains.csv.gz"), &geometry).table;
  one.setup.doublets.size_cuts.enabled = true;
  one.setup.tracks.emplace();

  RawSample& sample = one.batches[0];
  io::RawReader({data_path("tracks/cms_ttbar_raw.bin").string()}).read(sample.raw, 1);
  const pixel::DigiTable digis = cms_digis();
  std::size_t next = 0;
  for (const pixel::FedBlock& block : sample.raw.blocks) {
    for (auto k = block.begin; k < block.end; ++k) {
      const bool is_frame = k < block.begin + 2 || k + 2 >= block.end;
      if (is_frame || sample.raw.words[k] == 0) {
        sample.kinds.push_back(is_frame ? WordKind::frame : WordKind::filler);
        sample.digis.add(pixel::invalid_module, 0, 0, 0);
        continue;
      }
      sample.kinds.push_back(WordKind::digi);
      sample.digis.add(digis.module.at(next), digis.row[next], digis.col[next], digis.charge[next]);
      ++next;
    }
  }
  sample.digis.end_event();
  return one;
}

RawBatches simulate(int events) {
  RawSample sample = generators::RawEncoder().encode(
      generators::BarrelCollisions{}.draw(events, 1).digis, generators::barrel(), 1);
  runtime::PixelSetup setup = cases::setup_for(sample);
  return {std::move(setup), {std::move(sample)}};
}

}  // namespace

RawBatches cms_raw_events(int events) { return repeat(read_cms_event(), events); }

RawBatches varied_cms_raw_events() {
  const RawBatches one = read_cms_event();
  RawBatches varied{one.setup, std::vector<RawSample>(varieties)};
  for (int k = 0; k < varieties; ++k)
    append(one.batches[0], 0, varied.batches[k], 13 * k, (5 * k + 3) % varieties);
  return varied;
}

RawBatches simulated_raw_events(int events) {
  return repeat(simulate(std::min(events, varieties)), events);
}

RawBatches varied_simulated_raw_events() {
  const RawBatches all = simulate(varieties);
  RawBatches varied{all.setup, std::vector<RawSample>(varieties)};
  for (int k = 0; k < varieties; ++k) append(all.batches[0], k, varied.batches[k]);
  return varied;
}

}  // namespace isokern::bench
