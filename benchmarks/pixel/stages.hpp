#pragma once

#include "pixel/samples.hpp"
#include "runtime/src/pixel_stages.hpp"
#include "validation/cases/pixel_audit.hpp"

namespace isokern::bench {

enum class Stage { duplicates, clusters, association, hits, doublets, chain };

/// A sample on a backend, with the outputs of every stage.
template <class Exec>
class Stages {
 public:
  explicit Stages(const PixelSample& sample)
      : sample_(sample),
        setup_(sample.setup),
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
      case Stage::duplicates: return detail::fill_zero(exec_, clusters_.duplicates.keep);
      case Stage::clusters: return detail::fill_zero(exec_, clusters_.charge);
      case Stage::association: return detail::fill_zero(exec_, association_.leaders);
      case Stage::hits: return detail::fill_zero(exec_, hits_.x);
      default: return detail::fill_zero(exec_, doublets_.list);
    }
  }

  /// Waits for the stage to end. The chain is clusters, hits and doublets.
  void run(Stage stage) {
    const auto includes = [&](Stage part) { return stage == part || stage == Stage::chain; };
    if (stage == Stage::duplicates) {
      status_ = pixel::find_duplicates(exec_, digis_, detector_, setup_.clustering.duplicates,
                                       clusters_.duplicates, workspace_);
    }
    if (includes(Stage::clusters)) {
      status_ =
          pixel::find_clusters(exec_, digis_, detector_, setup_.clustering, clusters_, workspace_);
    }
    if (stage == Stage::association) {
      pixel::associate(exec_, digis_, clusters_, links_, association_, workspace_);
    }
    if (includes(Stage::hits) && setup_.hits) {
      pixel::find_hits(exec_, digis_, clusters_, detector_, *setup_.hits, hits_, workspace_);
    }
    if (includes(Stage::doublets) && !setup_.pairs.empty()) {
      pixel::find_doublets(exec_, hits_, setup_.pairs, setup_.doublets, doublets_, workspace_);
    }
    detail::fence("isokern::bench::pixel", exec_);
  }

  [[nodiscard]] runtime::PixelResults results() const {
    using runtime::point_to;
    runtime::PixelResultsInPlace all;
    all.status = status_;
    all.events = sample_.digis.events();
    runtime::each_duplicates_column(all.duplicates, clusters_.duplicates, point_to);
    runtime::each_clusters_column(all.clusters, clusters_, point_to);
    runtime::each_hits_column(all.hits, hits_, point_to);
    runtime::each_association_column(all.association, association_, point_to);
    runtime::each_doublets_column(all.doublets, doublets_, point_to);
    return runtime::host_copy(exec_, Schedule::tuned, all);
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
  pixel::Detector<Exec> detector_;
  pixel::Digis<Exec> digis_;
  pixel::Links<Exec> links_;
  Workspace<Exec> workspace_;
  pixel::Status status_;
  pixel::Clusters<Exec> clusters_;
  pixel::Hits<Exec> hits_;
  pixel::Association<Exec> association_;
  pixel::Doublets<Exec> doublets_;
};

}  // namespace isokern::bench
