// The broken-line fit. Points of the x-y plane are complex numbers.

#include <algorithm>
#include <cmath>
#include <complex>

#include "validation/reference/tracks.hpp"

namespace isokern::reference {
namespace {

using Real = long double;
using Point = std::complex<Real>;
using Vector = std::vector<Real>;
using Matrix = std::vector<Vector>;

/// Of a positive definite matrix, by Gauss and Jordan.
Matrix inverse_of(Matrix a) {
  const std::size_t n = a.size();
  for (std::size_t row = 0; row < n; ++row) {
    a[row].resize(2 * n);
    a[row][n + row] = 1;
  }
  for (std::size_t k = 0; k < n; ++k) {
    const Real pivot = a[k][k];
    for (Real& entry : a[k]) entry /= pivot;
    for (std::size_t row = 0; row < n; ++row) {
      const Real multiple = row == k ? 0 : a[row][k];
      for (std::size_t col = 0; col < 2 * n; ++col) a[row][col] -= multiple * a[k][col];
    }
  }
  for (Vector& row : a) row.erase(row.begin(), row.begin() + static_cast<std::ptrdiff_t>(n));
  return a;
}

struct Solution {
  Vector values;  ///< An offset for each hit, and then the change of curvature.
  Matrix covariance;
  Real chi2 = 0;
};

struct Node {
  Real abscissa;
  Real measured;
  Real variance;
  Real kink_variance;
};

Solution least_squares(const std::vector<Node>& nodes, bool bends) {
  struct Equation {
    Vector factors;
    Real target;
    Real variance;
  };
  const std::size_t n = nodes.size();
  std::vector<Equation> equations;
  for (std::size_t i = 0; i < n; ++i) {
    equations.push_back({Vector(n + 1), nodes[i].measured, nodes[i].variance});
    equations.back().factors[i] = 1;
    if (i == 0 || i == n - 1) continue;
    const Real before = nodes[i].abscissa - nodes[i - 1].abscissa;
    const Real after = nodes[i + 1].abscissa - nodes[i].abscissa;
    Vector kink(n + 1);
    kink[i - 1] = 1 / before;
    kink[i] = -1 / before - 1 / after;
    kink[i + 1] = 1 / after;
    kink[n] = (before + after) / 2;
    equations.push_back({kink, 0, nodes[i].kink_variance});
  }
  const std::size_t unknowns = bends ? n + 1 : n;
  Matrix normal(unknowns, Vector(unknowns));
  Vector right(unknowns);
  for (const auto& [factors, target, variance] : equations) {
    for (std::size_t i = 0; i < unknowns; ++i) {
      right[i] += factors[i] * target / variance;
      for (std::size_t j = 0; j < unknowns; ++j) normal[i][j] += factors[i] * factors[j] / variance;
    }
  }
  Solution solution{Vector(n + 1), inverse_of(normal)};
  for (std::size_t i = 0; i < unknowns; ++i) {
    for (std::size_t j = 0; j < unknowns; ++j) {
      solution.values[i] += solution.covariance[i][j] * right[j];
    }
  }
  for (const auto& [factors, target, variance] : equations) {
    Real residual = -target;
    for (std::size_t i = 0; i < unknowns; ++i) residual += factors[i] * solution.values[i];
    solution.chi2 += residual * residual / variance;
  }
  return solution;
}

/// The covariance of `parameters(values, kink)`, where the kink is one at the first hit.
Matrix propagate(const Solution& solution, Real kink_variance, const auto& parameters) {
  const std::size_t unknowns = solution.covariance.size();
  Matrix covariance = solution.covariance;
  for (Vector& row : covariance) row.push_back(0);
  covariance.emplace_back(unknowns + 1).back() = kink_variance;

  constexpr Real step = 1e-8L;
  Matrix derivatives;
  for (std::size_t k = 0; k <= unknowns; ++k) {
    const auto moved_by = [&](Real change) {
      Vector values = solution.values;
      if (k < unknowns) values[k] += change;
      return parameters(values, k < unknowns ? 0 : change);
    };
    Vector slopes = moved_by(step);
    const Vector below = moved_by(-step);
    for (std::size_t i = 0; i < slopes.size(); ++i) slopes[i] = (slopes[i] - below[i]) / (2 * step);
    derivatives.push_back(slopes);
  }
  const std::size_t n = derivatives[0].size();
  Matrix result(n, Vector(n));
  for (std::size_t i = 0; i < n * n; ++i) {
    for (std::size_t k = 0; k <= unknowns; ++k) {
      for (std::size_t l = 0; l <= unknowns; ++l) {
        result[i / n][i % n] += derivatives[k][i / n] * covariance[k][l] * derivatives[l][i % n];
      }
    }
  }
  return result;
}

Real cross(Point a, Point b) { return (std::conj(a) * b).imag(); }
Real dot(Point a, Point b) { return (std::conj(a) * b).real(); }

/// The circle about which the fit is linear, and the hits as seen from it.
struct Start {
  Real sense = 1;  ///< 1 if clockwise.
  Real curvature = 0;
  Vector arcs;     ///< From the point that is nearest to the beam.
  Vector offsets;  ///< Outwards.
  std::vector<Point> normals;
};

Start start_through(const std::vector<Point>& points, bool bends) {
  const Point middle = points[points.size() / 2];
  const Point a = points.front() - middle;
  const Point b = points.back() - middle;
  Start start;
  // A circle that is flatter than this has no centre that long double could tell.
  if (!bends || std::abs(cross(a, b)) < 1e-9L * std::abs(a) * std::abs(b)) {
    const Point along = (b - a) / std::abs(b - a);
    for (const Point point : points) {
      start.arcs.push_back(dot(along, point));
      start.offsets.push_back(cross(along, point - points.front()));
      start.normals.push_back(along * Point(0, 1));
    }
    return start;
  }
  const Point centre = middle + (std::norm(a) * b - std::norm(b) * a) / Point(0, 2 * cross(a, b));
  const Real radius = std::abs(middle - centre);
  // The sense is the circle's own. On a stiff track, that of other hits may be the opposite.
  start.sense = cross(a, b) > 0 ? 1 : -1;
  start.curvature = 1 / radius;
  for (const Point point : points) {
    const Point rho = point - centre;
    start.arcs.push_back(start.sense * radius *
                         std::atan2(cross(point, -centre), dot(rho, -centre)));
    start.offsets.push_back(std::abs(rho) - radius);
    start.normals.push_back(rho / std::abs(rho));
  }
  return start;
}

Real variance_along(const TrackHit& hit, Point transverse, Real z) {
  Real sum = 0;
  for (const auto& error : hit.errors) {
    sum += std::pow(dot(transverse, Point(error[0], error[1])) + z * error[2], 2);
  }
  return sum;
}

}  // namespace

pixel::TrackFit fit_broken_line(std::vector<TrackHit> hits, const pixel::FitOptions& options,
                                bool as_cms) {
  const std::size_t n = std::min<std::size_t>(hits.size(), options.max_hits);
  hits.resize(n);
  const Real field = options.field;
  const bool bends = field != 0;
  std::vector<Point> points;
  points.reserve(n);
  for (const TrackHit& hit : hits) points.emplace_back(hit.position[0], hit.position[1]);
  const Start start = start_through(points, bends);
  const Real t =
      (Real{hits[n - 1].position[2]} - hits[0].position[2]) / (start.arcs[n - 1] - start.arcs[0]);
  const Real cos = 1 / std::sqrt(1 + t * t);
  const Real sin = t * cos;

  const Real most = options.max_scattering_pt;
  const Real pt = start.curvature == 0 ? most : std::min(most, std::abs(field) / start.curvature);
  const auto path = [&](std::size_t i) { return cos * start.arcs[i] + sin * hits[i].position[2]; };
  const auto scattering_after = [&](std::size_t i) {
    const Real x = options.material * std::abs(path(i + 1) - path(i));
    return 0.7L * std::pow(0.0136L * (1 + 0.038L * std::log(x)) * cos / pt, 2) * x;
  };
  std::vector<Node> in_plane;
  std::vector<Node> along_z;
  for (std::size_t i = 0; i < n; ++i) {
    const Real kink = i == 0 || i == n - 1 ? 0 : scattering_after(i - 1) + scattering_after(i);
    const Point normal = start.normals[i];
    in_plane.push_back(
        {start.arcs[i], start.offsets[i], variance_along(hits[i], normal, 0), kink / (cos * cos)});
    along_z.push_back(
        {path(i), cos * hits[i].position[2] - sin * start.arcs[i],
         variance_along(hits[i], normal * Point(0, as_cms ? sin : start.sense * sin), cos), kink});
  }
  const Solution circle = least_squares(in_plane, bends);
  const Solution line = least_squares(along_z, false);

  const auto cot_and_z0 = [&](const Vector& u, Real kink) {
    const Real h = (u[1] - u[0]) / (path(1) - path(0)) + kink;
    const Real f = cos - h * sin;
    return Vector{(sin + h * cos) / f, (u[0] - h * path(0)) / f};
  };
  // Of a circle that has `heading` at a distance `d` from `point`. The azimuth is measured from
  // that of the first hit, so that differences cross no cut.
  const auto phi_d0_and_k = [&](Point point, Point heading, Real d, Real k) {
    const Real along = dot(point, heading);
    const Real across = cross(point, heading) + d;
    const Real w = 2 * across + k * (across * across + along * along);
    const Point at_beam = (1 + k * d) * heading + Point(0, k) * point;
    return Vector{std::arg(at_beam / points[0]), w / (1 + std::sqrt(1 + k * w)), k};
  };
  const auto fitted = [&](int i) {
    return points[i] + (circle.values[i] - start.offsets[i]) * start.normals[i];
  };
  const Point chord = fitted(1) - fitted(0);
  const Real half_chord2 = std::norm(chord) / 4;
  const Real sagitta = start.curvature * half_chord2 /
                       (1 + std::sqrt(1 - half_chord2 * start.curvature * start.curvature));
  const Vector xy =
      phi_d0_and_k(fitted(0) + chord / 2.0L, chord / std::abs(chord), -start.sense * sagitta,
                   start.sense * (start.curvature + circle.values[n]));
  // The circle's errors are those of its place, slope and curvature at the first hit.
  const auto from_first_hit = [&](const Vector& u, Real kink) {
    const Real step = start.arcs[1] - start.arcs[0];
    const Real outwards = (u[1] - u[0]) / step + u[n] * step / 2 + kink;
    const Point heading =
        start.normals[0] * Point(std::sin(outwards), -start.sense * std::cos(outwards));
    return phi_d0_and_k(points[0] + u[0] * start.normals[0], heading, 0,
                        start.sense * (start.curvature + u[n]));
  };
  const Vector sz = cot_and_z0(line.values, 0);
  const Matrix of_xy = propagate({Vector(n + 1), circle.covariance},
                                 scattering_after(0) / (cos * cos), from_first_hit);
  const Matrix of_sz = propagate(line, scattering_after(0), cot_and_z0);

  const Real per_field = bends ? 1 / field : 0;
  const Real qpt = xy[2] * per_field;
  const auto narrow = [](Real value) { return static_cast<double>(value); };
  return {.pt = narrow(1 / std::abs(qpt)),
          .eta = narrow(std::asinh(sz[0])),
          .phi = narrow(std::arg(points[0] * std::polar(1.0L, xy[0]))),
          .d0 = narrow(xy[1]),
          .z0 = narrow(sz[1]),
          .chi2 = narrow((circle.chi2 + line.chi2) / (2 * n - (bends ? 5 : 4))),
          .var_phi = narrow(of_xy[0][0]),
          .var_d0 = narrow(of_xy[1][1]),
          .var_qpt = narrow(of_xy[2][2] * per_field * per_field),
          .cov_phi_d0 = narrow(of_xy[0][1]),
          .cov_phi_qpt = narrow(of_xy[0][2] * per_field),
          .cov_d0_qpt = narrow(of_xy[1][2] * per_field),
          .var_cot = narrow(of_sz[0][0]),
          .var_z0 = narrow(of_sz[1][1]),
          .cov_cot_z0 = narrow(of_sz[0][1]),
          .charge = (qpt > 0 ? 1 : 0) - (qpt < 0 ? 1 : 0)};
}

}  // namespace isokern::reference
