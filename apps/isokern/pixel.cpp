#include <algorithm>
#include <cmath>
#include <isokern/core/error.hpp>
#include <isokern/runtime/pixel.hpp>

#include "command.hpp"
#include "pixel_writer.hpp"
#include "progress.hpp"

namespace isokern::cli {
namespace {

using detail::require;
using pixel::Connectivity;
using pixel::DuplicatePolicy;
using pixel::Estimator;

/// The least sum of scaled charges that is printed as `cut` or more.
std::int64_t scaled_cut(double cut, double scale) {
  const double nearest = std::rint(std::min(cut * scale, 0x1p62));
  return static_cast<std::int64_t>(nearest) + (nearest / scale < cut ? 1 : 0);
}

/// What the summary says of all batches.
struct Totals {
  std::int64_t events = 0;
  std::int64_t repeated_pixels = 0;
  std::int64_t digis_on_repeated_pixels = 0;
  std::int64_t clusters = 0;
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
    for (auto* count : {&events, &repeated_pixels, &digis_on_repeated_pixels, &clusters}) {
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
    options.input("DIGIS", digis_, "A table of [event,]module,row,col,charge").required();
    options.choice<DuplicatePolicy>("--duplicates", clustering_.duplicates,
                                    {{"drop-all", DuplicatePolicy::drop_all},
                                     {"keep-first", DuplicatePolicy::keep_first},
                                     {"keep-last", DuplicatePolicy::keep_last},
                                     {"sum", DuplicatePolicy::sum},
                                     {"max", DuplicatePolicy::max}},
                                    "What becomes of a repeated pixel (default: drop-all)");
    options.choice<Connectivity>("--connectivity", clustering_.connectivity,
                                 {{"8", Connectivity::eight}, {"4", Connectivity::four}},
                                 "Whether corners touch (default: 8, they do)");
    options
        .value("--min-charge", min_charge_,
               "The least charge of a cluster in each layer; the last serves all later layers")
        .shown_as("Q0,Q1,...");
    options.input("--links", links_, "A table of [event,]module,row,col,particle_id[,pt]");
    options.input("--geometry", geometry_, "A table of modules, in CMS's or TrackML's layout");
    options.input("--layer-pairs", layer_pairs_,
                  "A table of inner,outer,max_diphi,min_z,max_z,max_dr");
    options.choice<Estimator>("--position", estimator_,
                              {{"edge", Estimator::edge}, {"centroid", Estimator::centroid}},
                              "Default: edge with CMS's layout, centroid with TrackML's");
    options.value("--beam", beam_, "Subtracted from global positions (default: 0,0,0)")
        .shown_as("X,Y,Z");
    options.value("--max-z0", max_z0_, "Of a doublet, in the geometry's units (default: 12 cm)")
        .shown_as("LENGTH");
    options
        .value("--min-radius", min_radius_,
               "A doublet's least radius of curvature, in those units (default: 43.89 cm)")
        .shown_as("LENGTH");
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
    if (!geometry_.empty()) geometry = io::read_geometry(geometry_);
    runtime::PixelSetup setup = geometry ? setup_for(*geometry) : runtime::PixelSetup{};
    io::PixelEvents events(digis_, links_, geometry ? &*geometry : nullptr);
    for (const std::string& doubt : events.doubts()) invocation.warn(doubt);
    setup.shares_by_particle = !paths_.shares.empty();
    setup.clustering = clustering_;
    for (const double cut : min_charge_) {
      setup.clustering.min_charge.push_back(scaled_cut(cut, events.charge_scale()));
    }

    const auto chain = runtime::pixel_chain(invocation.backend(), setup);
    const PixelWriter writer(invocation, paths_, !links_.empty());
    Totals totals;
    totals.hits_per_layer.resize(geometry ? geometry->layers : 0);
    totals.pairs.resize(setup.pairs.size());
    invocation.drop_other_ranks_outputs();
    const distributed::Communicator& ranks = invocation.ranks();
    const auto rows =
        ranks.size() == 1 ? batch_rows_ : std::min(batch_rows_, events.rows() / ranks.size() + 1);
    // In each round, rank r takes the r-th of the next batches.
    for (ProgressBar progress("events"); events.done() < 1; progress.update(events.done())) {
      for (int turn = 0; turn < ranks.size(); ++turn) {
        const auto batch = events.next(rows);
        if (!batch || turn != ranks.rank()) continue;
        const auto results = chain->run(batch->digis, batch->links ? &*batch->links : nullptr);
        writer.write(*batch, results, setup.pairs, events.charge_scale());
        totals.add(setup, results);
      }
      invocation.collect_outputs();
    }
    totals.sum_over(ranks);
    summarise_clusters(invocation, events, totals);
    if (geometry) summarise_hits(invocation, *geometry, setup, totals);
    return Status::done;
  }

  void check_options() const {
    const auto needs = [](bool asked, const char* what, const std::string& path, const char* name) {
      require(!asked || !path.empty(), what, " needs ", name);
    };
    needs(!paths_.hits.empty(), "--hits", geometry_, "--geometry");
    needs(!paths_.dump.empty(), "--dump", geometry_, "--geometry");
    needs(!layer_pairs_.empty(), "--layer-pairs", geometry_, "--geometry");
    needs(estimator_.has_value(), "--position", geometry_, "--geometry");
    needs(!beam_.empty(), "--beam", geometry_, "--geometry");
    needs(min_charge_.size() > 1, "--min-charge for several layers", geometry_, "--geometry");
    needs(!paths_.doublets.empty(), "--doublets", layer_pairs_, "--layer-pairs");
    needs(max_z0_.has_value(), "--max-z0", layer_pairs_, "--layer-pairs");
    needs(min_radius_.has_value(), "--min-radius", layer_pairs_, "--layer-pairs");
    needs(!paths_.shares.empty(), "--shares", links_, "--links");
    require(beam_.empty() || beam_.size() == 3, "--beam has ", beam_.size(),
            " values, expected X,Y,Z");
    const auto not_negative = [](const char* name, double value) {
      require(value >= 0, name, " is ", value, ", expected 0 or more");
    };
    for (const double cut : min_charge_) not_negative("--min-charge", cut);
    not_negative("--max-z0", max_z0_.value_or(0));
    not_negative("--min-radius", min_radius_.value_or(0));
    require(batch_rows_ > 0, "--batch is ", batch_rows_, ", expected 1 or more");
  }

  [[nodiscard]] runtime::PixelSetup setup_for(const io::Geometry& geometry) const {
    require(std::ssize(min_charge_) <= geometry.layers, "--min-charge has ", min_charge_.size(),
            " values, but ", geometry_, " has ", geometry.layers, " layers");
    runtime::PixelSetup setup;
    setup.modules = geometry.modules;
    pixel::HitOptions& hits = setup.hits.emplace();
    hits.estimator = estimator_.value_or(geometry.estimator);
    std::ranges::copy(beam_, hits.beam.begin());
    if (!layer_pairs_.empty()) setup.pairs = io::read_layer_pairs(layer_pairs_, geometry);
    setup.doublets = {max_z0_.value_or(setup.doublets.max_z0 * geometry.units_per_cm),
                      min_radius_.value_or(setup.doublets.min_radius * geometry.units_per_cm)};
    return setup;
  }

  void summarise_clusters(Invocation& invocation, const io::PixelEvents& events,
                          const Totals& totals) const {
    Json& summary = invocation.summary();
    summary["events"] = totals.events;
    summary["digis"] = events.digis();
    summary["repeated_pixels"] = totals.repeated_pixels;
    summary["digis_on_repeated_pixels"] = totals.digis_on_repeated_pixels;
    summary["clusters"] = totals.clusters;
    if (events.charge_scale() != 1 || events.rounded_charges() != 0) {
      summary["charge_step"] = 1 / events.charge_scale();
      summary["rounded_charges"] = events.rounded_charges();
    }
    if (links_.empty()) return;
    summary["clusters_with_0_1_2_3plus_particles"] = totals.clusters_by_particles;
    if (totals.clusters != 0 && totals.clusters_by_particles[0] == totals.clusters) {
      invocation.warn("no cluster has a particle; check that " + links_ + " is of these events");
    }
  }

  void summarise_hits(Invocation& invocation, const io::Geometry& geometry,
                      const runtime::PixelSetup& setup, const Totals& totals) const {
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
      if (links_.empty()) continue;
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

  std::string digis_;
  std::string links_;
  std::string geometry_;
  std::string layer_pairs_;
  PixelPaths paths_;
  pixel::ClusterOptions clustering_;
  std::vector<double> min_charge_;
  std::optional<Estimator> estimator_;
  std::vector<double> beam_;
  std::optional<double> max_z0_;
  std::optional<double> min_radius_;
  std::int64_t batch_rows_ = 1'000'000;
};

}  // namespace

std::unique_ptr<Command> pixel() { return std::make_unique<Pixel>(); }

}  // namespace isokern::cli
