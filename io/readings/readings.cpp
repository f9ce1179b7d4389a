#include "io/readings/readings.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cmath>
#include <filesystem>

#include "io/error.hpp"
#include "io/readings/gathered.hpp"
#include "io/readings/reading_columns.hpp"
#include "io/readings/reading_parser.hpp"
#include "io/readings/sorter.hpp"

namespace isokern::io {
namespace {

constexpr double highest_sentinel = -999;

Range range_of(const ReadingsOptions& options, const TimeScale& scale) {
  Range range;
  if (options.from) range.from = scale.time_of("--from", *options.from);
  if (options.to) range.to = scale.time_of("--to", *options.to);
  detail::require(range.from <= range.to, "--from ", options.from.value_or(""), " is after --to ",
                  options.to.value_or(""));
  return range;
}

/// -9999 and the like are how archives write a missing reading, unless a sensor has others so low.
std::int64_t drop_sentinels(Column<double>& values, std::span<const std::uint32_t> sensor_of,
                            std::size_t sensors) {
  const auto is_sentinel = [](double value) {
    return value <= highest_sentinel &&
           std::ranges::count(
               std::array{-999.0, -999.9, -999.99, -9999.0, -9999.9, -9999.99, -99999.0, -999999.0},
               value) > 0;
  };
  std::vector<double> lowest(sensors);
  for (std::size_t k = 0; k < values.size(); ++k) {
    if (values[k] < lowest[sensor_of[k]] && !is_sentinel(values[k]))
      lowest[sensor_of[k]] = values[k];
  }
  std::int64_t dropped = 0;
  for (std::size_t k = 0; k < values.size(); ++k) {
    if (!is_sentinel(values[k]) || lowest[sensor_of[k]] < values[k] / 2) continue;
    values[k] = NAN;
    ++dropped;
  }
  return dropped;
}

class ReadingsReader {
 public:
  explicit ReadingsReader(const ReadingsOptions& options) : options_(options) {}

  void read(const InputFile& file) {
    Table table(file);
    ReadingColumns at(table, options_);
    std::vector<std::size_t> needed = at.time.columns();
    needed.insert(needed.end(), at.place.begin(), at.place.end());
    if (at.noise) needed.push_back(*at.noise);
    table.need(needed, at.sensor);
    const bool has_rows = table.has_rows();
    const Range range = has_rows ? range_of(options_, at.time.scale()) : Range{};
    if (has_rows) join(table, at);

    const std::size_t first = all_.time.size();
    const std::uint32_t series_before = all_.series.size();
    month_first_.clear();
    if (first == 0 && !options_.from && !options_.to) {
      const std::size_t expected =
          (table.expected_rows() + table.expected_rows() / 8) * at.values.size();
      all_.series_of.reserve(expected);
      for (Column<double>* column : {&all_.time, &all_.value}) column->reserve(expected);
    }
    has_two_times_ = at.time.may_be_month_first(table);
    const std::string name = options_.sensor_per_file ? name_of(file.path) : "";
    table.read(ReadingParser(table, at, name, range),
               [&](Parts parts) { take(table, at, first, parts); });
    if (at.time.is_month_first(table) && !has_two_times_) {
      throw InputError(
          table.path(),
          "its first dates start with the year, and later ones with the month; write them alike");
    }
    if (at.time.is_month_first(table)) std::ranges::copy(month_first_, all_.time.begin() + first);
    if (has_rows) join_zones(table, at.time.final_scale(table));
    const std::int64_t rows = table.tally().rows - table.tally().skipped.count;
    cells_ += rows * std::ssize(at.values);
    check_sensors(table, at, rows, all_.series.size() - series_before,
                  std::span(all_.time).subspan(first));
    readings_.files.push_back(table.report(at.roles));
    for (const std::size_t column : at.known_keys)
      key_columns_.emplace_back(readings_.files.size() - 1, table.columns().name(column));
  }

  Readings finish(Workers& workers, bool has_sentinels) {
    const Range range = all_.series.size() == 0 ? Range{} : range_of(options_, readings_.scale);
    number_sensors(workers);
    if (const auto count = has_sentinels && has_low_values_
                               ? drop_sentinels(all_.value, all_.series_of, readings_.names.size())
                               : 0) {
      readings_.files.front().doubts.push_back(
          fmt::format("{} values such as -9999, far below their sensors' others, count as missing; "
                      "give --missing none if they are readings",
                      count));
    }
    const Order order = Sorter(all_, readings_).sort(workers, range);
    check_other_columns(all_, order, readings_.names);
    Sorter(all_, readings_).gather(workers, order);
    readings_.excluded = cells_ - std::ssize(readings_.times) - readings_.missing;
    return std::move(readings_);
  }

 private:
  static std::string name_of(std::filesystem::path path) {
    return (path.extension() == ".gz" ? path.stem() : path).stem();
  }

  /// Files that are joined must mean the same by their columns.
  void join(const Table& table, const ReadingColumns& at) {
    std::vector<std::string> keys;
    keys.reserve(at.known_keys.size());
    for (const std::size_t column : at.known_keys) keys.emplace_back(table.columns().key(column));
    const TimeScale& scale = at.time.scale();
    if (first_path_.empty()) {
      first_path_ = table.path();
      known_keys_ = keys;
      has_noise_ = at.noise.has_value();
      readings_.scale = scale;
      readings_.has_times = !at.time.empty();
      readings_.has_places = !at.place.empty();
    }

    const bool same_times = readings_.has_times != at.time.empty() &&
                            scale.dated == readings_.scale.dated &&
                            scale.unit == readings_.scale.unit;
    if (same_times && keys == known_keys_ && has_noise_ == at.noise.has_value() &&
        readings_.has_places != at.place.empty())
      return;
    throw InputError(table.path(),
                     fmt::format("its {} those of {}, so the two cannot be joined",
                                 same_times ? "columns of keys, noise or places are not"
                                            : "times are of another kind than",
                                 first_path_));
  }

  void join_zones(const Table& table, const TimeScale& own) {
    TimeScale& scale = readings_.scale;
    scale.has_offsets |= own.has_offsets;
    scale.has_local_times |= own.has_local_times;
    if (scale.has_offsets && scale.has_local_times) {
      throw InputError(
          table.path(),
          "some files name their zone and some do not; give the zone of those with --zone");
    }
  }

  void take(const Table& table, const ReadingColumns& at, std::size_t first, Parts parts) {
    std::vector<Column<double>*> shared;
    if (at.noise) shared.push_back(&all_.noise);
    if (!at.place.empty()) shared.insert(shared.end(), {&all_.x, &all_.y});
    std::vector<OtherColumn*> others;
    others.reserve(at.others.size());
    for (const std::size_t column : at.others) {
      const bool is_text = !holds_numbers(table, column);
      const bool may_name_sensors = at.sensor.empty() && column < at.values.front() &&
                                    (is_text || holds_few_ids(table, column));
      const OtherColumn other{table.path(), is_text, may_name_sensors, {}};
      others.push_back(&all_.others.try_emplace(table.columns().name(column), other).first->second);
    }
    const std::size_t width = ReadingParser::own_numbers + shared.size() + others.size();
    const auto series = merge_labels(table.workers(), parts, 0, all_.series);
    const auto places = places_of(parts, width * sizeof(double), all_.time.size());
    if (places.back() > INT32_MAX)
      throw InputError(table.path(), "its readings are past the limit of 2^31");
    all_.series_of.resize(places.back());
    month_first_.resize(has_two_times_ ? places.back() - first : 0);
    for (Column<double>* column : {&all_.time, &all_.value}) column->resize(places.back());
    for (Column<double>* column : shared) column->resize(places.back());
    for (auto& [name, column] : all_.others) column.hashes.resize(places.back());
    table.workers().for_each(parts.size(), [&](std::size_t p) {
      const double* number = parts[p]->records<double>().data();
      for (std::size_t k = places[p]; k < places[p + 1]; ++k) {
        all_.series_of[k] = series[p][static_cast<std::size_t>(*number++)];
        all_.time[k] = *number++;
        if (has_two_times_) month_first_[k - first] = *number;
        ++number;
        all_.value[k] = *number++;
        if (all_.value[k] <= highest_sentinel) has_low_values_ = true;
        for (Column<double>* column : shared) (*column)[k] = *number++;
        for (OtherColumn* column : others)
          column->hashes[k] = static_cast<std::uint32_t>(*number++);
      }
    });
  }

  /// Refuses a guess of the sensors that the times contradict.
  void check_sensors(const Table& table, const ReadingColumns& at, std::int64_t rows,
                     std::int64_t new_series, std::span<const double> times) {
    if (times.empty() || at.time.empty()) return;
    if (!at.sensor.empty() && new_series != rows * std::ssize(at.values)) return;
    const auto [earliest, latest] = std::ranges::minmax(times);
    if (!at.sensor.empty()) {
      if (rows < 2 || earliest == latest || table.columns().key(at.sensor.front()) != "id" ||
          !options_.columns.of("sensor").empty())
        return;
      throw InputError(table.path(),
                       "column id makes each row a sensor of its own; give --sensor-column, with "
                       "none for a single series");
    }
    if (at.is_wide && at.place.empty()) {
      std::vector<double> distinct;
      for (std::size_t k = 0; k < times.size(); k += at.values.size()) distinct.push_back(times[k]);
      std::ranges::sort(distinct);
      if (3 * (std::unique(distinct.begin(), distinct.end()) - distinct.begin()) <=
              2 * std::ssize(distinct) &&
          at.known_keys.empty()) {
        throw InputError(table.path(),
                         "its times repeat, so its columns may not be a sensor each; give "
                         "--value-column, and --sensor-column if one names sensors");
      }
    }
    for (const auto& [path, span] : unnamed_spans_) {
      if (options_.sensor_per_file || new_series != 0 || earliest >= span.to || latest <= span.from)
        continue;
      throw InputError(
          table.path(),
          fmt::format("it names no sensor, and its times overlap those of {}; give "
                      "--sensor-per-file, or join the files with cat if they are of one sensor",
                      path));
    }
    unnamed_spans_.emplace_back(table.path(), Range{earliest, latest});
  }

  /// Names the sensors, and makes `series_of` their numbers.
  void number_sensors(Workers& workers) {
    std::vector<bool> varies(known_keys_.size());
    const std::vector<std::string> names = name_series(all_.series, varies);
    for (const auto& [file, name] : key_columns_) {
      const auto key = std::ranges::find(known_keys_, name_key(name));
      if (key == known_keys_.end() || !varies[key - known_keys_.begin()]) continue;
      std::erase(readings_.files[file].unused, name);
      readings_.files[file].roles.emplace_back("sensor", name);
    }
    std::vector<std::string>& sorted = readings_.names = names;
    std::ranges::sort(sorted);
    sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
    std::vector<std::uint32_t> numbers;
    numbers.reserve(names.size());
    for (const std::string& name : names)
      numbers.push_back(std::ranges::lower_bound(sorted, name) - sorted.begin());
    Sorter(all_, readings_).renumber(workers, numbers);
  }

  const ReadingsOptions& options_;
  Readings readings_;
  Gathered all_;
  Column<double> month_first_;  ///< The other times of the file that is being read.
  std::int64_t cells_ = 0;
  std::string first_path_;
  std::vector<std::string> known_keys_;
  std::vector<std::pair<std::size_t, std::string>> key_columns_;  ///< Each with its file.
  std::vector<std::pair<std::string, Range>> unnamed_spans_;
  bool has_noise_ = false;
  bool has_two_times_ = false;
  std::atomic<bool> has_low_values_ = false;
};

}  // namespace

Readings read_readings(std::span<const InputFile> files, const ReadingsOptions& options) {
  ReadingsReader reader(options);
  for (const InputFile& file : files) reader.read(file);
  return reader.finish(*files.front().workers, files.front().options.missing.has_usual());
}

}  // namespace isokern::io
