#pragma once

#include <isokern/sky/detail/summary.hpp>

namespace isokern::sky::detail {

/// The steps, in degrees, to which a catalogue's positions were rounded; 0 if none is seen.
struct Rounding {
  double ra = 0;
  double dec = 0;
};

/// Recognises float32, and a number of decimals or of significant digits, in any of the usual
/// units. A step is that of the largest values, and at most 0.1 degrees.
Rounding rounding_of(const CatalogueSummary& summary);

/// The same for the x, y and z of a catalogue that has those, in their unit. A step is at most a
/// hundredth of the largest value.
Vector<double> coordinate_steps(const CatalogueSummary& summary);

}  // namespace isokern::sky::detail
