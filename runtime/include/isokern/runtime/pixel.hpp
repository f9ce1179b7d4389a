#pragma once

#include <cstdint>
#include <isokern/pixel/tables.hpp>
#include <isokern/pixel/types.hpp>
#include <isokern/runtime/backend.hpp>
#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace isokern::runtime {

struct PixelSetup {
  /// Without any, each batch gets default Modules, up to the highest that its digis name.
  std::vector<pixel::Module> modules;
  pixel::ClusterOptions clustering;
  std::optional<pixel::HitOptions> hits;  ///< Without them, the chain ends with clusters.
  std::vector<pixel::LayerPair> pairs;    ///< Without any, it ends with hits.
  pixel::DoubletOptions doublets;
  bool shares_by_particle = false;
  pixel::detail::Schedule schedule;
};

// Host copies of the library's structs of the same names, which say what the members mean.

struct PixelDuplicates {
  std::vector<std::uint8_t> keep;
  std::vector<pixel::Repeats> repeats;

  bool operator==(const PixelDuplicates&) const = default;
};

struct PixelClusters {
  std::int64_t modules = 0;
  std::vector<std::int32_t> of_digi;
  std::vector<std::uint32_t> module_offsets;
  std::vector<std::uint32_t> module;
  std::vector<std::uint32_t> first_digi;
  std::vector<std::uint32_t> size;
  std::vector<std::int64_t> charge;
  std::vector<pixel::Box> box;

  /// The first cluster, and the first hit, of an event; of one past the last event, their number.
  [[nodiscard]] std::uint32_t first_of(std::int64_t event) const {
    return module_offsets[event * modules];
  }
  bool operator==(const PixelClusters&) const = default;
};

struct PixelHits {
  int layers = 0;
  std::vector<std::uint32_t> bin_offsets;
  std::vector<std::uint32_t> cluster;
  std::vector<float> local_x, local_y, x, y, z, r;
  std::vector<std::int16_t> iphi;

  /// The first hit of a layer in an event; of one past its last layer, the end of the event.
  [[nodiscard]] std::uint32_t first_of(std::int64_t event, int layer) const {
    return bin_offsets[(event * layers + layer) * pixel::phi_bins];
  }
  bool operator==(const PixelHits&) const = default;
};

struct PixelAssociation {
  std::vector<pixel::Leaders> leaders;
  std::vector<std::uint32_t> offsets;
  std::vector<pixel::Share> shares;
  std::vector<pixel::Share> by_particle;

  bool operator==(const PixelAssociation&) const = default;
};

struct PixelDoublets {
  std::vector<std::int64_t> pair_offsets;
  std::vector<pixel::Doublet> list;

  bool operator==(const PixelDoublets&) const = default;
};

/// A stage that did not run leaves its part empty.
struct PixelResults {
  pixel::Status status;
  std::int64_t events = 0;
  PixelDuplicates duplicates;
  PixelClusters clusters;
  PixelHits hits;
  PixelAssociation association;
  PixelDoublets doublets;

  bool operator==(const PixelResults&) const = default;
};

/// The columns of pixel::Digis, whose values are charges, or of pixel::Links, whose are particles.
template <class Value>
struct PixelColumns {
  std::span<const std::int64_t> event_offsets;  ///< On the host.
  std::span<const std::uint32_t> module;
  std::span<const std::uint16_t> row;
  std::span<const std::uint16_t> col;
  std::span<const Value> value;
};
using DigiColumns = PixelColumns<std::uint32_t>;
using LinkColumns = PixelColumns<std::uint64_t>;

inline DigiColumns columns_of(const pixel::DigiTable& digis) {
  return {digis.event_offsets, digis.module, digis.row, digis.col, digis.charge};
}
inline LinkColumns columns_of(const pixel::LinkTable& links) {
  return {links.event_offsets, links.module, links.row, links.col, links.particle};
}

/// The pixel chain for one detector. It keeps its memory from one batch to the next.
class PixelChain {
 public:
  virtual ~PixelChain() = default;
  /// Every stage that the setup asks for, and association if there are `links`.
  virtual PixelResults run_columns(const DigiColumns& digis,
                                   const std::optional<LinkColumns>& links) = 0;
  /// The first stage alone.
  virtual PixelResults find_duplicates(const DigiColumns& digis) = 0;

  PixelResults run(const pixel::DigiTable& digis, const pixel::LinkTable* links) {
    return run_columns(columns_of(digis),
                       links != nullptr ? std::optional(columns_of(*links)) : std::nullopt);
  }
};

/// Throws InvalidArgument for a bad module, or for layer pairs without hits.
std::unique_ptr<PixelChain> pixel_chain(Backend backend, const PixelSetup& setup);

/// How well one layer pair's cuts do. A hit belongs to the first-ranked particle of its cluster.
struct PairQuality {
  std::int64_t doublets = 0;
  std::int64_t true_doublets = 0;  ///< Both hits belong to one particle.
  std::int64_t particles = 0;      ///< With a hit in both layers.
  std::int64_t found = 0;          ///< Those of them that have a true doublet.

  /// Each is NaN if there is nothing to divide by.
  [[nodiscard]] double purity() const;
  [[nodiscard]] double efficiency() const;
};

/// Adds a batch to `quality`, which has an entry a pair. Without links it counts only doublets.
void add_pair_quality(const std::vector<pixel::LayerPair>& pairs, const PixelResults& results,
                      std::vector<PairQuality>& quality);

}  // namespace isokern::runtime
