// The pixel chain, and the batches that it takes.

#include "pixel.hpp"

#include "options.hpp"

namespace isokern::python {
namespace {

using Chain = Resident<runtime::PixelChain>;
using AnyBuffer = nb::ndarray<nb::ro, nb::c_contig>;

AnyBuffer any_buffer(nb::handle object) {
  return object.is_none() ? AnyBuffer() : nb::cast<AnyBuffer>(object, false);
}

template <class T>
std::span<const T> view_as(const AnyBuffer& array) {
  if (!array.is_valid()) return {};
  return {static_cast<const T*>(array.data()), array.nbytes() / sizeof(T)};
}

runtime::ModuleIds module_ids(const AnyBuffer& array) {
  if (array.is_valid() && array.itemsize() == 8) return view_as<std::uint64_t>(array);
  return view_as<std::uint32_t>(array);
}

/// A tuple of event offsets, modules, rows, columns and values.
template <class Value>
class Columns {
 public:
  explicit Columns(nb::handle given)
      : offsets_(buffer<const std::int64_t>(given[0])),
        module_(any_buffer(given[1])),
        row_(buffer<const std::uint16_t>(given[2])),
        col_(buffer<const std::uint16_t>(given[3])),
        value_(buffer<const Value>(given[4])) {}

  [[nodiscard]] runtime::PixelColumns<Value> get() const {
    return {view(offsets_), module_ids(module_), view(row_), view(col_), view(value_)};
  }

 private:
  Buffer<const std::int64_t> offsets_;
  AnyBuffer module_;
  Buffer<const std::uint16_t> row_, col_;
  Buffer<const Value> value_;
};

/// Such a tuple of links, or None.
class Links {
 public:
  explicit Links(nb::handle given) {
    if (!given.is_none()) columns_.emplace(given);
  }

  [[nodiscard]] std::optional<runtime::LinkColumns> get() const {
    return columns_ ? std::optional(columns_->get()) : std::nullopt;
  }

 private:
  std::optional<Columns<std::uint64_t>> columns_;
};

/// A tuple of event offsets, blocks and words.
class Raw {
 public:
  explicit Raw(nb::handle given)
      : offsets_(buffer<const std::int64_t>(given[0])),
        blocks_(buffer<const std::uint32_t>(given[1])),
        words_(any_buffer(given[2])) {}

  [[nodiscard]] runtime::RawColumns get() const {
    return {view(offsets_), records<const pixel::FedBlock>(blocks_),
            view_as<std::uint32_t>(words_)};
  }

 private:
  Buffer<const std::int64_t> offsets_;
  Buffer<const std::uint32_t> blocks_;
  AnyBuffer words_;
};

/// A tuple of the members of HitColumns.
class HitTable {
 public:
  explicit HitTable(nb::handle given) {
    for (std::size_t k = 0; k < arrays_.size(); ++k) arrays_[k] = any_buffer(given[k]);
  }

  [[nodiscard]] runtime::HitColumns get() const {
    const auto& [offsets, layer, x, y, z, ids, sigma_x, sigma_y, length, least_pixel, r, iphi,
                 particle] = arrays_;
    return {view_as<std::int64_t>(offsets),
            view_as<std::uint16_t>(layer),
            view_as<float>(x),
            view_as<float>(y),
            view_as<float>(z),
            module_ids(ids),
            view_as<float>(sigma_x),
            view_as<float>(sigma_y),
            view_as<std::int16_t>(length),
            view_as<std::uint32_t>(least_pixel),
            view_as<float>(r),
            view_as<std::int16_t>(iphi),
            view_as<std::uint64_t>(particle)};
  }

 private:
  std::array<AnyBuffer, 13> arrays_;
};

/// `plan` has the members of the package's class of that name. With `measured_layers`, the chain is
/// for measured hits, in at least so many layers.
std::unique_ptr<Chain> make_chain(runtime::Backend backend, nb::handle plan,
                                  const std::optional<nb::capsule>& lent_geometry,
                                  const std::optional<nb::capsule>& lent_readout,
                                  std::optional<int> measured_layers) {
  const auto given = nb::cast<nb::dict>(plan.attr("options"));
  const auto units_per_cm = nb::cast<double>(plan.attr("units_per_cm"));
  const auto options = options_from<runtime::PixelOptions>(given);
  runtime::PixelSetup setup = options.setup(nb::cast<double>(plan.attr("charge_scale")));
  if (lent_readout) {
    const auto& readout = borrowed<Readout>(*lent_readout);
    setup.modules = readout.cabling.modules;
    setup.cabling = readout.cabling.chips;
    setup.gains = readout.gains;
  }
  if (lent_geometry) {
    const auto& geometry = borrowed<io::Geometry>(*lent_geometry);
    options.add_geometry(setup, geometry.modules, geometry.estimator, units_per_cm);
    setup.module_ids = geometry.ids;
    if (!nb::cast<bool>(plan.attr("with_hits"))) setup.hits.reset();
  }
  setup.pairs = layer_pairs_of(nb::cast<std::vector<Pair>>(plan.attr("pairs")));
  if (measured_layers) {
    options_from<runtime::MeasuredOptions>(given).add_to(setup, options, *measured_layers,
                                                         units_per_cm);
    // The preset has a stricter check, which a list of barrel layers would not cure.
    if (nb::cast<bool>(plan.attr("has_cms_pairs"))) setup.checks_barrel_layers = false;
  }
  setup.doublets.size_cuts = options_from<runtime::SizeCutOptions>(given).cuts();
  if (nb::cast<bool>(plan.attr("with_tracks"))) {
    setup.tracks = options_from<runtime::TrackingOptions>(given).options(units_per_cm);
  }
  return Chain::made_by([&] { return runtime::pixel_chain(backend, setup); });
}

std::unique_ptr<Outputs> run_digis(const Chain& chain, Stream stream, nb::handle digis,
                                   nb::handle links) {
  const Columns<std::uint32_t> fired(digis);
  const Links truth(links);
  return Outputs::made_by([&] { return chain.get().run_columns(fired.get(), truth.get()); },
                          stream);
}

std::unique_ptr<Outputs> run_raw(const Chain& chain, Stream stream, nb::handle events,
                                 nb::handle links) {
  const Raw raw(events);
  const Links truth(links);
  return Outputs::made_by([&] { return chain.get().run_raw(raw.get(), truth.get()); }, stream);
}

std::unique_ptr<Outputs> run_hits(const Chain& chain, Stream stream, nb::handle hits) {
  const HitTable table(hits);
  return Outputs::made_by([&] { return chain.get().run_hits(table.get()); }, stream);
}

std::unique_ptr<Outputs> unpack(const Chain& chain, Stream stream, nb::handle events) {
  const Raw raw(events);
  return Outputs::made_by([&] { return chain.get().unpack(raw.get()); }, stream);
}

std::unique_ptr<Outputs> find_duplicates(const Chain& chain, Stream stream, nb::handle digis) {
  const Columns<std::uint32_t> fired(digis);
  return Outputs::made_by([&] { return chain.get().find_duplicates(fired.get()); }, stream);
}

std::unique_ptr<Outputs> find_hits(const Chain& chain, Stream stream, const Outputs& clustered,
                                   nb::handle digis) {
  const Columns<std::uint32_t> fired(digis);
  return Outputs::made_by([&] { return chain.get().find_hits(clustered.get(), fired.get()); },
                          stream);
}

}  // namespace

void bind_pixel(nb::module_& core, BackendClass& backend) {
  bind_pixel_files(core);
  bind_pixel_outputs(core);
  const nb::object options = core.attr("options");
  options["pixel"] = describe_options<runtime::PixelOptions>();
  options["gains"] = describe_options<runtime::GainOptions>();
  options["measured"] = describe_options<runtime::MeasuredOptions>();
  options["sizes"] = describe_options<runtime::SizeCutOptions>();
  options["tracks"] = describe_options<runtime::TrackingOptions>();
  options["truth"] = describe_options<runtime::TruthOptions>();
  nb::class_<Chain>(core, "Chain")
      .def("run_digis", run_digis, nb::arg().none(), nb::arg(), nb::arg().none())
      .def("run_raw", run_raw, nb::arg().none(), nb::arg(), nb::arg().none())
      .def("run_hits", run_hits, nb::arg().none(), nb::arg())
      .def("find_hits", find_hits, nb::arg().none(), nb::arg(), nb::arg())
      .def("unpack", unpack, nb::arg().none(), nb::arg())
      .def("find_duplicates", find_duplicates, nb::arg().none(), nb::arg());
  backend.def("make_chain", make_chain, nb::arg(), nb::arg().none(), nb::arg().none(),
              nb::arg().none());
}

}  // namespace isokern::python
