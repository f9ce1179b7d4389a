#include <array>
#include <charconv>
#include <isokern/core/detail/floating_point.hpp>
#include <isokern/core/detail/math.hpp>
#include <isokern/core/error.hpp>
#include <isokern/sky/bins.hpp>
#include <utility>

namespace isokern::sky {
namespace {

namespace core = isokern::detail;

constexpr double tolerance_degrees = 1e-12;

detail::Edge to_edge(double degrees) {
  const auto infinity = core::infinity<double>();
  if (degrees == 180) return {infinity, infinity, infinity};
  const double lowered = degrees - tolerance_degrees;
  if (lowered <= 0) return {-infinity, 0, 0};
  const auto [sin, cos] = core::sincos_degrees(lowered / 2);
  return {lowered * core::radians_per_degree, 4 * sin * sin, (sin / cos) * (sin / cos)};
}

detail::Grid to_grid(std::span<const double> edges) {
  const double bins_per_degree = static_cast<double>(edges.size() - 1) / (edges.back() - edges[0]);
  double deviation = 0;
  for (std::size_t k = 0; k < edges.size(); ++k) {
    const double place = (edges[k] - edges[0]) * bins_per_degree;
    deviation = std::max(deviation, std::abs(place - static_cast<double>(k)));
  }
  return {edges[0] * core::radians_per_degree, bins_per_degree * core::degrees_per_radian,
          deviation + 2 * tolerance_degrees * bins_per_degree};
}

/// `value`, or a short decimal that is within rounding error of it: 0.3, not 0.30000000000000004.
double tidy(double value) {
  std::array<char, 32> text;
  const char* end =
      std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific, 8).ptr;
  double decimal = value;
  std::from_chars(text.begin(), end, decimal);
  return std::abs(decimal - value) <= 4e-15 * std::abs(value) ? decimal : value;
}

void require_count(std::int64_t size) {
  core::require(size >= 1 && size <= Bins::max_size, "there are ", size, " bins, expected 1 to ",
                Bins::max_size);
}

/// `size` + 1 edges from `low` to `high`; `inner(k)` gives those between.
template <class Inner>
std::vector<double> spaced(double low, double high, std::int64_t size, const Inner& inner) {
  require_count(size);
  core::require(low < high && core::is_finite(high - low), "bins run from ", low, " to ", high,
                ", expected a rising range");
  std::vector<double> edges{low};
  for (std::int64_t k = 1; k < size; ++k) edges.push_back(tidy(inner(static_cast<double>(k))));
  edges.push_back(high);
  return edges;
}

void require_degrees(double low, double high) {
  core::require(low >= 0 && low < high && high <= 180, "bins run from ", low, " to ", high,
                " degrees, expected a rising range within 0 to 180");
}

bool is_length(double length) {
  return length >= 1 / Bins::max_length && length <= Bins::max_length;
}

void require_lengths(const char* axis, std::span<const double> edges, const char* if_negative) {
  require_count(std::max<std::int64_t>(std::ssize(edges) - 1, 0));
  for (std::size_t k = 0; k < edges.size(); ++k) {
    core::require(edges[k] == 0 || is_length(std::abs(edges[k])), "an edge of ", axis, " is ",
                  edges[k], ", expected 0 or a size from 1e-30 to 1e30");
    if (if_negative != nullptr) {
      core::require(edges[k] >= 0, "an edge of ", axis, " is ", edges[k], if_negative);
    }
    if (k > 0) {
      core::require(edges[k] > edges[k - 1], "the edges of ", axis, " must rise, but ", edges[k],
                    " follows ", edges[k - 1]);
    }
  }
}

const char* first_axis(Mode mode) {
  if (mode == Mode::r) return "r";
  return mode == Mode::smu ? "s" : "rp";
}

/// Beyond half a side, a pair would be in range twice.
void require_within_box(const Bins& bins, const std::array<double, 3>& sides) {
  const LineOfSight sight = bins.space().line_of_sight.value_or(LineOfSight::z);
  core::require(sight >= LineOfSight::x,
                "a periodic box has no observer; its line of sight is x, y or z");
  for (int k = 0; k < 3; ++k) {
    core::require(is_length(sides[k]), "a side of the box is ", sides[k],
                  ", expected a length from 1e-30 to 1e30");
    const bool is_pi = bins.mode() == Mode::rppi && k == int(sight) - int(LineOfSight::x);
    const auto edges = is_pi ? bins.second_edges() : bins.edges();
    const double reach = std::max(-edges.front(), edges.back());
    core::require(2 * reach < sides[k], "the bins reach ", is_pi ? "pi" : first_axis(bins.mode()),
                  " = ", reach, ", which is not below half the box's side of ", sides[k], " along ",
                  "xyz"[k]);
  }
}

}  // namespace

Bins::Bins(std::vector<double> edges) : edges_(std::move(edges)) {
  const core::DefaultFloatingPoint mode;
  require_count(std::max<std::int64_t>(std::ssize(edges_) - 1, 0));
  for (std::size_t k = 0; k < edges_.size(); ++k) {
    core::require(edges_[k] >= 0 && edges_[k] <= 180, "a bin edge is ", edges_[k],
                  " degrees, expected 0 to 180");
    if (k > 0) {
      core::require(edges_[k] > edges_[k - 1], "bin edges must rise, but ", edges_[k], " follows ",
                    edges_[k - 1]);
    }
    table_.edges.push_back(to_edge(edges_[k]));
    // Rounding must not put edges one unit in the last place apart out of order.
    if (k > 0) {
      double& key = table_.edges[k].tan_half_squared;
      key = std::max(key, table_.edges[k - 1].tan_half_squared);
    }
  }
  table_.grid = to_grid(edges_);
}

Bins::Bins(Mode mode, std::vector<double> edges, std::vector<double> second_edges,
           const Space& space)
    : mode_(mode), space_(space), edges_(std::move(edges)), second_edges_(std::move(second_edges)) {
  const core::DefaultFloatingPoint rounding;
  require_lengths(first_axis(mode), edges_, ", but a distance is never negative");
  if (mode == Mode::rppi) {
    require_lengths("pi", second_edges_,
                    space.is_signed ? nullptr : ", but pi is never negative unless it is signed");
  }
  require_count(static_cast<std::int64_t>(size()));
  if (mode == Mode::r) {
    core::require(!space.line_of_sight && !space.is_signed,
                  "bins of r have no line of sight and no sign; those of smu and rppi do");
  } else if (!space.line_of_sight) {
    space_.line_of_sight = space.box ? LineOfSight::z : LineOfSight::midpoint;
  }
  if (space.box) require_within_box(*this, *space.box);
}

Bins Bins::r(std::vector<double> edges, const Space& space) {
  return {Mode::r, std::move(edges), {}, space};
}

Bins Bins::smu(std::vector<double> s_edges, std::int64_t mu_bins, const Space& space) {
  return {Mode::smu, std::move(s_edges), linear_edges(space.is_signed ? -1 : 0, 1, mu_bins), space};
}

Bins Bins::rppi(std::vector<double> rp_edges, std::vector<double> pi_edges, const Space& space) {
  return {Mode::rppi, std::move(rp_edges), std::move(pi_edges), space};
}

std::vector<double> linear_edges(double low, double high, std::int64_t size) {
  const core::DefaultFloatingPoint mode;
  const auto steps = static_cast<double>(size);
  return spaced(low, high, size, [&](double k) {
    // A range around 0 gets edges that mirror each other exactly.
    return low < 0 ? (low * (steps - k) + high * k) / steps : low + (high - low) * k / steps;
  });
}

std::vector<double> logarithmic_edges(double low, double high, std::int64_t size) {
  const core::DefaultFloatingPoint mode;
  core::require(low > 0, "logarithmic bins start at ", low, ", expected more than 0");
  const double step = core::log(high / low) / static_cast<double>(size);
  return spaced(low, high, size, [&](double k) { return low * core::exp(step * k); });
}

Bins Bins::linear(double low, double high, std::int64_t size) {
  require_degrees(low, high);
  return Bins(linear_edges(low, high, size));
}

Bins Bins::logarithmic(double low, double high, std::int64_t size) {
  core::require(low > 0, "logarithmic bins start at ", low, " degrees, expected more than 0");
  require_degrees(low, high);
  return Bins(logarithmic_edges(low, high, size));
}

bool detail::holds_zero(const Bins& bins) {
  return bins.mode_ == Mode::theta && bins.table_.edges[0].angle < 0 &&
         bins.table_.edges[1].angle > 0;
}

}  // namespace isokern::sky
