// The pixel chain's conditions and raw events, from files.

#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>

#include <cmath>

#include "io/pixel/column_names.hpp"
#include "io/pixel/raw.hpp"
#include "options.hpp"
#include "pixel.hpp"

namespace isokern::python {
namespace {

/// The path of a file; or what messages call a table, its rows as text, and its columns' names.
using Input = std::tuple<std::string, std::optional<std::string>, std::vector<std::string>>;

io::OpenFile open(const Input& input) {
  const auto& [path, text, names] = input;
  if (!text) return {path};
  const io::TableOptions written{.separator = ',', .header = io::HeaderRow::none, .names = names};
  return {{path, written}, io::Source(path, *text)};
}

std::vector<Pair> as_tuples(const std::vector<pixel::LayerPair>& pairs) {
  std::vector<Pair> tuples;
  tuples.reserve(pairs.size());
  for (const pixel::LayerPair& pair : pairs) {
    tuples.emplace_back(pair.inner, pair.outer, pair.max_diphi, pair.min_z, pair.max_z,
                        pair.max_dr);
  }
  return tuples;
}

std::vector<Pair> read_layer_pairs(const io::Geometry& geometry, const std::string& path) {
  return as_tuples(io::read_layer_pairs(path, geometry));
}

std::vector<int> layers_of(const io::Geometry& geometry) {
  std::vector<int> layers;
  layers.reserve(geometry.modules.size());
  for (const pixel::Module& sensor : geometry.modules) layers.push_back(sensor.layer);
  return layers;
}

/// For each module, its centre and the length of its diagonal.
nb::object extents_of(const io::Geometry& geometry) {
  std::vector<double> extents;
  for (const pixel::Module& sensor : geometry.modules) {
    const auto across = [](const pixel::Axis& axis) { return axis.pixels * axis.pitch; };
    extents.insert(extents.end(), sensor.centre.begin(), sensor.centre.end());
    extents.push_back(std::hypot(across(sensor.rows), across(sensor.cols)));
  }
  return to_numpy(std::move(extents));
}

/// The geometry's id for what a table calls a module; pixel::invalid_module if CMS marks it so.
std::optional<std::uint64_t> id_of(const io::Geometry& geometry, std::uint64_t module,
                                   std::optional<std::uint64_t> layer,
                                   std::optional<std::uint64_t> volume, bool is_called_module) {
  using Key = io::ModuleKey;
  const Key key{module, layer.value_or(0), volume.value_or(0),
                Key::traits_of(layer.has_value(), volume.has_value(), is_called_module)};
  if (const auto index = geometry.index_of(key)) return geometry.ids[*index];
  return geometry.marks_invalid(key) ? std::optional<std::uint64_t>(pixel::invalid_module)
                                     : std::nullopt;
}

io::Geometry read_geometry(const Input& modules, std::optional<double> units_per_cm,
                           const std::optional<Input>& hit_errors) {
  const detail::DefaultFloatingPoint mode;
  io::Geometry geometry = io::read_geometry(open(modules));
  geometry.state_unit(units_per_cm);
  if (hit_errors) io::read_hit_errors(open(*hit_errors), geometry);
  return geometry;
}

Readout read_readout(const Input& cabling, const std::optional<Input>& gains,
                     const io::Geometry* geometry, const nb::dict& given) {
  const auto options = options_from<runtime::GainOptions>(given);
  const nb::gil_scoped_release released;
  const detail::DefaultFloatingPoint mode;
  Readout readout{io::read_cabling(open(cabling), geometry), std::nullopt};
  if (gains) options.apply_to(readout.gains.emplace(io::read_gains(open(*gains), geometry).table));
  return readout;
}

/// The offsets, the blocks and the words of the next events; None if there are none.
nb::object read_events(io::RawReader& reader, std::int64_t events) {
  pixel::RawTable batch;
  {
    const nb::gil_scoped_release released;
    reader.read(batch, pixel::max_batch_size, events);
  }
  if (batch.events() == 0) return nb::none();
  return nb::make_tuple(to_numpy(std::move(batch.event_offsets)),
                        to_numpy<std::uint32_t>(std::move(batch.blocks)),
                        to_numpy(std::move(batch.words)));
}

}  // namespace

void bind_pixel_files(nb::module_& core) {
  nb::class_<io::Geometry>(core, "Geometry")
      .def_ro("ids", &io::Geometry::ids)
      .def_ro("layer_ids", &io::Geometry::layer_ids)
      .def_ro("units_per_cm", &io::Geometry::units_per_cm)
      .def("is_cms_phase1", &io::Geometry::is_cms_phase1)
      .def("known_field", &io::Geometry::known_field)
      .def("layers", layers_of)
      .def("extents", extents_of)
      .def("id_of", id_of, nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg())
      .def("lend", [](const io::Geometry& geometry) { return nb::capsule(&geometry); })
      .def("read_layer_pairs", read_layer_pairs);
  core.def("read_geometry", read_geometry, nb::arg(), nb::arg().none(), nb::arg().none());
  core.def("cms_phase1_pairs",
           [](double units_per_cm) { return as_tuples(pixel::cms_phase1_pairs(units_per_cm)); });
  core.def("read_beam_spot", [](const std::string& path) { return io::read_beam_spot(path); });

  nb::class_<Readout>(core, "Readout")
      .def("has_layers", [](const Readout& readout) { return !readout.cabling.modules.empty(); })
      .def("lend", [](const Readout& readout) { return nb::capsule(&readout); });
  core.def("read_readout", read_readout, nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg());
  nb::class_<io::RawReader>(core, "RawReader")
      .def(nb::init<std::vector<std::string>>())
      .def("read", read_events)
      .def("at_end", &io::RawReader::at_end);
  core.attr("max_layers") = io::max_layers;
  core.attr("max_feds") = io::max_feds;
  core.attr("max_batch_size") = pixel::max_batch_size;

  core.def("is_no_key", [](const std::string& name) { return io::is_no_key(name); });
  core.attr("pixel_columns") = std::map<std::string, std::vector<std::string_view>>{
      {"x", io::x_names},
      {"y", io::y_names},
      {"z", io::z_names},
      {"event", io::event_names},
      {"run", io::run_names},
      {"module", io::module_names},
      {"row", io::row_names},
      {"col", io::col_names},
      {"charge", io::charge_names},
      {"particle", io::particle_names},
      {"lumi", io::lumi_names},
      {"time", io::time_names},
      {"layer", io::layer_names},
      {"volume", io::volume_names},
      {"global_module", io::global_module_names}};
}

}  // namespace isokern::python
