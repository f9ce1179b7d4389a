// The table of the layer pairs in which doublets are sought.

#include <fmt/format.h>

#include "io/error.hpp"
#include "io/pixel/cells.hpp"
#include "io/pixel/geometry.hpp"

namespace isokern::io {
namespace {

int layer_of(Row& row, std::size_t column, std::optional<std::size_t> volume,
             const Geometry& geometry) {
  if (!volume) return static_cast<int>(between(row, column, 0, geometry.layers - 1));
  const LayerId id{between(row, *volume, 0, largest_id), between(row, column, 0, largest_id)};
  if (const auto layer = place_in(geometry.layer_ids, id)) return static_cast<int>(*layer);
  row.fail(column, fmt::format("is no layer_id of volume {} in {}", id.first, geometry.file.path));
}

}  // namespace

std::vector<pixel::LayerPair> read_layer_pairs(const InputFile& file, const Geometry& geometry,
                                               const ColumnChoices& choices) {
  Table table(file);
  Roles roles(table.columns(), choices);
  const auto column = [&](const char* name) { return roles.require(name, {name}); };
  const std::size_t inner = column("inner"), outer = column("outer"),
                    max_diphi = column("max_diphi");
  const std::size_t min_z = column("min_z"), max_z = column("max_z"), max_dr = column("max_dr");
  std::optional<std::size_t> inner_volume, outer_volume;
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
