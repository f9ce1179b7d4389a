#include <isokern/c/pixel.h>

#include <isokern/runtime/pixel.hpp>
#include <utility>

#include "boundary.hpp"

using namespace isokern;
using c::array;

struct isokern_pixel_chain : c::Handle {  // NOLINT(readability-identifier-naming)
  std::unique_ptr<runtime::PixelChain> stages;
  bool keeps_on_device = false;
  struct Results {
    std::unique_ptr<runtime::PixelOutputs> in_place;

    std::vector<std::int64_t> event_offsets;
  };
  c::ForEachThread<Results> results;
};

namespace {

using pixel::DuplicatePolicy;

static_assert(c::names_all<DuplicatePolicy>({{ISOKERN_DROP_ALL, DuplicatePolicy::drop_all},
                                             {ISOKERN_KEEP_FIRST, DuplicatePolicy::keep_first},
                                             {ISOKERN_KEEP_LAST, DuplicatePolicy::keep_last},
                                             {ISOKERN_SUM, DuplicatePolicy::sum},
                                             {ISOKERN_MAX, DuplicatePolicy::max}}));
static_assert(c::names_all<pixel::Estimator>({{ISOKERN_CENTROID, pixel::Estimator::centroid},
                                              {ISOKERN_EDGE, pixel::Estimator::edge}}));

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
      c::choice<pixel::DuplicatePolicy>(given.duplicates, "duplicates policy"),
      given.four_connected != 0 ? pixel::Connectivity::four : pixel::Connectivity::eight,
      {cuts.begin(), cuts.end()}};
  for (const isokern_module& sensor : array(given.modules, given.module_count, "modules")) {
    setup.modules.push_back({narrow(sensor.layer, "layer"), to_axis(sensor.rows),
                             to_axis(sensor.cols), sensor.thickness, std::to_array(sensor.centre),
                             std::to_array(sensor.u), std::to_array(sensor.v),
                             std::to_array(sensor.w)});
  }
  if (!setup.modules.empty()) {
    setup.hits = {c::choice<pixel::Estimator>(given.position, "position"),
                  std::to_array(given.beam)};
  }
  for (const isokern_layer_pair& pair : array(given.pairs, given.pair_count, "pairs")) {
    setup.pairs.push_back(
        {pair.inner, pair.outer, pair.max_diphi, pair.min_z, pair.max_z, pair.max_dr});
  }
  detail::require(setup.pairs.empty() || given.max_z0 != 0,
                  "max_z0 is 0, which leaves no doublets; set it and min_radius");
  setup.doublets = {given.max_z0, given.min_radius};
  setup.numbers_sparse_ids = false;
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

template <class Entry, class Column>
const Entry* entries_of(const Column& column) {
  return reinterpret_cast<const Entry*>(column.data());
}

isokern_pixel_results point_into(const runtime::PixelResultsInPlace& all,
                                 const std::int64_t* event_offsets) {
  static_assert(sizeof(isokern_leaders) == sizeof(pixel::Leaders) &&
                sizeof(isokern_share) == sizeof(pixel::Share));
  return {.faulty_digi = all.status.digi,
          .keep = all.duplicates.keep.data(),
          .of_digi = all.clusters.of_digi.data(),
          .clusters = std::ssize(all.clusters.module),
          .event_offsets = event_offsets,
          .module = all.clusters.module.data(),
          .size = all.clusters.size.data(),
          .charge = all.clusters.charge.data(),
          .leaders = entries_of<isokern_leaders>(all.association.leaders),
          .hits = std::ssize(all.hits.cluster),
          .hit_cluster = all.hits.cluster.data(),
          .x = all.hits.x.data(),
          .y = all.hits.y.data(),
          .z = all.hits.z.data(),
          .r = all.hits.r.data(),
          .iphi = all.hits.iphi.data(),
          .doublets = std::ssize(all.doublets.list),
          .doublet_hits = entries_of<std::uint32_t>(all.doublets.list),
          .box = entries_of<std::uint16_t>(all.clusters.box),
          .local_x = all.hits.local_x.data(),
          .local_y = all.hits.local_y.data(),
          .share_count = std::ssize(all.association.shares),
          .shares = entries_of<isokern_share>(all.association.shares),
          .pair_offsets = all.doublets.pair_offsets.data(),
          .modules = all.clusters.modules,
          .module_offsets = all.clusters.module_offsets.data(),
          .repeats = entries_of<std::uint32_t>(all.duplicates.repeats)};
}

}  // namespace

isokern_status isokern_pixel_chain_create(const char* backend, const isokern_pixel_setup* setup,
                                          isokern_pixel_chain** chain) {
  return c::create(chain, [&](isokern_pixel_chain& made) {
    made.stages = runtime::pixel_chain(c::backend_named(backend),
                                       to_setup(setup != nullptr ? *setup : isokern_pixel_setup{}));
    made.keeps_on_device = setup != nullptr && setup->keep_on_device != 0;
  });
}

isokern_status isokern_pixel_chain_destroy(isokern_pixel_chain* chain) { return c::destroy(chain); }

isokern_status isokern_pixel_chain_run(isokern_pixel_chain* chain, int64_t events,
                                       const isokern_digis* digis, const isokern_links* links,
                                       isokern_pixel_results* results) {
  return c::guarded([&] {
    c::non_null(results, "results") = {};
    isokern_pixel_chain& held = c::created(chain, "chain");
    const isokern_digis& given = c::non_null(digis, "digis");
    isokern_pixel_chain::Results& own = held.results.own();
    own.in_place.reset();
    own.in_place = held.stages->run_columns(
        to_columns(events, given, given.charge),
        links != nullptr ? std::optional(to_columns(events, *links, links->particle))
                         : std::nullopt);
    if (held.keeps_on_device) {
      *results = point_into(own.in_place->in_place(), nullptr);
      return;
    }
    own.event_offsets.resize(events + 1);
    const runtime::PixelResultsInPlace all = own.in_place->on_host();
    for (std::int64_t event = 0; event <= events; ++event) {
      own.event_offsets[event] = all.clusters.first_of(event);
    }
    *results = point_into(all, own.event_offsets.data());
  });
}
