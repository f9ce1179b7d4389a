#pragma once

// What the pixel chain's bindings share.

#include <isokern/runtime/pixel.hpp>

#include "calls.hpp"
#include "io/pixel/conditions.hpp"

namespace isokern::python {

using Outputs = Resident<runtime::PixelOutputs>;
using Pair = std::tuple<int, int, int, double, double, double>;

/// A cabling and its gains, on the host.
struct Readout {
  io::Cabling cabling;
  std::optional<pixel::GainTable> gains;
};

inline std::vector<pixel::LayerPair> layer_pairs_of(const std::vector<Pair>& given) {
  std::vector<pixel::LayerPair> pairs;
  pairs.reserve(given.size());
  for (const auto& [inner, outer, max_diphi, min_z, max_z, max_dr] : given) {
    pairs.push_back({inner, outer, max_diphi, min_z, max_z, max_dr});
  }
  return pairs;
}

template <class Entry = void, class T>
nb::object numpy_copy(std::span<const T> values) {
  return to_numpy<Entry>(std::vector<T>(values.begin(), values.end()));
}

// Each is defined in the file of its name.
void bind_pixel_files(nb::module_& core);
void bind_pixel_outputs(nb::module_& core);
void bind_pixel_quality(nb::module_& core, nb::class_<Outputs>& outputs);

}  // namespace isokern::python
