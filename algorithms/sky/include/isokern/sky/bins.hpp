#pragma once

#include <array>
#include <cstdint>
#include <isokern/sky/detail/edges.hpp>
#include <optional>
#include <span>
#include <vector>

namespace isokern::sky {

class Bins;

namespace detail {
/// Whether the first bin of angles holds a separation of zero.
bool holds_zero(const Bins& bins);
}  // namespace detail

/// What pairs are binned by.
enum class Mode {
  theta,  ///< The angle on the sky.
  r,      ///< The distance in space.
  smu,    ///< The distance s, and the cosine mu of its angle to the line of sight.
  rppi,   ///< The distances rp across the line of sight, and pi along it.
};

/// The direction along which mu and pi are measured.
enum class LineOfSight {
  midpoint,  ///< From the origin to the middle of the pair.
  first,     ///< From the origin to its first point.
  x,
  y,
  z,
};

/// How a separation in space is taken.
struct Space {
  /// The sides of a periodic box. Its points may lie anywhere.
  std::optional<std::array<double, 3>> box = {};
  /// By default z in a box, and else the midpoint.
  std::optional<LineOfSight> line_of_sight = {};
  /// Whether mu and pi keep their sign, that of second point - first point along the line of sight.
  bool is_signed = false;

  bool operator==(const Space&) const = default;
};

/// `size` + 1 edges from `low` to `high`. These throw InvalidArgument for an empty range, or a size
/// that `Bins` does not allow.
std::vector<double> linear_edges(double low, double high, std::int64_t size);
/// As `linear_edges`, for bins that are equally wide in the logarithm.
std::vector<double> logarithmic_edges(double low, double high, std::int64_t size);

/// Bins of separation. Each holds its lower edge and not its upper one, except that 180 degrees and
/// mu = 1 are inclusive. Rounding does not take a pair off an edge: it is on one that it misses by
/// under 1e-12 degrees, 1e-12 in mu, or 1e-12 of the pair's distance.
///
/// With two axes the bins are a table, row after row: bin k is in row k / columns(), which is its
/// bin of s or rp, and in column k % columns(), its bin of mu or pi.
class Bins {
 public:
  static constexpr std::int64_t max_size = 1'000'000;
  /// Of a coordinate, a side or an edge in space. Sides and edges other than 0 are at least its
  /// inverse.
  static constexpr double max_length = 1e30;

  /// Bins of angle, in degrees. Throws InvalidArgument unless `edges` rise strictly, within
  /// [0, 180], and make 1 to `max_size` bins.
  explicit Bins(std::vector<double> edges);
  /// `size` equally wide bins of angle, from `low` to `high` degrees.
  static Bins linear(double low, double high, std::int64_t size);
  /// `size` bins of angle that are equally wide in the logarithm, from `low` to `high` degrees.
  static Bins logarithmic(double low, double high, std::int64_t size);

  /// Bins in space. These also throw InvalidArgument if the bins reach half a side of the box, if
  /// a box has a line of sight that is no axis, if `r` is given a line of sight or a sign, or if an
  /// edge is negative that is not one of a signed pi.
  static Bins r(std::vector<double> edges, const Space& space = {});
  /// The bins of mu divide 0 to 1 evenly, or -1 to 1 if it is signed.
  static Bins smu(std::vector<double> s_edges, std::int64_t mu_bins, const Space& space = {});
  /// Bins of the distances across and along the line of sight.
  static Bins rppi(std::vector<double> rp_edges, std::vector<double> pi_edges,
                   const Space& space = {});

  [[nodiscard]] Mode mode() const { return mode_; }
  /// With two axes its line of sight is always set.
  [[nodiscard]] const Space& space() const { return space_; }
  /// The number of bins on both axes together.
  [[nodiscard]] std::size_t size() const { return rows() * columns(); }
  /// The number of bins of theta, r, s or rp.
  [[nodiscard]] std::size_t rows() const { return edges_.size() - 1; }
  /// The number of bins of mu or pi; 1 if there is no second axis.
  [[nodiscard]] std::size_t columns() const {
    return second_edges_.empty() ? 1 : second_edges_.size() - 1;
  }
  /// Of theta, r, s or rp.
  [[nodiscard]] std::span<const double> edges() const { return edges_; }
  /// Of mu or pi; empty with one axis.
  [[nodiscard]] std::span<const double> second_edges() const { return second_edges_; }

  /// Whether a pair's bin depends on which of its points is the first. A count within one catalogue
  /// then takes each pair in both orders.
  [[nodiscard]] bool is_oriented() const {
    return space_.is_signed || space_.line_of_sight == LineOfSight::first;
  }

  bool operator==(const Bins& other) const {
    return mode_ == other.mode_ && space_ == other.space_ && edges_ == other.edges_ &&
           second_edges_ == other.second_edges_;
  }

 private:
  friend struct detail::Access;
  friend bool detail::holds_zero(const Bins& bins);
  Bins(Mode mode, std::vector<double> edges, std::vector<double> second_edges, const Space& space);

  Mode mode_ = Mode::theta;
  Space space_;
  std::vector<double> edges_;
  std::vector<double> second_edges_;
  detail::EdgeTable table_;  ///< Of angles.
};

}  // namespace isokern::sky
