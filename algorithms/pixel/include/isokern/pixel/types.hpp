#pragma once

// The records and options of the pixel chain. Nothing here needs Kokkos.

#include <array>
#include <cstdint>
#include <vector>

namespace isokern::detail {}

namespace isokern::pixel {

/// As a digi's module, marks the digi invalid: every stage skips it.
inline constexpr std::uint32_t invalid_module = 0xffffffff;
/// As a digi's cluster: the digi is invalid, dropped, or in a cluster that failed the charge cut.
inline constexpr std::int32_t no_cluster = -1;
/// The particle of a link that no particle caused.
inline constexpr std::uint64_t noise = 0;

/// The most rows or columns of a module.
inline constexpr std::uint16_t max_pixels_across = 65535;
/// The most digis or links in one batch; also bounds events x modules and events x layers x bins.
inline constexpr std::int64_t max_batch_size = (std::int64_t{1} << 30) - 1;
/// Hits are ordered in this many equal bins of phi, from -pi.
inline constexpr int phi_bins = 256;

/// One direction of a module's grid: rows along u, or columns along v.
struct Axis {
  std::uint16_t pixels = max_pixels_across;
  /// If not 0, the pixels of one readout chip, whose first and last are twice as wide.
  std::uint16_t chip_pixels = 0;
  /// With chips: the module's own first and last pixel have the plain width after all.
  bool narrow_ends = false;
  double pitch = 1;
  double origin = 0;        ///< The local coordinate at which pixel 0 starts.
  double shift = 0;         ///< The Lorentz shift, added to each position.
  double charge_width = 0;  ///< The Lorentz spread of the charge over the whole thickness.
};

/// The error of a hit along one axis of its module, by the shape of its cluster. For a 0, the width
/// of a pixel over the root of 12 stands in.
struct HitErrors {
  float many = 0;     ///< Several pixels across.
  float one = 0;      ///< One pixel across.
  float one_big = 0;  ///< One pixel across, which is twice as wide.
  float at_edge = 0;  ///< It touches the module's edge. If 0, that makes no difference.
};

/// A flat sensor. The point (x, y) on it lies at centre + x u + y v; w is its normal.
/// Clustering reads only `layer` and the two pixel counts.
struct Module {
  std::uint16_t layer = 0;
  Axis rows;
  Axis cols;
  double thickness = 0;
  std::array<double, 3> centre{};
  std::array<double, 3> u{1, 0, 0};
  std::array<double, 3> v{0, 1, 0};
  std::array<double, 3> w{0, 0, 1};
  HitErrors row_errors{};
  HitErrors col_errors{};
};

/// What becomes of the digis on a pixel that occurs more than once in an event.
enum class DuplicatePolicy {
  drop_all,
  keep_first,
  keep_last,
  sum,  ///< The first stands for the pixel, and all add their charge.
  max,  ///< The one of highest charge is kept; the first of them on a tie.
};

/// Which pixels touch: the four that share a side, or also those that share a corner.
enum class Connectivity { four = 4, eight = 8 };

/// How digis are grouped into clusters, and which clusters are kept.
struct ClusterOptions {
  DuplicatePolicy duplicates = DuplicatePolicy::drop_all;
  Connectivity connectivity = Connectivity::eight;
  /// For each layer, the least charge of a cluster that is kept. The last serves all later layers.
  std::vector<std::int64_t> min_charge;
};

/// What is wrong with a digi.
enum class Fault { none, unknown_module, outside_module };

/// Faulty digis are treated as invalid, so the results for all others are right.
struct [[nodiscard]] Status {
  Fault fault = Fault::none;
  std::int64_t digi = -1;  ///< The first faulty digi.

  [[nodiscard]] bool ok() const { return fault == Fault::none; }
  bool operator==(const Status&) const = default;
};

/// The duplicates of one module in one event.
struct Repeats {
  std::uint32_t pixels = 0;  ///< Pixels that occur more than once.
  std::uint32_t digis = 0;   ///< Digis on those pixels.

  bool operator==(const Repeats&) const = default;
};

/// Bounds are inclusive.
struct alignas(8) Box {
  std::uint16_t min_row;
  std::uint16_t max_row;
  std::uint16_t min_col;
  std::uint16_t max_col;

  bool operator==(const Box&) const = default;
};

/// How a hit's position is estimated from its cluster.
enum class Estimator {
  centroid,  ///< The charge-weighted mean of the pixel centres.
  edge,      ///< From the charge in the first and last row and column, as in CMS's generic method.
};

/// How clusters become hits.
struct HitOptions {
  Estimator estimator = Estimator::centroid;
  std::array<double, 3> beam{};  ///< Subtracted from global positions.
};

/// The part of a cluster that one particle hit.
struct alignas(16) Share {
  std::uint64_t particle;
  std::uint32_t cluster;
  std::uint32_t pixels;

  bool operator==(const Share&) const = default;
};

/// The two particles with most pixels in a cluster; zeros where it has fewer.
struct Leaders {
  std::uint64_t particle1 = noise;
  std::uint64_t particle2 = noise;
  std::uint32_t n1 = 0;
  std::uint32_t n2 = 0;

  bool operator==(const Leaders&) const = default;
};

/// Two layers whose hits may form doublets, with their own cuts. All bounds are inclusive.
struct LayerPair {
  int inner;
  int outer;
  int max_diphi;  ///< In units of pi / 32768.
  double min_z;   ///< Of the inner hit.
  double max_z;
  double max_dr;
};

/// Cuts on the lengths of a doublet's clusters, in eighths of a pixel. They apply if the inner hit
/// is in the barrel and its length is positive. The defaults are CMS's.
struct SizeCuts {
  bool enabled = false;
  /// To an outer hit in the barrel, of positive length: how far the two may differ. The first
  /// serves the first barrel layer.
  int max_difference_first = 28;
  int max_difference = 20;
  /// To an outer hit in a disc: the least length, in the first and in the second barrel layer.
  int min_length_first = 36;
  int min_length_second = 28;
  /// And how far it may differ from length_per_slope |dz / dr|, rounded.
  int max_from_slope = 20;
  double length_per_slope = 15.2;
  /// Exempts the modules of the first barrel layer with odd module / 8, as CMS does for real data.
  bool exempt_inner_ladders = false;
};

/// Cuts common to all layer pairs, in the geometry's units. The defaults are CMS's, in cm.
struct DoubletOptions {
  double max_z0 = 12;         ///< Where the line through both hits meets the beam.
  double min_radius = 43.89;  ///< Of the circle through the beam and both hits; 0 for no cut.
  SizeCuts size_cuts{};
};

/// Two hits, as indices into the batch's Hits.
struct alignas(8) Doublet {
  std::uint32_t inner;
  std::uint32_t outer;

  bool operator==(const Doublet&) const = default;
};

namespace detail {

using namespace isokern::detail;

/// The doublets [begin, end).
struct alignas(8) DoubletRun {
  std::uint32_t begin;
  std::uint32_t end;
};

/// What clustering needs of a Module.
struct alignas(8) Outline {
  std::uint16_t rows;
  std::uint16_t cols;
  std::uint16_t layer;
};

}  // namespace detail
}  // namespace isokern::pixel
