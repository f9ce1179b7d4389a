#pragma once

// The first stage of a catalogue: its rows are checked, and sorted by group and along the curve.

#include <array>
#include <isokern/core/detail/intrinsics.hpp>
#include <isokern/core/detail/launch.hpp>
#include <isokern/core/detail/packing.hpp>
#include <isokern/core/detail/sort.hpp>
#include <isokern/sky/catalogue.hpp>

#include "hilbert.hpp"
#include "point_checks.hpp"

namespace isokern::sky::detail {

/// `Points` as kernels read them. Arrays that were left out are null.
template <class Positions>
struct Columns {
  Positions positions;
  const double* weight;
  const std::int32_t* patch;
};

/// The least e with |weight| < 2^e.
ISOKERN_INLINE int exponent_above(double weight) {
  return static_cast<int>(core::bit_cast<std::uint64_t>(weight) >> 52 & 0x7ff) - 1022;
}

struct Extremes {
  static constexpr std::uint32_t no_row = ~0U;
  std::uint32_t first_bad_row = no_row;
  int top_exponent = -1024;
  int bottom_exponent = 1024;
  int top_patch = -1;
};

template <class Positions>
struct PlaceOnCurve {
  Columns<Positions> columns;
  std::uint64_t* keys;
  std::uint32_t* rows;
  Extremes* extremes;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    rows[i] = static_cast<std::uint32_t>(i);
    const double weight = columns.weight != nullptr ? columns.weight[i] : 0;
    const int patch = columns.patch != nullptr ? columns.patch[i] : 0;
    if (!columns.positions.is_valid(i) || !is_weight(weight) || patch < 0 || patch >= max_patches) {
      core::atomic_min(&extremes->first_bad_row, rows[i]);
      return;
    }
    keys[i] = columns.positions.key(i);
    if (weight != 0) {
      const int exponent = exponent_above(weight);
      raise(extremes->top_exponent, exponent);
      if (exponent < core::atomic_load(&extremes->bottom_exponent)) {
        core::atomic_min(&extremes->bottom_exponent, exponent);
      }
    }
    if (columns.patch != nullptr) raise(extremes->top_patch, patch);
  }

  static KOKKOS_FUNCTION void raise(int& top, int value) {
    if (value > core::atomic_load(&top)) core::atomic_max(&top, value);
  }
};

/// Puts each row's group, patch * bands + band, above its place on the curve.
struct PlaceInGroup {
  const double* weight;
  const std::int32_t* patch;
  std::uint64_t* keys;
  int top_exponent;
  int bands;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    std::uint64_t group = patch != nullptr ? patch[i] * bands : 0;
    if (weight != nullptr && weight[i] != 0) {
      group += (top_exponent - exponent_above(weight[i])) / band_bits;
    }
    keys[i] |= group << curve_bits;
  }
};

struct FindGroupEnd {
  const std::uint64_t* keys;
  std::int64_t size;
  std::int64_t* ends;

  KOKKOS_FUNCTION void operator()(std::int64_t group) const {
    std::int64_t end = 0;
    for (std::int64_t left = size; left > 0; left /= 2) {
      if (std::int64_t(keys[end + left / 2] >> curve_bits) <= group) end += left - left / 2;
    }
    ends[group] = end;
  }
};

template <class Positions, class Exec>
Columns<Positions> packed_columns(const Positions& positions, const Points<Exec>& points,
                                  core::WorkspaceScope<Exec>& scope) {
  const auto pack = [&](const auto& column) {
    return column.size() != 0 ? core::packed(column, scope).data() : nullptr;
  };
  return {positions, pack(points.weight), pack(points.patch)};
}

/// Sets `rows` to the points' order, and the scales and the number of patches in `summary`.
/// Returns where each group ends in that order.
template <class Exec, class Positions>
std::vector<std::int64_t> sort_rows(const Exec& exec, const Points<Exec>& points,
                                    const Columns<Positions>& columns,
                                    Array<std::uint32_t, Exec> rows, CatalogueSummary& summary,
                                    Workspace<Exec>& workspace) {
  const auto size = static_cast<std::int64_t>(rows.size());

  core::WorkspaceScope<Exec> scope(exec, workspace);
  const auto keys = scope.template take<std::uint64_t>(size);
  const auto found = scope.take_copy(std::array<Extremes, 1>{});
  core::for_each("isokern::sky::catalogue::place_on_curve", exec, size,
                 PlaceOnCurve<Positions>{columns, keys.data(), rows.data(), found.data()});
  const Extremes extremes = core::read(exec, found, 0);
  if (extremes.first_bad_row != Extremes::no_row) refuse_row(points, extremes.first_bad_row, scope);

  summary.weighted = columns.weight != nullptr;
  summary.patches = extremes.top_patch + 1;
  if (extremes.bottom_exponent <= extremes.top_exponent) {
    summary.unit_exponent = extremes.top_exponent - weight_bits;
    summary.bands = (extremes.top_exponent - extremes.bottom_exponent) / band_bits + 1;
  }
  const int groups = core::max(summary.patches, 1) * summary.bands;
  if (groups > 1) {
    core::for_each("isokern::sky::catalogue::place_in_group", exec, size,
                   PlaceInGroup{columns.weight, columns.patch, keys.data(), extremes.top_exponent,
                                summary.bands});
  }
  core::sort_by_key<std::uint64_t, std::uint32_t>(
      exec, keys, rows, curve_bits + core::bit_width(groups - 1), workspace);
  if (groups == 1) return {size};
  const auto ends = scope.template take<std::int64_t>(groups);
  core::for_each("isokern::sky::catalogue::find_group_ends", exec, groups,
                 FindGroupEnd{keys.data(), size, ends.data()});
  return to_host(exec, ends);
}

}  // namespace isokern::sky::detail
