#include <nanobind/stl/array.h>
#include <nanobind/stl/pair.h>

#include <isokern/runtime/pixel.hpp>

#include "binding.hpp"
#include "io/pixel/geometry.hpp"

namespace isokern::python {
namespace {

template <class Value>
using Columns =
    std::tuple<Buffer<const std::int64_t>, Buffer<const std::uint32_t>, Buffer<const std::uint16_t>,
               Buffer<const std::uint16_t>, Buffer<const Value>>;
using Pair = std::tuple<int, int, int, double, double, double>;

template <class Value>
runtime::PixelColumns<Value> to_columns(const Columns<Value>& columns) {
  const auto& [offsets, modules, row, col, value] = columns;
  return {view(offsets), view(modules), view(row), view(col), view(value)};
}

/// Records go over as bytes, to which the package gives their fields.
nb::dict to_dict(runtime::PixelResults all) {
  nb::dict result;
  result["faulty_digi"] = all.status.digi;
  result["keep"] = to_numpy(std::move(all.duplicates.keep));
  result["repeats"] = to_numpy<std::uint32_t>(std::move(all.duplicates.repeats));
  result["of_digi"] = to_numpy(std::move(all.clusters.of_digi));
  result["module_offsets"] = to_numpy(std::move(all.clusters.module_offsets));
  result["module"] = to_numpy(std::move(all.clusters.module));
  result["size"] = to_numpy(std::move(all.clusters.size));
  result["charge"] = to_numpy(std::move(all.clusters.charge));
  result["box"] = to_numpy<std::uint16_t>(std::move(all.clusters.box));
  result["leaders"] = to_numpy<std::uint8_t>(std::move(all.association.leaders));
  result["shares"] = to_numpy<std::uint8_t>(std::move(all.association.shares));
  result["cluster"] = to_numpy(std::move(all.hits.cluster));
  result["local_x"] = to_numpy(std::move(all.hits.local_x));
  result["local_y"] = to_numpy(std::move(all.hits.local_y));
  result["x"] = to_numpy(std::move(all.hits.x));
  result["y"] = to_numpy(std::move(all.hits.y));
  result["z"] = to_numpy(std::move(all.hits.z));
  result["r"] = to_numpy(std::move(all.hits.r));
  result["iphi"] = to_numpy(std::move(all.hits.iphi));
  result["pair_offsets"] = to_numpy(std::move(all.doublets.pair_offsets));
  result["doublets"] = to_numpy<std::uint32_t>(std::move(all.doublets.list));
  return result;
}

void set_clustering(runtime::PixelSetup& setup, int duplicates, int connectivity,
                    std::vector<std::int64_t> min_charge) {
  setup.clustering = {static_cast<pixel::DuplicatePolicy>(duplicates),
                      static_cast<pixel::Connectivity>(connectivity), std::move(min_charge)};
}

void set_geometry(runtime::PixelSetup& setup, const io::Geometry& geometry, int position,
                  const std::array<double, 3>& beam) {
  setup.modules = geometry.modules;
  setup.hits = {static_cast<pixel::Estimator>(position), beam};
}

void set_pairs(runtime::PixelSetup& setup, const std::vector<Pair>& pairs, double max_z0,
               double min_radius) {
  for (const auto& [inner, outer, max_diphi, min_z, max_z, max_dr] : pairs) {
    setup.pairs.push_back({inner, outer, max_diphi, min_z, max_z, max_dr});
  }
  setup.doublets = {max_z0, min_radius};
}

nb::dict find_duplicates(const runtime::PixelSetup& setup, const std::string& backend,
                         const Columns<std::uint32_t>& digis) {
  return to_dict(without_gil([&] {
    return runtime::pixel_chain(runtime::parse_backend(backend), setup)
        ->find_duplicates(to_columns(digis));
  }));
}

nb::dict run(const runtime::PixelSetup& setup, const std::string& backend,
             const Columns<std::uint32_t>& digis,
             const std::optional<Columns<std::uint64_t>>& links) {
  return to_dict(without_gil([&] {
    return runtime::pixel_chain(runtime::parse_backend(backend), setup)
        ->run_columns(to_columns(digis), links ? std::optional(to_columns(*links)) : std::nullopt);
  }));
}

std::vector<Pair> read_layer_pairs(const io::Geometry& geometry, const std::string& path) {
  std::vector<Pair> pairs;
  for (const pixel::LayerPair& pair : io::read_layer_pairs(path, geometry)) {
    pairs.emplace_back(pair.inner, pair.outer, pair.max_diphi, pair.min_z, pair.max_z, pair.max_dr);
  }
  return pairs;
}

std::vector<int> layers_of(const io::Geometry& geometry) {
  std::vector<int> layers;
  layers.reserve(geometry.modules.size());
  for (const pixel::Module& sensor : geometry.modules) layers.push_back(sensor.layer);
  return layers;
}

}  // namespace

void bind_pixel(nb::module_& core) {
  nb::class_<io::Geometry>(core, "Geometry")
      .def_ro("ids", &io::Geometry::ids)
      .def_ro("units_per_cm", &io::Geometry::units_per_cm)
      .def("position", [](const io::Geometry& geometry) { return int(geometry.estimator); })
      .def("layers", layers_of)
      .def("read_layer_pairs", read_layer_pairs);
  core.def("read_geometry", io::read_geometry, WithoutGil());
  core.attr("max_z0") = pixel::DoubletOptions().max_z0;
  core.attr("min_radius") = pixel::DoubletOptions().min_radius;
  nb::class_<runtime::PixelSetup>(core, "PixelSetup")
      .def(nb::init<>())
      .def("set_clustering", set_clustering)
      .def("set_geometry", set_geometry)
      .def("set_pairs", set_pairs)
      .def("find_duplicates", find_duplicates)
      .def("run", run, nb::arg(), nb::arg(), nb::arg().none());
}

}  // namespace isokern::python
