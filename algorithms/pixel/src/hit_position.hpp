#pragma once

// From a cluster's pixels to its position. Charges are summed as integers, in any order; the rest
// is a fixed sequence of float64 operations.

#include <isokern/core/detail/intrinsics.hpp>
#include <isokern/core/detail/math.hpp>

#include "hit_arrays.hpp"
#include "indexing.hpp"

namespace isokern::pixel::detail {

/// Where a pixel starts and ends, in pitches from the start of pixel 0.
struct PixelEdges {
  int start;
  int end;

  ISOKERN_INLINE PixelEdges(const Axis& axis, unsigned index)
      : start(static_cast<int>(index)), end(start + 1) {
    if (axis.chip_pixels == 0) return;
    const unsigned in_chip = index % axis.chip_pixels;
    const int wide_before = static_cast<int>(2 * (index / axis.chip_pixels));
    const int narrow = axis.narrow_ends ? 1 : 0;
    start += wide_before + (in_chip != 0) - narrow * (index != 0);
    end += wide_before + 1 + (in_chip + 1 == axis.chip_pixels) -
           narrow * (1 + (index + 1 == axis.pixels));
  }

  [[nodiscard]] ISOKERN_INLINE int width() const { return end - start; }
  [[nodiscard]] ISOKERN_INLINE int double_centre() const { return start + end; }
};

/// A cluster's sums along one axis. For the edge estimator: the charge in its first and in its last
/// line of pixels. For the centroid: the moments of the low and of the high 16 bits of the charges
/// about its first line, so split that no cluster can overflow them.
struct AxisSums {
  std::uint64_t first;
  std::uint64_t second;
};

struct alignas(16) ClusterSums {
  AxisSums rows;
  AxisSums cols;
};

struct SumCharges {
  const std::uint32_t* module;
  const std::uint16_t* row;
  const std::uint16_t* col;
  const std::uint32_t* charge;
  const std::int32_t* cluster_of_digi;
  const Box* boxes;
  const Module* modules;
  Estimator estimator;
  bool one_thread;
  ClusterSums* sums;
  AxisSums*
      col_edges;  ///< The edge estimator's sums along the columns, if it is not the one in use.
  /// For each cluster, how far its last column lies from the first pixel of its first row.
  std::uint32_t* leads;

  ISOKERN_INLINE void operator()(std::int64_t digi) const {
    const std::int32_t cluster = cluster_of_digi[digi];
    if (cluster == no_cluster) return;
    const Box box = boxes[cluster];
    const std::uint32_t lead = (box.max_col - col[digi]) * (row[digi] == box.min_row);
    if (one_thread) {
      leads[cluster] = max(leads[cluster], lead);
    } else if (lead != 0) {
      atomic_max(leads + cluster, lead);
    }
    if (estimator == Estimator::edge) {
      add_edges(sums[cluster].rows, row[digi], box.min_row, box.max_row, charge[digi]);
      add_edges(sums[cluster].cols, col[digi], box.min_col, box.max_col, charge[digi]);
    } else {
      const Module& sensor = modules[module[digi]];
      add_moments(sums[cluster].rows, sensor.rows, row[digi], box.min_row, charge[digi]);
      add_moments(sums[cluster].cols, sensor.cols, col[digi], box.min_col, charge[digi]);
      add_edges(col_edges[cluster], col[digi], box.min_col, box.max_col, charge[digi]);
    }
  }

  ISOKERN_INLINE void add(std::uint64_t& sum, std::uint64_t term) const {
    if (one_thread) {
      sum += term;
    } else if (term != 0) {
      atomic_add(&sum, term);
    }
  }

  /// A cluster one pixel across needs no sums.
  ISOKERN_INLINE void add_edges(AxisSums& to, int index, int first, int last,
                                std::uint64_t weight) const {
    add(to.first, weight * ((index == first) & (index != last)));
    add(to.second, weight * ((index == last) & (index != first)));
  }

  ISOKERN_INLINE void add_moments(AxisSums& to, const Axis& axis, int index, int first,
                                  std::uint64_t weight) const {
    const std::uint64_t arm =
        PixelEdges(axis, index).double_centre() - PixelEdges(axis, first).double_centre();
    add(to.first, arm * (weight & 0xffff));
    add(to.second, arm * (weight >> 16));
  }
};

/// A cluster's extent along one axis of its module.
struct Projection {
  const Axis& axis;
  int first;
  int last;
  AxisSums sums;
  PixelEdges low{axis, static_cast<unsigned>(first)};
  PixelEdges high{axis, static_cast<unsigned>(last)};

  [[nodiscard]] ISOKERN_INLINE double local(double half_pitches) const {
    return axis.origin + axis.shift + axis.pitch * (0.5 * half_pitches);
  }

  /// Midway between the inner edges of the first and the last pixel.
  [[nodiscard]] ISOKERN_INLINE double middle() const { return local(low.end + high.start); }

  [[nodiscard]] ISOKERN_INLINE double centroid(std::int64_t charge) const {
    if (charge == 0) return middle();
    const double moment =
        static_cast<double>(sums.second) * 65536 + static_cast<double>(sums.first);
    return local(low.double_centre() + moment / static_cast<double>(charge));
  }

  [[nodiscard]] ISOKERN_INLINE bool touches_edge() const {
    return (first == 0) | (last == axis.pixels - 1);
  }

  [[nodiscard]] ISOKERN_INLINE int pitches() const { return high.end - low.start; }

  [[nodiscard]] ISOKERN_INLINE float error(const HitErrors& errors) const {
    // Looked up, since a CPU could not predict the branches.
    const std::array<float, 4> by_shape{errors.many, errors.one, errors.one_big, errors.at_edge};
    const int width = low.width() * (first == last);
    const float listed = by_shape[max(width, 3 * ((errors.at_edge != 0) & touches_edge()))];
    return listed != 0 ? listed : uniform_error(max(width, 1) * axis.pitch);
  }

  /// In eighths of a pitch, less the part of an end pixel that the charges at the `ends` show to be
  /// empty.
  [[nodiscard]] ISOKERN_INLINE std::int16_t length(AxisSums ends) const {
    const auto both = static_cast<std::int64_t>(ends.first + ends.second);
    const auto excess = static_cast<std::int64_t>(ends.second - ends.first);
    const double empty =
        8 * abs(static_cast<double>(excess)) / static_cast<double>(max<std::int64_t>(both, 1));
    const int eighths = min(8 * pitches() - static_cast<int>(empty), 1023);
    return static_cast<std::int16_t>(eighths * (1 - 2 * touches_edge()));
  }

  /// How far the charge imbalance of the two edge pixels moves the hit from the middle. `travel` is
  /// how far a straight track from the origin moves along this axis inside the sensor. It gives the
  /// width that those pixels share, if that is plausible; otherwise their mean width stands in.
  [[nodiscard]] ISOKERN_INLINE double imbalance(double travel) const {
    const auto both = static_cast<std::int64_t>(sums.first + sums.second);
    const std::array<double, 2> widths{axis.pitch * (0.5 * (low.width() + high.width())),
                                       abs(travel - axis.charge_width)};
    const double width = widths[(last - first == 1) & (widths[1] <= axis.pitch)];
    const auto excess = static_cast<std::int64_t>(sums.second - sums.first);
    return 0.5 * (static_cast<double>(excess) / static_cast<double>(max<std::int64_t>(both, 1))) *
           width;
  }
};

struct PlaceHits {
  const std::uint32_t* module;
  const std::int64_t* charge;
  const Box* boxes;
  const ClusterSums* sums;
  const AxisSums* col_edges;
  const std::uint32_t* leads;
  const Module* modules;
  HitOptions options;
  HitRecord* hits;
  std::uint32_t* keys;  ///< layer x phi_bins + bin.
  /// If not null, phi is left to `SetPhi`, and x and y wait here. A CPU overlaps the hits of two
  /// short loops, but not those of one long one.
  Point* unrounded;

  ISOKERN_INLINE void operator()(std::int64_t cluster) const {
    if constexpr (!in_gpu_code) prefetch_module_after(cluster);
    const Module& sensor = modules[module[cluster]];
    const Box box = boxes[cluster];
    const ClusterSums own = sums[cluster];
    const Projection rows{sensor.rows, box.min_row, box.max_row, own.rows};
    const Projection cols{sensor.cols, box.min_col, box.max_col, own.cols};
    double local_x = 0;
    double local_y = 0;
    if (options.estimator == Estimator::centroid) {
      local_x = rows.centroid(charge[cluster]);
      local_y = cols.centroid(charge[cluster]);
    } else {
      const auto along = [&](const std::array<double, 3>& unit) {
        return sensor.centre[0] * unit[0] + sensor.centre[1] * unit[1] + sensor.centre[2] * unit[2];
      };
      const double slope = sensor.thickness / along(sensor.w);
      local_x = rows.middle();
      local_y = cols.middle();
      local_x += rows.imbalance((local_x + along(sensor.u)) * slope);
      local_y += cols.imbalance((local_y + along(sensor.v)) * slope);
    }
    const auto global = [&](int k) {
      return sensor.centre[k] + local_x * sensor.u[k] + local_y * sensor.v[k] - options.beam[k];
    };
    const double x = global(0);
    const double y = global(1);

    hits[cluster] = {
        static_cast<float>(local_x),
        static_cast<float>(local_y),
        static_cast<float>(x),
        static_cast<float>(y),
        static_cast<float>(global(2)),
        static_cast<float>(sqrt(x * x + y * y)),
        rows.error(sensor.row_errors),
        cols.error(sensor.col_errors),
        this->module[cluster],
        pack_pixel(box.min_row, box.max_col - leads[cluster]),
        0,
        cols.length(options.estimator == Estimator::edge ? own.cols : col_edges[cluster]),
        sensor.layer};
    if (unrounded == nullptr) return set_phi(cluster, {x, y});
    unrounded[cluster] = {x, y};
  }

  /// Most of a CPU's modules have left its cache since the last event.
  ISOKERN_INLINE void prefetch_module_after(std::int64_t cluster) const {
    constexpr std::size_t line = 64;
    const auto* next = reinterpret_cast<const std::byte*>(modules + module[cluster] + 1);
    for (std::size_t byte = 0; byte < sizeof(Module); byte += line) prefetch_on_cpu(next + byte);
  }

  ISOKERN_INLINE void set_phi(std::int64_t cluster, Point position) const {
    const std::int16_t iphi = iphi_of(position);
    hits[cluster].iphi = iphi;
    keys[cluster] = hits[cluster].layer * phi_bins + phi_bin_of(iphi);
  }
};

struct SetPhi {
  PlaceHits place;

  ISOKERN_INLINE void operator()(std::int64_t cluster) const {
    place.set_phi(cluster, place.unrounded[cluster]);
  }
};

}  // namespace isokern::pixel::detail
