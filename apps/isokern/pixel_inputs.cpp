#include "pixel_inputs.hpp"

#include <algorithm>
#include <filesystem>
#include <isokern/core/error.hpp>
#include <set>

#include "io/error.hpp"
#include "io/pixel/column_names.hpp"
#include "io/pixel/hit_columns.hpp"
#include "io/pixel/raw.hpp"
#include "io/pixel/trackml.hpp"

namespace isokern::cli {

namespace {

using detail::require;

/// Whether the columns of a regular file pass `test`. Those that cannot be read do not.
template <class Test>
bool has_columns(const std::string& path, const Test& test) {
  try {
    return std::filesystem::is_regular_file(path) && test(io::Table(path).columns());
  } catch (const InvalidArgument&) {
    return false;
  }
}

bool names_modules(const io::Columns& columns) {
  return columns.find(io::module_names).has_value();
}

bool is_trackml_hits(const std::string& path) {
  return path.find("-hits") != std::string::npos &&
         has_columns(path, [](const io::Columns& columns) { return io::holds_hits(columns, {}); });
}

std::optional<std::string> file_beside_hits(const std::string& hits, std::string_view kind) {
  return io::file_beside(hits, "-" + std::string(kind), "-hits");
}

}  // namespace

void PixelInputs::declare(Options& options) {
  options
      .inputs("INPUT", inputs_,
              "Read these tables of digis, which are fired pixels ([event,]module,row,col,charge, "
              "or the cells of TrackML or ACTS), or of hits ([event,]layer,x,y,z); with --cabling, "
              "these raw events; - is standard input")
      .required();
  options.choice<InputKind>("--input-is", kind_,
                            {{"digis", InputKind::digis}, {"hits", InputKind::hits}},
                            "Take the input tables as digis or as hits (default: hits if they have "
                            "x, y and z but no pixel rows and columns)");
  options.inputs(
      "--links", links_,
      "Read which simulated particle fired which pixel from this table of "
      "[event,]module,row,col,particle_id[,pt], or from TrackML's truth file; may be repeated");
  options.inputs("--particles", particles_,
                 "Read the simulated particles' momenta, for the efficiencies, from this table of "
                 "[event,]particle_id with pt[,eta] or px,py[,pz]; may be repeated");
  options.inputs(
      "--trackml-hits", trackml_hits_,
      "Name the file of hits for each TrackML file of cells (default: NAME-hits.csv beside it)");
  options.inputs("--trackml-particles", trackml_particles_,
                 "Name the file of particles for each TrackML file of cells (default: "
                 "NAME-particles.csv beside it)");
  options.further_inputs([this] { return files_beside(); });
  options.choice<io::PartsAre>(
      "--parts", row_options_.parts,
      {{"separate", io::PartsAre::separate}, {"joined", io::PartsAre::joined}},
      "Take several files, or the parts of a file under repeated headers, as different events "
      "(separate) or as pieces of the same events (joined)");
  options
      .value("--time-step", row_options_.time_step,
             "Group the digis' times into steps of this length, and cluster only within a step "
             "(default: cluster only digis of equal time)")
      .shown_as("DT");
  options
      .value("--channel-bits", channel_bits_,
             "Take this many low bits of CMS's packed channel number as the pixel's column "
             "(default: for links, the number that fits the digis)")
      .shown_as("N");
  declare_columns(options);
}

void PixelInputs::declare_columns(Options& options) {
  using Role = std::pair<const char*, const char*>;
  const Role keys[] = {
      {"event", "Read the event's number from this column"},
      {"run", "Read the run, which also tells events apart, from this column"},
      {"lumi", "Read the luminosity block, which also tells events apart, from this column"},
      {"time", "Read the bunch crossing or the time from this column"},
      {"module", "Read the module's number or its DetId from this column"},
      {"layer", "Read the layer, needed if module numbers start again in each, from this column"},
      {"volume", "Read the volume, needed if layer numbers start again in each, from this column"}};
  const Role pixels[] = {
      {"row", "Read the pixel's row from this column"},
      {"col", "Read the pixel's column from this column"},
      {"channel",
       "Read CMS's channel number, which packs a pixel's row and column, from this column"}};
  const Role hits[] = {
      {"x", "Read a hit's global x from this column"},
      {"y", "Read a hit's global y from this column"},
      {"z", "Read a hit's global z from this column"},
      {"sigma-x",
       "Read a hit's error along its module's rows, or without a geometry along phi, from this "
       "column"},
      {"sigma-y",
       "Read a hit's error along its module's columns, or without a geometry across phi, from this "
       "column"},
      {"length", "Read the length of a hit's cluster, in eighths of a pixel, from this column"},
      {"least-row",
       "Read the row of the least pixel of a hit's cluster, which breaks ties between tracks, from "
       "this column"},
      {"least-col",
       "Read the column of the least pixel of a hit's cluster, which breaks ties between tracks, "
       "from this column"},
      {"r", "Read a hit's distance from the beam from this column"},
      {"iphi", "Read a hit's azimuth, as phi x 32768 / pi, from this column"},
      {"hit", "Read a hit's id, which the output repeats, from this column"},
      {"particle", "Read the id of the particle that made a hit from this column"},
      {"pt", "Read the pT of the particle that made a hit from this column"}};
  const auto declare_all = [&](io::ColumnChoices& choices, std::span<const Role> roles,
                               const std::string& use) {
    for (const auto& [role, help] : roles) declare_role(options, choices, role, help + use);
  };
  declare_all(row_options_.columns, keys, " of the digis or hits");
  declare_all(row_options_.columns, pixels, " of the digis");
  declare_role(options, row_options_.columns, "charge", "Read a digi's charge from this column");
  declare_all(row_options_.columns, hits, "");
  declare_all(link_columns_, keys, " of --links");
  declare_all(link_columns_, pixels, " of --links");
  declare_role(options, link_columns_, "particle",
               "Read the particle's id from this column of --links");
  declare_role(options, link_columns_, "pt", "Read the particle's pT from this column of --links");
  declare_roles(options, "--particle-columns", particle_columns_,
                "Name the columns of --particles that have unusual names, as in particle=barcode");
}

bool PixelInputs::chooses_adc() const {
  const auto chosen = row_options_.columns.of("charge");
  return !chosen.empty() && io::is_among(chosen.front(), {"adc"});
}

std::vector<std::string> PixelInputs::files_beside() const {
  std::vector<std::string> paths;
  for (const std::string& input : inputs_) {
    const bool is_cells =
        input.find("cells") != std::string::npos && !has_columns(input, names_modules);
    const bool is_hits = !is_cells && is_trackml_hits(input);
    for (const std::string_view kind : {"hits", "truth", "particles"}) {
      const auto path = is_cells                    ? io::file_beside(input, kind)
                        : is_hits && kind != "hits" ? file_beside_hits(input, kind)
                                                    : std::nullopt;
      if (path) paths.push_back(*path);
    }
  }
  return paths;
}

io::PixelFiles PixelInputs::files(Invocation& invocation) const {
  require(row_options_.time_step.value_or(1) > 0, "--time-step must be above 0");
  require(channel_bits_.value_or(8) >= 6 && channel_bits_.value_or(8) <= 15, "--channel-bits is ",
          channel_bits_.value_or(0), ", expected 6 to 15");
  // A pattern such as event*.csv names each event's other files too.
  const std::vector<std::string> listed = files_beside();
  const std::set beside(listed.begin(), listed.end());
  std::vector<std::string> own = inputs_;
  std::erase_if(own, [&](const std::string& path) { return beside.contains(path); });
  for (const auto* paths : {&trackml_hits_, &trackml_particles_}) {
    require(paths->empty() || paths->size() == own.size(),
            "give --trackml-hits and --trackml-particles once for each file of cells");
  }
  io::PixelFiles files{.digis = tables_.files(own, invocation),
                       .links = tables_.files(links_, invocation),
                       .digi_options = row_options_};
  if (channel_bits_) files.digi_options.channel_bits = static_cast<int>(*channel_bits_);
  files.link_options = files.digi_options;
  files.link_options.columns = link_columns_;
  for (std::size_t k = 0; k < own.size(); ++k) {
    const bool is_hits = is_trackml_hits(own[k]);
    const auto find = [&](const char* kind, const std::vector<std::string>& given) {
      const auto path = !given.empty() ? given[k]
                        : is_hits      ? file_beside_hits(own[k], kind)
                                       : io::file_beside(own[k], kind);
      return path ? std::optional(tables_.file(*path, invocation)) : std::nullopt;
    };
    files.beside[own[k]] = {find("hits", trackml_hits_), find("truth", {}),
                            find("particles", trackml_particles_)};
  }
  return files;
}

InputKind PixelInputs::kind_of(io::PixelFiles& files, bool has_cabling) const {
  require(!has_cabling || !kind_, "with --cabling the inputs are raw events; leave out --input-is");
  if (has_cabling) return InputKind::raw;
  io::Source source(files.digis.front().path);
  constexpr std::size_t first_header_end = 20;
  if (io::starts_as_raw(source.peek(first_header_end)))
    throw io::InputError(source.path(), "it holds raw events, which need --cabling");
  files.first = std::make_shared<io::Table>(files.digis.front(), std::move(source));
  if (kind_) return *kind_;
  return io::holds_hits(files.first->columns(), row_options_.columns) ? InputKind::hits
                                                                      : InputKind::digis;
}

std::unique_ptr<io::ParticleFiles> PixelInputs::read_particles(const io::PixelFiles& files,
                                                               Invocation& invocation) const {
  std::vector<io::InputFile> tables = tables_.files(particles_, invocation);
  if (tables.empty()) {
    const std::vector<std::string> beside = files_beside();
    for (const io::InputFile& file : files.digis) {
      const std::optional<io::InputFile>& own = files.beside.at(file.path).particles;
      if (!own || (trackml_particles_.empty() && std::ranges::count(beside, own->path) == 0))
        return nullptr;
      tables.push_back(*own);
    }
  }
  io::RowOptions options = files.link_options;
  options.columns = particle_columns_;
  auto particles = std::make_unique<io::ParticleFiles>(tables, options, files.numbers_in_names());
  summarise_files(particles->keys().files, "particles", invocation);
  return particles;
}

}  // namespace isokern::cli
