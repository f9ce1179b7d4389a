#include "io/lheh5/writer.hpp"

#include <algorithm>
#include <cstring>
#include <isokern/core/error.hpp>

#include "io/hdf5/library.hpp"
#include "io/lhe/text.hpp"
#include "io/lheh5/conversion.hpp"

namespace isokern::io::lheh5 {
namespace {

using hdf5::checked;
using hdf5::Handle;
using Names = std::span<const char* const>;
using Lengths = std::array<std::uint32_t, 4>;  ///< In bytes, of the members of a packed Event.

template <class T>
std::string_view bytes_of(std::span<const T> values) {
  return {reinterpret_cast<const char*>(values.data()), values.size_bytes()};
}

/// Makes the datasets of a file, and leaves the rows of the large ones to be written.
class Skeleton {
 public:
  explicit Skeleton(const std::string& path) : path_(path), file_(create(path)) {}

  void add_version(const Version& version) const {
    write(dataset("version", H5T_NATIVE_INT32, {version.size()}), H5T_NATIVE_INT32, version.data());
  }

  void add_small_table(const char* name, Names columns, const std::vector<hsize_t>& extents,
                       const std::vector<double>& values) const {
    const Handle table = dataset(name, H5T_NATIVE_DOUBLE, extents);
    write(table, H5T_NATIVE_DOUBLE, values.data());
    name_columns(table, columns);
  }

  /// Returns where its rows begin in the file.
  [[nodiscard]] std::int64_t add_table(const char* name, Names columns, std::int64_t rows) const {
    const Handle table =
        dataset(name, H5T_NATIVE_DOUBLE, {static_cast<hsize_t>(rows), columns.size()});
    name_columns(table, columns);
    return rows == 0 ? 0 : static_cast<std::int64_t>(H5Dget_offset(table));
  }

  void add_text(const char* name, const std::string& text) const {
    const Handle type = text_type();
    const char* const start = text.c_str();
    write(dataset(name, type, {}), type, static_cast<const void*>(&start));
  }

  /// What `source` has beyond this file, but for further rows of its events, which would no longer
  /// fit.
  void copy_rest(const std::string& source, std::string_view prologue) const {
    const Handle from = hdf5::open_to_read(source);
    for (const char* object : {"/", "init", "procInfo", "version"})
      copy_attributes(source, from, object);
    const auto rows_of = [&](const char* name) {
      const Handle object(source, H5Oopen(from, name, H5P_DEFAULT));
      const auto extents = H5Iget_type(object) == H5I_DATASET ? hdf5::extents_of(source, object)
                                                              : std::vector<hsize_t>();
      return extents.empty() ? 0 : extents.front();
    };
    for (const std::string& name : members(source, from)) {
      if (H5Lexists(file_, name.c_str(), H5P_DEFAULT) > 0) continue;
      const hsize_t rows = rows_of(name.c_str());
      if (name == "xml") {
        add_xml_header(prologue);
      } else if (name == "generators" ||
                 (rows != rows_of("events") && rows != rows_of("particles"))) {
        checked(source, H5Ocopy(from, name.c_str(), file_, name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
      }
    }
  }

  void flush() const { checked(path_, H5Fflush(file_, H5F_SCOPE_GLOBAL)); }

 private:
  static Handle create(const std::string& path) {
    const Handle access = hdf5::access_without_lock(path);
    // The first layout in which an attribute may name over 4,000 columns.
    checked(path, H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
    return {path, H5Fcreate(path.c_str(), H5F_ACC_TRUNC, hdf5::without_times(path, H5P_FILE_CREATE),
                            access)};
  }

  static std::vector<std::string> members(const std::string& source, hid_t file) {
    std::vector<std::string> names;
    const auto note = [](hid_t, const char* name, const H5L_info_t* link, void* list) {
      if (link->type == H5L_TYPE_HARD)
        static_cast<std::vector<std::string>*>(list)->emplace_back(name);
      return herr_t{0};
    };
    checked(source, H5Literate(file, H5_INDEX_NAME, H5_ITER_INC, nullptr, note, &names));
    return names;
  }

  [[nodiscard]] Handle text_type() const {
    Handle type(path_, H5Tcopy(H5T_C_S1));
    checked(path_, H5Tset_size(type, H5T_VARIABLE));
    checked(path_, H5Tset_cset(type, H5T_CSET_UTF8));
    return type;
  }

  [[nodiscard]] Handle dataset(const char* name, hid_t type,
                               const std::vector<hsize_t>& extents) const {
    const Handle space(path_,
                       H5Screate_simple(static_cast<int>(extents.size()), extents.data(), nullptr));
    const Handle creation = hdf5::without_times(path_, H5P_DATASET_CREATE);
    if (H5Tget_class(type) == H5T_FLOAT) {
      checked(path_, H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
      checked(path_, H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
    }
    return {path_, H5Dcreate2(file_, name, type, space, H5P_DEFAULT, creation, H5P_DEFAULT)};
  }

  void write(hid_t to, hid_t type, const void* values) const {
    checked(path_, H5Dwrite(to, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
  }

  void name_columns(hid_t table, Names columns) const {
    const Handle type = text_type();
    const hsize_t count = columns.size();
    const Handle space(path_, H5Screate_simple(1, &count, nullptr));
    const Handle attribute(path_,
                           H5Acreate2(table, "properties", type, space, H5P_DEFAULT, H5P_DEFAULT));
    checked(path_, H5Awrite(attribute, type, static_cast<const void*>(columns.data())));
  }

  void add_xml_header(std::string_view prologue) const {
    constexpr std::string_view closing = "</header>";
    const std::size_t begin = prologue.find("<header");
    const std::size_t end = prologue.find(closing, begin);
    if (end == lhe::none) return;
    const Handle group(
        path_, H5Gcreate2(file_, "xml", H5P_DEFAULT, hdf5::without_times(path_, H5P_GROUP_CREATE),
                          H5P_DEFAULT));
    add_text("xml/header", std::string(prologue.substr(begin, end + closing.size() - begin)));
  }

  void copy_attributes(const std::string& source, hid_t from, const char* object) const {
    std::vector<std::string> names;
    const auto note = [](hid_t, const char* name, const H5A_info_t*, void* list) {
      static_cast<std::vector<std::string>*>(list)->emplace_back(name);
      return herr_t{0};
    };
    checked(source, H5Aiterate_by_name(from, object, H5_INDEX_NAME, H5_ITER_INC, nullptr, note,
                                       &names, H5P_DEFAULT));
    for (const std::string& name : names) {
      if (name == "properties" || name == object) continue;
      const Handle old(source,
                       H5Aopen_by_name(from, object, name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
      const Handle stored(source, H5Aget_type(old));
      const Handle type(source, H5Tget_native_type(stored, H5T_DIR_DEFAULT));
      const Handle space(source, H5Aget_space(old));
      const Handle copy(path_, H5Acreate_by_name(file_, object, name.c_str(), type, space,
                                                 H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
      std::vector<std::byte> values(H5Sget_simple_extent_npoints(space) * H5Tget_size(type));
      if (values.empty()) continue;
      checked(source, H5Aread(old, type, values.data()));
      const herr_t status = H5Awrite(copy, type, values.data());
      H5Dvlen_reclaim(type, space, H5P_DEFAULT, values.data());
      checked(path_, status);
    }
  }

  std::string path_;
  Handle file_;
};

void add_header(const Plan& plan, const Skeleton& file) {
  const lhe::Header& header = plan.header;
  const std::size_t processes = header.processes.size();
  std::vector<double> values(header.beams.begin(), header.beams.end());
  values.insert(values.end(), header.pdfs.begin(), header.pdfs.end());
  values.insert(values.end(),
                {static_cast<double>(header.strategy), static_cast<double>(processes)});
  file.add_version(plan.contents.version);
  file.add_small_table("init", init_columns, {values.size()}, values);
  values.clear();
  for (std::size_t k = 0; k < processes; ++k) {
    const lhe::Process& process = header.processes[k];
    const Multiplicity& multiplicity = plan.contents.multiplicities[k];
    values.insert(
        values.end(),
        {static_cast<double>(k + 1), static_cast<double>(multiplicity.leading_order),
         static_cast<double>(multiplicity.next_order), process.cross_section, process.error,
         process.largest / picobarns_of_unit_weight(plan.contents.version)});
  }
  file.add_small_table("procInfo", process_columns, {processes, process_columns.size()}, values);
  file.add_text(prologue_dataset, plan.prologue);
}

}  // namespace

void pack(const Event& event, std::string& out) {
  const std::array<std::span<const double>, 4> members{
      event.row, event.particles, event.counter_event, event.counter_particles};
  Lengths lengths{};
  std::ranges::transform(members, lengths.begin(), &std::span<const double>::size_bytes);
  out += bytes_of<std::uint32_t>(lengths);
  for (const std::span<const double> member : members) out += bytes_of(member);
}

Writer::Writer(const Plan& plan, Output& output) : output_(output) {
  const Contents& contents = plan.contents;
  for (const Multiplicity& own : contents.multiplicities)
    rows_of_event_ = std::max(rows_of_event_, own.rows());
  std::vector<std::string> variations;
  std::ranges::transform(contents.variations, std::back_inserter(variations), unescaped);
  std::vector<const char*> with_variations(event_columns.begin(), event_columns.end());
  for (const std::string& name : variations) with_variations.push_back(name.c_str());

  struct Shape {
    const char* name;
    Names columns;
    std::int64_t rows_of_event;
  };
  std::vector<Shape> shapes{{"events", with_variations, 1},
                            {"particles", particle_columns, rows_of_event_}};
  if (contents.has_counter_terms) {
    shapes.push_back({"ctevents", counter_event_columns, 1});
    shapes.push_back({"ctparticles", counter_particle_columns, rows_of_event_});
  }
  std::int64_t size = 0;
  for (std::size_t k = 0; k < shapes.size(); ++k) {
    tables_[k].bytes_of_event = shapes[k].rows_of_event * shapes[k].columns.size() * sizeof(double);
    size += contents.events * static_cast<std::int64_t>(tables_[k].bytes_of_event);
  }
  // The library cannot close a file that it failed to write. So a full disk, or a limit on the size
  // of files, is met here first; and the rows are written without it.
  output.write_at(
      size, std::string(2 * plan.prologue.size() + 64 * variations.size() + (1U << 16), '\0'));

  const hdf5::Quiet quiet;
  const Skeleton file(output.temporary_name());
  add_header(plan, file);
  for (std::size_t k = 0; k < shapes.size(); ++k) {
    tables_[k].offset = file.add_table(shapes[k].name, shapes[k].columns,
                                       contents.events * shapes[k].rows_of_event);
  }
  if (!plan.source.empty()) file.copy_rest(plan.source, plan.prologue);
  file.flush();
}

void Writer::add(std::string_view packed) {
  constexpr std::size_t buffer_size = std::size_t{1} << 20;
  constexpr std::array<double, counter_event_columns.size()> no_counter_term{-1, -1, -1, -1, -1};
  Lengths lengths{};
  std::memcpy(lengths.data(), packed.data(), sizeof(lengths));
  packed.remove_prefix(sizeof(lengths));
  const auto start = static_cast<double>(added_++ * rows_of_event_);
  for (std::size_t k = 0; k < tables_.size(); packed.remove_prefix(lengths[k++])) {
    Table& table = tables_[k];
    if (table.bytes_of_event == 0) continue;
    detail::require(lengths[k] <= table.bytes_of_event, "an input changed while it was read");
    const std::size_t begin = table.waiting.size();
    table.waiting += k == 2 && lengths[k] == 0 ? bytes_of<double>(no_counter_term)
                                               : packed.substr(0, lengths[k]);
    table.waiting.resize(begin + table.bytes_of_event);
    if (k == 0)
      std::memcpy(&table.waiting[begin + event_column::start * sizeof(start)], &start,
                  sizeof(start));
    if (table.waiting.size() >= buffer_size) flush(table);
  }
}

void Writer::flush(Table& table) {
  output_.write_at(table.offset, table.waiting);
  table.offset += std::ssize(table.waiting);
  table.waiting.clear();
}

void Writer::finish() {
  for (Table& table : tables_) flush(table);
}

}  // namespace isokern::io::lheh5
