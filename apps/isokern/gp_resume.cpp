#include "gp_resume.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

namespace isokern::cli {
namespace {

using bank_files::SavedBank;
using bank_files::TimeKind;
using detail::require;

/// The time, x, y, the value and the own noise, which is the order in which readings are sorted.
using Reading = std::array<double, 5>;

Reading reading_of(const io::Readings& from, std::int64_t k) {
  return {from.times[k], from.has_places ? from.places[2 * k] : 0,
          from.has_places ? from.places[2 * k + 1] : 0, from.values[k],
          from.noise.empty() ? 0 : from.noise[k]};
}

Reading reading_of(const SavedBank& from, std::int64_t k) {
  const gp::BankState& state = from.state;
  const double noise = state.noise.empty() ? 0 : state.noise[k];
  if (state.options.dimensions == 1) return {state.inputs[k], 0, 0, state.values[k], noise};
  return {from.times.empty() ? 0 : from.times[k], state.inputs[2 * k], state.inputs[2 * k + 1],
          state.values[k], noise};
}

template <class From>
std::vector<Reading> readings_in(const From& from, std::span<const std::int64_t> starts,
                                 std::int64_t s) {
  std::vector<Reading> all;
  for (std::int64_t k = starts[s]; k < starts[s + 1]; ++k) all.push_back(reading_of(from, k));
  return all;
}

bool is_dated(TimeKind kind) {
  return kind == TimeKind::local_dates || kind == TimeKind::zoned_dates;
}

/// Gives `fresh` what only the saved bank knows of its times, and refuses times of another kind.
void join_scales(const SavedBank& saved, io::Readings& fresh) {
  io::TimeScale& scale = fresh.scale;
  const TimeKind kind = saved.time_kind;
  if (kind == TimeKind::unknown) return;
  if (fresh.names.empty()) {
    scale = {.dated = is_dated(kind),
             .from_1970 = is_dated(kind) || kind == TimeKind::numbers_from_1970,
             .zone = scale.zone,
             .has_offsets = kind == TimeKind::zoned_dates,
             .has_local_times = kind == TimeKind::local_dates};
  }
  require(is_dated(kind) == scale.dated, "the saved bank has ", runtime::word_for(kind),
          " as times, but the readings have ", runtime::word_for(kind_of(scale)));
  if (scale.dated && !scale.zone) {
    require(kind == TimeKind::local_dates || !scale.has_local_times,
            "the saved bank's times had a zone, but the readings name none; give --zone");
    require(kind == TimeKind::zoned_dates || !scale.has_offsets,
            "the readings name a zone, but the saved bank's times had none; give --zone UTC if "
            "those were in UTC");
    scale.has_local_times |= kind == TimeKind::local_dates;
  }
  require(kind != TimeKind::local_dates || scale.zone.value_or(0) == 0,
          "the saved bank's times had no zone, and so count as UTC; leave --zone out");
  if (saved.time_unit == 0) return;
  require(scale.unit.value_or(saved.time_unit) == saved.time_unit,
          "the saved bank's times count in ", saved.time_unit, " s, but those of the readings in ",
          scale.unit.value_or(0), " s");
  scale.unit = saved.time_unit;
}

void join_layouts(const SavedBank& saved, io::Readings& fresh) {
  const gp::Options& options = saved.state.options;
  const bool has_places = options.dimensions == 2;
  const bool has_times = !has_places || !saved.times.empty();
  if (fresh.names.empty()) {
    fresh.has_places = has_places;
    fresh.has_times = has_times;
  }
  require(fresh.has_places == has_places, "the saved bank's inputs are ",
          has_places ? "x and y" : "times", ", but those of the readings are not");
  require(fresh.has_times == has_times || saved.state.values.empty(),
          "the saved bank's readings had ", has_times ? "" : "no ", "times, unlike the new ones");
  require(fresh.noise.empty() || options.own_noise,
          "the readings have a noise each, but those of the saved bank had none");
}

/// A column such as `parameter` joins a sensor's name only in a run where it varies, so one export
/// may name a sensor `north/pm10` and the next `north`.
void check_names(const std::vector<std::string>& shorter, const std::vector<std::string>& longer) {
  for (const std::string& name : shorter) {
    const auto next = std::ranges::lower_bound(longer, name + '/');
    if (std::ranges::binary_search(longer, name) || next == longer.end()) continue;
    require(!next->starts_with(name + '/') || std::ranges::binary_search(shorter, *next),
            "of the sensors '", name, "' and '", *next,
            "', one is saved and one is new; give every run the same --sensor-column, with all "
            "columns of the name");
  }
}

struct TimeRange {
  double from;
  double to;
  bool may_drop;
};

class Joiner {
 public:
  Joiner(const SavedBank& saved, const io::Readings& fresh, TimeRange range, AllReadings& all)
      : saved_(saved), fresh_(fresh), range_(range), all_(all), windows_{{}, saved.state.options} {}

  /// The sensor is number `old` of the saved bank and `added` of the new readings; -1 for none.
  void add_sensor(const std::string& name, std::int64_t old, std::int64_t added) {
    std::vector<Reading> held, arrived;
    if (old >= 0) held = readings_in(saved_, saved_.state.starts, old);
    if (added >= 0) arrived = readings_in(fresh_, fresh_.starts, added);
    const std::int64_t window = saved_.state.options.window;
    const bool is_full = window > 0 && std::ssize(held) == window;
    if (is_full) {
      keep_window(old, held);
    } else {
      windows_.starts.push_back(windows_.starts.back());
      windows_.factor_rows.push_back(0);
    }
    select(name, is_full, held);
    std::ranges::stable_sort(held);
    const std::vector<Reading> unseen = unseen_of(arrived, held, is_full);
    if (is_full) held.clear();
    auto next = held.begin();
    for (const Reading& reading : unseen) {
      while (next != held.end() && *next <= reading) add(*next++);
      new_rows_.push_back(std::ssize(all_.readings.values));
      add(reading);
    }
    while (next != held.end()) add(*next++);
    all_.readings.names.push_back(name);
    all_.readings.starts.push_back(std::ssize(all_.readings.values));
  }

  void finish() {
    all_.new_rows = std::move(new_rows_);
    if (!windows_.values.empty()) all_.windows = std::move(windows_);
  }

 private:
  void select(const std::string& name, bool is_full, std::vector<Reading>& held) const {
    const auto dropped = std::erase_if(held, [&](const Reading& reading) {
      return reading[0] < range_.from || reading[0] >= range_.to;
    });
    require(dropped == 0 || (range_.may_drop && !is_full), "--from and --to leave out ", dropped,
            " saved readings of sensor '", name, "', ",
            is_full ? "whose window has dropped earlier ones" : "which --save would then lose",
            "; a run needs neither to pass over the readings that are saved");
    all_.readings.excluded += static_cast<std::int64_t>(dropped);
  }

  /// Both are sorted.
  std::vector<Reading> unseen_of(const std::vector<Reading>& arrived,
                                 const std::vector<Reading>& held, bool is_full) const {
    std::vector<Reading> unseen;
    std::ranges::set_difference(arrived, held, std::back_inserter(unseen));
    all_.already_saved += std::ssize(arrived) - std::ssize(unseen);
    if (is_full) {
      all_.before_window += static_cast<std::int64_t>(
          std::erase_if(unseen, [&](const Reading& reading) { return reading < held.front(); }));
    }
    const auto input = [](const Reading& reading) {
      return std::array{reading[0], reading[1], reading[2]};
    };
    for (const Reading& reading : unseen) {
      if (std::ranges::binary_search(held, input(reading), {}, input)) ++all_.beside_saved;
      if (is_full && reading[0] <= held.back()[0]) ++all_.late_in_window;
    }
    return unseen;
  }

  void keep_window(std::int64_t old, const std::vector<Reading>& held) {
    windows_.add_sensors(saved_.state, old, old + 1);
    for (const Reading& reading : held) all_.window_times.push_back(reading[0]);
  }

  void add(const Reading& reading) {
    io::Readings& to = all_.readings;
    const auto [time, x, y, value, noise] = reading;
    to.times.push_back(time);
    if (to.has_places) to.places.insert(to.places.end(), {x, y});
    to.values.push_back(value);
    if (saved_.state.options.own_noise) to.noise.push_back(noise);
  }

  const SavedBank& saved_;
  const io::Readings& fresh_;
  TimeRange range_;
  AllReadings& all_;
  gp::BankState windows_;
  std::vector<std::int64_t> new_rows_;
};

}  // namespace

TimeKind kind_of(const io::TimeScale& scale) {
  if (!scale.dated) return scale.from_1970 ? TimeKind::numbers_from_1970 : TimeKind::numbers;
  return scale.has_local_times && !scale.zone ? TimeKind::local_dates : TimeKind::zoned_dates;
}

SavedBank load_bank(const std::string& path) {
  SavedBank bank = bank_files::load(path);
  const gp::BankState& state = bank.state;
  require(state.options.dimensions <= 2, path,
          " has inputs of three coordinates, which only the "
          "libraries take");
  require(std::ranges::all_of(state.inputs, [](double x) { return std::isfinite(x); }), path,
          " has a sensor that failed on an input that is not finite; clear it first");
  for (std::int64_t s = std::ssize(bank.names); s < state.models.size(); ++s)
    bank.names.push_back(std::to_string(s));
  if (std::ranges::is_sorted(bank.names)) return bank;

  std::vector<std::int64_t> order(bank.names.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::int64_t s) -> const std::string& { return bank.names[s]; });
  SavedBank sorted{{state.models.of(order), state.options}, {}, bank.time_kind, bank.time_unit};
  for (const std::int64_t s : order) {
    if (std::ranges::binary_search(bank.unfitted, s))
      sorted.unfitted.push_back(std::ssize(sorted.names));
    sorted.names.push_back(bank.names[s]);
    sorted.state.add_sensors(state, s, s + 1);
    for (std::int64_t k = state.starts[s]; k < state.starts[s + 1] && !bank.times.empty(); ++k)
      sorted.times.push_back(bank.times[k]);
  }
  return sorted;
}

AllReadings join(const SavedBank& saved, io::Readings fresh, const io::ReadingsOptions& selection,
                 bool is_saved_again) {
  join_scales(saved, fresh);
  join_layouts(saved, fresh);
  check_names(saved.names, fresh.names);
  check_names(fresh.names, saved.names);
  AllReadings all;
  all.readings.starts = {0};
  all.readings.has_times = fresh.has_times;
  all.readings.has_places = fresh.has_places;
  all.readings.scale = fresh.scale;
  all.readings.missing = fresh.missing;
  all.readings.excluded = fresh.excluded;
  all.readings.simultaneous = fresh.simultaneous;

  std::vector<std::string> names;
  std::ranges::set_union(saved.names, fresh.names, std::back_inserter(names));
  const auto place = [](const std::vector<std::string>& among, const std::string& name) {
    const auto found = std::ranges::lower_bound(among, name);
    return found != among.end() && *found == name ? found - among.begin() : -1;
  };
  const TimeRange range{selection.from ? fresh.scale.time_of("--from", *selection.from) : -HUGE_VAL,
                        selection.to ? fresh.scale.time_of("--to", *selection.to) : HUGE_VAL,
                        !is_saved_again};
  Joiner joiner(saved, fresh, range, all);
  for (const std::string& name : names)
    joiner.add_sensor(name, place(saved.names, name), place(fresh.names, name));
  joiner.finish();
  return all;
}

SavedBank bank_to_save(const AllReadings& all, gp::BankState state) {
  const io::Readings& readings = all.readings;
  SavedBank bank{std::move(state), readings.names};
  if (!readings.names.empty() && readings.has_times) {
    bank.time_kind = kind_of(readings.scale);
    bank.time_unit = readings.scale.unit.value_or(0);
  }
  for (std::size_t s = 0; s < readings.names.size() && readings.has_places && readings.has_times;
       ++s) {
    std::vector<double> times;
    if (all.windows) {
      times.assign(all.window_times.begin() + all.windows->starts[s],
                   all.window_times.begin() + all.windows->starts[s + 1]);
    }
    times.insert(times.end(), readings.times.begin() + readings.starts[s],
                 readings.times.begin() + readings.starts[s + 1]);
    bank.times.insert(bank.times.end(), times.end() - bank.state.readings(std::int64_t(s)),
                      times.end());
  }
  return bank;
}

}  // namespace isokern::cli
