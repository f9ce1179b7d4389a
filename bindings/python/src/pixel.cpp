

#include <nanobind/stl/map.h>

#include <isokern/runtime/pixel.hpp>

#include "calls.hpp"
#include "io/pixel/column_names.hpp"
#include "io/pixel/geometry.hpp"
#include "options.hpp"

namespace isokern::python {
namespace {

using Chain = Resident<runtime::PixelChain>;
using Outputs = Resident<runtime::PixelOutputs>;
using Pair = std::tuple<int, int, int, double, double, double>;

/// A tuple of event offsets, modules, rows, columns and values.
template <class Value>
class Columns {
 public:
  explicit Columns(nb::handle given)
      : offsets_(buffer<const std::int64_t>(given[0])),
        module_(nb::cast<nb::ndarray<nb::ro, nb::c_contig>>(given[1], false)),
        row_(buffer<const std::uint16_t>(given[2])),
        col_(buffer<const std::uint16_t>(given[3])),
        value_(buffer<const Value>(given[4])) {}

  [[nodiscard]] runtime::PixelColumns<Value> get() const {
    return {view(offsets_), module_.itemsize() == 4 ? ids<std::uint32_t>() : ids<std::uint64_t>(),
            view(row_), view(col_), view(value_)};
  }

 private:
  template <class Id>
  [[nodiscard]] runtime::ModuleIds ids() const {
    return std::span(static_cast<const Id*>(module_.data()), module_.size());
  }

  Buffer<const std::int64_t> offsets_;
  nb::ndarray<nb::ro, nb::c_contig> module_;
  Buffer<const std::uint16_t> row_, col_;
  Buffer<const Value> value_;
};

template <class T>
std::vector<T> copy_of(std::span<const T> values) {
  return {values.begin(), values.end()};
}

/// Records go over as bytes, to which the package gives their fields.
nb::dict to_dict(const runtime::PixelResultsInPlace& all) {
  nb::dict result;
  result["module_ids"] = to_numpy(all.module_ids);
  result["keep"] = to_numpy(copy_of(all.duplicates.keep));
  result["repeats"] = to_numpy<std::uint32_t>(copy_of(all.duplicates.repeats));
  result["of_digi"] = to_numpy(copy_of(all.clusters.of_digi));
  result["module_offsets"] = to_numpy(copy_of(all.clusters.module_offsets));
  result["module"] = to_numpy(copy_of(all.clusters.module));
  result["size"] = to_numpy(copy_of(all.clusters.size));
  result["charge"] = to_numpy(copy_of(all.clusters.charge));
  result["box"] = to_numpy<std::uint16_t>(copy_of(all.clusters.box));
  if (!all.association.offsets.empty()) {
    result["leaders"] = to_numpy<std::uint8_t>(copy_of(all.association.leaders));
    result["shares"] = to_numpy<std::uint8_t>(copy_of(all.association.shares));
  }
  if (all.hits.bin_offsets.empty()) return result;
  result["cluster"] = to_numpy(copy_of(all.hits.cluster));
  result["local_x"] = to_numpy(copy_of(all.hits.local_x));
  result["local_y"] = to_numpy(copy_of(all.hits.local_y));
  result["x"] = to_numpy(copy_of(all.hits.x));
  result["y"] = to_numpy(copy_of(all.hits.y));
  result["z"] = to_numpy(copy_of(all.hits.z));
  result["r"] = to_numpy(copy_of(all.hits.r));
  result["iphi"] = to_numpy(copy_of(all.hits.iphi));
  result["pair_offsets"] = to_numpy(copy_of(all.doublets.pair_offsets));
  result["doublets"] = to_numpy<std::uint32_t>(copy_of(all.doublets.list));
  return result;
}

std::unique_ptr<Chain> make_chain(runtime::Backend backend, const nb::dict& given,
                                  double charge_scale,
                                  const std::optional<nb::capsule>& lent_geometry,
                                  const std::vector<Pair>& pairs) {
  const auto options = options_from<runtime::PixelOptions>(given);
  runtime::PixelSetup setup = options.setup(charge_scale);
  if (lent_geometry) {
    const auto* geometry = static_cast<const io::Geometry*>(lent_geometry->data());
    options.add_geometry(setup, geometry->modules, geometry->estimator, geometry->units_per_cm);
    setup.module_ids = geometry->ids;
  }
  for (const auto& [inner, outer, max_diphi, min_z, max_z, max_dr] : pairs) {
    setup.pairs.push_back({inner, outer, max_diphi, min_z, max_z, max_dr});
  }
  return Chain::made_by([&] { return runtime::pixel_chain(backend, setup); });
}

/// Returns the first faulty digi or -1, and the outputs.
nb::tuple run_chain(const Chain& chain, Stream stream, nb::handle digis, nb::handle links,
                    bool duplicates_alone) {
  const Columns<std::uint32_t> fired(digis);
  std::optional<Columns<std::uint64_t>> truth;
  if (!links.is_none()) truth.emplace(links);
  std::int64_t faulty_digi = -1;
  auto outputs = Outputs::made_by(
      [&] {
        auto found = duplicates_alone
                         ? chain.get().find_duplicates(fired.get())
                         : chain.get().run_columns(
                               fired.get(), truth ? std::optional(truth->get()) : std::nullopt);
        faulty_digi = found->in_place().status.digi;
        return found;
      },
      stream);
  return nb::make_tuple(faulty_digi, std::move(outputs));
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

/// From the file `path`; or, if there is `text`, from that, whose columns are `names`.
io::Geometry read_geometry(const std::string& path, const std::optional<std::string>& text,
                           const std::vector<std::string>& names,
                           std::optional<double> units_per_cm) {
  const detail::DefaultFloatingPoint mode;
  const io::TableOptions written{.separator = ',', .header = io::HeaderRow::none, .names = names};
  io::Table table({path, text ? written : io::TableOptions()},
                  text ? io::Source(path, *text) : io::Source(path));
  io::Geometry geometry = io::read_geometry(table, {"", {}});
  geometry.units_per_cm = units_per_cm.value_or(geometry.units_per_cm);
  return geometry;
}

}  // namespace

void bind_pixel(nb::module_& core, BackendClass& backend) {
  nb::class_<io::Geometry>(core, "Geometry")
      .def_ro("ids", &io::Geometry::ids)
      .def("layers", layers_of)
      .def("id_of", id_of, nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg())
      .def("lend", [](const io::Geometry& geometry) { return nb::capsule(&geometry); })
      .def("read_layer_pairs", read_layer_pairs);
  core.def("read_geometry", read_geometry, nb::arg(), nb::arg().none(), nb::arg(),
           nb::arg().none());
  core.def("is_no_key", [](const std::string& name) { return io::is_no_key(name); });
  core.attr("pixel_columns") = std::map<std::string, std::vector<std::string_view>>{
      {"event", io::event_names},       {"run", io::run_names},
      {"module", io::module_names},     {"row", io::row_names},
      {"col", io::col_names},           {"charge", io::charge_names},
      {"particle", io::particle_names}, {"lumi", io::lumi_names},
      {"time", io::time_names},         {"layer", io::layer_names},
      {"volume", io::volume_names},     {"global_module", io::global_module_names}};
  core.attr("options")["pixel"] = describe_options<runtime::PixelOptions>();
  nb::class_<Chain>(core, "Chain")
      .def("run", run_chain, nb::arg().none(), nb::arg(), nb::arg().none(), nb::arg());
  nb::class_<Outputs>(core, "PixelOutputs").def("fetch", [](const Outputs& outputs) {
    return to_dict(run([&] { return outputs.get().on_host(); }));
  });
  backend.def("make_chain", make_chain, nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
}

}  // namespace isokern::python
