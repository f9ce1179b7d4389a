#pragma once

// The host's account of growing matrices: their sizes, and their places in the arena.

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "storage.hpp"

namespace isokern::linalg::detail {

/// The items of a call.
struct Listing {
  std::vector<ListedMatrix> items;
  int added_rows = 0;              ///< By each item.
  std::int64_t packed_length = 0;  ///< Of one vector for each item.
  int largest = 0;                 ///< The most rows that one of these matrices has afterwards.
};

/// What the device must do to make room for an append.
struct Relocation {
  std::vector<Move> moves;
  std::optional<std::int64_t> new_arena;  ///< The length of one that replaces the old.
  std::int64_t used = 0;
};

/// Only `commit` and `clear` change anything that lasts, so a call can fail until then.
class GrowthPlanner {
 public:
  using List = std::span<const std::int64_t>;

  GrowthPlanner(std::int64_t count, int reserve);

  /// These throw InvalidArgument if a matrix does not exist, or would grow too large.
  void check(List matrices) const;
  [[nodiscard]] Listing list_to_read(List matrices) const;
  [[nodiscard]] Listing list_to_append(List matrices, std::int64_t rows_each);

  /// Gives the items of `listing` the places that they have once the result is committed.
  [[nodiscard]] Relocation make_room(Listing& listing) const;

  void commit(const Relocation& relocation);
  void commit(const Listing& appended);
  void clear(List matrices);

  [[nodiscard]] std::span<const int> sizes() const { return sizes_; }
  [[nodiscard]] std::int64_t arena_length() const { return arena_length_; }

 private:
  [[nodiscard]] std::int32_t checked(std::int64_t matrix) const;
  [[nodiscard]] ListedMatrix item_for(std::int64_t matrix, std::int64_t packed_start) const;
  [[nodiscard]] int capacity_for(int rows) const;
  void add_move(Relocation& relocation, std::int32_t matrix, int rows) const;
  [[nodiscard]] Relocation repack(const Listing& listing) const;

  int reserve_;
  std::vector<int> sizes_;
  std::vector<Slot> slots_;
  std::int64_t arena_length_ = 0;
  std::int64_t used_ = 0;  ///< The arena is free from here on.
  /// For each matrix, its last item in `list_to_append`. It is never reset: an entry is of the
  /// present call just if the item with that number names the matrix.
  std::vector<std::int32_t> last_item_;
};

}  // namespace isokern::linalg::detail
