#include "io/pixel/numbering.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "io/error.hpp"

namespace isokern::io {
namespace {

/// More times than this in an event are measured ones, and no bunch crossings.
constexpr std::ptrdiff_t most_times = 64;

EventKey only(EventKey key, EventFields fields) {
  for (std::size_t field = 0; field < event_fields; ++field) key[field] *= fields[field] ? 1 : 0;
  return key;
}

std::vector<EventKey> sorted(std::vector<EventKey> keys, EventFields fields) {
  for (EventKey& key : keys) key = only(key, fields);
  std::ranges::sort(keys);
  return keys;
}

/// A key that stands for several if only `fields` are known.
std::optional<EventKey> find_shared(const std::vector<EventKey>& keys, EventFields fields) {
  const auto all = sorted(keys, fields);
  const auto twice = std::ranges::adjacent_find(all);
  return twice == all.end() ? std::nullopt : std::optional(*twice);
}

EventFields needed_fields(const EventKeys& rows, const std::vector<EventKey>& keys) {
  EventFields needed = EventFields(rows.fields).set(event_field).set(part_field);
  for (const EventField field : {part_field, entry_field, time_field, lumi_field, run_field}) {
    if (needed[field] && !find_shared(keys, EventFields(needed).reset(field))) needed.reset(field);
  }
  if (needed[part_field] && rows.options.parts == PartsAre::unstated) {
    throw InputError(
        rows.files.back().path,
        fmt::format("event {} is in several files, or under several headers; give --parts separate "
                    "if those are different events, or --parts joined if they are one",
                    find_shared(keys, needed.reset(part_field)).value_or(EventKey{})[event_field]));
  }
  return needed;
}

void check_printable(const EventKeys& digis, const std::vector<EventKey>& keys,
                     EventFields needed) {
  const std::string& path = digis.files.front().path;
  const auto has_text = [&](EventField field) {
    return needed[field] &&
           std::ranges::any_of(keys, [&](const EventKey& key) { return is_text_key(key[field]); });
  };
  for (const EventField field : {run_field, lumi_field, entry_field}) {
    if (has_text(field))
      throw InputError(
          path, fmt::format("its {} tells events apart, but is not a whole number; number them",
                            event_field_names[field]));
  }
  if (!needed[time_field] || digis.options.time_step) return;
  const auto timeless = sorted(keys, EventFields(needed).reset(time_field));
  bool are_measured = has_text(time_field);
  for (auto key = timeless.begin(); !are_measured && timeless.end() - key > most_times; ++key)
    are_measured = key[0] == key[most_times];
  if (!are_measured) return;
  throw InputError(
      path,
      "the times within an event look measured, and kept apart they would split its clusters; give "
      "--time-step for the length of a bunch crossing, or --time-column none");
}

void match_links(const EventKeys& digis, const EventKeys& links, EventFields needed,
                 std::vector<Event>& events) {
  const auto keys = links.events.keys<EventKey>();
  const std::string& path = links.files.front().path;
  const std::string& digis_path = digis.files.front().path;
  const auto lacks = [](const std::string& one, std::string_view field, const std::string& other) {
    return InputError(
        one,
        fmt::format("it has no column '{}', but {} holds several events; add one", field, other));
  };
  EventFields common =
      (digis.fields & links.fields).set(event_field).set(part_field, needed[part_field]);
  const bool by_parts =
      needed[part_field] || (!digis.fields[event_field] && !links.fields[event_field]);
  if (by_parts && digis.parts != links.parts && digis.options.parts != PartsAre::joined) {
    throw InputError(
        path, fmt::format("the links have {} files or parts, and the digis {}; give one for each",
                          links.parts, digis.parts));
  }
  // A single event needs no number.
  const auto holds_one = [](const std::vector<EventKey>& all) {
    return std::ranges::all_of(
        all, [&](const EventKey& key) { return key[event_field] == all.front()[event_field]; });
  };
  if (digis.fields[event_field] != links.fields[event_field] &&
      (digis.fields[event_field] ? links : digis).parts == 1) {
    if (!holds_one(keys)) throw lacks(digis_path, "event", path);
    if (!holds_one(digis.events.keys<EventKey>())) throw lacks(path, "event", digis_path);
    common.reset(event_field);
  }
  const EventFields links_need = needed_fields(links, keys);
  for (const EventField field : {run_field, lumi_field, entry_field}) {
    if (needed[field] && !links.fields[field])
      throw lacks(path, event_field_names[field], digis_path);
    if (links_need[field] && !digis.fields[field])
      throw lacks(digis_path, event_field_names[field], path);
  }
  if (links_need[part_field] && !needed[part_field])
    throw InputError(path, "an event is in several of the links' parts, but in one of the digis'");
  // A link's own time is often that of its hit, and so says nothing where the digis have one time.
  common.set(time_field, common[time_field] && needed[time_field]);
  std::map<EventKey, std::vector<std::uint32_t>> by_key;
  for (std::uint32_t k = 0; k < keys.size(); ++k) by_key[only(keys[k], common)].push_back(k);
  for (Event& event : events) {
    if (const auto found = by_key.find(only(event.key, common)); found != by_key.end())
      event.links = found->second;
  }
}

/// A module whose number another layer or volume has too.
std::optional<std::uint64_t> find_repeated(const std::vector<ModuleKey>& keys,
                                           const auto& code_of) {
  std::unordered_map<std::uint64_t, ModuleKey> first;
  for (const ModuleKey& key : keys) {
    if ((key.traits & (ModuleKey::has_layer | ModuleKey::has_volume)) == 0) continue;
    const ModuleKey& other = first.try_emplace(code_of(key), key).first->second;
    if (other.traits == key.traits && (other.layer != key.layer || other.volume != key.volume))
      return key.module;
  }
  return std::nullopt;
}

void code_by_geometry(const PixelRows& digis, const PixelRows& links, const Geometry& geometry,
                      ModuleCodes& codes) {
  const auto place_of = [&](const ModuleKey& key) {
    const auto index = geometry.index_of(key);
    return index ? *index : ModuleCodes::unknown_place;
  };
  const auto keys = digis.modules.keys<ModuleKey>();
  if (const auto module = find_repeated(keys, place_of)) {
    throw InputError(digis.files.front().path,
                     fmt::format("module {} is in two layers or volumes, but {} has one such "
                                 "module; correct one of them, or give --ignore-column",
                                 *module, geometry.file.path));
  }
  codes.shown_ids = geometry.ids;
  codes.are_packed = !geometry.has_own_ids;
  for (const ModuleKey& key : keys) {
    const std::uint64_t place = codes.of_digis.emplace_back(place_of(key));
    const auto det_id = geometry.by_det_id.find(key.module);
    if (det_id != geometry.by_det_id.end() && det_id->second == place)
      codes.shown_ids[place] = key.module;
  }
  std::ranges::transform(links.modules.keys<ModuleKey>(), std::back_inserter(codes.of_links),
                         place_of);
}

}  // namespace

EventList list_events(const EventKeys& digis, const EventKeys* links) {
  const auto keys = digis.events.keys<EventKey>();
  const EventFields needed = needed_fields(digis, keys);
  check_printable(digis, keys, needed);
  // A run and a lumi are quoted together.
  EventFields shown = needed;
  for (const EventField field : {run_field, lumi_field}) {
    const bool is_text =
        std::ranges::any_of(keys, [&](const EventKey& key) { return is_text_key(key[field]); });
    shown[field] = digis.fields[field] && !is_text && (needed[run_field] || needed[lumi_field]);
  }
  EventList list;
  for (const EventField field : {part_field, run_field, lumi_field, entry_field, time_field}) {
    if (shown[field]) list.further_fields.push_back(field);
  }
  for (std::uint32_t k = 0; k < keys.size(); ++k) list.events.push_back({keys[k], k, {}});
  std::ranges::sort(list.events, {}, [&](const Event& event) {
    EventKey key = only(event.key, shown);
    for (const EventField field : list.further_fields)
      key[field] ^= std::uint64_t{1} << 63;  // They have signs.
    return key;
  });
  if (links != nullptr) match_links(digis, *links, needed, list.events);
  return list;
}

EventsByNumber::EventsByNumber(const EventKeys& keys) : keys_(keys) {
  const auto all = keys.events.keys<EventKey>();
  const EventFields needed = needed_fields(keys, all);
  for (const EventField field : {part_field, run_field, lumi_field, entry_field}) {
    if (!needed[field]) continue;
    throw InputError(keys.files.front().path,
                     fmt::format("its {} tells events apart, but raw events have only their "
                                 "numbers; number the events through, from 0",
                                 event_field_names[field]));
  }
  for (std::uint32_t k = 0; k < all.size(); ++k) by_number_[all[k][event_field]].push_back(k);
}

std::vector<std::uint32_t> EventsByNumber::of(std::uint64_t event) const {
  const std::uint64_t parts = keys_.options.parts == PartsAre::joined ? 1 : keys_.parts;
  if (!keys_.fields[event_field] && event >= parts) {
    throw InputError(keys_.files.back().path,
                     "it has no column 'event', but there are more raw events than such tables; "
                     "add one, which counts from 0");
  }
  const auto found = by_number_.find(event);
  return found == by_number_.end() ? std::vector<std::uint32_t>() : found->second;
}

ModuleCodes code_modules(const PixelRows& digis, const PixelRows& links, const Geometry* geometry) {
  ModuleCodes codes;
  if (geometry != nullptr) {
    code_by_geometry(digis, links, *geometry, codes);
    return codes;
  }
  std::vector<ModuleKey> all = digis.modules.keys<ModuleKey>();
  std::ranges::copy(links.modules.keys<ModuleKey>(), std::back_inserter(all));
  const auto repeated = find_repeated(all, [](const ModuleKey& key) { return key.module; });
  codes.are_packed = repeated.has_value();
  for (std::size_t k = 0; k < all.size(); ++k) {
    const bool is_digi = k < digis.modules.size();
    const std::uint64_t place_traits = ModuleKey::has_layer | ModuleKey::has_volume;
    const auto id = repeated ? all[k].packed() : all[k].module;
    if (!id || (repeated && ((all[k].traits ^ all.front().traits) & place_traits) != 0)) {
      throw InputError(
          (is_digi ? digis : links).files.front().path,
          fmt::format("module {} is in two layers or volumes, so every table needs those, as whole "
                      "numbers from 0 to 999, and modules "
                      "under a million; or else number the modules through, in a column 'module'",
                      repeated.value_or(0)));
    }
    (is_digi ? codes.of_digis : codes.of_links).push_back(*id);
  }
  return codes;
}

}  // namespace isokern::io
