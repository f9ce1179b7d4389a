#include "io/hdf5/tables.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <map>

#include "io/catalogue/angles.hpp"
#include "io/hdf5/library.hpp"
#include "io/table/cells.hpp"
#include "io/table/ecsv.hpp"

namespace isokern::io {
namespace {

using hdf5::checked;
using hdf5::Handle;

/// Where a column lies.
struct Place {
  std::string dataset;
  std::int64_t rows = 0;
  std::string member = {};  ///< Of a compound.
  int row_axis = 0;
  hsize_t index = 0;  ///< Along the other axis of an array that has two.
};

class File {
 public:
  File(std::string path, const std::string& name) : path_(std::move(path)), file_(open(name)) {}

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] Handle own(hid_t id) const { return {path_, id}; }
  [[nodiscard]] Handle dataset(const std::string& name) const {
    return own(H5Dopen2(file_, name.c_str(), H5P_DEFAULT));
  }

  /// All datasets, by name.
  [[nodiscard]] std::vector<std::string> datasets() const {
    std::vector<std::string> names;
    const auto note = [](hid_t root, const char* name, const H5L_info_t* link, void* list) {
      const hid_t object =
          link->type == H5L_TYPE_HARD ? H5Oopen(root, name, H5P_DEFAULT) : H5I_INVALID_HID;
      if (object < 0) return link->type == H5L_TYPE_HARD ? herr_t{-1} : herr_t{0};
      if (H5Iget_type(object) == H5I_DATASET)
        static_cast<std::vector<std::string>*>(list)->push_back(std::string("/") + name);
      return H5Oclose(object);
    };
    checked(path_, H5Lvisit(file_, H5_INDEX_NAME, H5_ITER_INC, note, &names));
    return names;
  }

  /// The texts in the attribute `unit` or `units` of an object; none without one.
  [[nodiscard]] std::vector<std::string> units(const std::string& object) const {
    std::vector<std::string> texts;
    for (const char* name : {"unit", "units", "Unit", "Units"}) {
      if (H5Aexists_by_name(file_, object.c_str(), name, H5P_DEFAULT) <= 0) continue;
      const Handle attribute =
          own(H5Aopen_by_name(file_, object.c_str(), name, H5P_DEFAULT, H5P_DEFAULT));
      const Handle type = own(H5Aget_type(attribute));
      if (H5Tget_class(type) != H5T_STRING) continue;
      texts.resize(checked(path_, H5Sget_simple_extent_npoints(own(H5Aget_space(attribute)))));
      if (!texts.empty())
        hdf5::read_strings(path_, type, texts, [&](hid_t as, void* room) {
          checked(path_, H5Aread(attribute, as, room));
        });
    }
    return texts;
  }

  /// That of column `k` of the `count` in a dataset. One that is stated for several columns, or for
  /// their group, counts only if it is an angle's.
  [[nodiscard]] std::string unit(const std::string& dataset, std::size_t k,
                                 std::size_t count) const {
    std::vector<std::string> texts = units(dataset);
    if (texts.size() == count) return texts[k];
    if (texts.empty()) texts = units(dataset.substr(0, dataset.rfind('/') + 1));
    return texts.size() == 1 && parse_unit(texts[0]) ? texts[0] : "";
  }

  /// The units that Astropy has stored beside the table `name`.
  [[nodiscard]] std::map<std::string, std::string> astropy_units(const std::string& name) const {
    const std::string meta = name + ".__table_column_meta__";
    if (H5Lexists(file_, meta.c_str(), H5P_DEFAULT) <= 0) return {};
    const Handle lines = dataset(meta);
    std::string yaml;
    const Handle type = own(H5Dget_type(lines));
    const std::size_t size = H5Tget_size(type);
    if (H5Tget_class(type) != H5T_STRING || H5Tis_variable_str(type) > 0) return {};
    std::vector<char> room(H5Sget_simple_extent_npoints(own(H5Dget_space(lines))) * size);
    checked(path_, H5Dread(lines, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, room.data()));
    for (std::size_t at = 0; at < room.size(); at += size)
      yaml.append(&room[at], strnlen(&room[at], size)).append("\n");
    return parse_ecsv_header(path_, yaml).units;
  }

 private:
  [[nodiscard]] Handle open(const std::string& name) const {
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
    const Handle access = hdf5::access_without_lock(path_);
    constexpr std::size_t chunk_cache = std::size_t{64} << 20;
    H5Pset_cache(access, 0, 10007, chunk_cache, 1);
    return own(H5Fopen(name.c_str(), H5F_ACC_RDONLY, access));
  }

  std::string path_;
  Handle file_;
};

class Hdf5Table final : public BinaryTable {
 public:
  Hdf5Table(std::shared_ptr<File> file, const std::string& name) : file_(std::move(file)) {
    names = {name.empty() ? "/" : name, name.empty() ? "/" : name.substr(1)};
  }

  void add(Place place, std::string name = {}, std::string unit = {}) {
    places_.push_back(std::move(place));
    if (!name.empty()) column_names_.push_back(std::move(name));
    units_.push_back(std::move(unit));
  }
  void close() { columns = Columns(file_->path(), places_.size(), column_names_, units_); }

  [[nodiscard]] std::int64_t rows(std::size_t column) const override {
    return places_[column].rows;
  }

  void read_numbers(std::size_t column, std::int64_t first, std::span<double> values) override {
    const H5T_class_t kind = H5Tget_class(type_of(column));
    if (kind != H5T_FLOAT && kind != H5T_INTEGER && kind != H5T_ENUM) {
      throw InputError(file_->path(), fmt::format("column {} does not hold one number a row",
                                                  columns.name(column)));
    }
    read(column, first, values.size(), H5T_NATIVE_DOUBLE, values.data());
    // netCDF marks its missing values so.
    if (H5Aexists(dataset_of(column), "_FillValue") <= 0) return;
    const Handle attribute = file_->own(H5Aopen(dataset_of(column), "_FillValue", H5P_DEFAULT));
    double fill = NAN;
    if (H5Sget_simple_extent_npoints(file_->own(H5Aget_space(attribute))) == 1)
      H5Aread(attribute, H5T_NATIVE_DOUBLE, &fill);
    std::ranges::replace(values, fill, NAN);
  }

  void read_texts(std::size_t column, std::int64_t first, std::span<std::string> texts) override {
    const Handle type = type_of(column);
    const auto fetch = [&](hid_t as, void* room) { read(column, first, texts.size(), as, room); };
    const auto print = [&]<class T>(hid_t as, T) {
      std::vector<T> values(texts.size());
      fetch(as, values.data());
      for (std::size_t k = 0; k < texts.size(); ++k) texts[k] = fmt::format("{}", values[k]);
    };
    if (H5Tget_class(type) == H5T_STRING)
      return hdf5::read_strings(file_->path(), type, texts, fetch);
    if (H5Tget_class(type) != H5T_INTEGER) return print(H5T_NATIVE_DOUBLE, 0.0);
    H5Tget_sign(type) == H5T_SGN_NONE ? print(H5T_NATIVE_UINT64, std::uint64_t{})
                                      : print(H5T_NATIVE_INT64, std::int64_t{});
  }

 private:
  /// It stays open, and with it its cache of unpacked chunks.
  hid_t dataset_of(std::size_t column) {
    const std::string& name = places_[column].dataset;
    if (!open_.contains(name))
      hdf5::require_filters(file_->path(), open_.emplace(name, file_->dataset(name)).first->second);
    return open_.at(name);
  }

  Handle type_of(std::size_t column) {
    Handle type = file_->own(H5Dget_type(dataset_of(column)));
    const std::string& member = places_[column].member;
    if (member.empty()) return type;
    return file_->own(H5Tget_member_type(type, H5Tget_member_index(type, member.c_str())));
  }

  void read(std::size_t column, hsize_t first, hsize_t count, hid_t as, void* room) {
    const Place& place = places_[column];
    const hid_t dataset = dataset_of(column);
    const Handle from = file_->own(H5Dget_space(dataset));
    std::array<hsize_t, 2> start{place.index, place.index};
    std::array<hsize_t, 2> extents{1, 1};
    start[place.row_axis] = first;
    extents[place.row_axis] = count;
    checked(file_->path(), H5Sselect_hyperslab(from, H5S_SELECT_SET, start.data(), nullptr,
                                               extents.data(), nullptr));
    const Handle to =
        file_->own(H5Screate_simple(H5Sget_simple_extent_ndims(from), extents.data(), nullptr));
    const Handle record = file_->own(H5Tcreate(H5T_COMPOUND, H5Tget_size(as)));
    if (!place.member.empty())
      checked(file_->path(), H5Tinsert(record, place.member.c_str(), 0, as));
    checked(file_->path(), H5Dread(dataset, place.member.empty() ? as : hid_t{record}, to, from,
                                   H5P_DEFAULT, room));
  }

  std::shared_ptr<File> file_;
  std::vector<Place> places_;
  std::vector<std::string> column_names_;
  std::vector<std::string> units_;
  std::map<std::string, Handle> open_;
};

void add_members(const File& file, const std::string& name, hid_t type, std::int64_t rows,
                 Hdf5Table& table) {
  std::map<std::string, std::string> units = file.astropy_units(name);
  for (int k = 0; k < H5Tget_nmembers(type); ++k) {
    const std::unique_ptr<char, herr_t (*)(void*)> member(H5Tget_member_name(type, k),
                                                          H5free_memory);
    if (!member || *member == '\0')
      throw InputError(file.path(), name + " has a column without a name");
    table.add({name, rows, member.get()}, member.get(),
              units.contains(member.get()) ? units[member.get()]
                                           : file.unit(name, k, H5Tget_nmembers(type)));
  }
}

}  // namespace

BinaryTables hdf5_tables(const std::string& path, const std::string& name_to_open) {
  const auto file = std::make_shared<File>(path, name_to_open);
  std::map<std::string, std::unique_ptr<Hdf5Table>> by_name;
  const auto table = [&](const std::string& name) -> Hdf5Table& {
    if (!by_name[name]) by_name[name] = std::make_unique<Hdf5Table>(file, name);
    return *by_name[name];
  };
  for (const std::string& name : file->datasets()) {
    const Handle dataset = file->dataset(name);
    const Handle type = file->own(H5Dget_type(dataset));
    const std::vector<hsize_t> extents = hdf5::extents_of(file->path(), dataset);
    const std::vector<std::int64_t> shape(extents.begin(), extents.end());
    const std::size_t slash = name.rfind('/');
    if (name.ends_with("/block0_values")) {
      throw InputError(
          path,
          "it is in pandas' own layout of HDF5, which is not read here; pandas.read_hdf gives a "
          "table that isokern takes in Python, and that to_csv saves");
    }
    if (shape.size() == 1 && H5Tget_class(type) == H5T_COMPOUND) {
      add_members(*file, name, type, shape[0], table(name));
    } else if ((shape.size() == 1 || (shape.size() == 2 && shape[1] == 1)) &&
               !name.ends_with("__table_column_meta__")) {
      table(name.substr(0, slash))
          .add({name, shape[0]}, name.substr(slash + 1), file->unit(name, 0, 1));
    } else if (shape.size() == 2) {
      const int axis = holds_a_column_in_each_row(shape[0], shape[1]) ? 1 : 0;
      for (hsize_t k = 0; shape[1 - axis] <= most_unnamed_columns && k < extents[1 - axis]; ++k) {
        table(name).add({name, shape[axis], "", axis, k}, "",
                        file->unit(name, k, extents[1 - axis]));
      }
    }
  }
  BinaryTables tables;
  for (auto& [name, each] : by_name) {
    each->close();
    tables.push_back(std::move(each));
  }
  if (tables.empty()) throw InputError(path, "this HDF5 file holds no table");
  return tables;
}

}  // namespace isokern::io
