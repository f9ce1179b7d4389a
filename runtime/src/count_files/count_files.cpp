#include <isokern/runtime/count_files.hpp>
#include <isokern/runtime/sky.hpp>

#include "io/error.hpp"
#include "io/hdf5/stored_file.hpp"
#include "io/output.hpp"

namespace isokern::count_files {
namespace {

using io::hdf5::Group;
using io::hdf5::Shape;
using sky::Term;

Shape table_shape(const sky::Bins& bins, std::optional<std::size_t> patches = {}) {
  Shape shape;
  if (patches) shape.push_back(*patches);
  shape.push_back(bins.rows());
  if (!bins.second_edges().empty()) shape.push_back(bins.columns());
  return shape;
}

/// `Writer` and `Reader` move the same members in opposite ways, so that the layout stands once.
struct Writer {
  const Group& group;

  template <class T>
  void attribute(const char* name, const T& value) const {
    if constexpr (std::is_enum_v<T>) {
      group.add_attribute(name, std::string(runtime::word_for(value)));
    } else if constexpr (std::is_same_v<T, bool>) {
      group.add_attribute<std::int64_t>(name, value ? 1 : 0);
    } else {
      group.add_attribute(name, value);
    }
  }
  template <class T>
  void array(const char* name, const std::vector<T>& values, const Shape& shape) const {
    group.add_array<T>(name, values, shape);
  }
  template <class T>
  void optional_array(const char* name, const std::vector<T>& values, const Shape& shape) const {
    array(name, values, shape);
  }
  template <class T>
  void list(const char* name, const std::vector<T>& values) const {
    array(name, values, {values.size()});
  }
};

struct Reader {
  const Group& group;

  template <class T>
  void attribute(const char* name, T& value) const {
    if constexpr (std::is_enum_v<T>) {
      runtime::choose(value, {name, ""}, group.attribute<std::string>(name));
    } else if constexpr (std::is_same_v<T, bool>) {
      value = group.attribute<std::int64_t>(name) != 0;
    } else {
      value = group.attribute<T>(name);
    }
  }
  template <class T>
  void array(const char* name, std::vector<T>& values, const Shape& shape) const {
    values = group.array<T>(name, shape);
  }
  template <class T>
  void optional_array(const char* name, std::vector<T>& values, const Shape& shape) const {
    if (group.has(name)) array(name, values, shape);
  }
  template <class T>
  void list(const char* name, std::vector<T>& values) const {
    array(name, values, {group.length(name)});
  }
};

/// What makes a sky::Bins.
struct BinsParts {
  sky::Mode mode = sky::Mode::theta;
  std::vector<double> edges = {};
  std::vector<double> second_edges = {};
  std::vector<double> box = {};
  bool is_signed = false;
  sky::LineOfSight line_of_sight = sky::LineOfSight::midpoint;

  static BinsParts of(const sky::Bins& bins) {
    const sky::Space& space = bins.space();
    return {bins.mode(),
            {bins.edges().begin(), bins.edges().end()},
            {bins.second_edges().begin(), bins.second_edges().end()},
            space.box ? std::vector(space.box->begin(), space.box->end()) : std::vector<double>(),
            space.is_signed,
            space.line_of_sight.value_or(sky::LineOfSight::midpoint)};
  }

  [[nodiscard]] sky::Bins bins() const {
    sky::Space space{.is_signed = is_signed};
    if (!box.empty()) space.box = {box[0], box[1], box[2]};
    if (!second_edges.empty()) space.line_of_sight = line_of_sight;
    switch (mode) {
      case sky::Mode::r: return sky::Bins::r(edges, space);
      case sky::Mode::smu: return sky::Bins::smu(edges, std::ssize(second_edges) - 1, space);
      case sky::Mode::rppi: return sky::Bins::rppi(edges, second_edges, space);
      case sky::Mode::theta: break;
    }
    return sky::Bins(edges);
  }

  bool operator==(const BinsParts&) const = default;
};

void move_root(const auto& file, auto& bins, auto& recipe) {
  file.attribute("mode", bins.mode);
  file.list("edges", bins.edges);
  file.list("second_edges", bins.second_edges);
  file.optional_array("box", bins.box, {3});
  if (!bins.second_edges.empty()) {
    file.attribute("signed", bins.is_signed);
    file.attribute("line_of_sight", bins.line_of_sight);
  }
  file.attribute("estimator", recipe.estimator);
  file.attribute("cross_patch_weight", recipe.cross_patch_weight);
  file.attribute("cross", recipe.is_cross);
  file.attribute("self_pairs", recipe.self_pairs);
  file.attribute("rebinned", recipe.is_rebinned);
}

/// The sources of a term, as arrays.
struct SourceArrays {
  std::vector<double> same_points;
  std::vector<std::uint64_t> digests;
};

void move_term(const auto& file, auto& pairs, SourceArrays& sources, const sky::Bins& bins) {
  file.attribute("norm", pairs.norm);
  file.attribute("weighted", pairs.weighted);
  file.attribute("one_catalogue", pairs.of_one_catalogue);
  file.attribute("shared_points", pairs.shared_points);
  file.attribute("mirrored", pairs.is_mirrored);
  file.optional_array("counts", pairs.counts, table_shape(bins));
  file.array("weights", pairs.weights, table_shape(bins));
  file.optional_array("separation_sums", pairs.separation_sums, table_shape(bins));
  file.list("patches", pairs.patches);
  const std::size_t patches = pairs.patches.size();
  file.array("outside", pairs.outside, table_shape(bins, patches));
  file.array("crossing", pairs.crossing, table_shape(bins, patches));
  file.array("outside_norms", pairs.outside_norms, {patches});
  file.array("crossing_norms", pairs.crossing_norms, {patches});
  file.list("same_points", sources.same_points);
  file.array("digests", sources.digests, {sources.same_points.size(), 2, 2});
}

void write_region(const Group& group, const sky::Region& region, const sky::Bins& bins) {
  Writer{group}.attribute("cut", region.cut);
  Writer{group}.list("patches", region.patches);
  for (const Term term : sky::all_terms) {
    if (!region[term]) continue;
    if (term == Term::rd && *region[term] == *region[Term::dr]) {
      group.add_link(name_of(term), name_of(Term::dr));
      continue;
    }
    SourceArrays sources;
    for (const auto& [first, second, same_point] : region[term]->sources) {
      sources.same_points.push_back(same_point);
      sources.digests.insert(sources.digests.end(),
                             {first.positions, first.rows, second.positions, second.rows});
    }
    move_term(Writer{group.add_group(name_of(term))}, *region[term], sources, bins);
  }
}

sky::Region read_region(const Group& group, const sky::Bins& bins) {
  sky::Region region;
  Reader{group}.attribute("cut", region.cut);
  Reader{group}.list("patches", region.patches);
  for (const Term term : sky::all_terms) {
    if (!group.has(name_of(term))) continue;
    sky::BinnedPairs pairs;
    SourceArrays sources;
    move_term(Reader{group.group(name_of(term))}, pairs, sources, bins);
    for (std::size_t k = 0; k < sources.same_points.size(); ++k) {
      const std::uint64_t* words = &sources.digests[4 * k];
      pairs.sources.push_back({{words[0], words[1]}, {words[2], words[3]}, sources.same_points[k]});
    }
    const auto& dr = region[Term::dr];
    if (term == Term::rd && dr && *dr == pairs) {
      region[term] = dr;
    } else {
      region[term] = std::make_shared<const sky::BinnedPairs>(std::move(pairs));
    }
  }
  return region;
}

sky::Counts read_counts(const Group& root) {
  BinsParts parts;
  sky::Recipe recipe;
  move_root(Reader{root}, parts, recipe);
  const sky::Bins bins = parts.bins();
  if (BinsParts::of(bins) != parts) root.refuse("mode", "does not go with the edges and the box");
  const Group all = root.group("regions");
  std::vector<sky::Region> regions;
  for (std::int64_t k = 0; k < all.attribute<std::int64_t>("count"); ++k) {
    regions.push_back(read_region(all.group(std::to_string(k)), bins));
  }
  return {bins, std::move(regions), recipe};
}

}  // namespace

std::string image(const sky::Counts& counts) {
  detail::require(counts.has(Term::dd), "there are no counts to save");
  return io::hdf5::stored_image({format, version}, [&](const Group& root) {
    const BinsParts parts = BinsParts::of(counts.bins());
    move_root(Writer{root}, parts, counts.recipe());
    const Group all = root.add_group("regions");
    all.add_attribute<std::int64_t>("count", std::ssize(counts.regions()));
    for (std::size_t k = 0; k < counts.regions().size(); ++k) {
      write_region(all.add_group(std::to_string(k)), counts.regions()[k], counts.bins());
    }
  });
}

void save(const sky::Counts& counts, const std::string& path) {
  detail::require(!path.empty(), "the file to save has no name");
  io::Output output(path);
  output.write(image(counts));
  output.commit();
}

sky::Counts load(const std::string& path) {
  sky::Counts counts;
  try {
    io::hdf5::read_stored(path, {format, version},
                          [&](const Group& root) { counts = read_counts(root); });
  } catch (const io::InputError&) {
    throw;
  } catch (const InvalidArgument& fault) {
    throw io::InputError(path, std::string("the file is damaged: ") + fault.what());
  }
  return counts;
}

}  // namespace isokern::count_files
