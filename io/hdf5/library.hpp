#pragma once

// What all readers and writers of HDF5 need of its library.

#include <fmt/format.h>

#include <array>
#include <cstring>
#include <exception>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "io/hdf5/handle.hpp"
#include "io/table/cells.hpp"

namespace isokern::io::hdf5 {

/// For a scope, the library serves this thread alone and prints no errors. Scopes nest.
class Quiet {
 public:
  Quiet() : lock_(mutex) {
    H5Eget_auto2(H5E_DEFAULT, &printer_, &data_);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  }
  Quiet(const Quiet&) = delete;
  Quiet& operator=(const Quiet&) = delete;
  ~Quiet() {
    // The library leaks on a damaged file, and at exit would print a page about that.
    if (std::uncaught_exceptions() == 0) H5Eset_auto2(H5E_DEFAULT, printer_, data_);
  }

 private:
  static inline std::recursive_mutex mutex;
  std::lock_guard<std::recursive_mutex> lock_;
  H5E_auto2_t printer_ = nullptr;
  void* data_ = nullptr;
};

/// Many clusters' file systems have no locks.
inline Handle access_without_lock(const std::string& path) {
  Handle access(path, H5Pcreate(H5P_FILE_ACCESS));
  checked(path, H5Pset_file_locking(access, false, true));
  return access;
}

inline Handle open_to_read(const std::string& path) {
  return {path, H5Fopen(path.c_str(), H5F_ACC_RDONLY, access_without_lock(path))};
}

inline Handle without_times(const std::string& path, hid_t kind) {
  Handle properties(path, H5Pcreate(kind));
  checked(path, H5Pset_obj_track_times(properties, false));
  return properties;
}

inline std::vector<hsize_t> extents_of(const std::string& path, hid_t dataset) {
  const Handle space(path, H5Dget_space(dataset));
  std::vector<hsize_t> extents(checked(path, H5Sget_simple_extent_ndims(space)));
  checked(path, H5Sget_simple_extent_dims(space, extents.data(), nullptr));
  return extents;
}

/// Fills `texts` from strings of `type`, fixed or variable, which `read(type, room)` gives.
void read_strings(const std::string& path, hid_t type, std::span<std::string> texts,
                  const auto& read) {
  const Handle native(path, H5Tget_native_type(type, H5T_DIR_DEFAULT));
  if (H5Tis_variable_str(type) > 0) {
    std::vector<char*> pointers(texts.size());
    read(native, static_cast<void*>(pointers.data()));
    for (std::size_t k = 0; k < texts.size(); ++k) {
      if (pointers[k] != nullptr) texts[k] = trim(pointers[k]);
      H5free_memory(pointers[k]);
    }
    return;
  }
  const std::size_t size = H5Tget_size(native);
  std::vector<char> room(texts.size() * size);
  read(native, room.data());
  for (std::size_t k = 0; k < texts.size(); ++k)
    texts[k] = trim({&room[k * size], strnlen(&room[k * size], size)});
}

/// Refuses a dataset that the library cannot unpack.
inline void require_filters(const std::string& path, hid_t dataset) {
  const Handle creation(path, H5Dget_create_plist(dataset));
  for (int k = 0; k < H5Pget_nfilters(creation); ++k) {
    std::array<char, 64> name{};
    std::size_t values = 0;
    const H5Z_filter_t filter = H5Pget_filter2(creation, k, nullptr, &values, nullptr,
                                               name.size() - 1, name.data(), nullptr);
    if (H5Zfilter_avail(filter) > 0) continue;
    throw InputError(path, fmt::format("it is compressed by the filter '{}', for which HDF5 has no "
                                       "plugin here; save it with gzip, or set HDF5_PLUGIN_PATH",
                                       name.data()));
  }
}

}  // namespace isokern::io::hdf5
