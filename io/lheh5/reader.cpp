#include "io/lheh5/reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <optional>

#include "io/hdf5/library.hpp"
#include "io/lhe/event.hpp"
#include "io/lhe/text.hpp"
#include "io/lheh5/conversion.hpp"
#include "io/lheh5/table_reader.hpp"

namespace isokern::io::lheh5 {
namespace {

using hdf5::checked;
using hdf5::Handle;

bool is_whole(double value, double low, double high) {
  return value >= low && value <= high && value == std::trunc(value);
}

bool has(hid_t file, const char* name) { return H5Lexists(file, name, H5P_DEFAULT) > 0; }

Handle open(const std::string& path) {
  Handle file = hdf5::open_to_read(path);
  if (!has(file, "events") && has(file, "event") && has(file, "particle")) {
    throw InputError(path,
                     "it has the old layout of LHEH5 (versions 0.1.0 to 1.0.0), with a dataset for "
                     "each column, which is not read here; have the generator write version 2, or "
                     "Les Houches text");
  }
  for (const char* name : {"events", "particles", "init", "procInfo", "version"}) {
    if (has(file, name)) continue;
    throw InputError(path, fmt::format("it is HDF5, but not LHEH5: it has no dataset `{}`", name));
  }
  return file;
}

Version read_version(const std::string& path, hid_t file) {
  const Handle dataset(path, H5Dopen2(file, "version", H5P_DEFAULT));
  Version version{};
  if (hdf5::extents_of(path, dataset) == std::vector<hsize_t>{version.size()}) {
    checked(path, H5Dread(dataset, H5T_NATIVE_INT, H5S_ALL, H5S_ALL, H5P_DEFAULT, version.data()));
  }
  if (version[0] == 2) return version;
  throw InputError(path,
                   fmt::format("its LHEH5 version is {}.{}.{}, and only version 2 is read here",
                               version[0], version[1], version[2]));
}

/// Empty unless the dataset is there, and holds one text.
std::string read_text(const std::string& path, hid_t file, const char* name) {
  if (!has(file, name)) return {};
  const Handle dataset(path, H5Dopen2(file, name, H5P_DEFAULT));
  const Handle type(path, H5Dget_type(dataset));
  if (H5Tget_class(type) != H5T_STRING ||
      H5Sget_simple_extent_npoints(Handle(path, H5Dget_space(dataset))) != 1) {
    return {};
  }
  std::string text;
  hdf5::read_strings(path, type, {&text, 1}, [&](hid_t as, void* room) {
    checked(path, H5Dread(dataset, as, H5S_ALL, H5S_ALL, H5P_DEFAULT, room));
  });
  return text;
}

}  // namespace

struct Reader::File {
  explicit File(const std::string& path)
      : file(open(path)),
        contents{.version = read_version(path, file), .multiplicities = {}, .variations = {}},
        events(path, file, "events", event_columns, TableReader::Others::weights),
        particles(path, file, "particles", particle_columns) {
    contents.events = events.rows();
    for (const std::string& name : events.other_names())
      contents.variations.push_back(escaped(name));
    contents.has_counter_terms = has(file, "ctevents");
    if (!contents.has_counter_terms) return;
    counter_events.emplace(path, file, "ctevents", counter_event_columns);
    counter_particles.emplace(path, file, "ctparticles", counter_particle_columns);
  }

  Handle file;
  Contents contents;
  TableReader events;
  TableReader particles;
  std::optional<TableReader> counter_events;
  std::optional<TableReader> counter_particles;
  lhe::Header header;
  std::map<std::int64_t, std::int64_t> row_of_id;

  void read_header(const std::string& path) {
    constexpr double largest_integer = 2e9;
    constexpr std::int64_t most_processes = 10'000;
    const auto number = [&](double value, const char* name, bool whole) {
      if (whole ? is_whole(value, -largest_integer, largest_integer) : std::abs(value) <= 1e100)
        return value;
      throw InputError(path, fmt::format("{} is {}, expected a {} number", name, value,
                                         whole ? "whole" : "finite"));
    };
    std::vector<double> row;
    TableReader(path, file, "init", init_columns).read(0, 1, row);
    for (std::size_t k = 0; k < header.beams.size(); ++k) {
      header.beams[k] = number(row[k], init_columns[k], k < 2);
      header.pdfs[k] = number(row[4 + k], init_columns[4 + k], true);
    }
    header.strategy = static_cast<int>(number(row[8], init_columns[8], true));

    TableReader processes(path, file, "procInfo", process_columns);
    if (processes.rows() == 0 || processes.rows() > most_processes) {
      throw InputError(path, fmt::format("procInfo has {} rows, expected 1 to {}", processes.rows(),
                                         most_processes));
    }
    for (std::int64_t k = 0; k < processes.rows(); ++k) {
      processes.read(k, 1, row);
      const auto count = [&](std::size_t place) {
        return is_whole(row[place], 0, most_particles) ? static_cast<std::int64_t>(row[place]) : -1;
      };
      const auto figure = [&](std::size_t place) {
        return std::isnan(row[place]) ? 0 : number(row[place], process_columns[place], false);
      };
      const auto id = static_cast<std::int64_t>(number(row[0], process_columns[0], true));
      contents.multiplicities.push_back({count(1), count(2)});
      header.processes.push_back(
          {figure(3), figure(4), figure(5) * picobarns_of_unit_weight(contents.version), id});
      row_of_id.emplace(id, k);
    }
    if (row_of_id.size() == header.processes.size()) return;
    // Ids that repeat name nothing.
    row_of_id.clear();
    for (std::int64_t id = 1; lhe::Process& process : header.processes) process.id = id++;
  }

  /// pylhe writes a `procId` as the `pid`, and Pythia reads it as a row. Counted from 1; 0 for
  /// none.
  [[nodiscard]] double process_of(double pid) const {
    if (header.processes.size() == 1) return 1;
    if (!is_whole(pid, -0x1p62, 0x1p62)) return 0;
    const auto listed = row_of_id.find(static_cast<std::int64_t>(pid));
    if (listed != row_of_id.end()) return static_cast<double>(listed->second + 1);
    return pid >= 0 && pid <= static_cast<double>(header.processes.size()) ? std::max(pid, 1.0) : 0;
  }
};

Reader::Reader(const std::string& path) : path_(path) {
  const hdf5::Quiet quiet;
  auto file = std::make_unique<File>(path);
  file->read_header(path);
  file_ = std::move(file);
}

Reader::~Reader() {
  const hdf5::Quiet quiet;
  file_.reset();
}

const Contents& Reader::contents() const { return file_->contents; }

std::string Reader::prologue() const {
  const hdf5::Quiet quiet;
  const hid_t file = file_->file;
  return prologue_of(file_->header, contents().variations, read_text(path_, file, prologue_dataset),
                     has(file, "xml") ? read_text(path_, file, "xml/header") : "");
}

void Reader::fail_at(std::int64_t index, const std::string& message) const {
  throw InputError(path_, fmt::format("row {} of `events`, counted from 0: {}", index, message));
}

void Reader::read_row(std::int64_t index, Event& event) {
  using namespace event_column;
  std::vector<double>& row = event.row;
  const auto expect = [&](bool right, std::size_t column, std::string_view what) {
    if (right) return;
    fail_at(index, fmt::format("{} is {}, expected {}; mend or remove this event",
                               event_columns[column], row[column], what));
  };
  file_->events.read(index, 1, row);
  event.counter_event.clear();
  expect(std::abs(row[nominal]) <= lhe::largest_weight, nominal, "a finite number within 1e100");
  expect(std::isnan(row[trials]) || (row[trials] >= 0 && row[trials] <= lhe::largest_weight),
         trials, "a count");
  const double process = file_->process_of(row[pid]);
  expect(process > 0 || row[nominal] == 0, pid, "a process of `procInfo`");
  row[pid] = std::max(process, 1.0);
  if (row[nominal] == 0) return;
  expect(is_whole(row[nparticles], 0, most_particles), nparticles, "a count up to 10,000");
  expect(is_whole(row[start], 0, static_cast<double>(file_->particles.rows()) - row[nparticles]),
         start, "a row of `particles`, with room for those of the event");
  if (file_->counter_events) file_->counter_events->read(index, 1, event.counter_event);
}

void Reader::read_particles(std::int64_t index, Event& event) {
  const auto start = static_cast<std::int64_t>(event.row[event_column::start]);
  file_->particles.read(start, event.particle_count(), event.particles);
  for (std::size_t k = 0; k < event.particles.size(); ++k) {
    const std::size_t column = k % particle_columns.size();
    if (column >= particle_column::px || is_whole(event.particles[k], -0x1p31, 0x1p31)) continue;
    fail_at(index,
            fmt::format("a particle's {} is {}, expected a whole number; mend or remove this event",
                        particle_columns[column], event.particles[k]));
  }
  event.counter_particles.clear();
  if (file_->counter_particles && event.has_counter_term()) {
    file_->counter_particles->read(start, event.rows_needed(), event.counter_particles);
  }
}

}  // namespace isokern::io::lheh5
