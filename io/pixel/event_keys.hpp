#pragma once

// Which event each row of a table of digis, links or hits is in.

#include <bitset>
#include <optional>
#include <vector>

#include "io/pixel/keys.hpp"
#include "io/table/table.hpp"

namespace isokern::io {

/// What the parts of an input are, where they could be several events or pieces of the same.
enum class PartsAre { unstated, separate, joined };

/// How tables of digis, of links or of hits are read.
struct RowOptions {
  /// For the roles event, run, lumi, time, module, layer, volume, and those of the kind of table.
  ColumnChoices columns = {};
  PartsAre parts = PartsAre::unstated;
  std::optional<double> time_step = {};
  /// The bits of the column in CMS's packed channel, (row << bits) | col.
  std::optional<int> channel_bits = {};
};

using EventFields = std::bitset<event_fields>;

/// A whole number as it is, and any other cell as a hash.
std::uint64_t key_in(const Row& row, std::size_t column);

/// The columns of one table that make up an event's key.
class EventColumns {
 public:
  EventColumns() = default;
  EventColumns(const Table& table, Roles& roles);

  [[nodiscard]] EventFields fields() const;
  /// The number of the row's event among `part.labels[0]`.
  std::uint32_t event_of(Row& row, Part& part, const RowOptions& options) const;

 private:
  std::array<std::optional<std::size_t>, event_fields> at_;
};

/// The events of all the tables of one kind. Failures throw InputError.
struct EventKeys {
  explicit EventKeys(RowOptions its_options) : options(std::move(its_options)) {}

  /// Call before reading a table. If it has no column of events, its first part is the event
  /// `number`, or else the next.
  void start(const Table& table, const EventColumns& columns, std::optional<std::uint64_t> number);
  /// For each of the table's parts, the numbers in `events` of those that `event_of` gave.
  std::vector<std::vector<std::uint32_t>> number_events(Parts each);
  void finish(const Table& table, const Roles& roles);
  [[noreturn]] void refuse_unlike(const Table& table) const;

  RowOptions options;
  Labels events;       ///< Of EventKey.
  EventFields fields;  ///< Those that the tables have as columns.
  std::uint64_t parts = 0;
  std::vector<FileReport> files;

 private:
  std::uint64_t first_event_ = 0;
};

}  // namespace isokern::io
