#include "validation/reference/pixel.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <set>
#include <tuple>

namespace isokern::reference {
namespace {

using pixel::DuplicatePolicy;
using Place = std::tuple<std::uint32_t, int, int>;
using Copies = std::vector<std::int64_t>;

/// The digis of one pixel whose charge counts; the first of them stands for it.
Copies resolve(const Copies& copies, const std::vector<Digi>& digis, DuplicatePolicy policy) {
  switch (policy) {
    case DuplicatePolicy::drop_all: return copies.size() == 1 ? copies : Copies{};
    case DuplicatePolicy::keep_first: return {copies.front()};
    case DuplicatePolicy::keep_last: return {copies.back()};
    case DuplicatePolicy::max:
      return {*std::ranges::max_element(copies, {}, [&](auto k) { return digis[k].charge; })};
    case DuplicatePolicy::sum: break;
  }
  return copies;
}

/// Takes the pixels connected to `seed` out of `fired`, and appends their digis to `members`.
Cluster flood(const Place& seed, std::map<Place, Copies>& fired, const std::vector<Digi>& digis,
              pixel::Connectivity connectivity, Copies& members) {
  Cluster cluster{std::get<0>(seed), fired.at(seed).front(), 0, {65535, 0, 65535, 0}, {}};
  for (std::vector<Place> pending{seed}; !pending.empty();) {
    const auto node = fired.extract(pending.back());
    pending.pop_back();
    if (node.empty()) continue;
    const auto [module, row, col] = node.key();
    std::int64_t charge = 0;
    for (const std::int64_t digi : node.mapped()) {
      charge += digis[digi].charge;
      members.push_back(digi);
    }
    cluster.charge += charge;
    cluster.pixels.push_back({module, row, col, charge});
    cluster.box.min_row = std::min<int>(cluster.box.min_row, row);
    cluster.box.max_row = std::max<int>(cluster.box.max_row, row);
    cluster.box.min_col = std::min<int>(cluster.box.min_col, col);
    cluster.box.max_col = std::max<int>(cluster.box.max_col, col);
    for (const int down : {-1, 0, 1}) {
      for (const int across : {-1, 0, 1}) {
        if (down * across != 0 && connectivity == pixel::Connectivity::four) continue;
        pending.emplace_back(module, row + down, col + across);
      }
    }
  }
  return cluster;
}

double width_of(const pixel::Axis& axis, int index) {
  if (axis.chip_pixels == 0) return axis.pitch;
  if (axis.narrow_ends && (index == 0 || index == axis.pixels - 1)) return axis.pitch;
  const int in_chip = index % axis.chip_pixels;
  return in_chip == 0 || in_chip == axis.chip_pixels - 1 ? 2 * axis.pitch : axis.pitch;
}

double start_of(const pixel::Axis& axis, int index) {
  double start = axis.origin + axis.shift;
  for (int before = 0; before < index; ++before) start += width_of(axis, before);
  return start;
}

/// `profile` has the charge in each line of pixels. The sensor's centre is at `offset` along the
/// axis, and a track from the origin moves `slope` of its distance along it inside the sensor.
double estimate(const std::map<int, double>& profile, const pixel::Axis& axis,
                pixel::Estimator estimator, double offset, double slope) {
  const auto [first, first_charge] = *profile.begin();
  const auto [last, last_charge] = *profile.rbegin();
  const double middle = (start_of(axis, first + 1) + start_of(axis, last)) / 2;
  if (estimator == pixel::Estimator::centroid) {
    double moment = 0;
    double total = 0;
    for (const auto& [line, charge] : profile) {
      moment += charge * (start_of(axis, line) + width_of(axis, line) / 2);
      total += charge;
    }
    return total == 0 ? middle : moment / total;
  }
  if (first_charge + last_charge == 0) return middle;
  const double predicted = std::abs((middle + offset) * slope - axis.charge_width);
  const double width = last == first + 1 && predicted <= axis.pitch
                           ? predicted
                           : (width_of(axis, first) + width_of(axis, last)) / 2;
  return middle + (last_charge - first_charge) / (last_charge + first_charge) * width / 2;
}

double error_of(int first, int last, const pixel::Axis& axis, const pixel::HitErrors& errors) {
  if (errors.at_edge != 0 && (first == 0 || last == axis.pixels - 1)) return errors.at_edge;
  const double width = first == last ? width_of(axis, first) : axis.pitch;
  const double one = width > axis.pitch ? errors.one_big : errors.one;
  const double stated = first == last ? one : errors.many;
  return stated != 0 ? stated : width / std::sqrt(12.0);
}

}  // namespace

Clustering flood_fill(const std::vector<Digi>& digis, const std::vector<pixel::Module>& modules,
                      const pixel::ClusterOptions& options) {
  Clustering result;
  result.keep.assign(digis.size(), 0);
  result.of_digi.assign(digis.size(), pixel::no_cluster);
  std::map<Place, Copies> fired;
  for (std::int64_t k = 0; k < std::ssize(digis); ++k) {
    const auto [module, row, col, charge] = digis[k];
    if (module < modules.size() && row < modules[module].rows.pixels &&
        col < modules[module].cols.pixels) {
      fired[{module, row, col}].push_back(k);
    } else if (module != pixel::invalid_module && result.first_fault < 0) {
      result.first_fault = k;
    }
  }

  std::map<std::pair<std::uint32_t, std::int64_t>, Place> seeds;
  for (auto& [place, copies] : fired) {
    if (copies.size() > 1) {
      result.repeats[std::get<0>(place)].pixels += 1;
      result.repeats[std::get<0>(place)].digis += copies.size();
    }
    copies = resolve(copies, digis, options.duplicates);
    if (copies.empty()) continue;
    result.keep[copies.front()] = 1;
    seeds[{std::get<0>(place), copies.front()}] = place;
  }
  std::erase_if(fired, [](const auto& entry) { return entry.second.empty(); });

  for (const auto& [order, seed] : seeds) {
    if (!fired.contains(seed)) continue;
    Copies members;
    Cluster cluster = flood(seed, fired, digis, options.connectivity, members);
    const std::vector<std::int64_t>& cuts = options.min_charge;
    const std::size_t layer = modules[cluster.module].layer;
    if (!cuts.empty() && cluster.charge < (layer < cuts.size() ? cuts[layer] : cuts.back())) {
      continue;
    }
    for (const std::int64_t digi : members) result.of_digi[digi] = result.clusters.size();
    result.clusters.push_back(std::move(cluster));
  }
  return result;
}

std::vector<std::vector<pixel::Share>> rank_particles(const std::vector<Cluster>& clusters,
                                                      const std::vector<Link>& links) {
  std::map<Place, std::set<std::uint64_t>> particles;
  for (const Link& link : links) {
    if (link.particle != 0) particles[{link.module, link.row, link.col}].insert(link.particle);
  }
  std::vector<std::vector<pixel::Share>> ranked(clusters.size());
  for (std::uint32_t cluster = 0; cluster < clusters.size(); ++cluster) {
    std::map<std::uint64_t, std::uint32_t> counts;
    for (const Digi& digi : clusters[cluster].pixels) {
      for (const auto particle : particles[{digi.module, digi.row, digi.col}]) ++counts[particle];
    }
    for (const auto& [particle, n] : counts) ranked[cluster].push_back({particle, cluster, n});
    std::ranges::stable_sort(ranked[cluster], std::greater(), &pixel::Share::pixels);
  }
  return ranked;
}

Position locate(const Cluster& cluster, const pixel::Module& module,
                const pixel::HitOptions& options) {
  std::map<int, double> rows;
  std::map<int, double> cols;
  for (const Digi& digi : cluster.pixels) {
    rows[digi.row] += digi.charge;
    cols[digi.col] += digi.charge;
  }
  const auto along = [&](const std::array<double, 3>& unit) {
    return module.centre[0] * unit[0] + module.centre[1] * unit[1] + module.centre[2] * unit[2];
  };
  const double slope = module.thickness / along(module.w);
  const double x = estimate(rows, module.rows, options.estimator, along(module.u), slope);
  const double y = estimate(cols, module.cols, options.estimator, along(module.v), slope);
  const auto global = [&](int k) {
    return module.centre[k] + x * module.u[k] + y * module.v[k] - options.beam[k];
  };
  return {x, y, global(0), global(1), global(2)};
}

Shape shape_of(const Cluster& cluster, const pixel::Module& module) {
  const auto [min_row, max_row, min_col, max_col] = cluster.box;
  std::map<int, std::int64_t> cols;
  std::set<std::uint32_t> names;
  for (const Digi& digi : cluster.pixels) {
    cols[digi.col] += digi.charge;
    names.insert(digi.row * 65536U + digi.col);
  }
  std::int64_t eighths = 0;
  for (int col = min_col; col <= max_col; ++col) {
    eighths += width_of(module.cols, col) > module.cols.pitch ? 16 : 8;
  }
  const std::int64_t ends = cols[min_col] + cols[max_col];
  if (ends > 0) eighths -= 8 * std::abs(cols[min_col] - cols[max_col]) / ends;
  const int length = static_cast<int>(std::min<std::int64_t>(eighths, 1023));
  return {error_of(min_row, max_row, module.rows, module.row_errors),
          error_of(min_col, max_col, module.cols, module.col_errors),
          min_col == 0 || max_col == module.cols.pixels - 1 ? -length : length, *names.begin()};
}

std::vector<pixel::Doublet> try_every_pair(const std::vector<Hit>& hits,
                                           const pixel::LayerPair& pair,
                                           const pixel::DoubletOptions& options) {
  std::vector<std::uint32_t> outer_hits;
  for (std::uint32_t o = 0; o < hits.size(); ++o) {
    if (hits[o].layer == pair.outer) outer_hits.push_back(o);
  }
  std::vector<pixel::Doublet> doublets;
  for (std::uint32_t i = 0; i < hits.size(); ++i) {
    const Hit& in = hits[i];
    if (in.layer != pair.inner || in.z < pair.min_z || in.z > pair.max_z) continue;
    for (const std::uint32_t o : outer_hits) {
      const Hit& out = hits[o];
      const int apart = std::abs(out.iphi - in.iphi);
      const int diphi = std::min(apart, 65536 - apart);
      if (diphi > pair.max_diphi) continue;
      const double dphi = diphi * (std::numbers::pi / 32768);
      const double dr = out.r - in.r;
      const double diameter = 2 * options.min_radius;
      if (dr >= 0 && dr <= pair.max_dr &&
          std::abs(in.z * out.r - in.r * out.z) <= options.max_z0 * dr &&
          dphi * dphi * (diameter * diameter - in.r * out.r) <= dr * dr) {
        doublets.push_back({i, o});
      }
    }
  }
  return doublets;
}

}  // namespace isokern::reference
