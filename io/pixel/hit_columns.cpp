#include "io/pixel/hit_columns.hpp"

#include <fmt/format.h>

#include <cfloat>
#include <cmath>
#include <numbers>

#include "io/error.hpp"
#include "io/pixel/cells.hpp"
#include "io/pixel/column_names.hpp"

namespace isokern::io {

bool holds_hits(const Columns& columns, const ColumnChoices& choices) {
  const auto has = [&](const char* role, Aliases names) {
    const auto chosen = choices.of(role);
    return chosen.empty() ? columns.find(names).has_value() : chosen.front() != "none";
  };
  return has("x", x_names) && has("y", y_names) && has("z", z_names) &&
         !(has("row", row_names) && has("col", col_names)) && !has("channel", channel_names);
}

double units_per_cm_of_hits(const Columns& columns, const ColumnChoices& choices) {
  const std::size_t x = Roles(columns, choices).require("x", x_names);
  if (!columns.unit_text(x).empty()) return columns.unit_text(x) == "mm" ? 10 : 1;
  return columns.find({"volume_id"}) ? 10 : 1;
}

HitColumns::HitColumns(Roles& roles, const Geometry* geometry, double units_per_cm)
    : geometry_(geometry) {
  const Columns& columns = roles.columns();
  const auto length_in = [&](OptionalColumn column) {
    return Length{column, column ? length_scale(columns, *column, units_per_cm) : 1};
  };
  x_ = length_in(roles.require("x", x_names));
  y_ = length_in(roles.require("y", y_names));
  z_ = length_in(roles.require("z", z_names));
  module_ = roles.find("module", module_names);
  layer_ = roles.find("layer", layer_names);
  volume_ = roles.find("volume", layer_ ? volume_names : Aliases{});
  if (!layer_ && !(module_ && geometry != nullptr)) {
    throw InputError(columns.path(),
                     fmt::format("a hit needs a layer, or a module and --geometry; {}; choose one "
                                 "with --layer-column or --module-column",
                                 columns.describe()));
  }
  const bool is_local = !module_ || !is_among(columns.key(*module_), global_module_names);
  traits_ = ModuleKey::traits_of(is_local && layer_, is_local && volume_,
                                 module_ && columns.key(*module_) == "module");
  sigma_x_ = length_in(roles.find("sigma-x", {"sigma_x"}));
  sigma_y_ = length_in(roles.find("sigma-y", {"sigma_y"}));
  least_row_ = roles.find("least-row", {"least_row"});
  least_col_ = roles.find("least-col", {"least_col"});
  for (const auto& [one, other] :
       {std::pair(sigma_x_.column, sigma_y_.column), std::pair(least_row_, least_col_)}) {
    if (one.has_value() == other.has_value()) continue;
    throw InputError(columns.path(),
                     fmt::format("column {0} has no partner for the other axis; add that, or give "
                                 "--ignore-column '{0}'",
                                 columns.name(one.value_or(other.value_or(0)))));
  }
  length_ = roles.find("length", {"length", "ysize8"});
  r_ = length_in(roles.find("r", {"r", "rg"}));
  iphi_ = roles.find("iphi", {"iphi"});
  id_ = roles.find("hit", {"hit_id"});
  particle_ = roles.find("particle", particle_names);
  if (particle_) pt_ = roles.find("pt", {"pt"});
}

HitFields HitColumns::fields() const {
  return {module_.has_value(), volume_.has_value(),    sigma_x_.column.has_value(),
          length_.has_value(), least_row_.has_value(), r_.column.has_value(),
          iphi_.has_value(),   id_.has_value(),        particle_.has_value()};
}

std::vector<std::size_t> HitColumns::needed(const Roles& roles) const {
  std::vector<std::size_t> columns = roles.taken();
  std::erase_if(columns, [&](std::size_t column) { return column == pt_; });
  return columns;
}

float HitColumns::value_of(Row& row, const Length& length) {
  const double value = row.number(length.column.value_or(0)) * length.scale;
  if (std::abs(value) > FLT_MAX)
    row.fail(length.column.value_or(0), "is outside the range of float32");
  return static_cast<float>(value);
}

/// Both replace what would be computed, so one of another meaning must not pass.
void HitColumns::read_r_and_iphi(Row& row, HitRow& hit) const {
  if (r_.column) {
    hit.r = value_of(row, r_);
    if (!(std::abs(hit.r - std::hypot(hit.x, hit.y)) <= 0.01F * hit.r))
      row.fail(*r_.column, "is not the root of x^2 + y^2; give --r-column none");
  }
  if (!iphi_) return;
  hit.iphi = static_cast<std::int16_t>(between(row, *iphi_, INT16_MIN, INT16_MAX));
  const double turns = hit.iphi / 65536.0 - std::atan2(hit.y, hit.x) / (2 * std::numbers::pi);
  if (std::abs(std::remainder(turns, 1)) > 0.001)
    row.fail(*iphi_, "is not phi x 32768 / pi; give --iphi-column none");
}

HitRow HitColumns::values_of(Row& row) const {
  HitRow hit{};
  hit.x = value_of(row, x_);
  hit.y = value_of(row, y_);
  hit.z = value_of(row, z_);
  read_r_and_iphi(row, hit);
  if (sigma_x_.column && sigma_y_.column) {
    hit.sigma_x = positive_float(row, *sigma_x_.column, sigma_x_.scale);
    hit.sigma_y = positive_float(row, *sigma_y_.column, sigma_y_.scale);
  }
  if (length_) hit.length = static_cast<std::int16_t>(between(row, *length_, -1023, 1023));
  if (least_row_ && least_col_) {
    hit.least_pixel = static_cast<std::uint32_t>(between(row, *least_row_, 0, UINT16_MAX) << 16 |
                                                 between(row, *least_col_, 0, UINT16_MAX));
  }
  if (id_) hit.id = row.id(*id_);
  if (particle_) hit.particle = row.id(*particle_);
  if (pt_ && !row.is_missing(*pt_)) hit.pt = row.number(*pt_);
  return hit;
}

std::uint32_t HitColumns::module_in_geometry(Row& row, const ModuleKey& key) const {
  auto place = geometry_->index_of(key);
  // Beside the layer's number, the program's own tables have the id of the whole detector.
  if (!place && !volume_) place = geometry_->index_of({key.module});
  if (!place) {
    row.fail(
        module_.value_or(0),
        fmt::format("is a module that {} does not list{}", geometry_->file.path,
                    volume_ ? fmt::format(" (volume {}, layer {})", key.volume, key.layer) : ""));
  }
  const std::size_t layer = geometry_->modules[*place].layer;
  const auto& ids = geometry_->layer_ids;
  if (layer_ && key.layer != layer &&
      (ids.empty() || std::cmp_not_equal(key.layer, ids[layer].second))) {
    row.fail(*layer_, fmt::format("is not the layer of module {} in {}; correct one of them, or "
                                  "give --layer-column none",
                                  key.module, geometry_->file.path));
  }
  return *place;
}

/// Catches a table in another unit, or of another detector.
void HitColumns::check_nearness(Row& row, const HitRow& hit, const pixel::Module& module) const {
  const double diagonal =
      std::hypot(module.rows.pixels * module.rows.pitch, module.cols.pixels * module.cols.pitch);
  const double distance =
      std::hypot(hit.x - module.centre[0], hit.y - module.centre[1], hit.z - module.centre[2]);
  // The position may be measured from a beam that is off the origin.
  if (distance <= diagonal + 2 * geometry_->units_per_cm) return;
  row.fail(module_.value_or(0),
           fmt::format("has its centre {:.4g} from the hit; give the positions in the unit of {}, "
                       "or state theirs in the header, as in x[mm]",
                       distance, geometry_->file.path));
}

ModuleKey HitColumns::place_of(Row& row, const HitRow& hit) const {
  const bool are_ids = volume_ || (module_ && geometry_ != nullptr);
  const int layers = geometry_ != nullptr ? geometry_->layers : max_layers;
  const auto number_in = [&](OptionalColumn column, std::int64_t most) {
    return static_cast<std::uint64_t>(column ? between(row, *column, 0, most) : 0);
  };
  const ModuleKey key{module_ ? row.id(*module_) : 0,
                      number_in(layer_, are_ids ? INT32_MAX : layers - 1),
                      number_in(volume_, INT32_MAX), traits_};
  if (geometry_ == nullptr) return key;
  if (module_) {
    const std::uint32_t place = module_in_geometry(row, key);
    check_nearness(row, hit, geometry_->modules[place]);
    return {place, geometry_->modules[place].layer};
  }
  if (!volume_) return key;
  const auto layer = place_in(geometry_->layer_ids, LayerId(key.volume, key.layer));
  if (!layer) {
    row.fail(layer_.value_or(0),
             fmt::format("is no layer_id of volume {} in {}", key.volume, geometry_->file.path));
  }
  return {0, *layer};
}

}  // namespace isokern::io
