#include "pixel_inputs.hpp"

#include <algorithm>
#include <filesystem>
#include <isokern/core/error.hpp>
#include <set>

#include "io/pixel/column_names.hpp"

namespace isokern::cli {

namespace {

using detail::require;

/// Whether a file has its modules, and so needs no others. One that cannot be read may not.
bool names_modules(const std::string& path) {
  try {
    return std::filesystem::is_regular_file(path) &&
           io::Table(path).columns().find(io::module_names);
  } catch (const InvalidArgument&) {
    return false;
  }
}

}  // namespace

void PixelInputs::declare(Options& options) {
  options
      .inputs("DIGIS", digis_,
              "Tables of [event,]module,row,col,charge, or the cells of TrackML or ACTS; - is "
              "standard input")
      .required();
  options.inputs(
      "--links", links_,
      "A table of [event,]module,row,col,particle_id[,pt], or TrackML's truth; may be repeated");
  options.input("--geometry", geometry_,
                "A table of modules, such as CMS's or TrackML's detectors.csv");
  options.input("--layer-pairs", layer_pairs_,
                "A table of inner,outer,max_diphi,min_z,max_z,max_dr");
  options.inputs("--trackml-hits", hits_,
                 "For each file of cells, its hits (default: NAME-hits.csv beside it)");
  options.inputs("--trackml-particles", particles_,
                 "For each file of cells, its particles (default: NAME-particles.csv beside it)");
  options.further_inputs([this] { return files_beside(); });
  options.choice<io::PartsAre>(
      "--parts", digi_options_.parts,
      {{"separate", io::PartsAre::separate}, {"joined", io::PartsAre::joined}},
      "Whether several files, or the parts under repeated headers, hold different events or pieces "
      "of the same");
  options
      .value("--time-step", digi_options_.time_step,
             "Digis are kept apart if their times are in different steps of this length (default: "
             "if they differ)")
      .shown_as("DT");
  options
      .value("--channel-bits", channel_bits_,
             "The bits of the column in CMS's packed channel (default: for links, what fits the "
             "digis)")
      .shown_as("N");
  options.choice<double>(
      "--geometry-unit", units_per_cm_, {{"cm", 1}, {"mm", 10}},
      "The geometry's unit, for the default cuts (default: mm with TrackML's names, else cm)");
  const std::pair<const char*, const char*> roles[] = {
      {"event", "The event's number"},
      {"run", "The run, which is part of an event's key"},
      {"lumi", "The luminosity block, which is part of an event's key"},
      {"time", "The bunch crossing, or the time"},
      {"module", "The module, or its DetId"},
      {"layer", "The layer, if modules' numbers start again in each"},
      {"volume", "The volume, if layers' numbers start again in each"},
      {"row", "The pixel's row"},
      {"col", "The pixel's column"},
      {"channel", "CMS's packed row and column"}};
  for (const auto& [role, help] : roles)
    declare_role(options, digi_options_.columns, role, help + std::string(", for digis"));
  declare_role(options, digi_options_.columns, "charge", "A digi's charge");
  for (const auto& [role, help] : roles)
    declare_role(options, link_columns_, role, help + std::string(", for links"));
  declare_role(options, link_columns_, "particle", "A link's particle");
  declare_role(options, link_columns_, "pt", "The pt of a link's particle");
  declare_roles(options, "--geometry-columns", geometry_columns_,
                "The geometry's columns that have other names, as in module=id,cx=x");
  declare_roles(options, "--layer-pair-columns", pair_columns_,
                "The layer pairs' columns that have other names");
  tables_.declare(options);
}

std::vector<std::string> PixelInputs::files_beside() const {
  std::vector<std::string> paths;
  for (const std::string& cells : digis_) {
    if (cells.find("cells") == std::string::npos || names_modules(cells)) continue;
    for (const char* kind : {"hits", "truth", "particles"}) {
      if (const auto path = io::file_beside(cells, kind)) paths.push_back(*path);
    }
  }
  return paths;
}

io::Geometry PixelInputs::read_geometry(Invocation& invocation) const {
  io::Geometry geometry = io::read_geometry(tables_.file(geometry_, invocation), geometry_columns_);
  geometry.units_per_cm = units_per_cm_.value_or(geometry.units_per_cm);
  summarise_files({&geometry.file, 1}, "geometry", invocation);
  return geometry;
}

std::vector<pixel::LayerPair> PixelInputs::read_layer_pairs(const io::Geometry& geometry,
                                                            Invocation& invocation) const {
  return io::read_layer_pairs(tables_.file(layer_pairs_, invocation), geometry, pair_columns_);
}

io::PixelFiles PixelInputs::files(Invocation& invocation) const {
  require(digi_options_.time_step.value_or(1) > 0, "--time-step must be above 0");
  require(channel_bits_.value_or(8) >= 6 && channel_bits_.value_or(8) <= 15, "--channel-bits is ",
          channel_bits_.value_or(0), ", expected 6 to 15");
  // A pattern such as event*.csv names each event's other files too.
  const std::vector<std::string> listed = files_beside();
  const std::set beside(listed.begin(), listed.end());
  std::vector<std::string> cells = digis_;
  std::erase_if(cells, [&](const std::string& path) { return beside.contains(path); });
  for (const auto* paths : {&hits_, &particles_}) {
    require(paths->empty() || paths->size() == cells.size(),
            "give --trackml-hits and --trackml-particles once for each file of cells");
  }
  io::PixelFiles files{.digis = tables_.files(cells, invocation),
                       .links = tables_.files(links_, invocation),
                       .digi_options = digi_options_};
  if (channel_bits_) files.digi_options.channel_bits = static_cast<int>(*channel_bits_);
  files.link_options = files.digi_options;
  files.link_options.columns = link_columns_;
  for (std::size_t k = 0; k < cells.size(); ++k) {
    const auto find = [&](const char* kind, const std::vector<std::string>& given) {
      const auto path = given.empty() ? io::file_beside(cells[k], kind) : given[k];
      return path ? std::optional(tables_.file(*path, invocation)) : std::nullopt;
    };
    files.beside[cells[k]] = {find("hits", hits_), find("truth", {}),
                              find("particles", particles_)};
  }
  return files;
}

void PixelInputs::summarise(const io::PixelEvents& events, Invocation& invocation) {
  summarise_files(events.digis().files, "digis", invocation);
  summarise_files(events.links().files, "links", invocation);
  summarise_files(events.joined_files(), "hits, truth or particles", invocation);
  Json& summary = invocation.summary();
  if (events.has_packed_module_ids())
    summary["module_ids"] = "volume x 10^9 + layer x 10^6 + module";
  if (const auto bits = events.channel_bits()) summary["channel_bits"] = *bits;
  if (events.digis().invalid != 0) summary["invalid_digis"] = events.digis().invalid;
}

}  // namespace isokern::cli
