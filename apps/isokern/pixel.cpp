#include <algorithm>
#include <isokern/core/error.hpp>
#include <isokern/runtime/pixel.hpp>

#include "command.hpp"
#include "pixel_inputs.hpp"
#include "pixel_writer.hpp"
#include "progress.hpp"

namespace isokern::cli {
namespace {

using detail::require;
/// What the summary says of all batches.
struct Totals {
  std::int64_t events = 0;
  std::int64_t repeated_pixels = 0;
  std::int64_t digis_on_repeated_pixels = 0;
  std::int64_t clusters = 0;
  std::int64_t rounded_charges = 0;
  std::array<std::int64_t, 4> clusters_by_particles{};
  std::vector<std::int64_t> hits_per_layer;
  std::vector<runtime::PairQuality> pairs;

  void add(const runtime::PixelSetup& setup, const runtime::PixelResults& results) {
    events += results.events;
    for (const auto [pixels, digis] : results.duplicates.repeats) {
      repeated_pixels += pixels;
      digis_on_repeated_pixels += digis;
    }
    clusters += std::ssize(results.clusters.module);
    const std::vector<std::uint32_t>& offsets = results.association.offsets;
    for (std::size_t k = 1; k < offsets.size(); ++k) {
      ++clusters_by_particles[std::min(offsets[k] - offsets[k - 1], 3U)];
    }
    if (!hits_per_layer.empty()) {
      for (const auto module : results.clusters.module)
        ++hits_per_layer[setup.modules[module].layer];
    }
    runtime::add_pair_quality(setup.pairs, results, pairs);
  }

  void sum_over(const distributed::Communicator& ranks) {
    for (auto* count :
         {&events, &repeated_pixels, &digis_on_repeated_pixels, &clusters, &rounded_charges}) {
      ranks.sum({count, 1});
    }
    ranks.sum(clusters_by_particles);
    ranks.sum(hits_per_layer);
    for (runtime::PairQuality& pair : pairs) {
      for (auto* count : {&pair.doublets, &pair.true_doublets, &pair.particles, &pair.found}) {
        ranks.sum({count, 1});
      }
    }
  }
};

class Pixel : public Command {
  void declare(Options& options) override {
    options.name("pixel", "Take pixel digis to clusters, hits, their particles and doublets");
    inputs_.declare(options);
    options.of_job(options_);
    declared_ = options;
    options.output("--repeats", paths_.repeats, "Write each module's count of repeated pixels");
    options.output("--labels", paths_.labels, "Write each digi's cluster");
    options.output("--shares", paths_.shares, "Write each particle's pixels in each cluster");
    options.output("--hits", paths_.hits, "Write the hits");
    options.output("--doublets", paths_.doublets, "Write the doublets");
    options.output("--dump", paths_.dump,
                   "Write a line a hit: ev det charge xg yg zg rg iphi tkId pt n1 tkId2 pt2 n2");
    options.value("--batch", batch_rows_, "Digis and links in a batch (default: 1000000)")
        .shown_as("N");
  }

  Status run(Invocation& invocation) override {
    check_options();
    std::optional<io::Geometry> geometry;
    if (inputs_.has_geometry()) geometry = inputs_.read_geometry(invocation);
    std::vector<pixel::LayerPair> pairs =
        geometry ? read_pairs(*geometry, invocation) : std::vector<pixel::LayerPair>();
    io::PixelEvents events(inputs_.files(invocation), geometry ? &*geometry : nullptr);
    invocation.note_end_of_reading();
    PixelInputs::summarise(events, invocation);
    fit_options_to(events);
    runtime::PixelSetup setup = options_.setup(events.charge_scale());
    if (geometry) {
      options_.add_geometry(setup, geometry->modules, geometry->estimator, geometry->units_per_cm);
    }
    setup.pairs = std::move(pairs);
    setup.shares_by_particle = !paths_.shares.empty();
    setup.numbers_sparse_ids = false;  // The reader has numbered them.
    setup.lists_doublets = !paths_.doublets.empty() || events.has_links();

    const auto chain = runtime::pixel_chain(invocation.backend(), setup);
    const PixelWriter writer(invocation, paths_, events);
    Totals totals;
    totals.hits_per_layer.resize(geometry ? geometry->layers : 0);
    totals.pairs.resize(setup.pairs.size());
    invocation.drop_other_ranks_outputs();
    const distributed::Communicator& ranks = invocation.ranks();
    const auto rows =
        ranks.size() == 1
            ? batch_rows_
            : std::min(
                  batch_rows_,
                  (events.digis().store.size() + events.links().store.size()) / ranks.size() + 1);
    io::PixelBatch batch;
    // In each round, rank r takes the r-th of the next batches.
    for (ProgressBar progress("events"); events.done() < 1; progress.update(events.done())) {
      for (int turn = 0; turn < ranks.size(); ++turn) {
        const auto next = events.next(rows);
        if (next.empty() || turn != ranks.rank()) continue;
        events.load(next, !paths_.dump.empty(), batch);
        const auto results = chain->run(batch.digis, batch.links ? &*batch.links : nullptr);
        writer.write(batch, results, setup.pairs);
        totals.add(setup, results);
        totals.rounded_charges += batch.rounded_charges;
      }
      invocation.collect_outputs();
    }
    totals.sum_over(ranks);
    summarise_clusters(invocation, events, totals);
    if (geometry) summarise_hits(invocation, *geometry, setup, totals, events.has_links());
    return Status::done;
  }

  void fit_options_to(const io::PixelEvents& events) {
    require(paths_.shares.empty() || events.has_links(), "--shares needs --links");
    const io::PixelRows& digis = events.digis();
    if (digis.has_acts_cells && !(declared_ && declared_->given("--duplicates")))
      options_.duplicates = pixel::DuplicatePolicy::sum;
    constexpr double largest_adc = 255;
    for (const double cut : options_.min_charge) {
      require(!digis.has_adc_counts || cut <= std::max(largest_adc, digis.largest_charge),
              "--min-charge ", cut, " looks like electrons, but ", digis.files.front().path,
              " has only ADC counts, and no gains; add a column of electrons, or give "
              "--charge-column adc if the cut is in counts");
    }
  }

  void check_options() const {
    const auto needs = [](bool asked, const char* what, bool given, const char* name) {
      require(!asked || given, what, " needs ", name);
    };
    const bool geometry = inputs_.has_geometry();
    const bool pairs = inputs_.has_layer_pairs();
    needs(!paths_.hits.empty(), "--hits", geometry, "--geometry");
    needs(!paths_.dump.empty(), "--dump", geometry, "--geometry");
    needs(pairs, "--layer-pairs", geometry, "--geometry");
    needs(options_.position.has_value(), "--position", geometry, "--geometry");
    needs(!options_.beam.empty(), "--beam", geometry, "--geometry");
    needs(options_.min_charge.size() > 1, "--min-charge for several layers", geometry,
          "--geometry");
    needs(!paths_.doublets.empty(), "--doublets", pairs, "--layer-pairs");
    needs(options_.max_z0.has_value(), "--max-z0", pairs, "--layer-pairs");
    needs(options_.min_radius.has_value(), "--min-radius", pairs, "--layer-pairs");
    require(options_.beam.empty() || options_.beam.size() == 3, "--beam has ", options_.beam.size(),
            " values, expected X,Y,Z");
    const auto not_negative = [](const char* name, double value) {
      require(value >= 0, name, " is ", value, ", expected 0 or more");
    };
    for (const double cut : options_.min_charge) not_negative("--min-charge", cut);
    not_negative("--max-z0", options_.max_z0.value_or(0));
    not_negative("--min-radius", options_.min_radius.value_or(0));
    require(batch_rows_ > 0, "--batch is ", batch_rows_, ", expected 1 or more");
  }

  [[nodiscard]] std::vector<pixel::LayerPair> read_pairs(const io::Geometry& geometry,
                                                         Invocation& invocation) const {
    require(std::ssize(options_.min_charge) <= geometry.layers, "--min-charge has ",
            options_.min_charge.size(), " values, but ", geometry.file.path, " has ",
            geometry.layers, " layers");
    if (!inputs_.has_layer_pairs()) return {};
    return inputs_.read_layer_pairs(geometry, invocation);
  }

  void summarise_clusters(Invocation& invocation, const io::PixelEvents& events,
                          const Totals& totals) const {
    Json& summary = invocation.summary();
    summary["events"] = totals.events;
    summary["digis"] = events.digis().store.size() - events.digis().invalid;
    summary["duplicates"] = runtime::word_for(options_.duplicates);
    summary["repeated_pixels"] = totals.repeated_pixels;
    summary["digis_on_repeated_pixels"] = totals.digis_on_repeated_pixels;
    summary["clusters"] = totals.clusters;
    if (events.charge_scale() != 1 || totals.rounded_charges != 0) {
      summary["charge_step"] = 1 / events.charge_scale();
      summary["rounded_charges"] = totals.rounded_charges;
    }
    if (!events.has_links()) return;
    summary["clusters_with_0_1_2_3plus_particles"] = totals.clusters_by_particles;
    if (totals.clusters != 0 && totals.clusters_by_particles[0] == totals.clusters) {
      invocation.warn("no cluster has a particle; check that " + events.links().files.front().path +
                      " is of these events");
    }
  }

  static void summarise_hits(Invocation& invocation, const io::Geometry& geometry,
                             const runtime::PixelSetup& setup, const Totals& totals,
                             bool has_links) {
    Json& summary = invocation.summary();
    summary["hits_per_layer"] = totals.hits_per_layer;
    if (!geometry.layer_ids.empty()) summary["volume_id_and_layer_id"] = geometry.layer_ids;
    if (setup.pairs.empty()) return;
    Json pairs;
    std::int64_t doublets = 0;
    for (std::size_t k = 0; k < setup.pairs.size(); ++k) {
      const runtime::PairQuality& quality = totals.pairs[k];
      doublets += quality.doublets;
      Json& pair = pairs.emplace_back();
      pair["inner"] = setup.pairs[k].inner;
      pair["outer"] = setup.pairs[k].outer;
      pair["doublets"] = quality.doublets;
      if (!has_links) continue;
      pair["true_doublets"] = quality.true_doublets;
      pair["particles"] = quality.particles;
      pair["found"] = quality.found;
      pair["purity"] = quality.purity();
      pair["efficiency"] = quality.efficiency();
    }
    summary["max_z0"] = setup.doublets.max_z0;
    summary["min_radius"] = setup.doublets.min_radius;
    summary["doublets"] = doublets;
    summary["layer_pairs"] = pairs;
  }

  std::optional<Options> declared_;
  PixelInputs inputs_;
  PixelPaths paths_;
  runtime::PixelOptions options_;
  std::int64_t batch_rows_ = 1'000'000;
};

}  // namespace

std::unique_ptr<Command> pixel() { return std::make_unique<Pixel>(); }

}  // namespace isokern::cli
