#include "io/pixel/geometry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "io/error.hpp"
#include "io/table/table.hpp"

namespace isokern::io {
namespace {

using LayerId = std::pair<std::int64_t, std::int64_t>;

/// The current row of a table, by column name.
class Row {
 public:
  explicit Row(Table& table) : table_(table) {}

  std::size_t column(const std::string& name) {
    const auto [known, is_new] = columns_.try_emplace(name);
    if (is_new) known->second = table_.columns().require({name});
    return known->second;
  }

  double number(const std::string& name) { return table_.number(column(name)); }

  double positive(const std::string& name) {
    const double value = number(name);
    if (value <= 0) fail(name, "must be positive");
    return value;
  }

  std::int64_t integer(const std::string& name, std::int64_t most) {
    const std::int64_t value = table_.integer(column(name));
    if (value < 0 || value > most) fail(name, fmt::format("is not from 0 to {}", most));
    return value;
  }

  /// The columns `before` x `after`, and so for y and z.
  std::array<double, 3> vector(const std::string& before, const std::string& after = "") {
    return {number(before + "x" + after), number(before + "y" + after),
            number(before + "z" + after)};
  }

  [[noreturn]] void fail(const std::string& name, std::string_view complaint) {
    table_.fail(column(name), complaint);
  }

 private:
  Table& table_;
  std::map<std::string, std::size_t> columns_;
};

constexpr std::int64_t largest_id = 0x7fffffff;

/// The table leaves out what all Phase-1 modules share: 2 x 8 chips of 80 x 52 pixels.
pixel::Module cms_module(Row& row) {
  constexpr int barrel_layers = 4;
  const auto layer = static_cast<std::uint16_t>(row.integer("layer", max_layers - 1));
  return {
      .layer = layer,
      .rows = {160, 80, true, 0.01, -0.81, row.number("shift_x"), row.number("charge_width_x")},
      .cols = {416, 52, false, 0.015, -3.24, row.number("shift_y"), row.number("charge_width_y")},
      .thickness = layer < barrel_layers ? 0.0285 : 0.029,
      .centre = row.vector("c"),
      .u = row.vector("u"),
      .v = row.vector("v"),
      .w = row.vector("w")};
}

pixel::Axis trackml_axis(Row& row, const std::string& half_length, const std::string& pitch) {
  pixel::Axis axis{.pitch = row.positive(pitch), .origin = -row.positive(half_length)};
  // A last, partial pixel counts, but not one that is only the file's rounding.
  const double pixels = std::ceil(-2 * axis.origin / axis.pitch - 0.01);
  if (pixels < 1 || pixels > pixel::max_pixels_across) {
    row.fail(pitch, fmt::format("makes {} pixels across the module, expected 1 to {}", pixels,
                                pixel::max_pixels_across));
  }
  axis.pixels = static_cast<std::uint16_t>(pixels);
  return axis;
}

pixel::Module trackml_module(Row& row) {
  return {.rows = trackml_axis(row, "module_maxhu", "pitch_u"),
          .cols = trackml_axis(row, "module_hv", "pitch_v"),
          .thickness = 2 * row.positive("module_t"),
          .centre = row.vector("c"),
          .u = row.vector("rot_", "u"),
          .v = row.vector("rot_", "v"),
          .w = row.vector("rot_", "w")};
}

int layer_of(Row& row, const std::string& side, const Geometry& geometry, bool by_volume) {
  if (!by_volume) return static_cast<int>(row.integer(side, geometry.layers - 1));
  const LayerId id{row.integer(side + "_volume", largest_id), row.integer(side, largest_id)};
  if (const auto layer = place_in(geometry.layer_ids, id)) return static_cast<int>(*layer);
  row.fail(side, fmt::format("is no layer_id of volume {} in {}", id.first, geometry.path));
}

}  // namespace

std::optional<std::uint32_t> Geometry::index_of(std::uint64_t id) const {
  if (id < ids.size() && ids[id] == id) return id;
  return place_in(ids, id);
}

Geometry read_geometry(const std::string& path) {
  Table table(path);
  const bool trackml = table.columns().find({"rot_xu"}).has_value();
  if (!trackml && !table.columns().find({"ux"})) {
    throw InputError(path, "a geometry has CMS's column 'ux' or TrackML's 'rot_xu'; " +
                               table.columns().describe());
  }
  // TrackML's own module_id starts again in each layer.
  const std::size_t id_column = trackml ? table.columns().require({"module"})
                                        : table.columns().require({"module", "module_id", "det"});
  Geometry geometry;
  std::map<std::uint64_t, std::pair<pixel::Module, LayerId>> entries;
  for (Row row(table); table.next();) {
    const auto [entry, is_new] = entries.try_emplace(table.id(id_column));
    if (!is_new) table.fail(id_column, "is listed twice; remove one");
    auto& [module, layer_id] = entry->second;
    module = trackml ? trackml_module(row) : cms_module(row);
    if (!trackml) continue;
    layer_id = {row.integer("volume_id", largest_id), row.integer("layer_id", largest_id)};
    if (place_in(geometry.layer_ids, layer_id)) continue;
    geometry.layer_ids.insert(std::ranges::lower_bound(geometry.layer_ids, layer_id), layer_id);
    if (geometry.layer_ids.size() > max_layers) {
      row.fail("layer_id", fmt::format("is past the limit of {} layers", max_layers));
    }
  }
  if (entries.empty()) throw InputError(path, "it lists no module");

  geometry.path = path;
  geometry.estimator = trackml ? pixel::Estimator::centroid : pixel::Estimator::edge;
  geometry.units_per_cm = trackml ? 10 : 1;
  for (auto& [id, entry] : entries) {
    auto& [module, layer_id] = entry;
    module.layer = place_in(geometry.layer_ids, layer_id).value_or(module.layer);
    geometry.layers = std::max(geometry.layers, module.layer + 1);
    geometry.ids.push_back(id);
    geometry.modules.push_back(module);
  }
  return geometry;
}

std::vector<pixel::LayerPair> read_layer_pairs(const std::string& path, const Geometry& geometry) {
  Table table(path);
  const bool by_volume = table.columns().find({"inner_volume", "outer_volume"}).has_value();
  std::vector<pixel::LayerPair> pairs;
  for (Row row(table); table.next();) {
    const pixel::LayerPair pair{layer_of(row, "inner", geometry, by_volume),
                                layer_of(row, "outer", geometry, by_volume),
                                static_cast<int>(row.integer("max_diphi", largest_id)),
                                row.number("min_z"),
                                row.number("max_z"),
                                row.number("max_dr")};
    if (pair.inner == pair.outer) row.fail("outer", "is the inner layer too");
    if (pair.min_z > pair.max_z) row.fail("min_z", "is above max_z");
    if (pair.max_dr < 0) row.fail("max_dr", "is negative");
    if (pairs.size() == max_layer_pairs) {
      row.fail("inner", fmt::format("is past the limit of {} layer pairs", max_layer_pairs));
    }
    pairs.push_back(pair);
  }
  if (pairs.empty()) throw InputError(path, "it lists no layer pair");
  return pairs;
}

}  // namespace isokern::io
