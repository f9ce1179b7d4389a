#pragma once

// Where the copies of a point in space would lie, and whether close pairs pile up there.

#include <isokern/sky/detail/summary.hpp>
#include <optional>

namespace isokern::sky::detail {

/// Rings of separation. Ring 0 holds exact copies, and each of the others ends twice as far out as
/// the one before.
struct Rings {
  static constexpr int size = 44;
  double first_end;
  int last_of_copies;  ///< Two more follow it, by which a pile is judged.

  [[nodiscard]] double end(int ring) const;
};

/// The pairs of one row in each cube with the rows of a catalogue in that cube.
struct RingCounts {
  std::int64_t cubes = 0;
  std::int64_t in_ring[Rings::size] = {};
};

/// What the landmarks of two catalogues in space tell of their copies. All are lengths, or shares.
struct CopyGauge {
  double exact;     ///< How far apart a change of unit or of period leaves two copies.
  double scale;     ///< The size of the coordinates, less an offset far beyond their spread.
  double rounding;  ///< The most that the rounding that the values show moves a point.
  /// The chance that two points on the catalogues' lattice coincide; 0 if they are on none.
  double one_site;
  /// The most, in radians, that the directions of two copies differ; 0 unless a catalogue has RA
  /// and Dec, whose distances may be rounded apart from those.
  double one_direction;

  /// For any copies, and for those in one direction.
  [[nodiscard]] Rings near_rings() const;
  [[nodiscard]] Rings radial_rings() const;
};

/// None if a catalogue has no landmarks. `box` has the sides, or 0.
std::optional<CopyGauge> copy_gauge(const CatalogueSummary& first, const CatalogueSummary& second,
                                    const Vector<double>& box);

/// The rings in which pairs pile up.
struct Pile {
  bool exact = false;
  int last_rounded = 0;  ///< 0 if there is none.
  std::int64_t rounded_pairs = 0;

  [[nodiscard]] bool any() const { return exact || last_rounded != 0; }
};

/// Judges the pairs `between` two catalogues by those farther out, by the exact ones that are
/// expected for each cube `on_lattice`, and by the pairs `within` the larger if that has cubes.
Pile find_pile(const RingCounts& between, const RingCounts& within, const Rings& rings,
               double on_lattice);

}  // namespace isokern::sky::detail
