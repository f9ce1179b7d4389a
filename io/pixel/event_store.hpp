#pragma once

#include <cstddef>
#include <cstdint>
#include <future>
#include <optional>
#include <span>
#include <vector>

#include "io/column.hpp"
#include "io/temporary.hpp"
#include "io/workers.hpp"

namespace isokern::io {

/// A digi or a link as its file has it. Its event and its module are numbers in lists of keys.
struct PixelRow {
  std::uint32_t event;
  std::uint32_t module;
  std::uint16_t row;  ///< With a packed channel, these two are its upper and lower half.
  std::uint16_t col;
  double value;       ///< A digi's charge; a link's pt.
  std::uint64_t tag;  ///< A link's particle; a digi's OtherColumns::fingerprint.
};

/// A hit as its file has it, and 0 for what that lacks.
struct HitRow {
  std::uint32_t event;
  std::uint32_t module;
  float x, y, z, r;
  float sigma_x, sigma_y;
  std::int16_t length;
  std::int16_t iphi;
  std::uint32_t least_pixel;
  std::uint64_t id;
  std::uint64_t particle;
  double pt;
  std::uint64_t tag;  ///< Its OtherColumns::fingerprint.
};

struct ParticleRow {
  std::uint32_t event;
  std::uint64_t id;
  double pt;
  double eta;
};

/// Takes rows in any order of their events, and gives back one event at a time with its rows in the
/// order they came. All but at most twice `rows_in_memory` wait in a file, so a table is parsed
/// once, may come from a pipe, and may be larger than memory.
template <class Record>
class EventStore {
 public:
  explicit EventStore(std::size_t rows_in_memory = std::size_t{1} << 20)
      : rows_in_memory_(rows_in_memory) {}

  /// Room for so many more rows, which the caller fills before the next call.
  std::span<Record> extend(std::size_t count, Workers& workers);
  /// Call once, after the last rows are filled.
  void close();

  [[nodiscard]] std::int64_t size() const { return spilled_ + std::ssize(rows_); }
  [[nodiscard]] std::int64_t size_of(std::uint32_t event) const;
  /// Appends an event's rows. Several threads may call this.
  void read(std::uint32_t event, Column<Record>& rows) const;

 private:
  struct Piece {
    std::int64_t first;
    std::int64_t count;
  };

  void index(Column<Record>& rows, std::int64_t first);
  void spill(const Workers& workers);

  std::size_t rows_in_memory_;
  Column<Record> rows_;
  std::optional<TemporaryFile> file_;
  std::int64_t spilled_ = 0;
  std::vector<std::vector<Piece>> pieces_;  ///< By event.
  /// These rows are written while the next are parsed.
  Column<Record> leaving_;
  std::future<void> spilling_;
};

}  // namespace isokern::io
