#include "io/pixel/geometry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <isokern/pixel/cms.hpp>
#include <map>

#include "io/error.hpp"
#include "io/pixel/cells.hpp"
#include "io/pixel/column_names.hpp"
#include "io/pixel/patatrack.hpp"

namespace isokern::io {
namespace {

using Vector = std::array<double, 3>;
using OptionalColumn = std::optional<std::size_t>;

constexpr std::int64_t largest_id = 0x7fffffff;

/// The columns of one direction of the grid: the rows, along x or u, or the columns, along y or v.
class AxisColumns {
 public:
  AxisColumns(Roles& roles, bool of_rows) : of_rows_(of_rows) {
    const auto find = [&](const std::string& role, const std::string& other_name = "") {
      return roles.find(role, {role, other_name.empty() ? role : other_name});
    };
    const std::string count = of_rows ? "rows" : "cols";
    const std::string x = of_rows ? "x" : "y";
    pixels_ = find(count, "n" + count);
    pitch_ = find("pitch_" + x, of_rows ? "pitch_u" : "pitch_v");
    half_length_ = find("half_length_" + x, of_rows ? "module_maxhu" : "module_hv");
    chip_pixels_ = find("chip_" + count);
    narrow_ends_ = find("narrow_ends_" + x);
    origin_ = find("origin_" + x);
    shift_ = find("shift_" + x);
    charge_width_ = find("charge_width_" + x);
    // CMS's table leaves out what all Phase-1 modules share.
    if (!pitch_ && !pixels_ && !half_length_ && shift_ && charge_width_) return;
    if (!pitch_) pitch_ = roles.require("pitch_" + x, {"pitch_" + x});
    if (!pixels_ && !half_length_) pixels_ = roles.require(count, {count});
  }

  [[nodiscard]] bool has_charge_width() const { return charge_width_.has_value(); }

  /// Its size, without the rest.
  [[nodiscard]] pixel::Axis grid(Row& row) const {
    if (!pitch_) return phase_1();
    pixel::Axis axis{.pitch = positive(row, *pitch_)};
    const double half_length = half_length_ ? positive(row, *half_length_) : 0;
    // A last, partial pixel counts, but not one that is only the file's rounding.
    const double pixels =
        pixels_ ? static_cast<double>(between(row, *pixels_, 1, pixel::max_pixels_across))
                : std::ceil(2 * half_length / axis.pitch - 0.01);
    if (pixels < 1 || pixels > pixel::max_pixels_across) {
      row.fail(*pitch_, fmt::format("makes {} pixels across the module, expected 1 to {}", pixels,
                                    pixel::max_pixels_across));
    }
    if (half_length_ && !chip_pixels_ && std::abs(2 * half_length / axis.pitch - pixels) > 1) {
      row.fail(*half_length_, "is not half the length of the module's pixels");
    }
    axis.pixels = static_cast<std::uint16_t>(pixels);
    if (chip_pixels_)
      axis.chip_pixels = static_cast<std::uint16_t>(between(row, *chip_pixels_, 0, axis.pixels));
    if (axis.chip_pixels != 0 && (axis.chip_pixels < 2 || axis.pixels % axis.chip_pixels != 0)) {
      row.fail(chip_pixels_.value_or(0),
               "does not divide the module's pixels into chips of 2 or more");
    }
    axis.narrow_ends = narrow_ends_ && between(row, *narrow_ends_, 0, 1) == 1;
    const int wide =
        axis.chip_pixels == 0 ? 0 : 2 * axis.pixels / axis.chip_pixels - (axis.narrow_ends ? 2 : 0);
    axis.origin = half_length_ ? -half_length : -(pixels + wide) * axis.pitch / 2;
    return axis;
  }

  [[nodiscard]] pixel::Axis phase_1() const { return of_rows_ ? pixel::cms_rows : pixel::cms_cols; }
  [[nodiscard]] bool is_phase_1(const pixel::Axis& axis) const {
    return charge_width_ && !chip_pixels_ && axis.pixels == phase_1().pixels &&
           std::abs(axis.pitch / phase_1().pitch - 1) < 1e-6;
  }

  void complete(Row& row, pixel::Axis& axis) const {
    if (origin_) axis.origin = row.number(*origin_);
    if (shift_) axis.shift = row.number(*shift_);
    if (charge_width_) axis.charge_width = row.number(*charge_width_);
  }

 private:
  bool of_rows_;
  OptionalColumn pixels_, pitch_, half_length_, chip_pixels_, narrow_ends_, origin_, shift_,
      charge_width_;
};

class ModuleColumns {
 public:
  explicit ModuleColumns(Roles& roles) : rows_(roles, true), cols_(roles, false) {
    thickness_ = roles.find("thickness", {"thickness"});
    if (!thickness_) half_thickness_ = roles.find("half_thickness", {"half_thickness", "module_t"});
    const bool has_normal = roles.is_chosen("wx") || roles.columns().find({"wx", "rot_xw"});
    for (const char vector : std::string_view(has_normal ? "cuvw" : "cuv")) {
      for (const char x : {'x', 'y', 'z'}) {
        const std::string role{vector, x};
        vectors_.push_back(roles.require(role, {role, std::string("rot_") + x + vector}));
      }
    }
  }

  [[nodiscard]] bool has_charge_width() const {
    return rows_.has_charge_width() && cols_.has_charge_width();
  }

  [[nodiscard]] pixel::Module read(Row& row, std::int64_t layer) const {
    pixel::Module module{.rows = rows_.grid(row), .cols = cols_.grid(row)};
    if (rows_.is_phase_1(module.rows) && cols_.is_phase_1(module.cols)) {
      constexpr int barrel_layers = 4;
      module.rows = rows_.phase_1();
      module.cols = cols_.phase_1();
      module.thickness = layer < barrel_layers ? 0.0285 : 0.029;
    }
    rows_.complete(row, module.rows);
    cols_.complete(row, module.cols);
    if (thickness_) module.thickness = positive(row, *thickness_);
    if (half_thickness_) module.thickness = 2 * positive(row, *half_thickness_);
    const auto vector = [&](std::size_t k) {
      return Vector{row.number(vectors_[k]), row.number(vectors_[k + 1]),
                    row.number(vectors_[k + 2])};
    };
    module.centre = vector(0);
    const Vector& u = module.u = vector(3);
    const Vector& v = module.v = vector(6);
    module.w = vectors_.size() > 9 ? vector(9)
                                   : Vector{u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2],
                                            u[0] * v[1] - u[1] * v[0]};
    check_axes(row, {u, v, module.w});
    return module;
  }

 private:
  void check_axes(const Row& row, const std::array<Vector, 3>& axes) const {
    const auto skewed = find_skewed_axes(axes, vectors_.size() / 3 - 1);
    if (!skewed) return;
    const auto [a, b] = *skewed;
    row.fail(vectors_[3 * a + 3],
             fmt::format("starts an axis {} that is not {}", "uvw"[a],
                         a == b ? "of length 1" : fmt::format("at right angles to {}", "uvw"[b])));
  }

  AxisColumns rows_;
  AxisColumns cols_;
  OptionalColumn thickness_, half_thickness_;
  std::vector<std::size_t> vectors_;  ///< x, y and z of the centre, u, v and perhaps w.
};

/// The unit of all lengths, which columns may state.
double units_per_cm(const Roles& roles) {
  const Columns& columns = roles.columns();
  const auto stated = [&](std::size_t k) { return stated_unit(columns, k); };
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
  for (Entry& entry : entries) {
    const auto packed = entry.local.packed();
    if (!packed)
      throw InputError(geometry.file.path,
                       "its modules' numbers start again in each layer, and are too high to be "
                       "combined; number them through, in a column 'module'");
    entry.id = *packed;
  }
  std::ranges::sort(entries, {}, &Entry::id);
}

int layer_of(Row& row, std::size_t column, OptionalColumn volume, const Geometry& geometry) {
  if (!volume) return static_cast<int>(between(row, column, 0, geometry.layers - 1));
  const LayerId id{between(row, *volume, 0, largest_id), between(row, column, 0, largest_id)};
  if (const auto layer = place_in(geometry.layer_ids, id)) return static_cast<int>(*layer);
  row.fail(column, fmt::format("is no layer_id of volume {} in {}", id.first, geometry.file.path));
}

}  // namespace

std::optional<std::pair<std::size_t, std::size_t>> find_skewed_axes(
    const std::array<Vector, 3>& axes, std::size_t count) {
  constexpr double rounding = 0.02;  // That of a table with two decimals.
  for (std::size_t a = 0; a < count; ++a) {
    for (std::size_t b = 0; b <= a; ++b) {
      const double product =
          axes[a][0] * axes[b][0] + axes[a][1] * axes[b][1] + axes[a][2] * axes[b][2];
      if (!(std::abs(product - (a == b ? 1 : 0)) <= rounding)) return std::pair(a, b);
    }
  }
  return std::nullopt;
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
  const OptionalColumn volume = roles.find(
      "volume", columns.find({"layer_id"}) || roles.is_chosen("layer") ? volume_names : Aliases{});
  const std::size_t layer =
      volume ? roles.require("layer", layer_names) : roles.require("layer", {"layer", "layer_id"});
  const OptionalColumn local = volume ? roles.find("module_id", {"module_id"}) : std::nullopt;
  const OptionalColumn det_id = roles.find("det_id", {"det_id", "raw_id", "geometry_id"});
  const ModuleColumns shape(roles);

  Geometry geometry;
  geometry.has_own_ids = !volume || columns.key(id) != "moduleid";
  geometry.estimator =
      shape.has_charge_width() ? pixel::Estimator::edge : pixel::Estimator::centroid;
  geometry.units_per_cm = units_per_cm(roles);
  const auto centre = table.columns().find({"cx"});
  geometry.has_trackml_names = table.columns().find({"rot_xu"}).has_value();
  geometry.states_unit =
      geometry.has_trackml_names || (centre && !stated_unit(table.columns(), *centre).empty());
  std::vector<Entry> entries;
  std::map<std::array<std::uint64_t, 3>, bool> seen;
  table.need(roles.taken());
  table.for_each([&](Row& row) {
    const auto its_layer =
        static_cast<std::uint64_t>(between(row, layer, 0, volume ? largest_id : max_layers - 1));
    const auto its_volume =
        static_cast<std::uint64_t>(volume ? between(row, *volume, 0, largest_id) : 0);
    if (!seen.try_emplace({its_volume, its_layer, row.id(id)}).second)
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

std::vector<pixel::LayerPair> read_layer_pairs(const InputFile& file, const Geometry& geometry,
                                               const ColumnChoices& choices) {
  Table table(file);
  Roles roles(table.columns(), choices);
  const auto column = [&](const char* name) { return roles.require(name, {name}); };
  const std::size_t inner = column("inner"), outer = column("outer"),
                    max_diphi = column("max_diphi");
  const std::size_t min_z = column("min_z"), max_z = column("max_z"), max_dr = column("max_dr");
  OptionalColumn inner_volume, outer_volume;
  if (roles.is_chosen("inner_volume") || table.columns().find({"inner_volume", "outer_volume"})) {
    inner_volume = column("inner_volume");
    outer_volume = column("outer_volume");
  }
  require_known_roles(choices, roles.report());
  std::vector<pixel::LayerPair> pairs;
  table.for_each([&](Row& row) {
    const pixel::LayerPair pair{layer_of(row, inner, inner_volume, geometry),
                                layer_of(row, outer, outer_volume, geometry),
                                static_cast<int>(between(row, max_diphi, 0, largest_id)),
                                row.number(min_z),
                                row.number(max_z),
                                row.number(max_dr)};
    if (pair.inner == pair.outer) row.fail(outer, "is the inner layer too");
    if (pair.min_z > pair.max_z) row.fail(min_z, "is above max_z");
    if (pair.max_dr < 0) row.fail(max_dr, "is negative");
    if (pairs.size() == max_layer_pairs)
      row.fail(inner, fmt::format("is past the limit of {} layer pairs", max_layer_pairs));
    pairs.push_back(pair);
  });
  if (pairs.empty()) throw InputError(table.path(), "it lists no layer pair");
  return pairs;
}

}  // namespace isokern::io
