#include "space_count.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace isokern::sky::detail {
namespace {

constexpr double largest_float = 1e38;

float clamped(double value) {
  return static_cast<float>(std::clamp(value, -largest_float, largest_float));
}

/// The largest |pi| in any bin, or 0 if the bins are not of pi.
double longest_pi(const Bins& bins) {
  if (bins.mode() != Mode::rppi) return 0;
  return std::max(-bins.second_edges().front(), bins.second_edges().back());
}

Interval reach_of(const Bins& bins, std::span<const double> edges) {
  const double pi = longest_pi(bins);
  return {edges.front() * (1 - 10 * edge_tolerance),
          std::sqrt(edges.back() * edges.back() + pi * pi) * (1 + 10 * edge_tolerance)};
}

FloatAxis float_axis(std::span<const double> edges, const float* thresholds) {
  const double scale = static_cast<double>(edges.size() - 1) / (edges.back() - edges.front());
  double deviation = 0;
  for (std::size_t k = 0; k < edges.size(); ++k) {
    deviation =
        std::max(deviation, std::abs((edges[k] - edges[0]) * scale - static_cast<double>(k)));
  }
  // Less a half, so that the nearest whole number is the bin.
  return {thresholds, deviation < 1e-4, clamped(scale), clamped(-edges[0] * scale - 0.5),
          deviation};
}

std::int64_t leaves_of(const GroupBounds& group) { return group.end_leaf - group.first_leaf; }

}  // namespace

bool has_mirrored_cells(const Bins& bins) {
  const auto edges = bins.second_edges();
  return bins.space().is_signed && bins.space().line_of_sight != LineOfSight::first &&
         bins.columns() % 2 == 0 &&
         std::equal(edges.begin(), edges.end(), edges.rbegin(),
                    [](double edge, double opposite) { return edge == -opposite; });
}

std::vector<double> edges_of(const Bins& bins) {
  std::vector<double> edges(bins.edges().begin(), bins.edges().end());
  edges.insert(edges.end(), bins.second_edges().begin(), bins.second_edges().end());
  return edges;
}

std::vector<float> thresholds_of(const Bins& bins) {
  std::vector<float> thresholds;
  thresholds.reserve(bins.edges().size() + bins.second_edges().size());
  for (const double edge : bins.edges()) thresholds.push_back(clamped(edge * edge));
  for (const double edge : bins.second_edges()) thresholds.push_back(clamped(edge));
  return thresholds;
}

SpaceGeometry make_geometry(const Bins& bins, const double* edges, bool reversed, bool mirrored,
                            double same_point) {
  const Space& space = bins.space();
  const LineOfSight sight = space.line_of_sight.value_or(LineOfSight::z);
  const auto along = [&](LineOfSight axis) { return sight == axis ? 1.0 : 0.0; };
  const auto [x, y, z] = space.box.value_or(std::array{1.0, 1.0, 1.0});
  const Axis columns{edges + bins.edges().size(), static_cast<int>(bins.columns())};
  const int half = columns.bins / 2;
  return {.mode = bins.mode(),
          .periodic = space.box.has_value(),
          .sides = {x, y, z},
          .inverse_sides = {1 / x, 1 / y, 1 / z},
          .has_observer = sight == LineOfSight::midpoint || sight == LineOfSight::first,
          .sight = {along(LineOfSight::x), along(LineOfSight::y), along(LineOfSight::z)},
          .pivot = along(LineOfSight::midpoint) / 2 + (reversed ? along(LineOfSight::first) : 0),
          .direction = reversed ? -1.0 : 1.0,
          .is_signed = space.is_signed,
          .mirrored = mirrored,
          .rows = {edges, static_cast<int>(bins.rows())},
          .first_row = 0,
          .columns = columns,
          .cell_columns = mirrored ? Axis{columns.edges + half, half} : columns,
          .same_point = same_point,
          .reach = reach_of(bins, bins.edges())};
}

Pass make_pass(const SpaceCount& count, const float* thresholds, int first_row, int rows) {
  const Bins& bins = count.bins;
  const auto edges = bins.edges().subspan(first_row, rows + 1);
  Pass pass{count.job, {}};
  SpaceGeometry& geometry = pass.job.geometry;
  geometry.rows = {geometry.rows.edges + first_row, rows};
  geometry.first_row = first_row;
  geometry.reach = reach_of(bins, edges);

  SpaceReader& reader = pass.reader;
  reader.rows = float_axis(edges, thresholds + first_row);
  if (bins.mode() != Mode::r) {
    const int skipped = geometry.columns.bins - geometry.cell_columns.bins;
    reader.columns = float_axis(bins.second_edges().subspan(skipped),
                                thresholds + bins.edges().size() + skipped);
  }
  reader.folds = !geometry.is_signed || geometry.mirrored;
  if (geometry.has_observer) {
    reader.bend = static_cast<float>(geometry.direction * (geometry.pivot - 0.5));
    reader.shrink = static_cast<float>(-geometry.pivot * (1 - geometry.pivot));
  }
  const Vector<double> along = bins.mode() == Mode::rppi ? geometry.sight : Vector<double>{};
  const Vector<double> reach =
      edges.back() * (Vector<double>{1, 1, 1} - along) + longest_pi(bins) * along;
  const double margin = 1e-9 * geometry.reach.most;
  reader.one_image = (1 - 1e-12) * geometry.sides - reach - Vector<double>{margin, margin, margin};
  return pass;
}

Rota make_rota(const SpaceCount& count, const SpaceGeometry& geometry, int teams, int workers) {
  const SpaceJob& job = count.job;
  constexpr int leaves_a_tile = tile_size / leaf_size;
  Rota rota;
  std::vector<double> work;
  const auto add = [&](const GroupBounds& tiles, const GroupBounds& leaves) {
    const std::int64_t start = tiles.first_leaf / leaves_a_tile;
    const std::int64_t first = start + (job.share + job.shares - start % job.shares) % job.shares;
    const std::int64_t end = core::ceil_div(tiles.end_leaf, leaves_a_tile);
    if (first >= end || leaves_of(leaves) == 0) return;
    rota.stints.push_back({first, core::ceil_div(end - first, job.shares),
                           static_cast<int>(leaves.first_leaf), static_cast<int>(leaves.end_leaf),
                           fan_out_bits * job.second.top_level});
    work.push_back(static_cast<double>(rota.stints.back().tiles * leaves_of(leaves)));
  };
  if (job.sums.patches == 0 && job.sums.weights == nullptr) {
    add({0, job.first.nodes(0), {}}, {0, job.second.nodes(0), {}});
  } else {
    for (const GroupBounds& tiles : count.first_groups) {
      for (const GroupBounds& leaves : count.second_groups) {
        if (job.distinct_rows && leaves.first_leaf < tiles.first_leaf) continue;
        if (geometry.may_reach(geometry.displacements(tiles.ball, leaves.ball))) add(tiles, leaves);
      }
    }
  }

  // A team should have several visits, and a worker many tasks in each, so that none waits long.
  constexpr double visits_a_team = 8;
  constexpr double tasks_a_visit = 32;
  const double all_work = std::accumulate(work.begin(), work.end(), 0.0);
  for (std::size_t k = 0; k < work.size(); ++k) {
    const double visits = std::ceil(visits_a_team * teams * work[k] / all_work);
    Stint& stint = rota.stints[k];
    while (stint.run_bits > fan_out_bits &&
           static_cast<double>(stint.tasks()) < tasks_a_visit * visits * workers) {
      --stint.run_bits;
    }
    rota.visits.insert(rota.visits.end(), std::min(static_cast<int>(visits), teams),
                       static_cast<std::int32_t>(k));
  }
  return rota;
}

}  // namespace isokern::sky::detail
