#pragma once

#include <cstdint>
#include <isokern/pixel/tables.hpp>
#include <isokern/pixel/types.hpp>
#include <isokern/runtime/backend.hpp>
#include <isokern/runtime/options.hpp>
#include <isokern/runtime/pixel_results.hpp>
#include <memory>
#include <optional>
#include <span>
#include <variant>
#include <vector>

namespace isokern::runtime {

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
  /// If not, the results only count the doublets, and so a GPU need not send them.
  bool lists_doublets = true;
};

template <>
inline constexpr auto words_for<pixel::DuplicatePolicy> =
    std::to_array<Word<pixel::DuplicatePolicy>>({{"drop-all", pixel::DuplicatePolicy::drop_all},
                                                 {"keep-first", pixel::DuplicatePolicy::keep_first},
                                                 {"keep-last", pixel::DuplicatePolicy::keep_last},
                                                 {"sum", pixel::DuplicatePolicy::sum},
                                                 {"max", pixel::DuplicatePolicy::max}});
template <>
inline constexpr auto words_for<pixel::Connectivity> = std::to_array<Word<pixel::Connectivity>>(
    {{"8", pixel::Connectivity::eight}, {"4", pixel::Connectivity::four}});
template <>
inline constexpr auto words_for<pixel::Estimator> = std::to_array<Word<pixel::Estimator>>(
    {{"edge", pixel::Estimator::edge}, {"centroid", pixel::Estimator::centroid}});

/// The chain as users state it, in the units of their charges and of their geometry.
struct PixelOptions {
  pixel::DuplicatePolicy duplicates = pixel::ClusterOptions().duplicates;
  pixel::Connectivity connectivity = pixel::ClusterOptions().connectivity;
  std::vector<double> min_charge;
  std::optional<pixel::Estimator> position;
  std::vector<double> beam;
  std::optional<double> max_z0;
  std::optional<double> min_radius;

  void each_option(const auto& visit) {
    visit(duplicates, Option{"duplicates", "What becomes of a repeated pixel"});
    visit(connectivity, Option{"connectivity", "Whether corners touch; with 8 they do"});
    visit(min_charge,
          Option{"min_charge",
                 "The least charge of a cluster in each layer; the last serves all later layers",
                 "Q0,Q1,..."});
    visit(position,
          Option{"position",
                 "How a hit is placed (default: edge with CMS's layout, centroid with TrackML's)"});
    visit(beam, Option{"beam", "Subtracted from global positions (default: 0,0,0)", "X,Y,Z"});
    visit(max_z0,
          Option{"max_z0",
                 "A doublet's greatest |z| at the beam, in the geometry's units (default: 12 cm)",
                 "LENGTH"});
    visit(
        min_radius,
        Option{"min_radius",
               "A doublet's least radius of curvature, in the geometry's units (default: 43.89 cm)",
               "LENGTH"});
  }

  /// For clusters alone. The digis' charges are the users' times `charge_scale`.
  [[nodiscard]] PixelSetup setup(double charge_scale = 1) const;
  /// Makes `setup` go on to hits in `modules`, whose `usual` estimator and unit give the defaults.
  void add_geometry(PixelSetup& setup, const std::vector<pixel::Module>& modules,
                    pixel::Estimator usual, double units_per_cm) const;
};

/// In 32 bits, pixel::invalid_module marks a digi invalid.
using ModuleIds = std::variant<std::span<const std::uint32_t>, std::span<const std::uint64_t>>;

/// The columns of pixel::Digis, whose values are charges, or of pixel::Links, whose are particles.
template <class Value>
struct PixelColumns {
  std::span<const std::int64_t> event_offsets;  ///< On the host.
  ModuleIds module;
  std::span<const std::uint16_t> row;
  std::span<const std::uint16_t> col;
  std::span<const Value> value;
};
using DigiColumns = PixelColumns<std::uint32_t>;
using LinkColumns = PixelColumns<std::uint64_t>;

inline DigiColumns columns_of(const pixel::DigiTable& digis) {
  return {digis.event_offsets, std::span(digis.module), digis.row, digis.col, digis.charge};
}
inline LinkColumns columns_of(const pixel::LinkTable& links) {
  return {links.event_offsets, std::span(links.module), links.row, links.col, links.particle};
}

/// The results of one batch, in the memory of the backend. They may outlive their chain.
class PixelOutputs {
 public:
  virtual ~PixelOutputs() = default;
  /// Valid as long as this is.
  [[nodiscard]] virtual const PixelResultsInPlace& in_place() const = 0;
  /// Likewise, but where the host can read them. A GPU copies them at each call.
  [[nodiscard]] virtual PixelResultsInPlace on_host() const = 0;
  [[nodiscard]] virtual PixelResults fetch() const = 0;
};

/// The pixel chain for one detector. Several threads may use it at once.
class PixelChain {
 public:
  virtual ~PixelChain() = default;
  /// Every stage that the setup asks for, and association if there are `links`.
  [[nodiscard]] virtual std::unique_ptr<PixelOutputs> run_columns(
      const DigiColumns& digis, const std::optional<LinkColumns>& links) const = 0;
  /// The first stage alone.
  [[nodiscard]] virtual std::unique_ptr<PixelOutputs> find_duplicates(
      const DigiColumns& digis) const = 0;

  PixelResults run(const pixel::DigiTable& digis, const pixel::LinkTable* links) const {
    return run_columns(columns_of(digis),
                       links != nullptr ? std::optional(columns_of(*links)) : std::nullopt)
        ->fetch();
  }
};

/// Throws InvalidArgument for a bad module, or for layer pairs without hits.
std::unique_ptr<PixelChain> pixel_chain(Backend backend, const PixelSetup& setup);

}  // namespace isokern::runtime
