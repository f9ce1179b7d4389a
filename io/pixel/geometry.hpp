#pragma once

#include <algorithm>
#include <cstdint>
#include <isokern/pixel/types.hpp>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "io/pixel/binary_input.hpp"
#include "io/pixel/keys.hpp"
#include "io/table/table.hpp"

namespace isokern::io {

template <class T>
std::optional<std::uint32_t> place_in(const std::vector<T>& sorted, const T& value) {
  const auto place = std::ranges::lower_bound(sorted, value);
  if (place == sorted.end() || *place != value) return std::nullopt;
  return place - sorted.begin();
}

inline constexpr int max_layers = 1024;
inline constexpr std::size_t max_layer_pairs = 4096;

/// A volume_id and a layer_id, each from 0 to `largest_id`.
using LayerId = std::pair<std::int64_t, std::int64_t>;
inline constexpr std::int64_t largest_id = 0x7fffffff;

/// A table of modules, and the defaults that go with its names.
struct Geometry {
  FileReport file;
  /// The modules' ids in ascending order: the table's own, or else those of ModuleKey::packed.
  std::vector<std::uint64_t> ids;
  std::vector<pixel::Module> modules;
  int layers = 0;
  /// In a table with volumes, each layer's volume_id and layer_id, in ascending order.
  std::vector<LayerId> layer_ids;
  pixel::Estimator estimator = pixel::Estimator::centroid;
  double units_per_cm = 1;
  /// Places in `ids` by the other names of a module.
  std::unordered_map<std::uint64_t, std::uint32_t> by_det_id;
  std::unordered_map<std::uint64_t, std::uint32_t> by_packed_id;
  bool has_own_ids = true;
  bool has_hit_errors = false;
  bool has_trackml_names = false;
  bool states_unit = false;  ///< If not, `units_per_cm` is only the default.

  /// Takes any unit that the user gave. Throws InputError if the file's format has another.
  void state_unit(std::optional<double> given_per_cm);
  /// The field in tesla, if the layout is TrackML's.
  [[nodiscard]] std::optional<double> known_field() const;

  /// Whether it has CMS's ten layers and its size of module, and so suits its layer pairs.
  [[nodiscard]] bool is_cms_phase1() const;
  [[nodiscard]] std::optional<std::uint32_t> index_of(const ModuleKey& key) const;
  /// Whether `key` is how CMS marks a digi invalid, and this a geometry in CMS's names.
  [[nodiscard]] bool marks_invalid(const ModuleKey& key) const;
};

/// `key.packed()`. Throws InputError, for the file at `path`, if it does not fit.
std::uint64_t packed_id(const ModuleKey& key, const std::string& path);

/// Throws InputError.
Geometry read_geometry(Table& table, const ColumnChoices& choices);
/// Of a table, or of Patatrack's cpefast.bin.
Geometry read_geometry(OpenFile input, const ColumnChoices& choices = {"", {}});

/// `inner` and `outer` are layers' numbers; beside `inner_volume` and `outer_volume`, layer_ids.
std::vector<pixel::LayerPair> read_layer_pairs(const InputFile& file, const Geometry& geometry,
                                               const ColumnChoices& choices = {"", {}});

}  // namespace isokern::io
