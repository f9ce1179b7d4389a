#include "io/pixel/event_keys.hpp"

#include <fmt/format.h>

#include <cmath>

#include "io/error.hpp"
#include "io/pixel/column_names.hpp"
#include "io/pixel/other_columns.hpp"

namespace isokern::io {
namespace {

std::uint64_t step_of(Row& row, std::size_t column, double time_step) {
  const double step = std::floor(row.number(column) / time_step);
  if (!(std::abs(step) < 0x1p53)) row.fail(column, "is too many steps of --time-step");
  return static_cast<std::int64_t>(step);
}

}  // namespace

std::uint64_t key_in(const Row& row, std::size_t column) {
  const std::string_view cell = row.text(column);
  if (const auto exact = parse_integer<std::int64_t>(cell)) return *exact;
  const double number = parse_number(cell, true).value_or(NAN);
  if (std::abs(number) < 0x1p53 && number == std::floor(number))
    return static_cast<std::int64_t>(number);
  return text_key | std::hash<std::string_view>()(cell) >> 3;
}

EventColumns::EventColumns(const Table& table, Roles& roles) {
  at_[event_field] = roles.find("event", event_names);
  at_[run_field] = roles.find("run", run_names);
  at_[lumi_field] = roles.find("lumi", lumi_names);
  at_[time_field] = roles.find("time", time_names);
  // uproot's entry is an event if it has subentries, but in a flat tree it counts the rows.
  const auto entry = table.columns().find(entry_names);
  if (entry && roles.is_free(*entry) &&
      (table.columns().find({"subentry"}) || !counts_rows(table, *entry))) {
    const bool is_the_event = !at_[event_field] && !roles.is_chosen("event");
    at_[is_the_event ? event_field : entry_field] =
        roles.assign(is_the_event ? "event" : "entry", *entry);
  }
}

EventFields EventColumns::fields() const {
  EventFields own;
  for (std::size_t field = 0; field < event_fields; ++field) own[field] = at_[field].has_value();
  return own;
}

std::uint32_t EventColumns::event_of(Row& row, Part& part, const RowOptions& options) const {
  // The part in an event's key counts from the start of its Part.
  EventKey key{};
  key[part_field] = options.parts == PartsAre::joined ? 0 : part.tally.headers.count;
  for (const EventField field : {run_field, lumi_field, entry_field, time_field}) {
    if (const auto column = at_[field])
      key[field] = field == time_field && options.time_step
                       ? step_of(row, *column, *options.time_step)
                       : key_in(row, *column);
  }
  if (const auto column = at_[event_field]) key[event_field] = row.id(*column);
  return part.labels[0].number(Labels::bytes_of(key));
}

void EventKeys::start(const Table& table, const EventColumns& columns,
                      std::optional<std::uint64_t> number) {
  if (!files.empty() && columns.fields() != fields) refuse_unlike(table);
  fields = columns.fields();
  first_event_ = number.value_or(options.parts == PartsAre::joined ? 0 : parts);
}

void EventKeys::refuse_unlike(const Table& table) const {
  throw InputError(
      table.path(),
      fmt::format("its columns of run, lumi, event, time or channel are not those of {}",
                  files.front().path));
}

std::vector<std::vector<std::uint32_t>> EventKeys::number_events(Parts each) {
  std::vector<std::vector<std::uint32_t>> numbers;
  for (const Part* part : each) {
    std::vector<std::uint32_t>& own = numbers.emplace_back();
    for (std::uint32_t k = 0; k < part->labels[0].size(); ++k) {
      auto key = part->labels[0].key<EventKey>(k);
      const bool joined = options.parts == PartsAre::joined;
      const std::uint64_t within_file =
          joined ? 0 : std::exchange(key[part_field], 0) + part->before.headers.count;
      if (!fields[event_field]) key[event_field] = first_event_ + within_file;
      if (fields[event_field] && !joined) key[part_field] = parts + within_file;
      own.push_back(events.number(Labels::bytes_of(key)));
    }
  }
  return numbers;
}

void EventKeys::finish(const Table& table, const Roles& roles) {
  const Sightings& headers = table.tally().headers;
  if (headers.count != 0 && !fields[event_field] && options.parts == PartsAre::unstated) {
    throw InputError(table.path(), headers.line,
                     "the header is repeated, and no column names the event; give --parts separate "
                     "if each part is an event, or --parts joined if they are one");
  }
  parts += 1 + headers.count;
  files.push_back(table.report(roles));
}

}  // namespace isokern::io
