#pragma once

// A batch's inputs on the host. `upload` makes Digis and Links of them.

#include <cstdint>
#include <vector>

namespace isokern::pixel {

/// The columns of Digis. Call `add` for each digi of an event, and then `end_event`.
struct DigiTable {
  std::vector<std::int64_t> event_offsets{0};
  std::vector<std::uint32_t> module;
  std::vector<std::uint16_t> row;
  std::vector<std::uint16_t> col;
  std::vector<std::uint32_t> charge;

  [[nodiscard]] std::int64_t size() const { return static_cast<std::int64_t>(module.size()); }
  [[nodiscard]] std::int64_t events() const {
    return static_cast<std::int64_t>(event_offsets.size()) - 1;
  }

  /// Adds a digi to the current event.
  void add(std::uint32_t its_module, std::uint16_t its_row, std::uint16_t its_col,
           std::uint32_t its_charge) {
    this->module.push_back(its_module);
    row.push_back(its_row);
    col.push_back(its_col);
    charge.push_back(its_charge);
  }

  /// Ends the current event. Call it after the last one too.
  void end_event() { event_offsets.push_back(size()); }
};

/// The columns of Links, filled as a DigiTable is.
struct LinkTable {
  std::vector<std::int64_t> event_offsets{0};
  std::vector<std::uint32_t> module;
  std::vector<std::uint16_t> row;
  std::vector<std::uint16_t> col;
  std::vector<std::uint64_t> particle;

  [[nodiscard]] std::int64_t size() const { return static_cast<std::int64_t>(module.size()); }

  /// Adds a link to the current event.
  void add(std::uint32_t its_module, std::uint16_t its_row, std::uint16_t its_col,
           std::uint64_t its_particle) {
    this->module.push_back(its_module);
    row.push_back(its_row);
    col.push_back(its_col);
    particle.push_back(its_particle);
  }

  /// Ends the current event. Call it after the last one too.
  void end_event() { event_offsets.push_back(size()); }
};

}  // namespace isokern::pixel
