// A row is astray if the other catalogue's nearby rows of one other patch surround it. With convex
// patches that are labelled alike, none is, however sparse the rows or small the patches. Patches
// of other shapes leave some astray, but then do so within one catalogue too.

#include <isokern/sky/mismatch.hpp>
#include <map>
#include <set>

#include "chance.hpp"
#include "outline.hpp"

namespace isokern::sky::detail {
namespace {

using Point = Vector<double>;

/// For rows on one great circle or plane, which rounding puts to either side.
constexpr double margin = 1e-6;

/// Whether no great circle through `point` has all the `steps` from it on one side.
bool is_surrounded(const Point& point, std::span<const Point> steps) {
  const auto has_one_to_its_right = [&](const Point& a) {
    const Point left = cross(point, a);
    return std::ranges::any_of(steps, [&](const Point& b) {
      return dot(left, b) < -margin * core::sqrt(squared(a) * squared(b));
    });
  };
  return !steps.empty() && std::ranges::all_of(steps, has_one_to_its_right);
}

/// Whether no plane through a point has all the `steps` from it on one side.
bool is_enclosed(std::span<const Point> steps) {
  bool spans_a_plane = false;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    for (const Point& b : steps.first(i)) {
      const Point normal = cross(steps[i], b);
      if (squared(normal) <= margin * margin * squared(steps[i]) * squared(b)) continue;
      const auto has_one_on = [&](double side) {
        return std::ranges::any_of(steps, [&](const Point& c) {
          return side * dot(normal, c) > margin * core::sqrt(squared(normal) * squared(c));
        });
      };
      if (!has_one_on(1) || !has_one_on(-1)) return false;
      spans_a_plane = true;
    }
  }
  return spans_a_plane;
}

/// How a row lies among a crowd of landmarks.
struct Standing {
  bool astray = false;
  /// None is of its patch. This still tells when rows are too few to surround any.
  bool alone = false;
};

/// `Skipped` is 1 if `mark` is itself in `outline`.
template <std::size_t Skipped>
Standing standing_of(const Landmark& mark, const Outline& outline) {
  const Neighbours& map = outline.map;
  const bool on_sky = outline.aspect == Aspect::direction;
  const auto around = map.nearest<Neighbours::crowd + Skipped>(mark.position);
  const int other = map[around[Skipped].index].patch;
  if (other == mark.patch) return {};
  std::vector<Point> steps;
  for (const auto& [chord_squared, index] : around) {
    const bool is_near = chord_squared != 0 && (!on_sky || chord_squared < 1.0);
    if (is_near && map[index].patch == other) steps.push_back(map[index].position - mark.position);
  }
  const auto is_fellow = [&](const auto& found) { return map[found.index].patch == mark.patch; };
  return {on_sky ? is_surrounded(mark.position, steps) : is_enclosed(steps),
          std::none_of(around.begin() + Skipped, around.end(), is_fellow)};
}

struct Tally {
  double tried = 0;
  double astray = 0;
  double alone = 0;

  void add(Standing standing) {
    ++tried;
    astray += standing.astray ? 1 : 0;
    alone += standing.alone ? 1 : 0;
  }
  [[nodiscard]] double rate() const { return astray / std::max(tried, 1.0); }
};

/// A landmark of one catalogue, and the nearest of the other.
struct Witness {
  Landmark mark;
  std::size_t nearest;
  Standing standing;
  bool has_patch;  ///< Whether the other has a landmark of its patch.
};

/// About `count` landmarks of `tried`. A cluster is one witness, and so small a patch that
/// `reference` has no landmark of it has none. Only randoms are expected to fill every patch.
std::vector<Witness> witnesses(const Outline& tried, const Outline& reference, std::size_t count,
                               bool compares_with_randoms) {
  std::vector<bool> mapped(std::max(tried.summary.patches, reference.summary.patches));
  for (const Landmark& mark : reference.landmarks) mapped[mark.patch] = true;
  std::vector<Witness> list;
  std::set<std::pair<std::size_t, int>> seen;
  for (const Landmark& mark : thinned(tried.landmarks, count)) {
    if (!mapped[mark.patch] && (!compares_with_randoms || reference.summary.occupies(mark.patch)))
      continue;
    const auto [nearest] = reference.map.nearest<1>(mark.position);
    if (!seen.emplace(nearest.index, mark.patch).second) continue;
    Standing standing;
    if (reference.map[nearest.index].patch != mark.patch)
      standing = standing_of<0>(mark, reference);
    standing.alone = standing.alone && compares_with_randoms;
    if ((standing.astray || standing.alone) && !covers(reference.map, nearest)) continue;
    list.push_back({mark, nearest.index, standing, mapped[mark.patch]});
  }
  return list;
}

/// A witness out of place, if more are than the shapes of the patches in `reference` explain.
const Witness* find_disagreement(std::span<const Witness> list, const Outline& reference) {
  constexpr int least = 6;
  const Neighbours& map = reference.map;
  Tally all;
  for (const Witness& witness : list) all.add(witness.standing);
  if (std::max(all.astray, all.alone) < least) return nullptr;

  std::vector<Standing> at_home(map.size());
  Tally own;
  std::map<int, Tally> own_in;
  for (std::size_t k = 0; k < map.size(); ++k) {
    at_home[k] = standing_of<1>(map[k], reference);
    for (Tally* tally : {&own, &own_in[map[k].patch]}) tally->add(at_home[k]);
  }
  Tally beside;
  Tally in_both;
  std::map<int, Tally> found_in;
  for (const Witness& witness : list) {
    beside.add(at_home[witness.nearest]);
    if (witness.has_patch) in_both.add(witness.standing);
    found_in[witness.mark.patch].add(witness.standing);
  }
  // One more is allowed for, since even a rate above 0 may leave none astray.
  const double chance = std::max((own.astray + 1) / own.tried, beside.rate());
  const bool many_astray =
      in_both.astray >= least && is_beyond_chance(in_both.astray, chance * in_both.tried);
  const auto alone_beyond = [&](const Tally& found, double share) {
    return found.alone >= least && found.alone > (share + 3 * own.alone / own.tried) * found.tried;
  };
  const bool many_alone = alone_beyond(in_both, 0.1) || alone_beyond(all, 0.5);
  const auto is_mostly_astray = [&](int patch) {
    const Tally& found = found_in[patch];
    // Sparse rows can miss a patch, or most of it, by chance.
    return found.astray >= (own_in[patch].tried < Neighbours::crowd ? 3 * least : least) &&
           found.rate() > 0.4 + 3 * std::max(chance, own_in[patch].rate());
  };
  // Most of a patch's volume is too near its faces for the landmarks to enclose.
  const auto is_mostly_alone = [&](int patch) {
    const Tally& found = found_in[patch];
    const Tally& home = own_in[patch];
    return reference.aspect == Aspect::volume && home.tried >= Neighbours::crowd &&
           found.alone >= 2 * least && alone_beyond(found, 0.4 + 3 * home.alone / home.tried);
  };
  const auto example = std::ranges::find_if(list, [&](const Witness& witness) {
    return (witness.standing.alone && (many_alone || is_mostly_alone(witness.mark.patch))) ||
           (witness.standing.astray && (many_astray || is_mostly_astray(witness.mark.patch)));
  });
  return example != list.end() ? &*example : nullptr;
}

/// How many of some landmarks have their nearest neighbour in another patch.
std::size_t on_borders(const Outline& outline) {
  if (outline.map.size() < least_outline) return 0;
  return std::ranges::count_if(thinned(outline.landmarks, 4 * trials), [&](const Landmark& mark) {
    const auto [self, nearest] = outline.map.nearest<2>(mark.position);
    return outline.map[self.index].patch != mark.patch ||
           outline.map[nearest.index].patch != mark.patch;
  });
}

/// A survey's patches are usually regions of the sky, but may be cut in distance too.
Aspect aspect_of_patches(const Member& sample, const Member& randoms) {
  if (!sample.summary.in_space() || !randoms.summary.in_space()) return Aspect::direction;
  if (squared(randoms.box) > 0) return Aspect::volume;
  const std::size_t on_sky = on_borders({randoms, Aspect::direction});
  const std::size_t in_volume = on_borders({randoms, Aspect::volume});
  // The two are equal for a thin shell, in which nothing is enclosed.
  return on_sky <= in_volume ? Aspect::direction : Aspect::volume;
}

}  // namespace

void require_same_patches(const Member& sample_rows, const Member& random_rows) {
  if (sample_rows.summary.patches == 0 || random_rows.summary.patches == 0) return;
  const Aspect aspect = aspect_of_patches(sample_rows, random_rows);
  const Outline sample(sample_rows, aspect);
  const Outline randoms(random_rows, aspect);
  const auto require = [&](const Outline& tried, const Outline& reference, std::size_t count) {
    if (reference.map.size() < least_outline) return;
    const std::vector<Witness> list = witnesses(tried, reference, count, &reference == &randoms);
    const Witness* example = find_disagreement(list, reference);
    if (example == nullptr) return;
    throw Mismatch(
        Mismatch::Kind::patches,
        joined("the patches of ", sample.name, " and of ", randoms.name, " disagree: at ",
               tried.place(example->mark.position), ", for one, patch ",
               tried.label(example->mark.patch), " of ", tried.name, " lies amid patch ",
               reference.label(reference.map[example->nearest].patch), " of ", reference.name));
  };
  const auto patches = static_cast<std::size_t>(std::ranges::count_if(
      randoms.summary.patch_sizes, [](std::int64_t size) { return size > 0; }));
  require(sample, randoms, std::max<std::size_t>(2048, 32 * patches));
  // Randoms whose patches are scattered surround nothing, but are astray themselves.
  require(randoms, sample, 512);
}

}  // namespace isokern::sky::detail
