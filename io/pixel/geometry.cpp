#include "io/pixel/geometry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <isokern/pixel/cms.hpp>
#include <set>

#include "io/error.hpp"
#include "io/pixel/cells.hpp"
#include "io/pixel/column_names.hpp"
#include "io/pixel/module_columns.hpp"
#include "io/pixel/patatrack.hpp"

namespace isokern::io {
namespace {

/// The unit of all lengths, which columns may state.
double units_per_cm(const Roles& roles) {
  const Columns& columns = roles.columns();
  const auto stated = [&](std::size_t k) { return columns.unit_text(k); };
  const auto centre = columns.find({"cx"});
  const std::string unit = centre && !stated(*centre).empty() ? stated(*centre)
                           : columns.find({"rot_xu"})         ? "mm"
                                                              : "cm";
  for (const std::size_t column : roles.taken()) {
    const std::string own = stated(column);
    if (!own.ends_with('m') || (own == unit && (own == "cm" || own == "mm"))) continue;
    throw InputError(columns.path(),
                     fmt::format("column {} is in {}; give all lengths in cm, or all in mm",
                                 columns.name(column), own));
  }
  return unit == "mm" ? 10 : 1;
}

struct Entry {
  std::uint64_t id;
  ModuleKey local;
  std::optional<std::uint64_t> det_id;
  pixel::Module module;
};

/// Gives the modules their ids, and returns them in that order.
void number_modules(std::vector<Entry>& entries, Geometry& geometry) {
  std::ranges::sort(entries, {}, &Entry::id);
  geometry.has_own_ids &= std::ranges::adjacent_find(entries, {}, &Entry::id) == entries.end();
  if (geometry.has_own_ids) return;
  for (Entry& entry : entries) entry.id = packed_id(entry.local, geometry.file.path);
  std::ranges::sort(entries, {}, &Entry::id);
}

}  // namespace

std::uint64_t packed_id(const ModuleKey& key, const std::string& path) {
  if (const auto packed = key.packed()) return *packed;
  throw InputError(path,
                   "its modules' numbers start again in each layer, and are too high to be "
                   "combined; number them through, in a column 'module'");
}

std::optional<std::uint32_t> Geometry::index_of(const ModuleKey& key) const {
  const auto in = [](const auto& places,
                     std::optional<std::uint64_t> id) -> std::optional<std::uint32_t> {
    const auto found = id ? places.find(*id) : places.end();
    return found == places.end() ? std::nullopt : std::optional(found->second);
  };
  const bool has_volumes = !layer_ids.empty();
  const bool is_local = (key.traits & ModuleKey::has_layer) != 0 &&
                        has_volumes == ((key.traits & ModuleKey::has_volume) != 0);
  const bool is_preferred =
      !has_own_ids || (has_volumes && (key.traits & ModuleKey::is_called_module) == 0);
  if (is_local && is_preferred && !by_packed_id.empty()) return in(by_packed_id, key.packed());
  const auto index = place_in(ids, key.module);
  if (index && (has_own_ids || (key.traits & ModuleKey::has_layer) == 0)) return index;
  return in(by_det_id, key.module);
}

bool Geometry::marks_invalid(const ModuleKey& key) const {
  return (key.module == 9999 || key.module == 65534) && estimator == pixel::Estimator::edge &&
         !index_of(key);
}

Geometry read_geometry(Table& table, const ColumnChoices& choices) {
  const Columns& columns = table.columns();
  Roles roles(columns, choices);
  if (!roles.is_chosen("ux") && !columns.find({"ux", "rot_xu"})) {
    throw InputError(table.path(), "a geometry has CMS's column 'ux' or TrackML's 'rot_xu'; " +
                                       columns.describe());
  }
  const std::size_t id = roles.require("module", module_names);
  const std::optional<std::size_t> volume = roles.find(
      "volume", columns.find({"layer_id"}) || roles.is_chosen("layer") ? volume_names : Aliases{});
  const std::size_t layer =
      volume ? roles.require("layer", layer_names) : roles.require("layer", {"layer", "layer_id"});
  const std::optional<std::size_t> local =
      volume ? roles.find("module_id", {"module_id"}) : std::nullopt;
  const std::optional<std::size_t> det_id =
      roles.find("det_id", {"det_id", "raw_id", "geometry_id"});
  const ModuleColumns shape(roles);

  Geometry geometry;
  geometry.has_own_ids = !volume || columns.key(id) != "moduleid";
  geometry.estimator =
      shape.has_charge_width() ? pixel::Estimator::edge : pixel::Estimator::centroid;
  geometry.units_per_cm = units_per_cm(roles);
  const auto centre = table.columns().find({"cx"});
  geometry.has_trackml_names = table.columns().find({"rot_xu"}).has_value();
  geometry.states_unit =
      geometry.has_trackml_names || (centre && !table.columns().unit_text(*centre).empty());
  std::vector<Entry> entries;
  std::set<std::array<std::uint64_t, 3>> seen;
  table.need(roles.taken());
  table.for_each([&](Row& row) {
    const auto its_layer =
        static_cast<std::uint64_t>(between(row, layer, 0, volume ? largest_id : max_layers - 1));
    const auto its_volume =
        static_cast<std::uint64_t>(volume ? between(row, *volume, 0, largest_id) : 0);
    if (!seen.insert({its_volume, its_layer, row.id(id)}).second)
      row.fail(id, "is listed twice; remove one");
    entries.push_back({row.id(id),
                       {row.id(local.value_or(id)), its_layer, its_volume},
                       det_id ? std::optional(row.id(*det_id)) : std::nullopt,
                       shape.read(row, static_cast<std::int64_t>(its_layer))});
    const LayerId layer_id(its_volume, its_layer);
    if (!volume || place_in(geometry.layer_ids, layer_id)) return;
    geometry.layer_ids.insert(std::ranges::lower_bound(geometry.layer_ids, layer_id), layer_id);
    if (geometry.layer_ids.size() > max_layers)
      row.fail(layer, fmt::format("is past the limit of {} layers", max_layers));
  });
  geometry.file = table.report(roles);
  require_known_roles(choices, geometry.file);
  if (entries.empty()) throw InputError(table.path(), "it lists no module");

  number_modules(entries, geometry);
  for (auto& [its_id, key, its_det_id, module] : entries) {
    const auto index = static_cast<std::uint32_t>(geometry.ids.size());
    module.layer = place_in(geometry.layer_ids, LayerId(key.volume, key.layer)).value_or(key.layer);
    geometry.layers = std::max(geometry.layers, module.layer + 1);
    geometry.ids.push_back(its_id);
    geometry.modules.push_back(module);
    const auto packed = key.packed();
    const bool is_new = !packed || geometry.by_packed_id.try_emplace(*packed, index).second;
    if (!is_new || (its_det_id && !geometry.by_det_id.try_emplace(*its_det_id, index).second)) {
      throw InputError(
          table.path(),
          fmt::format("module {} has the {} of another; correct it, or give --ignore-column",
                      its_id, is_new ? "det_id" : "module_id"));
    }
  }
  return geometry;
}

Geometry read_geometry(OpenFile input, const ColumnChoices& choices) {
  if (input.is_binary()) return read_cpe_fast(std::move(input.source));
  Table table(input.file, std::move(input.source));
  return read_geometry(table, choices);
}

void Geometry::state_unit(std::optional<double> given_per_cm) {
  if (!given_per_cm) return;
  // Only cpefast.bin comes with its hit errors.
  if (has_hit_errors && *given_per_cm != 1)
    throw InputError(file.path, "it is in cm; give no other unit");
  units_per_cm = *given_per_cm;
  states_unit = true;
}

std::optional<double> Geometry::known_field() const {
  constexpr std::array trackml_volumes{7, 8, 9, 12, 13, 14, 16, 17, 18};
  const bool has_trackml_volumes =
      !layer_ids.empty() && std::ranges::all_of(layer_ids, [&](const LayerId& id) {
        return std::ranges::count(trackml_volumes, id.first) != 0;
      });
  return has_trackml_names || has_trackml_volumes ? std::optional(2.0) : std::nullopt;
}

bool Geometry::is_cms_phase1() const {
  return layers == 10 && std::ranges::all_of(modules, [](const pixel::Module& module) {
           return module.rows.pixels == pixel::cms_rows.pixels &&
                  module.cols.pixels == pixel::cms_cols.pixels;
         });
}

}  // namespace isokern::io
