#pragma once

#include <optional>

#include "io/pixel/event_keys.hpp"
#include "io/pixel/event_store.hpp"
#include "io/pixel/geometry.hpp"

namespace isokern::io {

/// Whether a table has positions and no pixels, and so holds hits and not digis.
bool holds_hits(const Columns& columns, const ColumnChoices& choices);

/// The unit that a table of hits states or implies, as so many to the centimetre.
double units_per_cm_of_hits(const Columns& columns, const ColumnChoices& choices);

/// What a table of hits may have beside positions.
struct HitFields {
  bool module = false;
  bool volume = false;
  bool sigmas = false;
  bool length = false;
  bool least_pixel = false;
  bool r = false;
  bool iphi = false;
  bool id = false;
  bool particle = false;

  bool operator==(const HitFields&) const = default;
};

/// The columns of one table of hits, but for those of its events. Failures throw InputError.
class HitColumns {
 public:
  /// `geometry` may be null. Lengths are converted to `units_per_cm` if they state a unit.
  HitColumns(Roles& roles, const Geometry* geometry, double units_per_cm);

  [[nodiscard]] HitFields fields() const;
  /// The columns without which a row is no hit.
  [[nodiscard]] std::vector<std::size_t> needed(const Roles& roles) const;

  /// Without its event, its module and its tag.
  [[nodiscard]] HitRow values_of(Row& row) const;
  /// With a geometry, the module is its place there, and the layer its number there.
  [[nodiscard]] ModuleKey place_of(Row& row, const HitRow& hit) const;

 private:
  using OptionalColumn = std::optional<std::size_t>;
  struct Length {
    OptionalColumn column;
    double scale = 1;
  };

  [[nodiscard]] static float value_of(Row& row, const Length& length);
  void read_r_and_iphi(Row& row, HitRow& hit) const;
  [[nodiscard]] std::uint32_t module_in_geometry(Row& row, const ModuleKey& key) const;
  void check_nearness(Row& row, const HitRow& hit, const pixel::Module& module) const;

  const Geometry* geometry_;
  Length x_, y_, z_, r_, sigma_x_, sigma_y_;
  OptionalColumn module_, layer_, volume_, length_, least_row_, least_col_, iphi_, id_, particle_,
      pt_;
  std::uint64_t traits_ = 0;
};

}  // namespace isokern::io
