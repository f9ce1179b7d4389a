#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "io/pixel/event_store.hpp"
#include "io/table/table.hpp"

namespace isokern::io {

/// Whether the first rows show a column to count them, or to have a new value in each.
bool counts_rows(const Table& table, std::size_t column);

/// The columns of digis that have no role, but could tell events or modules apart.
class OtherColumns {
 public:
  /// Chooses those of a further table, whose rows `fingerprint` then takes.
  void watch(const Table& table, const Roles& roles, std::size_t pixel_column);
  /// The same for a table of hits, where only those that may name events matter.
  void watch_hits(const Table& table, const Roles& roles);
  /// 16 bits for each column, none of which are all 0.
  [[nodiscard]] std::uint64_t fingerprint(const Row& row) const;

  [[nodiscard]] bool empty() const { return watched_.empty(); }
  /// Throws InputError if a column tells apart digis of one event that would be merged. Reorders
  /// them.
  void check(std::span<PixelRow> digis) const;
  void check(std::span<const HitRow> hits) const;

 private:
  /// Which digis a key must agree in. The more it looks like one, the more.
  enum class Reach { same_pixel, touching_pixels, whole_event };

  struct Watched {
    std::string path;
    std::string name;
    Reach reach;
    bool may_be_flag;  ///< It is watched only because its first rows have runs.
  };
  static constexpr std::size_t slots = 4;

  void add(const Table& table, std::size_t column, Reach reach, bool may_be_flag = false);
  [[noreturn]] void refuse(std::size_t slot, std::string_view rows) const;

  std::vector<Watched> watched_;  ///< Each is in the slot of its place, modulo `slots`.
  std::vector<std::pair<std::size_t, std::size_t>> current_;  ///< Columns, each with its slot.
};

}  // namespace isokern::io
