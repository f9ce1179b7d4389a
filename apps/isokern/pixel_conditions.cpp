#include "pixel_conditions.hpp"

#include <cmath>
#include <filesystem>
#include <isokern/core/error.hpp>
#include <isokern/pixel/track_types.hpp>

#include "io/table/cells.hpp"

namespace isokern::cli {
namespace {

using detail::require;

bool is_file(const std::string& path) {
  std::error_code absent;
  return std::filesystem::exists(path, absent);
}

bool names_cms_pairs(const std::string& value) { return value == "cms-phase1" && !is_file(value); }

bool is_point(const std::string& value) {
  return io::parse_number(value) || (value.find(',') != std::string::npos && !is_file(value));
}

}  // namespace

void PixelConditions::declare(Options& options) {
  options.input("--geometry", geometry_,
                "Read each module's position and size from this table, such as TrackML's "
                "detectors.csv, or from Patatrack's cpefast.bin");
  options
      .input_or("--layer-pairs", layer_pairs_, names_cms_pairs,
                "Pair hits into doublets between the layers in this table of "
                "inner,outer,max_diphi,min_z,max_z,max_dr; cms-phase1 names CMS's pairs, the "
                "default for --tracks with CMS's geometry")
      .shown_as("FILE|cms-phase1");
  options.input("--cabling", cabling_,
                "Take the inputs as raw events, and read where each readout chip lies from this "
                "table or from Patatrack's cablingMap.bin");
  options.input("--gains", gains_,
                "Turn the ADC counts of raw events into electrons by this table of "
                "module,col,half,gain_byte,pedestal_byte, or by Patatrack's gain.bin");
  options.input("--hit-errors", hit_errors_,
                "Read the errors of hit positions from this table of "
                "module,sx_many,sx_one,sx_one_big,sy_many,sy_one,sy_one_big (default: those of "
                "cpefast.bin, or a pixel's width over the root of 12)");
  options.choice<double>(
      "--geometry-unit", units_per_cm_, {{"cm", 1}, {"mm", 10}},
      "Take the lengths of the geometry or the hits to be in this unit, and convert the default "
      "cuts to it (default: mm with TrackML's column names, else cm)");
  declare_roles(options, "--geometry-columns", geometry_columns_,
                "Name the columns of --geometry that have unusual names, as in module=id,cx=x");
  declare_roles(options, "--layer-pair-columns", pair_columns_,
                "Name the columns of --layer-pairs that have unusual names, as in inner=from");
  declare_roles(options, "--cabling-columns", cabling_columns_,
                "Name the columns of --cabling that have unusual names, as in module=id");
  declare_roles(options, "--gain-columns", gain_columns_,
                "Name the columns of --gains that have unusual names, as in module=id");
  declare_roles(options, "--hit-error-columns", error_columns_,
                "Name the columns of --hit-errors that have unusual names, as in module=id");
}

void PixelConditions::declare_beam(Options& options, const runtime::Option& option) {
  options
      .input_or("--beam", beam_, is_point,
                option.help + std::string("; it may also come from Patatrack's beamspot.bin"))
      .shown_as(option.placeholder + std::string("|FILE"));
}

bool PixelConditions::has_cms_pairs() const {
  return !has_layer_pairs() || names_cms_pairs(layer_pairs_);
}

io::Geometry PixelConditions::read_geometry(Invocation& invocation) const {
  io::Geometry geometry = io::read_geometry(tables_.file(geometry_, invocation), geometry_columns_);
  geometry.state_unit(units_per_cm_);
  summarise_files({&geometry.file, 1}, "geometry", invocation);
  if (!has_hit_errors()) return geometry;
  const io::FileReport errors =
      io::read_hit_errors(tables_.file(hit_errors_, invocation), geometry, error_columns_);
  summarise_files({&errors, 1}, "hit errors", invocation);
  return geometry;
}

io::Cabling PixelConditions::read_cabling(const io::Geometry* geometry,
                                          Invocation& invocation) const {
  io::Cabling cabling =
      io::read_cabling(tables_.file(cabling_, invocation), geometry, cabling_columns_);
  summarise_files({&cabling.file, 1}, "cabling", invocation);
  invocation.summary()["chips"] = cabling.chips.size();
  if (cabling.left_out != 0) invocation.summary()["chips_left_out"] = cabling.left_out;
  return cabling;
}

pixel::GainTable PixelConditions::read_gains(const io::Geometry* geometry,
                                             Invocation& invocation) const {
  io::Gains gains = io::read_gains(tables_.file(gains_, invocation), geometry, gain_columns_);
  summarise_files({&gains.file, 1}, "gains", invocation);
  return std::move(gains.table);
}

std::vector<double> PixelConditions::read_beam(double units_per_cm) const {
  std::vector<double> beam;
  if (!has_beam()) return beam;
  if (!is_point(beam_)) {
    for (const double cm : io::read_beam_spot(beam_)) beam.push_back(cm * units_per_cm);
    return beam;
  }
  for (const std::string& text : Options::split_list(beam_)) {
    beam.push_back(io::parse_number(text).value_or(NAN));
    require(std::isfinite(beam.back()), "--beam has '", text, "', expected a finite number");
  }
  require(beam.size() == 3, "--beam has ", beam.size(), " values, expected X,Y,Z");
  return beam;
}

std::vector<pixel::LayerPair> PixelConditions::read_layer_pairs(const io::Geometry& detector,
                                                                Invocation& invocation) const {
  const bool is_of_hits = detector.modules.empty();
  if (!has_cms_pairs()) {
    const io::InputFile file = tables_.file(layer_pairs_, invocation);
    if (!is_of_hits || !detector.layer_ids.empty())
      return io::read_layer_pairs(file, detector, pair_columns_);
    // A pair may name a layer in which the table happens to have no hit.
    io::Geometry any_layers = detector;
    any_layers.layers = io::max_layers;
    return io::read_layer_pairs(file, any_layers, pair_columns_);
  }
  require(has_layer_pairs() || (!is_of_hits && detector.is_cms_phase1()),
          "--tracks needs --layer-pairs, unless --geometry is that of CMS's Phase-1 detector");
  constexpr int cms_layers = 10;
  require(detector.layers == cms_layers || (is_of_hits && detector.layer_ids.empty()),
          "--layer-pairs cms-phase1 is for 4 barrel layers and then 6 discs, but ",
          detector.file.path, " has ", detector.layers, " layers; give a table of pairs");
  return pixel::cms_phase1_pairs(detector.units_per_cm);
}

}  // namespace isokern::cli
