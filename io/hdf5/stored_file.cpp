#include "io/hdf5/stored_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <new>

#include "io/hdf5/library.hpp"
#include "io/source.hpp"

namespace isokern::io::hdf5 {
namespace {

/// No file has this name, which the library would otherwise read first.
constexpr const char* in_memory = "/dev/null/an HDF5 file in memory";

template <class T>
hid_t native_type() {
  if (std::is_same_v<T, double>) return H5T_NATIVE_DOUBLE;
  return std::is_signed_v<T> ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64;
}

/// Texts have a fixed width, since the heap of those that have none has no checksum.
Handle text_type(const std::string& path, std::size_t width) {
  Handle type(path, H5Tcopy(H5T_C_S1));
  checked(path, H5Tset_size(type, width));
  checked(path, H5Tset_strpad(type, H5T_STR_NULLPAD));
  checked(path, H5Tset_cset(type, H5T_CSET_UTF8));
  return type;
}

/// Calls `write` with the type and the address of `values` as a file has them.
template <class T, class Write>
void write_values(const std::string& path, std::span<const T> values, const Write& write) {
  if constexpr (std::is_same_v<T, std::string>) {
    std::size_t width = 1;
    for (const std::string& text : values) width = std::max(width, text.size());
    std::string padded;
    for (const std::string& text : values) padded.append(text).append(width - text.size(), '\0');
    write(text_type(path, width), padded.data());
  } else {
    write(native_type<T>(), values.data());
  }
}

template <class T>
bool holds(hid_t type) {
  if (std::is_same_v<T, std::string>) {
    return H5Tget_class(type) == H5T_STRING && H5Tis_variable_str(type) == 0;
  }
  return H5Tget_class(type) == (std::is_same_v<T, double> ? H5T_FLOAT : H5T_INTEGER);
}

/// `read` is given a type, and room for `size` values of it. The file has them as `stored`.
template <class T, class Read>
std::vector<T> read_values(hid_t stored, std::size_t size, const Read& read) {
  std::vector<T> values(size);
  if constexpr (std::is_same_v<T, std::string>) {
    const std::size_t width = H5Tget_size(stored);
    std::string padded(size * width, '\0');
    read(stored, padded.data());
    for (std::size_t k = 0; k < size; ++k) {
      values[k] = padded.substr(k * width, width);
      values[k].resize(std::min(width, values[k].find('\0')));
    }
  } else {
    read(native_type<T>(), values.data());
  }
  return values;
}

Shape shape_of(const std::string& path, hid_t dataset) {
  const std::vector<hsize_t> extents = extents_of(path, dataset);
  return {extents.begin(), extents.end()};
}

/// Has the library keep a file in `bytes`. Its own copy of an open file has a wrong checksum.
H5FD_file_image_callbacks_t kept_in(std::string& bytes) {
  H5FD_file_image_callbacks_t callbacks{};
  callbacks.image_realloc = [](void*, std::size_t size, H5FD_file_image_op_t, void* to) -> void* {
    try {
      static_cast<std::string*>(to)->resize(size);
      return static_cast<std::string*>(to)->data();
    } catch (const std::bad_alloc&) {
      return nullptr;
    }
  };
  callbacks.image_free = [](void*, H5FD_file_image_op_t, void*) { return herr_t{0}; };
  callbacks.udata_copy = [](void* to) { return to; };
  callbacks.udata_free = [](void*) { return herr_t{0}; };
  callbacks.udata = &bytes;
  return callbacks;
}

constexpr std::string_view signature = "\x89HDF\r\n\x1a\n";

void check_signature(const std::string& path, std::string_view start, Format format) {
  if (!start.starts_with(signature))
    throw InputError(path, fmt::format("it is no HDF5 file, and so none of {}", format.name));
}

Handle open_image(const std::string& path, std::string_view bytes) {
  const Handle access(path, H5Pcreate(H5P_FILE_ACCESS));
  checked(path, H5Pset_fapl_core(access, 1 << 20, false));
  // The library takes a copy, and writes nothing here.
  checked(path, H5Pset_file_image(access, const_cast<char*>(bytes.data()), bytes.size()));
  return {path, H5Fopen(in_memory, H5F_ACC_RDONLY, access)};
}

Handle open(const std::string& path, Format format) {
  Source source(path);
  check_signature(path, source.peek(signature.size()), format);
  if (source.extent() && path != "-") return open_to_read(path);
  std::string bytes;
  std::vector<char> buffer(1 << 20);
  while (const std::size_t size = source.read(buffer)) bytes.append(buffer.data(), size);
  return open_image(path, bytes);
}

}  // namespace

Group::Group(std::string path, std::string name, std::int64_t id)
    : path_(std::move(path)), name_(std::move(name)), id_(checked(path_, id)) {}

Group::~Group() { H5Gclose(id_); }

Group Group::add_group(const std::string& name) const {
  const Handle creation = without_times(path_, H5P_GROUP_CREATE);
  return {path_, name_ + name + "/",
          H5Gcreate2(id_, name.c_str(), H5P_DEFAULT, creation, H5P_DEFAULT)};
}

void Group::add_link(const std::string& name, const std::string& existing) const {
  checked(path_,
          H5Lcreate_hard(id_, existing.c_str(), id_, name.c_str(), H5P_DEFAULT, H5P_DEFAULT));
}

template <class T>
void Group::add_attribute(const std::string& name, const T& value) const {
  const Handle space(path_, H5Screate(H5S_SCALAR));
  write_values(path_, std::span(&value, 1), [&](hid_t type, const void* data) {
    const Handle attribute(path_,
                           H5Acreate2(id_, name.c_str(), type, space, H5P_DEFAULT, H5P_DEFAULT));
    checked(path_, H5Awrite(attribute, type, data));
  });
}

template <class T>
void Group::add_array(const std::string& name, std::span<const T> values,
                      const Shape& shape) const {
  if (values.empty()) return;
  std::vector<hsize_t> extents(shape.begin(), shape.end());
  const auto rank = static_cast<int>(extents.size());
  const Handle space(path_, H5Screate_simple(rank, extents.data(), nullptr));
  // Only chunks can have checksums.
  constexpr std::size_t large_slice = 4096;
  if (values.size() / shape.front() >= large_slice) extents.front() = 1;
  const Handle creation = without_times(path_, H5P_DATASET_CREATE);
  checked(path_, H5Pset_chunk(creation, rank, extents.data()));
  checked(path_, H5Pset_fletcher32(creation));
  write_values(path_, values, [&](hid_t type, const void* data) {
    const Handle dataset(
        path_, H5Dcreate2(id_, name.c_str(), type, space, H5P_DEFAULT, creation, H5P_DEFAULT));
    checked(path_, H5Dwrite(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data));
  });
}

bool Group::has(const std::string& name) const {
  return checked(path_, H5Lexists(id_, name.c_str(), H5P_DEFAULT)) > 0;
}

Group Group::group(const std::string& name) const {
  if (!has(name)) refuse(name, "is missing");
  return {path_, name_ + name + "/", H5Gopen2(id_, name.c_str(), H5P_DEFAULT)};
}

template <class T>
T Group::attribute(const std::string& name) const {
  if (checked(path_, H5Aexists(id_, name.c_str())) == 0) refuse(name, "is missing");
  const Handle attribute(path_, H5Aopen(id_, name.c_str(), H5P_DEFAULT));
  const Handle stored(path_, H5Aget_type(attribute));
  const Handle space(path_, H5Aget_space(attribute));
  if (!holds<T>(stored) || H5Sget_simple_extent_npoints(space) != 1) {
    refuse(name, "is of another type");
  }
  return read_values<T>(stored, 1, [&](hid_t type, void* data) {
    checked(path_, H5Aread(attribute, type, data));
  })[0];
}

std::size_t Group::length(const std::string& name) const {
  if (!has(name)) return 0;
  const Shape shape = shape_of(path_, Handle(path_, H5Dopen2(id_, name.c_str(), H5P_DEFAULT)));
  if (shape.empty()) refuse(name, "is no array");
  return shape.front();
}

template <class T>
std::vector<T> Group::array(const std::string& name, const Shape& shape) const {
  double size = 1;
  for (const std::size_t extent : shape) size *= double(extent);
  if (!has(name)) {
    if (size != 0) refuse(name, "is missing");
    return {};
  }
  const Handle dataset(path_, H5Dopen2(id_, name.c_str(), H5P_DEFAULT));
  const Handle stored(path_, H5Dget_type(dataset));
  if (!holds<T>(stored)) refuse(name, "is of another type");
  if (const Shape found = shape_of(path_, dataset); found != shape) {
    refuse(name, fmt::format("has the shape {}, expected {}", fmt::join(found, " x "),
                             fmt::join(shape, " x ")));
  }
  hsize_t file_size = 0;
  checked(path_, H5Fget_filesize(Handle(path_, H5Iget_file_id(id_)), &file_size));
  if (size * double(H5Tget_size(stored)) >
      double(std::min(file_size, H5Dget_storage_size(dataset)))) {
    refuse(name,
           fmt::format("has {} entries, but too few bytes for them", fmt::join(shape, " x ")));
  }
  return read_values<T>(stored, static_cast<std::size_t>(size), [&](hid_t type, void* data) {
    checked(path_, H5Dread(dataset, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, data));
  });
}

void Group::refuse(const std::string& member, const std::string& fault) const {
  throw InputError(path_, fmt::format("the file is damaged: {}{} {}", name_, member, fault));
}

#define ISOKERN_INSTANTIATE(T)                                                                \
  template void Group::add_attribute(const std::string&, const T&) const;                     \
  template void Group::add_array(const std::string&, std::span<const T>, const Shape&) const; \
  template T Group::attribute(const std::string&) const;                                      \
  template std::vector<T> Group::array(const std::string&, const Shape&) const;
ISOKERN_INSTANTIATE(double)
ISOKERN_INSTANTIATE(std::int64_t)
ISOKERN_INSTANTIATE(std::uint64_t)
ISOKERN_INSTANTIATE(std::string)

std::string stored_image(Format format, const std::function<void(const Group&)>& fill) {
  const Quiet quiet;
  const std::string path = "the file to be saved";
  std::string bytes;
  H5FD_file_image_callbacks_t callbacks = kept_in(bytes);
  const Handle access(path, H5Pcreate(H5P_FILE_ACCESS));
  checked(path, H5Pset_fapl_core(access, 1 << 16, false));
  checked(path, H5Pset_file_image_callbacks(access, &callbacks));
  // The first layout in which the index of the chunks has a checksum.
  checked(path, H5Pset_libver_bounds(access, H5F_LIBVER_V110, H5F_LIBVER_V110));
  // No room is set aside, so that closing the file does not change its size.
  checked(path, H5Pset_meta_block_size(access, 0));
  checked(path, H5Pset_small_data_block_size(access, 0));
  std::size_t size = 0;
  {
    const Handle creation = without_times(path, H5P_FILE_CREATE);
    const Handle file(path, H5Fcreate(in_memory, H5F_ACC_TRUNC, creation, access));
    const Group root(path, "/", H5Gopen2(file, "/", H5P_DEFAULT));
    root.add_attribute<std::string>("format", format.name);
    root.add_attribute<std::int64_t>("version", format.version);
    fill(root);
    checked(path, H5Fflush(file, H5F_SCOPE_GLOBAL));
    size = checked(path, H5Fget_file_image(file, nullptr, 0));
  }
  bytes.resize(size);
  return bytes;
}

namespace {

void read_root(const std::string& path, const Handle& file, Format format,
               const std::function<void(const Group&)>& read) {
  const Group root(path, "/", H5Gopen2(file, "/", H5P_DEFAULT));
  const auto names_format = [&] {
    if (checked(path, H5Aexists(file, "format")) == 0) return false;
    const Handle attribute(path, H5Aopen(file, "format", H5P_DEFAULT));
    return holds<std::string>(Handle(path, H5Aget_type(attribute))) &&
           root.attribute<std::string>("format") == format.name;
  };
  if (!names_format()) {
    throw InputError(
        path,
        fmt::format("it is no file of {}: its attribute `format` does not say so", format.name));
  }
  const auto version = root.attribute<std::int64_t>("version");
  if (version < 1) root.refuse("version", fmt::format("is {}", version));
  if (version > format.version) {
    throw InputError(path, fmt::format("it is of version {}, but this isokern reads only up to "
                                       "version {}; use a later one",
                                       version, format.version));
  }
  read(root);
}

}  // namespace

void read_stored(const std::string& path, Format format,
                 const std::function<void(const Group&)>& read) {
  const Quiet quiet;
  read_root(path, open(path, format), format, read);
}

void read_stored_image(const std::string& name, std::string_view bytes, Format format,
                       const std::function<void(const Group&)>& read) {
  const Quiet quiet;
  check_signature(name, bytes, format);
  read_root(name, open_image(name, bytes), format, read);
}

}  // namespace isokern::io::hdf5
