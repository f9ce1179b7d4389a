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

/// `values` where the host can read them, which may be in `room`.
template <class T>
std::span<const T> readable(std::span<const T> values, bool is_on_gpu, std::vector<T>& room) {
  if (!is_on_gpu || values.empty()) return values;
  room = run([&] { return runtime::fetch(values); });
  return room;
}

inline std::array<std::int64_t, pixel::word_kinds> words_by_kind(
    const runtime::PixelResultsInPlace& all, bool is_on_gpu) {
  std::vector<std::uint32_t> room;
  const auto counts = readable(all.words.counts, is_on_gpu, room);
  std::array<std::int64_t, pixel::word_kinds> words{};
  for (std::size_t block = 0; block < counts.size(); block += words.size()) {
    for (std::size_t kind = 0; kind < words.size(); ++kind) words[kind] += counts[block + kind];
  }
  return words;
}

// Each is defined in the file of its name.
void bind_pixel_checks(nb::module_& core, nb::class_<Outputs>& outputs);
void bind_pixel_files(nb::module_& core);
void bind_pixel_outputs(nb::module_& core);
void bind_pixel_quality(nb::module_& core, nb::class_<Outputs>& outputs);

}  // namespace isokern::python
