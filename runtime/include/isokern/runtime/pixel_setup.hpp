#pragma once

#include <cstdint>
#include <isokern/pixel/measured_types.hpp>
#include <isokern/pixel/raw_types.hpp>
#include <isokern/pixel/track_types.hpp>
#include <optional>
#include <vector>

namespace isokern::runtime {

/// A detector, and the stages that a batch goes through.
struct PixelSetup {
  /// Without any, each batch gets modules of the largest size, for the ids that its digis name.
  std::vector<pixel::Module> modules;
  pixel::ClusterOptions clustering;
  std::optional<pixel::HitOptions> hits;  ///< Without them, the chain ends with clusters.
  std::vector<pixel::LayerPair> pairs;    ///< Without any, it ends with hits.
  pixel::DoubletOptions doublets;
  bool shares_by_particle = false;
  /// The rising ids by which digis and links name `modules`; empty if they count from 0.
  std::vector<std::uint64_t> module_ids;
  /// Without `modules`: whether sparse ids are numbered anew in each batch, so that memory follows
  /// the digis. If not, every id up to the highest is a module, and there are at most 2^24.
  bool numbers_sparse_ids = true;

  // Without one of these the results leave those arrays empty, and so a GPU need not send them.
  bool lists_doublets = true;     ///< `doublets.list` and `tracks.doublets`.
  bool lists_connections = true;  ///< `connections.offsets` and `connections.list`.
  bool lists_labels = true;       ///< `duplicates.keep` and `clusters.of_digi`.
  bool lists_words = true;        ///< All of `words` but its counts.

  std::optional<pixel::TrackOptions> tracks;  ///< Without them, the chain ends with doublets.

  /// For raw events. Both count the modules from 0, whatever `module_ids` are.
  std::vector<pixel::Chip> cabling;
  std::optional<pixel::GainTable> gains;  ///< Without them, a charge is an ADC count.

  /// For measured hits, which need neither `modules` nor `hits`.
  std::optional<pixel::MeasuredHitOptions> measured;
  /// If its barrel layers are only a default: size cuts and tracks are refused for hits that
  /// contradict them.
  bool checks_barrel_layers = false;
};

/// The stages that can start from earlier results, in their order.
enum class TrackStage { doublets, connections, fishbone, ntuplets, fit, selection };

/// One of them, with the options of any that it may need.
struct TrackStep {
  TrackStage stage = TrackStage::selection;
  std::vector<pixel::LayerPair> pairs;
  pixel::DoubletOptions doublets;
  pixel::TrackOptions tracks;
};

}  // namespace isokern::runtime
