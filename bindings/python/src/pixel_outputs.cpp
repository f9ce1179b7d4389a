// A batch's results in the backend's memory: their arrays, their faults, and the next stage.

#include <algorithm>
#include <map>

#include "options.hpp"
#include "pixel.hpp"

namespace isokern::python {
namespace {

using Results = runtime::PixelResultsInPlace;

// Records go over as bytes or words, to which the package gives their fields.

void copy_words(const Results& all, nb::dict& to) {
  to["kind"] = numpy_copy<std::uint8_t>(all.words.kind);
  to["module"] = numpy_copy(all.words.module);
  to["row"] = numpy_copy(all.words.row);
  to["col"] = numpy_copy(all.words.col);
  to["adc"] = numpy_copy(all.words.adc);
  to["charge"] = numpy_copy(all.words.charge);
  to["counts"] = numpy_copy(all.words.counts);
}

void copy_duplicates(const Results& all, nb::dict& to) {
  to["keep"] = numpy_copy(all.duplicates.keep);
  to["repeats"] = numpy_copy<std::uint32_t>(all.duplicates.repeats);
}

void copy_clusters(const Results& all, nb::dict& to) {
  std::vector<std::uint32_t> offsets(all.events + 1);
  for (std::int64_t event = 0; event <= all.events && !all.clusters.module.empty(); ++event) {
    offsets[event] = all.clusters.first_of(event);
  }
  to["event_offsets"] = to_numpy(std::move(offsets));
  to["of_digi"] = numpy_copy(all.clusters.of_digi);
  to["module"] = numpy_copy(all.clusters.module);
  to["size"] = numpy_copy(all.clusters.size);
  to["charge"] = numpy_copy(all.clusters.charge);
  to["box"] = numpy_copy<std::uint16_t>(all.clusters.box);
}

void copy_hits(const Results& all, nb::dict& to) {
  std::vector<std::uint32_t> offsets(all.events + 1);
  for (std::int64_t event = 0; event <= all.events; ++event) {
    offsets[event] = all.hits.first_of(event, 0);
  }
  to["event_offsets"] = to_numpy(std::move(offsets));
  to["cluster"] = numpy_copy(all.hits.cluster);
  to["layer"] = numpy_copy(all.hits.layer);
  to["module"] = numpy_copy(all.hits.module);
  to["local_x"] = numpy_copy(all.hits.local_x);
  to["local_y"] = numpy_copy(all.hits.local_y);
  to["x"] = numpy_copy(all.hits.x);
  to["y"] = numpy_copy(all.hits.y);
  to["z"] = numpy_copy(all.hits.z);
  to["r"] = numpy_copy(all.hits.r);
  to["iphi"] = numpy_copy(all.hits.iphi);
  to["sigma_x"] = numpy_copy(all.hits.sigma_x);
  to["sigma_y"] = numpy_copy(all.hits.sigma_y);
  to["length"] = numpy_copy(all.hits.length);
  to["least_pixel"] = numpy_copy(all.hits.least_pixel);
}

void copy_association(const Results& all, nb::dict& to) {
  to["leaders"] = numpy_copy<std::uint8_t>(all.association.leaders);
  to["shares"] = numpy_copy<std::uint8_t>(all.association.shares);
}

void copy_doublets(const Results& all, nb::dict& to) {
  to["pair_offsets"] = numpy_copy(all.doublets.pair_offsets);
  to["list"] = numpy_copy<std::uint32_t>(all.doublets.list);
}

void copy_connections(const Results& all, nb::dict& to) {
  to["offsets"] = numpy_copy(all.connections.offsets);
  to["list"] = numpy_copy<std::uint32_t>(all.connections.list);
  to["killed"] = numpy_copy(all.connections.killed);
}

void copy_tracks(const Results& all, nb::dict& to) {
  to["width"] = all.tracks.width;
  to["event_offsets"] = numpy_copy(all.tracks.event_offsets);
  to["status"] = numpy_copy<std::uint8_t>(all.tracks.status);
  to["length"] = numpy_copy(all.tracks.length);
  to["hits"] = numpy_copy<std::int32_t>(all.tracks.hits);
  to["doublets"] = numpy_copy<std::int32_t>(all.tracks.doublets);
  to["fate"] = numpy_copy<std::uint8_t>(all.tracks.fate);
  to["fit"] = numpy_copy<std::uint8_t>(all.tracks.fit);
}

struct Part {
  bool runtime::PixelParts::* is_wanted;
  void (*copy)(const Results&, nb::dict&);
};

/// The arrays of the member `name` of the results. Calls on a GPU must take turns.
nb::dict fetch(const Outputs& outputs, std::string_view name, bool is_on_gpu) {
  using Parts = runtime::PixelParts;
  static const std::map<std::string_view, Part> parts{
      {"words", {&Parts::words, copy_words}},
      {"duplicates", {&Parts::duplicates, copy_duplicates}},
      {"clusters", {&Parts::clusters, copy_clusters}},
      {"hits", {&Parts::hits, copy_hits}},
      {"association", {&Parts::association, copy_association}},
      {"doublets", {&Parts::doublets, copy_doublets}},
      {"connections", {&Parts::connections, copy_connections}},
      {"tracks", {&Parts::tracks, copy_tracks}}};
  const Part& part = parts.at(name);
  Parts wanted = Parts::none();
  wanted.*part.is_wanted = true;
  // The host's memory is read without Kokkos, and so also in the child of a fork.
  const Results all =
      is_on_gpu ? run([&] { return outputs.get().on_host(wanted); }) : outputs.peek().in_place();
  nb::dict arrays;
  arrays["module_ids"] = to_numpy(all.module_ids);
  part.copy(all, arrays);
  return arrays;
}

/// None if nothing is amiss. Or else the first faulty digi or -1, the failed events, by kind
/// the words that are errors, and any warnings.
nb::object faults(const Outputs& outputs, bool is_on_gpu) {
  const Results& all = outputs.peek().in_place();
  if (all.status.ok() && all.words.counts.empty() && all.tracks.status.empty()) return nb::none();
  const runtime::CheckedColumns checked = checked_columns(outputs, is_on_gpu);
  const auto status = checked.event_status;
  std::vector<std::size_t> failed;
  for (std::size_t event = 0; event < status.size(); ++event) {
    if (status[event] != pixel::EventStatus::ok) failed.push_back(event);
  }
  const auto words = words_by_kind(checked.word_counts);
  const runtime::Warnings warnings = runtime::check_cabling(words);
  bool is_amiss = !all.status.ok() || !failed.empty() || !warnings.empty();
  nb::dict bad_words;
  for (std::size_t k = 0; k < words.size(); ++k) {
    const auto kind = static_cast<pixel::WordKind>(k);
    if (words[k] == 0 || !pixel::is_error(kind)) continue;
    bad_words[pixel::word_kind_names[k]] = words[k];
    is_amiss = true;
  }
  if (!is_amiss) return nb::none();
  return nb::make_tuple(all.status.digi, failed, bad_words, warnings);
}

std::unique_ptr<Outputs> go_on(const Outputs& outputs, int stage, nb::handle plan) {
  const auto given = nb::cast<nb::dict>(plan.attr("options"));
  const auto units_per_cm = nb::cast<double>(plan.attr("units_per_cm"));
  runtime::TrackStep step{static_cast<runtime::TrackStage>(stage),
                          layer_pairs_of(nb::cast<std::vector<Pair>>(plan.attr("pairs"))),
                          options_from<runtime::PixelOptions>(given).doublets(units_per_cm),
                          options_from<runtime::TrackingOptions>(given).options(units_per_cm)};
  step.doublets.size_cuts = options_from<runtime::SizeCutOptions>(given).cuts();
  return Outputs::made_by([&] { return outputs.get().go_on(step); });
}

}  // namespace

void bind_pixel_outputs(nb::module_& core) {
  nb::class_<Outputs> outputs(core, "PixelOutputs");
  outputs.def("fetch", fetch).def("faults", faults).def("go_on", go_on);
  bind_pixel_checks(core, outputs);
  bind_pixel_quality(core, outputs);
  core.def("field_of", [](const nb::dict& given, double units_per_cm) {
    return options_from<runtime::TrackingOptions>(given).options(units_per_cm).fit.field;
  });
  using Names = std::vector<std::string_view>;
  core.attr("word_kinds") = Names(pixel::word_kind_names.begin(), pixel::word_kind_names.end());
  core.attr("first_error_kind") = static_cast<int>(pixel::WordKind::bad_header);
  core.attr("fates") = Names(pixel::fate_names.begin(), pixel::fate_names.end());
}

}  // namespace isokern::python
