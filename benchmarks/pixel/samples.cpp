#include "pixel/samples.hpp"

#include <algorithm>
#include <isokern/core/detail/random.hpp>
#include <tuple>

#include "io/pixel/events.hpp"
#include "support/harness.hpp"
#include "validation/generators/pixel.hpp"
#include "validation/reference/pixel.hpp"

namespace isokern::bench {
namespace {

constexpr const char* digi_file = "tracks/cms_ttbar_digis_from_raw.csv.gz";
constexpr const char* module_file = "pixel/cms_modules.csv.gz";
constexpr int module_rows = 160;
constexpr int module_cols = 416;

PixelSample repeat(const PixelSample& few, int events) {
  PixelSample many{few.setup, {}, {}};
  const pixel::DigiTable& digis = few.digis;
  const pixel::LinkTable& links = few.links;
  for (int copy = 0; copy < events; ++copy) {
    const std::int64_t event = copy % digis.events();
    for (auto k = digis.event_offsets[event]; k < digis.event_offsets[event + 1]; ++k) {
      many.digis.add(digis.module[k], digis.row[k], digis.col[k], digis.charge[k]);
    }
    for (auto k = links.event_offsets[event]; k < links.event_offsets[event + 1]; ++k) {
      many.links.add(links.module[k], links.row[k], links.col[k], links.particle[k]);
    }
    many.digis.end_event();
    many.links.end_event();
  }
  return many;
}

runtime::PixelSetup whole_chain(std::vector<pixel::Module> modules,
                                std::vector<pixel::LayerPair> pairs) {
  runtime::PixelSetup setup;
  setup.modules = std::move(modules);
  setup.clustering.min_charge = {2000, 4000};
  setup.hits = {.estimator = pixel::Estimator::edge};
  setup.pairs = std::move(pairs);
  return setup;
}

pixel::LinkTable invent_links(const std::vector<reference::Digi>& digis,
                              const std::vector<pixel::Module>& modules) {
  const std::vector<std::int32_t> clusters = reference::flood_fill(digis, modules, {}).of_digi;
  std::vector<std::tuple<std::uint32_t, int, int, std::uint64_t>> links;
  for (std::size_t k = 0; k < digis.size(); ++k) {
    const auto [module, row, col, charge] = digis[k];
    const std::uint64_t particle = 2 * std::uint64_t(clusters[k]) + 1;
    links.emplace_back(module, row, col, particle);
    if (detail::uniform(1, 1, k) < 0.1) links.emplace_back(module, row, col, particle + 1);
  }
  std::ranges::sort(links);
  pixel::LinkTable table;
  for (const auto& [module, row, col, particle] : links) table.add(module, row, col, particle);
  table.end_event();
  return table;
}

}  // namespace

bool has_cms_event() {
  return std::filesystem::exists(data_path(digi_file)) &&
         std::filesystem::exists(data_path(module_file));
}

pixel::DigiTable cms_digis() {
  const io::Geometry geometry = io::read_geometry(data_path(module_file).string());
  io::PixelEvents file({{data_path(digi_file).string()}}, &geometry);
  io::PixelBatch batch;
  file.load(file.next(1), false, batch);
  return batch.digis;
}

runtime::PixelSetup cms_setup(std::vector<pixel::Module> modules) {
  runtime::PixelSetup setup = whole_chain(std::move(modules), pixel::cms_phase1_pairs());
  setup.hits = {pixel::Estimator::edge, {0, 0, 0.00005}};
  return setup;
}

PixelSample cms_events(int events) {
  const pixel::DigiTable read = cms_digis();
  PixelSample one;
  one.setup = cms_setup(io::read_geometry(data_path(module_file).string()).modules);
  std::vector<reference::Digi> distinct;
  for (std::int64_t k = 0; k < read.size(); ++k) {
    distinct.push_back({read.module[k], read.row[k], read.col[k], read.charge[k]});
    for (int copies = detail::uniform(1, 0, k) < 0.001 ? 2 : 1; copies > 0; --copies) {
      one.digis.add(read.module[k], read.row[k], read.col[k], read.charge[k]);
    }
  }
  one.digis.end_event();
  one.links = invent_links(distinct, one.setup.modules);
  return repeat(one, events);
}

PixelSample simulated_events(int events) {
  const generators::PixelEvents drawn = generators::BarrelCollisions{}.draw(std::min(events, 8), 1);
  return repeat(
      {whole_chain(generators::barrel(), generators::barrel_pairs()), drawn.digis, drawn.links},
      events);
}

PixelSample with_full_module(PixelSample sample) {
  constexpr int side = 60;
  const pixel::DigiTable plain = std::exchange(sample.digis, {});
  const std::uint32_t full = plain.module.front();
  for (int k = 0; k < side * side; ++k) sample.digis.add(full, k % side, k / side, 10'000);
  for (std::int64_t event = 0; event < plain.events(); ++event) {
    for (auto k = plain.event_offsets[event]; k < plain.event_offsets[event + 1]; ++k) {
      if (event == 0 && plain.module[k] == full) continue;
      sample.digis.add(plain.module[k], plain.row[k], plain.col[k], plain.charge[k]);
    }
    sample.digis.end_event();
  }
  return sample;
}

PixelSample even_modules(int modules, int occupancy) {
  PixelSample sample;
  pixel::Module sensor;
  sensor.rows.pixels = module_rows;
  sensor.cols.pixels = module_cols;
  sample.setup.modules.assign(modules, sensor);
  for (int k = 0; k < modules * occupancy; ++k) {
    const auto pixel = static_cast<int>(detail::uniform(2, 0, k) * module_rows * module_cols);
    sample.digis.add(k / occupancy, pixel % module_rows, pixel / module_rows, 10'000);
  }
  sample.digis.end_event();
  sample.links.end_event();
  return sample;
}

}  // namespace isokern::bench
