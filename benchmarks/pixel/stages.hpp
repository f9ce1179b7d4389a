#pragma once

#include <isokern/pixel/association.hpp>

#include "pixel/samples.hpp"
#include "validation/cases/pixel_audit.hpp"
#include "validation/pixel_fetch.hpp"

namespace isokern::bench {

enum class Stage { duplicates, clusters, association, hits, doublets, chain };

/// A sample on a backend, with the outputs of every stage.
template <class Exec>
class Stages {
 public:
  explicit Stages(const PixelSample& sample)
      : sample_(sample),
        setup_(sample.setup),
        options_(chain_options(setup_)),
        detector_(exec_, setup_.modules),
        digis_(pixel::upload(exec_, sample.digis)),
        links_(pixel::upload(exec_, sample.links)) {
    run(Stage::chain);
    run(Stage::association);
  }

  /// Later runs follow `schedule`, with a warm workspace.
  void follow(Schedule schedule) {
    if (schedule == workspace_.schedule()) return;
    workspace_ = Workspace<Exec>(schedule);
    run(Stage::chain);
    run(Stage::association);
  }

  /// Zeroes an output of `stage`, so that only running it makes the results correct again.
  void spoil(Stage stage) {
    switch (stage) {
      case Stage::duplicates: return detail::fill_zero(exec_, out_.clusters.duplicates.keep);
      case Stage::clusters: return detail::fill_zero(exec_, out_.clusters.charge);
      case Stage::association: return detail::fill_zero(exec_, association_.leaders);
      case Stage::hits: return detail::fill_zero(exec_, out_.hits.x);
      default: return detail::fill_zero(exec_, out_.doublets.list);
    }
  }

  /// Waits for the stage to end. The chain is `reconstruct`, as far as the sample's setup goes.
  void run(Stage stage) {
    if (stage == Stage::chain && setup_.pairs.empty()) stage = Stage::clusters;
    switch (stage) {
      case Stage::duplicates:
        status_ = find_duplicates(exec_, digis_, detector_, options_.clusters.duplicates,
                                  out_.clusters.duplicates, workspace_);
        return;  // It has waited.
      case Stage::clusters:
        status_ =
            find_clusters(exec_, digis_, detector_, options_.clusters, out_.clusters, workspace_);
        break;
      case Stage::association:
        associate(exec_, digis_, out_.clusters, links_, association_, workspace_);
        break;
      case Stage::hits:
        find_hits(exec_, digis_, out_.clusters, detector_, options_.hits, out_.hits, workspace_);
        break;
      case Stage::doublets:
        find_doublets(exec_, out_.hits, options_.pairs, options_.doublets, out_.doublets,
                      workspace_);
        break;
      case Stage::chain:
        status_ = reconstruct(exec_, digis_, detector_, options_, out_, workspace_);
    }
    detail::fence("isokern::bench::pixel", exec_);
  }

  [[nodiscard]] runtime::PixelResults results() const {
    runtime::PixelResults all = fetch(exec_, out_, status_);
    runtime::each_association_column(all.association, association_, copier_to_host(exec_));
    return all;
  }

  [[nodiscard]] std::vector<std::uint8_t> kept_digis() const {
    return to_host(exec_, out_.clusters.duplicates.keep);
  }

  /// Checks the first and the last event against the references.
  [[nodiscard]] bool correct() const {
    const std::int64_t stride = std::max<std::int64_t>(sample_.digis.events() - 1, 1);
    return cases::audit(setup_, sample_.digis, &sample_.links, results(), stride).empty();
  }

 private:
  Exec exec_;
  const PixelSample& sample_;
  const runtime::PixelSetup& setup_;
  pixel::ChainOptions options_;
  pixel::Detector<Exec> detector_;
  pixel::Digis<Exec> digis_;
  pixel::Links<Exec> links_;
  Workspace<Exec> workspace_;
  pixel::Status status_;
  pixel::Reconstruction<Exec> out_;
  pixel::Association<Exec> association_;
};

}  // namespace isokern::bench
