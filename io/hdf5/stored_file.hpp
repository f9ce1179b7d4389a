#pragma once

// The HDF5 files that isokern writes, and reads again. They have the attributes `format` and
// `version`, no timestamps, and a checksum on every part.

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace isokern::io::hdf5 {

using Shape = std::vector<std::size_t>;

/// A group of such a file. T is double, std::int64_t, std::uint64_t or std::string. What is
/// missing, damaged or of another shape throws InputError.
class Group {
 public:
  /// Takes over the library's identifier `id`.
  Group(std::string path, std::string name, std::int64_t id);
  Group(const Group&) = delete;
  Group& operator=(const Group&) = delete;
  ~Group();

  [[nodiscard]] Group add_group(const std::string& name) const;
  /// Gives the member `existing` a second name.
  void add_link(const std::string& name, const std::string& existing) const;
  template <class T>
  void add_attribute(const std::string& name, const T& value) const;
  /// Does nothing if there are no `values`.
  template <class T>
  void add_array(const std::string& name, std::span<const T> values, const Shape& shape) const;

  [[nodiscard]] bool has(const std::string& name) const;
  [[nodiscard]] Group group(const std::string& name) const;
  template <class T>
  [[nodiscard]] T attribute(const std::string& name) const;
  /// The first extent of an array; 0 if there is none.
  [[nodiscard]] std::size_t length(const std::string& name) const;
  /// A `shape` without entries needs no array. It takes no more memory than the file has bytes for.
  template <class T>
  [[nodiscard]] std::vector<T> array(const std::string& name, const Shape& shape) const;

  [[noreturn]] void refuse(const std::string& member, const std::string& fault) const;

 private:
  std::string path_;
  std::string name_;  ///< From the root, with a slash at its end.
  std::int64_t id_;
};

struct Format {
  const char* name;
  int version;
};

/// The bytes of a file whose root `fill` has filled.
std::string stored_image(Format format, const std::function<void(const Group&)>& fill);

/// Has `read` read the root of a file. Throws InputError for another format or a later version.
void read_stored(const std::string& path, Format format,
                 const std::function<void(const Group&)>& read);
/// The same for the `bytes` of a file, which messages call `name`.
void read_stored_image(const std::string& name, std::string_view bytes, Format format,
                       const std::function<void(const Group&)>& read);

}  // namespace isokern::io::hdf5
