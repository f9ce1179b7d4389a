#include "planner.hpp"

#include <algorithm>
#include <isokern/core/error.hpp>
#include <limits>

namespace isokern::linalg::detail {
namespace {

using isokern::detail::require;

constexpr std::int64_t most_items = std::numeric_limits<std::int32_t>::max();

std::int64_t numbers_for(int capacity) { return StoredFactor<double>::numbers_for(capacity); }

Listing empty_listing(std::size_t items) {
  require(items <= most_items, "a call has ", items, " items, expected at most ", most_items);
  Listing listing;
  listing.items.reserve(items);
  return listing;
}

/// Gives `slot` to the item `first`, and to the later ones of its matrix.
void place(Listing& listing, std::int32_t first, Slot slot) {
  for (std::int32_t k = first; k != ListedMatrix::none; k = listing.items[k].next) {
    listing.items[k].offset = slot.offset;
    listing.items[k].capacity = static_cast<std::uint16_t>(slot.capacity);
  }
}

/// The size of the matrix of item `k` after the call.
int final_size(const Listing& listing, std::int32_t k) {
  while (listing.items[k].next != ListedMatrix::none) k = listing.items[k].next;
  return listing.items[k].size + listing.added_rows;
}

}  // namespace

GrowthPlanner::GrowthPlanner(std::int64_t count, int reserve) : reserve_(reserve) {
  require(count >= 0 && count <= most_items, "count is ", count, ", expected 0 to ", most_items);
  require(reserve >= 0 && reserve <= max_size, "reserve is ", reserve, ", expected 0 to ",
          max_size);
  // So that no length in bytes overflows.
  require(count * numbers_for(reserve) < std::int64_t{1} << 56, "no memory holds ", count,
          " matrices of ", reserve, " rows");
  sizes_.resize(count);
  last_item_.resize(count);
  slots_.resize(count);
  for (Slot& slot : slots_) {
    slot = {used_, reserve};
    used_ += numbers_for(reserve);
  }
  arena_length_ = used_;
}

std::int32_t GrowthPlanner::checked(std::int64_t matrix) const {
  if (matrix < 0 || matrix >= std::ssize(sizes_)) {
    require(false, "there is no matrix ", matrix, " among the ", sizes_.size(),
            ", which count from 0");
  }
  return static_cast<std::int32_t>(matrix);
}

void GrowthPlanner::check(List matrices) const {
  for (const std::int64_t matrix : matrices) static_cast<void>(checked(matrix));
}

ListedMatrix GrowthPlanner::item_for(std::int64_t matrix, std::int64_t packed_start) const {
  const std::int32_t number = checked(matrix);
  return {.offset = slots_[number].offset,
          .packed_start = packed_start,
          .matrix = number,
          .next = ListedMatrix::none,
          .capacity = static_cast<std::uint16_t>(slots_[number].capacity),
          .size = static_cast<std::uint16_t>(sizes_[number]),
          .is_first = true};
}

Listing GrowthPlanner::list_to_read(List matrices) const {
  Listing listing = empty_listing(matrices.size());
  for (const std::int64_t matrix : matrices) {
    const int size = listing.items.emplace_back(item_for(matrix, listing.packed_length)).size;
    listing.packed_length += size;
    listing.largest = std::max(listing.largest, size);
  }
  return listing;
}

Listing GrowthPlanner::list_to_append(List matrices, std::int64_t rows_each) {
  Listing listing = empty_listing(matrices.size());
  for (const std::int64_t matrix : matrices) {
    const auto k = static_cast<std::int32_t>(listing.items.size());
    ListedMatrix& item = listing.items.emplace_back(item_for(matrix, listing.packed_length));
    std::int32_t& last = last_item_[item.matrix];
    if (last < k && listing.items[last].matrix == item.matrix) {
      listing.items[last].next = k;
      item.size = static_cast<std::uint16_t>(listing.items[last].size + rows_each);
      item.is_first = false;
    }
    last = k;
    if (rows_each > max_size - item.size) {
      require(false, "matrix ", matrix, " would have ", item.size + rows_each,
              " rows, expected at most ", max_size);
    }
    listing.added_rows = static_cast<int>(rows_each);
    listing.packed_length += item.size + 1;
    listing.largest = std::max(listing.largest, item.size + listing.added_rows);
  }
  return listing;
}

/// A quarter more rows, so that moving a matrix costs O(n) for each row added.
int GrowthPlanner::capacity_for(int rows) const {
  return rows <= reserve_ ? reserve_ : std::min(rows + rows / 4 + 4, max_size);
}

void GrowthPlanner::add_move(Relocation& relocation, std::int32_t matrix, int rows) const {
  const Slot to{relocation.used, capacity_for(rows)};
  relocation.moves.push_back({slots_[matrix], to, matrix, sizes_[matrix]});
  relocation.used += numbers_for(to.capacity);
}

/// Moves every matrix, in order, to an arena with a quarter to spare.
Relocation GrowthPlanner::repack(const Listing& listing) const {
  std::vector<int> rows = sizes_;
  for (const ListedMatrix& item : listing.items) rows[item.matrix] += listing.added_rows;
  Relocation relocation;
  relocation.moves.reserve(rows.size());
  for (std::int32_t matrix = 0; matrix < std::ssize(rows); ++matrix)
    add_move(relocation, matrix, rows[matrix]);
  relocation.new_arena = relocation.used + relocation.used / 4;
  return relocation;
}

Relocation GrowthPlanner::make_room(Listing& listing) const {
  Relocation relocation{{}, {}, used_};
  for (std::int32_t k = 0; k < std::ssize(listing.items) && relocation.used <= arena_length_; ++k) {
    const ListedMatrix& item = listing.items[k];
    if (!item.is_first) continue;
    const int rows = final_size(listing, k);
    if (rows <= item.capacity) continue;
    add_move(relocation, item.matrix, rows);
    place(listing, k, relocation.moves.back().to);
  }
  if (relocation.used <= arena_length_) return relocation;

  relocation = repack(listing);
  for (std::int32_t k = 0; k < std::ssize(listing.items); ++k) {
    const ListedMatrix& item = listing.items[k];
    if (item.is_first) place(listing, k, relocation.moves[item.matrix].to);
  }
  return relocation;
}

void GrowthPlanner::commit(const Relocation& relocation) {
  for (const Move& move : relocation.moves) slots_[move.matrix] = move.to;
  arena_length_ = relocation.new_arena.value_or(arena_length_);
  used_ = relocation.used;
}

void GrowthPlanner::commit(const Listing& appended) {
  for (const ListedMatrix& item : appended.items) sizes_[item.matrix] += appended.added_rows;
}

void GrowthPlanner::clear(List matrices) {
  for (const std::int64_t matrix : matrices) sizes_[checked(matrix)] = 0;
}

}  // namespace isokern::linalg::detail
