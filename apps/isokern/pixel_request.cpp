#include "pixel_request.hpp"

#include <algorithm>
#include <isokern/core/error.hpp>

namespace isokern::cli {
namespace {

using detail::require;

template <class Group>
void need_for_group(const Group& group, bool is_there, const char* what) {
  const char* name = runtime::first_given(group);
  if (name == nullptr) return;
  const bool is_turned_off = name == std::string_view("fishbone");
  require(is_there, is_turned_off ? "--no-fishbone" : Options::spelled({name, ""}), " needs ",
          what);
}

}  // namespace

void PixelRequest::declare(Options& options) {
  options.name("pixel", "Find clusters, hits and particle tracks in the data of a pixel detector");
  inputs.declare(options);
  conditions.declare(options);
  tables.declare(options);
  common.each_option([&](auto& member, const runtime::Option& option) {
    option.name == std::string_view("beam") ? conditions.declare_beam(options, option)
                                            : options.add(member, option);
  });
  options.output("--digis", paths.digis,
                 "Write the fired pixels that were unpacked from raw events to this file");
  options.output("--errors", paths.errors,
                 "Write the words of raw events that report or contain errors to this file");
  options.output("--repeats", paths.repeats,
                 "Write how many pixels of each module were read out more than once to this file");
  options.output("--labels", paths.labels, "Write the number of each digi's cluster to this file");
  options.output("--shares", paths.shares,
                 "Write how many pixels each simulated particle has in each cluster to this file");
  options.output("--hits", paths.hits,
                 "Write the hits, which are the clusters' positions, to this file");
  options.output(
      "--doublets", paths.doublets,
      "Write the doublets, which are pairs of hits that one particle may have made, to this file");
  options.output("--dump", paths.dump,
                 "Write a line for each hit to this file, without a header: ev det charge xg yg zg "
                 "rg iphi tkId pt n1 tkId2 pt2 n2");
  options.output("--tracks", paths.tracks,
                 "Find and fit tracks, and write every candidate (ntuplet) to this file; those "
                 "whose fate is good are the result");
  options.output("--efficiency", paths.efficiency,
                 "Write the tracks' efficiency, fake rate and duplicate rate, overall and by pT "
                 "and eta, to this file");
  options
      .value("--batch", batch_rows,
             "Process about this many raw words, hits, or digis and links at a time; no result "
             "depends on it (default: 1000000)")
      .shown_as("N");
  options.of_job(gains, "Gains");
  options.of_job(measured, "Hits without a geometry");
  options.of_job(size_cuts, "Cuts on the sizes of clusters");
  options.of_job(tracking, "Tracks (lengths in the geometry's unit)");
  options.of_job(truth, "Efficiencies");
  declared_ = options;
}

bool PixelRequest::given(const std::string& option) const {
  return declared_ && declared_->given(option);
}

void PixelRequest::need(std::initializer_list<const char*> options, bool is_there,
                        const char* what) const {
  for (const char* option : options) require(is_there || !given(option), option, " needs ", what);
}

void PixelRequest::check_alone() const {
  need({"--gains", "--digis", "--errors"}, conditions.has_cabling(), "raw events and --cabling");
  need_for_group(gains, conditions.has_gains(), "--gains");
  need({"--hit-errors"}, conditions.has_geometry(), "--geometry");
  need({"--doublets", "--max-z0", "--min-radius", "--size-cuts"}, asks_for_doublets(),
       "--layer-pairs");
  need_for_group(size_cuts, size_cuts.size_cuts, "--size-cuts");
  need_for_group(tracking, asks_for_tracks(), "--tracks");
  need({"--efficiency", "--match-fraction", "--hit-owners"}, asks_for_tracks(), "--tracks");
  need({"--pt-bins", "--eta-bins"}, !paths.efficiency.empty(), "--efficiency");
  need({"--particles"}, asks_for_doublets(), "--layer-pairs or --tracks");
  need_for_group(truth, asks_for_doublets(), "--layer-pairs or --tracks");
  const auto not_negative = [](const char* name, double value) {
    require(value >= 0, name, " is ", value, ", expected 0 or more");
  };
  for (const double cut : common.min_charge) not_negative("--min-charge", cut);
  not_negative("--max-z0", common.max_z0.value_or(0));
  not_negative("--min-radius", common.min_radius.value_or(0));
  require(batch_rows > 0, "--batch is ", batch_rows, ", expected 1 or more");
}

void PixelRequest::check_for(InputKind kind) const {
  const bool has_geometry = conditions.has_geometry();
  const bool is_hits = kind == InputKind::hits;
  need_for_group(measured, is_hits && !has_geometry, "a table of hits, and no --geometry");
  need({"--repeats", "--labels", "--shares", "--dump", "--duplicates", "--connectivity",
        "--min-charge", "--position", "--charge-column"},
       !is_hits, "digis or raw events, but the input is hits");
  need({"--x-column", "--y-column", "--z-column", "--sigma-x-column", "--sigma-y-column",
        "--length-column", "--least-row-column", "--least-col-column", "--r-column",
        "--iphi-column", "--hit-column", "--particle-column", "--pt-column"},
       is_hits, "a table of hits; give --input-is hits if the input is one");
  need({"--hits", "--dump", "--layer-pairs", "--tracks", "--position", "--beam"},
       has_geometry || is_hits, "--geometry");
  // CMS's cabling tells the layers too.
  require(common.min_charge.size() <= 1 || has_geometry || kind == InputKind::raw,
          "--min-charge for several layers needs --geometry");
}

void PixelRequest::check_for(const SourceTraits& source) const {
  const char* truth_is =
      source.kind == InputKind::hits ? "--links, or hits with a column 'particle_id'" : "--links";
  need({"--shares", "--efficiency", "--particles"}, source.has_truth(), truth_is);
  need_for_group(truth, source.has_truth(), truth_is);
  need({"--hit-errors"}, source.kind != InputKind::hits || source.hit_fields.module,
       "the hits' modules");
  constexpr double largest_adc = 255;
  for (const double cut : common.min_charge) {
    require(!source.has_adc_counts || cut <= std::max(largest_adc, source.largest_charge),
            "--min-charge ", cut, " looks like electrons, but ", source.path,
            " has only ADC counts, and no gains; ",
            source.kind == InputKind::raw ? "give --gains" : "add a column of electrons",
            ", or give --charge-column adc if the cut is in counts");
  }
  require(!conditions.has_gains() || !given("--charge-column"),
          "with --gains the charges are electrons; leave out --charge-column");
}

}  // namespace isokern::cli
