// The runtime's checks, on a batch's results.

#include "options.hpp"
#include "pixel.hpp"

namespace isokern::python {
namespace {

using runtime::TrackStage;
using Results = runtime::PixelResultsInPlace;

constexpr auto spelling = runtime::Spelling::keywords;

template <class T>
T member(nb::handle object, const char* name) {
  return nb::cast<T>(object.attr(name));
}

runtime::PixelFacts facts_of(const Outputs& outputs, nb::handle plan, nb::handle origin,
                             const io::Geometry* geometry) {
  const auto given = member<nb::dict>(plan, "options");
  runtime::PixelFacts facts{.survey = outputs.peek().survey(),
                            .units_per_cm = member<double>(plan, "units_per_cm"),
                            .states_unit = member<bool>(plan, "states_unit"),
                            .pairs = layer_pairs_of(member<std::vector<Pair>>(plan, "pairs")),
                            .has_cms_pairs = member<bool>(plan, "has_cms_pairs"),
                            .has_size_cuts = options_from<runtime::SizeCutOptions>(given).size_cuts,
                            .finds_tracks = member<bool>(plan, "with_tracks"),
                            .has_lengths = member<bool>(origin, "has_lengths"),
                            .has_modules = member<bool>(origin, "has_modules"),
                            .has_sigmas = member<bool>(origin, "has_sigmas"),
                            .knows_field = given.contains("field")};
  if (geometry == nullptr) return facts;
  if (facts.survey.layers.empty()) facts.survey = runtime::survey_of(geometry->modules);
  facts.states_unit = geometry->states_unit;
  facts.has_cms_geometry = geometry->is_cms_phase1();
  facts.has_module_errors = geometry->has_hit_errors;
  return facts;
}

runtime::PixelTally tally_of(const Results& all, const runtime::CheckedColumns& checked,
                             const runtime::PixelFacts& facts, bool drops_repeats, bool is_on_gpu) {
  runtime::PixelTally tally;
  tally.doublets = std::ssize(all.doublets.list);
  if (drops_repeats) {
    tally.digis = all.words.counts.empty() ? std::ssize(all.duplicates.keep)
                                           : words_by_kind(checked.word_counts)[0];
    for (const auto [pixels, digis] : checked.repeats) tally.dropped_digis += digis;
  }
  std::vector<bool> is_paired(all.hits.layers);
  for (const pixel::LayerPair& pair : facts.pairs)
    is_paired[pair.inner] = is_paired[pair.outer] = true;
  // A GPU then need not send what no check reads.
  if (tally.doublets != 0 && std::ranges::count(is_paired, false) == 0) return tally;
  tally.hits_per_layer.resize(all.hits.layers);
  std::vector<std::uint16_t> copy;
  if (is_on_gpu) copy = run([&] { return runtime::fetch(all.hits.layer); });
  for (const auto layer : is_on_gpu ? std::span<const std::uint16_t>(copy) : all.hits.layer)
    ++tally.hits_per_layer[layer];
  return tally;
}

runtime::TrackLengths lengths_of(const runtime::CheckedColumns& checked) {
  runtime::TrackLengths counts;
  for (std::size_t k = 0; k < checked.fate.size(); ++k)
    counts.add(checked.fate[k], checked.length[k]);
  return counts;
}

/// The warnings of the stages from `first` to the plan's last. `plan` and `origin` have the members
/// of the package's classes of those names.
runtime::Warnings review(const Outputs& outputs, int first, nb::handle plan, nb::handle origin,
                         const std::optional<nb::capsule>& geometry, bool is_on_gpu) {
  const Results& all = outputs.peek().in_place();
  const runtime::PixelFacts facts =
      facts_of(outputs, plan, origin, geometry ? &borrowed<io::Geometry>(*geometry) : nullptr);
  const runtime::CheckedColumns checked = checked_columns(outputs, is_on_gpu);
  const auto has_run = [&, last = member<int>(plan, "stage")](TrackStage stage) {
    return first <= static_cast<int>(stage) && static_cast<int>(stage) <= last;
  };
  runtime::Warnings warnings;
  const auto add = [&](const runtime::Warnings& more) {
    warnings.insert(warnings.end(), more.begin(), more.end());
  };
  if (has_run(TrackStage::doublets) || has_run(TrackStage::connections))
    add(runtime::check_layers(facts));
  if (has_run(TrackStage::fit)) add(runtime::check_fit(facts));
  if (has_run(TrackStage::connections)) {
    add(runtime::check_losses(
        tally_of(all, checked, facts, member<bool>(origin, "drops_repeats"), is_on_gpu),
        facts.pairs, spelling));
  }
  if (has_run(TrackStage::selection) && !member<nb::dict>(plan, "options").contains("fit_hits"))
    add(runtime::check_default_fit_hits(lengths_of(checked), spelling));
  return warnings;
}

}  // namespace

void bind_pixel_checks(nb::module_& core, nb::class_<Outputs>& outputs) {
  outputs.def("review", review, nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
  core.def("check_beam_of_iphi", [](double x, double y, double z) {
    return runtime::check_beam_of_iphi({x, y, z}, spelling);
  });
}

}  // namespace isokern::python
