#include <isokern/c/pixel.h>

#include <isokern/runtime/pixel.hpp>
#include <utility>

#include "boundary.hpp"

using namespace isokern;
using c::array;

struct isokern_pixel_chain : c::Handle {  // NOLINT(readability-identifier-naming)
  std::unique_ptr<runtime::PixelChain> stages;
  c::ForEachThread<runtime::PixelResults> results;
  c::ForEachThread<std::vector<std::int64_t>> event_offsets;
};

namespace {

std::uint16_t narrow(std::int32_t value, const char* name) {
  detail::require(std::in_range<std::uint16_t>(value), name, " is ", value,
                  ", expected 0 to 65535");
  return static_cast<std::uint16_t>(value);
}

pixel::Axis to_axis(const isokern_axis& axis) {
  return {narrow(axis.pixels, "pixels"),
          narrow(axis.chip_pixels, "chip_pixels"),
          axis.narrow_ends != 0,
          axis.pitch,
          axis.origin,
          axis.shift,
          axis.charge_width};
}

runtime::PixelSetup to_setup(const isokern_pixel_setup& given) {
  runtime::PixelSetup setup;
  const auto cuts = array(given.min_charge, given.min_charge_count, "min_charge");
  setup.clustering = {
      c::choice(given.duplicates, pixel::DuplicatePolicy::max, "duplicates policy"),
      given.four_connected != 0 ? pixel::Connectivity::four : pixel::Connectivity::eight,
      {cuts.begin(), cuts.end()}};
  for (const isokern_module& sensor : array(given.modules, given.module_count, "modules")) {
    setup.modules.push_back({narrow(sensor.layer, "layer"), to_axis(sensor.rows),
                             to_axis(sensor.cols), sensor.thickness, std::to_array(sensor.centre),
                             std::to_array(sensor.u), std::to_array(sensor.v),
                             std::to_array(sensor.w)});
  }
  if (!setup.modules.empty()) {
    setup.hits = {c::choice(given.position, pixel::Estimator::edge, "position"),
                  std::to_array(given.beam)};
  }
  for (const isokern_layer_pair& pair : array(given.pairs, given.pair_count, "pairs")) {
    setup.pairs.push_back(
        {pair.inner, pair.outer, pair.max_diphi, pair.min_z, pair.max_z, pair.max_dr});
  }
  detail::require(setup.pairs.empty() || given.max_z0 != 0,
                  "max_z0 is 0, which leaves no doublets; set it and min_radius");
  setup.doublets = {given.max_z0, given.min_radius};
  return setup;
}

template <class Columns, class Value>
runtime::PixelColumns<Value> to_columns(std::int64_t events, const Columns& given,
                                        const Value* values) {
  detail::require(events >= 0, "the number of events is ", events);
  const auto offsets = array(given.event_offsets, events + 1, "event_offsets");
  const std::int64_t size = offsets.back();
  return {offsets, array(given.module, size, "module"), array(given.row, size, "row"),
          array(given.col, size, "col"), array(values, size, "charge or particle")};
}

}  // namespace

isokern_status isokern_pixel_chain_create(const char* backend, const isokern_pixel_setup* setup,
                                          isokern_pixel_chain** chain) {
  return c::create(chain, [&](isokern_pixel_chain& made) {
    made.stages = runtime::pixel_chain(c::backend_named(backend),
                                       to_setup(setup != nullptr ? *setup : isokern_pixel_setup{}));
  });
}

isokern_status isokern_pixel_chain_destroy(isokern_pixel_chain* chain) { return c::destroy(chain); }

isokern_status isokern_pixel_chain_run(isokern_pixel_chain* chain, int64_t events,
                                       const isokern_digis* digis, const isokern_links* links,
                                       isokern_pixel_results* results) {
  static_assert(sizeof(isokern_leaders) == sizeof(pixel::Leaders));
  return c::guarded([&] {
    c::non_null(results, "results") = {};
    isokern_pixel_chain& held = c::created(chain, "chain");
    const isokern_digis& given = c::non_null(digis, "digis");
    const runtime::PixelResults& all = held.results.own() = held.stages->run_columns(
        to_columns(events, given, given.charge),
        links != nullptr ? std::optional(to_columns(events, *links, links->particle))
                         : std::nullopt);
    std::vector<std::int64_t>& event_offsets = held.event_offsets.own();
    event_offsets.clear();
    for (std::int64_t event = 0; event <= events; ++event) {
      event_offsets.push_back(all.clusters.first_of(event));
    }
    *results = {.faulty_digi = all.status.digi,
                .keep = all.duplicates.keep.data(),
                .of_digi = all.clusters.of_digi.data(),
                .clusters = std::ssize(all.clusters.module),
                .event_offsets = event_offsets.data(),
                .module = all.clusters.module.data(),
                .size = all.clusters.size.data(),
                .charge = all.clusters.charge.data(),
                .leaders = reinterpret_cast<const isokern_leaders*>(all.association.leaders.data()),
                .hits = std::ssize(all.hits.cluster),
                .hit_cluster = all.hits.cluster.data(),
                .x = all.hits.x.data(),
                .y = all.hits.y.data(),
                .z = all.hits.z.data(),
                .r = all.hits.r.data(),
                .iphi = all.hits.iphi.data(),
                .doublets = std::ssize(all.doublets.list),
                .doublet_hits = reinterpret_cast<const std::uint32_t*>(all.doublets.list.data())};
  });
}
