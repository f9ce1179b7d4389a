#pragma once

#include <cstdint>
#include <isokern/pixel/validation.hpp>
#include <optional>
#include <span>
#include <vector>

#include "io/pixel/event_keys.hpp"
#include "io/pixel/event_store.hpp"

namespace isokern::io {

/// Tables of [event,]particle_id with pt[,eta] or px,py[,pz]. Failures throw InputError.
class ParticleFiles {
 public:
  /// If there are as many `numbers` as files, they number those without a column of events.
  ParticleFiles(std::span<const InputFile> files, const RowOptions& options,
                std::span<const std::optional<std::uint64_t>> numbers = {});

  [[nodiscard]] const EventKeys& keys() const { return keys_; }
  /// Those of some of the events of `keys`.
  [[nodiscard]] std::vector<pixel::Particle> of(std::span<const std::uint32_t> events) const;

 private:
  void read(Table& table, std::optional<std::uint64_t> number);

  EventKeys keys_;
  EventStore<ParticleRow> store_;
};

}  // namespace isokern::io
