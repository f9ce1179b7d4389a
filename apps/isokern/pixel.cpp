#include <fmt/format.h>

#include <algorithm>
#include <isokern/core/error.hpp>
#include <isokern/runtime/pixel.hpp>
#include <utility>

#include "command.hpp"
#include "pixel_request.hpp"
#include "pixel_summary.hpp"
#include "pixel_truth.hpp"
#include "progress.hpp"

namespace isokern::cli {
namespace {

using detail::require;

constexpr auto spelling = runtime::Spelling::command_line;

/// Throws if a fired pixel has no gain. Its digi is lost with it, so the words are unpacked again.
void require_gains(runtime::Backend backend, const runtime::PixelSetup& setup,
                   const io::PixelBatch& batch, const runtime::PixelResultsInPlace& results) {
  const auto& kinds = results.words.kind;
  const std::int64_t word = std::ranges::find(kinds, pixel::WordKind::no_gain) - kinds.begin();
  if (word == std::ssize(kinds)) return;
  runtime::PixelSetup plain;
  plain.modules = setup.modules;
  plain.cabling = setup.cabling;
  const auto words =
      runtime::pixel_chain(backend, plain)->unpack(runtime::columns_of(batch.raw))->fetch().words;
  const auto& offsets = batch.raw.event_offsets;
  const io::Event& event =
      batch.events[std::ranges::upper_bound(offsets, word) - offsets.begin() - 1];
  throw InvalidArgument(fmt::format(
      "event {} fires row {}, column {} of module {}, for which --gains has no gain; add one, or "
      "mark the column as dead with a pedestal_byte of 255",
      event.key[io::event_field], words.row[word], words.col[word],
      batch.module_ids[words.module[word]]));
}

/// One run of the command: its detector, its events and the stages that they go through.
class PixelJob {
 public:
  PixelJob(const PixelRequest& request, Invocation& invocation)
      : request_(request),
        conditions_(request.conditions),
        invocation_(invocation),
        options_(request.common),
        validation_(request.truth.options()) {
    io::PixelFiles files = request.inputs.files(invocation);
    const InputKind kind = request.inputs.kind_of(files, conditions_.has_cabling());
    request.check_for(kind);
    if (conditions_.has_geometry()) read_geometry();
    if (kind == InputKind::raw) read_readout();
    open_source(kind, files);
    request.check_for(source_->traits());
    if (kind == InputKind::hits && !geometry_) read_pairs_and_beam(*detector());
    complete_setup();
    if (source_->traits().has_truth() && !setup_.pairs.empty()) {
      // Doublets that are rated for all particles need no momenta.
      const bool needs_momenta = request.asks_for_tracks() || request.inputs.has_particles() ||
                                 runtime::first_given(request.truth) != nullptr;
      truth_.emplace(*source_,
                     needs_momenta ? request.inputs.read_particles(files, invocation) : nullptr,
                     validation_);
    }
    invocation.note_end_of_reading();
  }

  Status run() {
    const SourceTraits& traits = source_->traits();
    const auto chain = runtime::pixel_chain(invocation_.backend(), setup_);
    const PixelWriter writer(invocation_, request_.paths, {traits, setup_, has_hit_details()});
    PixelSummary summary(setup_, traits, detector(), validation_);
    invocation_.drop_other_ranks_outputs();
    const distributed::Communicator& ranks = invocation_.ranks();
    const std::int64_t rows = ranks.size() == 1
                                  ? request_.batch_rows
                                  : std::min(request_.batch_rows, traits.size / ranks.size() + 1);
    const bool with_pt = !request_.paths.dump.empty() || (truth_ && truth_->needs_pt_of_links());
    io::PixelBatch batch;
    std::size_t passed = 0;
    // In each round, rank r takes the r-th of the next batches.
    for (ProgressBar progress("events"); !source_->at_end(); progress.update(source_->done())) {
      for (int turn = 0; turn < ranks.size(); ++turn) {
        const std::size_t first = passed;
        passed += source_->next(rows, with_pt, turn == ranks.rank() ? &batch : nullptr);
        if (turn == ranks.rank() && passed != first) take(*chain, batch, first, writer, summary);
      }
      invocation_.collect_outputs();
    }
    summary.sum_over(ranks);
    writer.write_efficiency(summary.track_quality());
    source_->summarise(invocation_);
    summary.report(invocation_);
    if (setup_.tracks) {
      warn(runtime::check_losses(summary.tally(), setup_.pairs, spelling));
      if (!request_.tracking.fit_hits)
        warn(runtime::check_default_fit_hits(summary.track_lengths(), spelling));
    }
    return summary.has_failed_events() ? Status::items_failed : Status::done;
  }

 private:
  [[nodiscard]] const io::Geometry* geometry() const { return geometry_ ? &*geometry_ : nullptr; }
  /// Null if the chain ends with clusters.
  [[nodiscard]] const io::Geometry* detector() const {
    return source_->hits() != nullptr ? &source_->hits()->detector() : geometry();
  }

  [[nodiscard]] bool has_hit_details() const {
    return request_.asks_for_tracks() || request_.size_cuts.size_cuts ||
           conditions_.has_cabling() || (geometry_ && geometry_->has_hit_errors);
  }

  void read_geometry() {
    const io::Geometry& read = geometry_.emplace(conditions_.read_geometry(invocation_));
    require(std::ssize(options_.min_charge) <= read.layers, "--min-charge has ",
            options_.min_charge.size(), " values, but ", read.file.path, " has ", read.layers,
            " layers");
    read_pairs_and_beam(read);
  }

  void read_pairs_and_beam(const io::Geometry& detector) {
    options_.beam = conditions_.read_beam(detector.units_per_cm);
    if (request_.asks_for_doublets())
      setup_.pairs = conditions_.read_layer_pairs(detector, invocation_);
  }

  void read_readout() {
    io::Cabling cabling = conditions_.read_cabling(geometry(), invocation_);
    const bool has_layers = geometry_ || !cabling.modules.empty();
    require(has_layers || (!conditions_.has_gains() && options_.min_charge.size() <= 1),
            conditions_.has_gains() ? "--gains" : "--min-charge for several layers",
            " needs the modules' layers, from --geometry or from a cabling with CMS's det_id");
    setup_.cabling = std::move(cabling.chips);
    setup_.modules = geometry_ ? geometry_->modules : std::move(cabling.modules);
    for (const pixel::Chip& chip : setup_.cabling) {
      if (chip.module >= setup_.modules.size()) setup_.modules.resize(chip.module + 1);
    }
    if (setup_.modules.empty()) setup_.modules.resize(1);
    if (!conditions_.has_gains()) return;
    pixel::GainTable& gains = setup_.gains.emplace(conditions_.read_gains(geometry(), invocation_));
    std::erase_if(gains.gains,
                  [&](const pixel::Gain& gain) { return gain.module >= setup_.modules.size(); });
    request_.gains.apply_to(gains);
  }

  void open_source(InputKind kind, const io::PixelFiles& files) {
    if (kind == InputKind::digis) {
      source_ = digi_source(files, geometry(), invocation_);
    } else if (kind == InputKind::hits) {
      source_ = hit_source(files, geometry(), conditions_.stated_units_per_cm(), invocation_);
    } else {
      source_ = raw_source(files, geometry(), setup_.modules.size(),
                           !conditions_.has_gains() && !request_.inputs.chooses_adc(), invocation_);
    }
  }

  void complete_setup() {
    const SourceTraits& traits = source_->traits();
    const PixelPaths& paths = request_.paths;
    if (traits.has_acts_cells && !request_.given("--duplicates"))
      options_.duplicates = pixel::DuplicatePolicy::sum;
    setup_.clustering = options_.setup(traits.charge_scale).clustering;
    if (geometry_)
      options_.add_geometry(setup_, geometry_->modules, geometry_->estimator,
                            geometry_->units_per_cm);
    setup_.doublets.size_cuts = request_.size_cuts.cuts();
    if (const io::HitEvents* hits = source_->hits()) add_measured_hits(*hits);
    if (request_.asks_for_tracks()) {
      runtime::TrackingOptions tracking = request_.tracking;
      if (!tracking.field) tracking.field = detector()->known_field();
      setup_.tracks = tracking.options(detector()->units_per_cm);
      tell_of_hit_errors();
    }
    if (!setup_.pairs.empty()) check_setup();
    setup_.shares_by_particle = !paths.shares.empty();
    setup_.numbers_sparse_ids = false;  // The readers have numbered them.
    setup_.lists_doublets = !paths.doublets.empty() || traits.has_truth();
    setup_.lists_connections = false;
    setup_.lists_labels = !paths.labels.empty();
  }

  void add_measured_hits(const io::HitEvents& hits) {
    const io::Geometry& shown = hits.detector();
    request_.measured.add_to(setup_, options_, shown.layers, shown.units_per_cm);
    const pixel::MeasuredHitOptions made = setup_.measured.value_or(pixel::MeasuredHitOptions());
    if (hits.fields().iphi) warn(runtime::check_beam_of_iphi(made.beam, spelling));
  }

  void warn(const runtime::Warnings& warnings) {
    for (const std::string& warning : warnings) invocation_.warn(warning);
  }

  /// Of all events, where the runtime would see only a sample of each batch.
  [[nodiscard]] runtime::HitSurvey survey() const {
    runtime::HitSurvey made =
        geometry_ ? runtime::survey_of(geometry_->modules) : runtime::HitSurvey();
    const io::HitEvents* hits = source_->hits();
    if (hits == nullptr || !setup_.measured) return made;
    const pixel::MeasuredHitOptions& measured = *setup_.measured;
    made.layers = hits->layer_extents();
    if (!geometry_) made.barrel_layers = measured.barrel_layers;
    made.least_sigma = hits->fields().sigmas
                           ? hits->least_sigma()
                           : static_cast<float>(std::min(measured.sigma_x, measured.sigma_y));
    return made;
  }

  void check_setup() {
    const io::Geometry& shown = *detector();
    const io::HitFields& fields = source_->traits().hit_fields;
    const bool is_measured = source_->hits() != nullptr;
    const runtime::PixelFacts facts{.spelling = spelling,
                                    .survey = survey(),
                                    .units_per_cm = shown.units_per_cm,
                                    .states_unit = shown.states_unit,
                                    .pairs = setup_.pairs,
                                    .has_cms_pairs = conditions_.has_cms_pairs(),
                                    .has_size_cuts = request_.size_cuts.size_cuts,
                                    .finds_tracks = request_.asks_for_tracks(),
                                    .has_lengths = !is_measured || fields.length,
                                    .has_modules = !is_measured || fields.module,
                                    .has_sigmas = fields.sigmas,
                                    .has_cms_geometry = geometry_ && shown.is_cms_phase1(),
                                    .has_module_errors = shown.has_hit_errors,
                                    .knows_field = request_.tracking.field || shown.known_field()};
    warn(runtime::check_layers(facts));
    if (std::exchange(setup_.checks_barrel_layers, false) &&
        (facts.finds_tracks || facts.has_size_cuts)) {
      runtime::check_default_barrel(facts.survey, spelling);
    }
    if (facts.finds_tracks) warn(runtime::check_fit(facts));
  }

  void tell_of_hit_errors() {
    const SourceTraits& traits = source_->traits();
    const io::Geometry* modules =
        traits.kind != InputKind::hits || traits.hit_fields.module ? geometry() : nullptr;
    const bool are_guessed =
        !traits.hit_fields.sigmas && modules != nullptr && !modules->has_hit_errors;
    invocation_.summary()["hit_errors"] = traits.hit_fields.sigmas ? "each hit's own"
                                          : are_guessed ? "a pixel's width over the root of 12"
                                          : modules != nullptr ? "each module's"
                                                               : "the same for all hits";
  }

  void take(const runtime::PixelChain& chain, io::PixelBatch& batch, std::size_t first_event,
            const PixelWriter& writer, PixelSummary& summary) const {
    // A table's r is from its own origin.
    if (!options_.beam.empty() && (options_.beam[0] != 0 || options_.beam[1] != 0))
      batch.hits.r.clear();
    const auto outputs = source_->run(chain, batch);
    const runtime::PixelResultsInPlace results = outputs->on_host();
    if (setup_.gains) require_gains(invocation_.backend(), setup_, batch, results);
    const BatchTruth truth = truth_ ? truth_->of(batch, first_event, results) : BatchTruth();
    writer.write(batch, results, truth.matches);
    summary.add(batch, first_event, results, truth_ ? &truth : nullptr);
  }

  const PixelRequest& request_;
  const PixelConditions& conditions_;
  Invocation& invocation_;
  runtime::PixelOptions options_;
  pixel::ValidationOptions validation_;
  std::optional<io::Geometry> geometry_;
  runtime::PixelSetup setup_;
  std::unique_ptr<PixelSource> source_;
  std::optional<PixelTruth> truth_;
};

class Pixel : public Command {
  void declare(Options& options) override { request_.declare(options); }

  Status run(Invocation& invocation) override {
    request_.check_alone();
    return PixelJob(request_, invocation).run();
  }

  PixelRequest request_;
};

}  // namespace

std::unique_ptr<Command> pixel() { return std::make_unique<Pixel>(); }

}  // namespace isokern::cli
