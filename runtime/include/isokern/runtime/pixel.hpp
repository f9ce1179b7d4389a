#pragma once

#include <cstdint>
#include <isokern/pixel/tables.hpp>
#include <isokern/runtime/backend.hpp>
#include <isokern/runtime/pixel_checks.hpp>
#include <isokern/runtime/pixel_options.hpp>
#include <isokern/runtime/pixel_quality.hpp>
#include <isokern/runtime/pixel_results.hpp>
#include <memory>
#include <optional>
#include <span>
#include <variant>

namespace isokern::runtime {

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
/// Digis, whose `value` is the charge.
using DigiColumns = PixelColumns<std::uint32_t>;
/// Links, whose `value` is the id of the particle.
using LinkColumns = PixelColumns<std::uint64_t>;

/// The columns of `digis`, which must outlive them.
inline DigiColumns columns_of(const pixel::DigiTable& digis) {
  return {digis.event_offsets, std::span(digis.module), digis.row, digis.col, digis.charge};
}
/// The columns of `links`, which must outlive them.
inline LinkColumns columns_of(const pixel::LinkTable& links) {
  return {links.event_offsets, std::span(links.module), links.row, links.col, links.particle};
}

/// The columns of pixel::RawEvents.
struct RawColumns {
  std::span<const std::int64_t> event_offsets;  ///< On the host.
  std::span<const pixel::FedBlock> blocks;
  std::span<const std::uint32_t> words;
};

/// The columns of `raw`, which must outlive them.
inline RawColumns columns_of(const pixel::RawTable& raw) {
  return {raw.event_offsets, raw.blocks, raw.words};
}

/// The columns of pixel::MeasuredHits. Those after `z` may be empty.
struct HitColumns {
  std::span<const std::int64_t> event_offsets;  ///< On the host.
  std::span<const std::uint16_t> layer;         ///< May be empty, with modules and a geometry.
  std::span<const float> x, y, z;
  ModuleIds module{};
  std::span<const float> sigma_x{}, sigma_y{};
  std::span<const std::int16_t> length{};
  std::span<const std::uint32_t> least_pixel{};
  std::span<const float> r{};
  std::span<const std::int16_t> iphi{};
  /// The results' `association.leaders` then has an entry for each row.
  std::span<const std::uint64_t> particle{};
};

/// Which members of the results are wanted.
struct PixelParts {
  bool words = true;
  bool duplicates = true;
  bool clusters = true;
  bool hits = true;
  bool association = true;
  bool doublets = true;
  bool connections = true;
  bool tracks = true;

  static PixelParts none() { return {false, false, false, false, false, false, false, false}; }
};

/// The few arrays of the results that pixel_checks.hpp needs, where the host can read them.
struct CheckedColumns {
  std::span<const std::uint32_t> word_counts;
  std::span<const pixel::Repeats> repeats;  ///< Empty until there are connections.
  std::span<const pixel::EventStatus> event_status;
  // Empty unless a track may be longer than TrackLengths::longest_usual.
  std::span<const pixel::Fate> fate;
  std::span<const std::uint16_t> length;
};

/// The results of one batch, in the memory of the backend. They may outlive their chain.
class PixelOutputs {
 public:
  virtual ~PixelOutputs() = default;
  /// Valid as long as this is.
  [[nodiscard]] virtual const PixelResultsInPlace& in_place() const = 0;
  /// Where the host can read them. A GPU copies them at each call, over those of the call before.
  [[nodiscard]] virtual PixelResultsInPlace on_host(const PixelParts& parts) const = 0;
  /// A copy of these parts on the host.
  [[nodiscard]] virtual PixelResults fetch(const PixelParts& parts) const = 0;
  [[nodiscard]] PixelResultsInPlace on_host() const { return on_host({}); }
  [[nodiscard]] PixelResults fetch() const { return fetch({}); }
  /// Valid as long as this is. A GPU copies them all at the first call.
  [[nodiscard]] virtual const CheckedColumns& checked() const = 0;
  /// Of a sample of the hits if they are measured, and else of the modules; without hits, empty.
  [[nodiscard]] virtual const HitSurvey& survey() const = 0;

  /// New outputs that end with `step.stage`. They share the stages before it with these, which do
  /// not change; any of those that have not run are run first, the fishbone only if the options ask
  /// for it. Throws InvalidArgument if there are no hits, or no layer pairs for doublets.
  [[nodiscard]] virtual std::unique_ptr<PixelOutputs> go_on(const TrackStep& step) const = 0;
};

/// The pixel chain for one detector. Several threads may use it at once.
class PixelChain {
 public:
  virtual ~PixelChain() = default;
  /// Every stage that the setup asks for, and association if there are `links`.
  [[nodiscard]] virtual std::unique_ptr<PixelOutputs> run_columns(
      const DigiColumns& digis, const std::optional<LinkColumns>& links) const = 0;
  /// As `run_columns`, after unpacking by the setup's cabling. Each word counts as a digi, valid or
  /// not.
  [[nodiscard]] virtual std::unique_ptr<PixelOutputs> run_raw(
      const RawColumns& raw, const std::optional<LinkColumns>& links) const = 0;
  /// The stages from hits on, for a setup with `measured`. A hit's `cluster` is its row.
  [[nodiscard]] virtual std::unique_ptr<PixelOutputs> run_hits(const HitColumns& hits) const = 0;

  /// The first stages alone.
  [[nodiscard]] virtual std::unique_ptr<PixelOutputs> unpack(const RawColumns& raw) const = 0;
  /// Only finds the pixels that are repeated.
  [[nodiscard]] virtual std::unique_ptr<PixelOutputs> find_duplicates(
      const DigiColumns& digis) const = 0;
  /// New outputs that end with hits. `clustered` is what a chain with the same backend and modules
  /// made of `digis`; they share all that came before hits with it.
  [[nodiscard]] virtual std::unique_ptr<PixelOutputs> find_hits(const PixelOutputs& clustered,
                                                                const DigiColumns& digis) const = 0;

  /// Runs the chain on a table, and fetches all results. `links` may be null.
  PixelResults run(const pixel::DigiTable& digis, const pixel::LinkTable* links) const {
    return run_columns(columns_of(digis), columns_if(links))->fetch();
  }
  /// The same from raw events.
  PixelResults run(const pixel::RawTable& raw, const pixel::LinkTable* links) const {
    return run_raw(columns_of(raw), columns_if(links))->fetch();
  }

 private:
  static std::optional<LinkColumns> columns_if(const pixel::LinkTable* links) {
    return links != nullptr ? std::optional(columns_of(*links)) : std::nullopt;
  }
};

/// Makes the chain for one detector. Throws InvalidArgument for a bad module, chip or gain, for
/// layer pairs without hits, or for tracks without layer pairs.
std::unique_ptr<PixelChain> pixel_chain(Backend backend, const PixelSetup& setup);

}  // namespace isokern::runtime
