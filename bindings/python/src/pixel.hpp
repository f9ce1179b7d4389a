#pragma once

// What the pixel chain's bindings share.

#include <cstring>
#include <isokern/core/detail/bits.hpp>
#include <isokern/runtime/pixel.hpp>

#include "calls.hpp"
#include "io/column.hpp"
#include "io/pixel/conditions.hpp"
#include "io/workers.hpp"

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
  // The first touch of new memory takes longer than the GPU does, so large arrays share it out.
  constexpr std::size_t piece = (std::size_t{8} << 20) / sizeof(T);
  constexpr unsigned most_threads = 8;
  if (values.size() <= piece) return to_numpy<Entry>(std::vector<T>(values.begin(), values.end()));
  using Bytes = std::array<std::byte, sizeof(T)>;  // Which nothing sets before the copy does.
  io::Column<Bytes> copy(values.size());
  io::Workers workers(
      static_cast<int>(std::clamp(std::thread::hardware_concurrency(), 1U, most_threads)));
  workers.for_each(detail::ceil_div(values.size(), piece), [&](std::size_t k) {
    const std::span<const T> own =
        values.subspan(k * piece, std::min(piece, values.size() - k * piece));
    std::memcpy(copy.data() + k * piece, own.data(), own.size_bytes());
  });
  return to_numpy<std::conditional_t<std::is_void_v<Entry>, T, Entry>>(std::move(copy));
}

/// The host's memory is read without Kokkos, and so also in the child of a fork.
inline runtime::CheckedColumns checked_columns(const Outputs& outputs, bool is_on_gpu) {
  return is_on_gpu ? run([&] { return outputs.get().checked(); }) : outputs.peek().checked();
}

inline std::array<std::int64_t, pixel::word_kinds> words_by_kind(
    std::span<const std::uint32_t> counts) {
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
