// Copies of a point pile up within the reach of the positions' rounding. Pairs of different points,
// clustered or not, go on beyond it, and are as common within one catalogue.

#include "shared_points.hpp"

#include <isokern/sky/pair_counts.hpp>
#include <numeric>

#include "access.hpp"
#include "chance.hpp"
#include "close_pairs.hpp"
#include "copies_in_space.hpp"
#include "rounding.hpp"

namespace isokern::sky {
namespace {

namespace core = isokern::detail;
using detail::ClosePairs;
using detail::Rounding;

/// The first rings hold copies that are exact, that are rounded, and that are cut short or rounded
/// in both catalogues.
constexpr int kinds_of_copy = 3;
using ByKind = std::array<double, kinds_of_copy>;
using Ends = std::array<double, detail::rings - 1>;

/// The most, in degrees, that a rounded position moves if it is then stored so.
constexpr double stored_as_float32 = 2e-5;

/// The rings and cubes that suit two catalogues, in degrees.
struct Gauge {
  Ends ends;
  double side;
  double half_step;     ///< The most that the rounding that was recognised moves a point.
  double one_position;  ///< The area that is rounded to one position in both.
  bool steps_differ;
};

Gauge gauge_for(const Rounding& first, const Rounding& second) {
  const double ra = std::max(first.ra, second.ra);
  const double dec = std::max(first.dec, second.dec);
  const double half_step = core::sqrt(ra * ra + dec * dec) / 2;
  const double reach = std::max(half_step + stored_as_float32, detail::rounded_copy_degrees);
  const auto finer = [](double a, double b) {
    return std::max(std::min(a, b), 2 * detail::exact_copy_degrees);
  };
  return {{detail::exact_copy_degrees, reach, 2 * reach, 4 * reach},
          32 * reach,
          half_step,
          finer(first.ra, second.ra) * finer(first.dec, second.dec),
          std::min(first.ra, second.ra) < ra / 1.5 || std::min(first.dec, second.dec) < dec / 1.5};
}

/// The pairs of each kind, or 0 where the density in the next ring or in the cubes explains them.
ByKind piled_up(const ClosePairs& pairs, const Gauge& gauge) {
  const auto area = [&](int ring) {
    if (ring == 0) return gauge.one_position;
    return core::pi *
           (gauge.ends[ring] * gauge.ends[ring] - gauge.ends[ring - 1] * gauge.ends[ring - 1]);
  };
  // The sphere meets 1.5 cubes, on average, in the area of a face.
  const double cube_area = gauge.side * gauge.side / 1.5;
  ByKind piles{};
  for (int kind = 0; kind < kinds_of_copy; ++kind) {
    const auto found = double(pairs.in_ring[kind]);
    const auto all = double(std::reduce(pairs.in_ring + kind, std::end(pairs.in_ring)));
    const double density =
        std::max(all / cube_area, double(pairs.in_ring[kind + 1]) / area(kind + 1));
    if (found > 0 && detail::is_beyond_chance(found, density * area(kind))) piles[kind] = found;
  }
  return piles;
}

/// The pairs of each kind within `catalogue`, from enough rows to tell if there are `sought`.
template <class Exec>
ByKind pairs_within(const Exec& exec, const Catalogue<Exec>& catalogue, const Gauge& gauge,
                    double sought, Workspace<Exec>& workspace) {
  constexpr double enough_rows = 20'000;
  constexpr double enough_pairs = 200;
  const std::int64_t shares =
      1 + std::int64_t(std::min(double(catalogue.size()) / enough_rows, sought / enough_pairs));
  const Bins bins({0, gauge.ends[0], gauge.ends[1], gauge.ends[2]});
  core::WorkspaceScope<Exec> scope(exec, workspace);
  const auto counts = scope.template take<std::int64_t>(bins.size());
  count_pairs(exec, catalogue, bins, {.share = shares / 2, .shares = shares}, counts, workspace);
  ByKind pairs{};
  std::ranges::transform(to_host(exec, counts), pairs.begin(),
                         [&](std::int64_t count) { return double(count * shares); });
  return pairs;
}

/// Whether `small` is all of `large`, rounded so coarsely that chance pairs hide the copies. The
/// two then have nearly the same number of rows in each of their `cubes`.
template <class Exec>
bool is_coarse_copy(const Exec& exec, const Catalogue<Exec>& small, const Catalogue<Exec>& large,
                    const Gauge& gauge, std::int64_t cubes, Workspace<Exec>& workspace) {
  constexpr std::int64_t least_cubes = 24;
  constexpr std::int64_t least_rows_a_cube = 10;
  if (small.size() != large.size() || !gauge.steps_differ || cubes < least_cubes ||
      small.size() < least_rows_a_cube * cubes) {
    return false;
  }
  const double difference = detail::squared_difference(
      exec, detail::Access::tree(small), detail::Access::tree(large), gauge.side, workspace);
  return difference < 0.2 * double(small.size() + large.size());
}

}  // namespace

template <class Exec>
SamePoint same_point_separation(const Exec& exec, const Catalogue<Exec>& first,
                                const Catalogue<Exec>& second, Workspace<Exec>& workspace,
                                const Space& space) {
  const core::Region region("isokern::sky::same_point_separation");
  if (first.summary().in_space() != second.summary().in_space()) return {};
  if (first.summary().in_space()) {
    return detail::same_point_in_space(exec, first, second, space, workspace);
  }
  const auto for_both = [](double degrees) { return SamePoint{degrees, degrees}; };
  if (first.summary().digests.positions == second.summary().digests.positions) {
    return for_both(detail::exact_copy_degrees);
  }
  const Catalogue<Exec>& large = first.size() >= second.size() ? first : second;
  const Catalogue<Exec>& small = first.size() >= second.size() ? second : first;
  if (small.size() == 0) return {};
  const Gauge gauge = gauge_for(rounding_of(first.summary()), rounding_of(second.summary()));
  const auto find_pairs = [&](const Ends& ends) {
    return detail::find_close_pairs(exec, detail::Access::tree(small), detail::Access::tree(large),
                                    ends, gauge.side, workspace);
  };
  const ClosePairs pairs = find_pairs(gauge.ends);
  if (is_coarse_copy(exec, small, large, gauge, pairs.cubes, workspace))
    return for_both(gauge.ends[2]);
  const ByKind piles = piled_up(pairs, gauge);
  if (piles == ByKind{}) return {};

  // Positions on a grid of another kind, such as the centres of pixels, pile up by chance too.
  const double between_per_within = 2 * double(pairs.cubes) / double(large.size());
  const ByKind within =
      pairs_within(exec, large, gauge, std::ranges::max(piles) / between_per_within, workspace);
  const auto is_pile = [&](int kind) {
    return piles[kind] > detail::least_excess * between_per_within * within[kind];
  };
  int kind = kinds_of_copy - 1;
  while (kind >= 0 && !is_pile(kind)) --kind;
  if (kind < 0) return {};

  // Copies that are finely rounded need not cost the user the finest bins.
  const double tight = std::max(1.01 * gauge.half_step, 10 * detail::exact_copy_degrees);
  if (kind == 0 || 2 * tight > gauge.ends[1]) return for_both(gauge.ends[kind]);
  const auto lies_within = [&](double reach) {
    if (kind != 1 || reach >= gauge.ends[1]) return kind == 1;
    const ClosePairs split = find_pairs({gauge.ends[0], reach, gauge.ends[1], gauge.ends[2]});
    const auto beyond = double(split.in_ring[2]);
    return 10 * beyond < double(split.in_ring[1]) &&
           !detail::is_beyond_chance(beyond, double(split.in_ring[3] + 1) / 3);
  };
  if (lies_within(tight)) return for_both(tight);
  if (gauge.half_step > 0 && lies_within(2 * gauge.half_step + stored_as_float32)) {
    return for_both(gauge.ends[1]);
  }
  return {gauge.ends[kind], is_pile(0) ? detail::exact_copy_degrees : 0};
}

#define ISOKERN_INSTANTIATE(Exec)                                                    \
  template SamePoint same_point_separation(const Exec&, const Catalogue<Exec>&,      \
                                           const Catalogue<Exec>&, Workspace<Exec>&, \
                                           const Space&);
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::sky
