#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>

namespace isokern::io {

class Source;

/// A file in $TMPDIR that has no name, and so is gone however the program ends. Several threads may
/// read and write it. Failures throw std::system_error.
class TemporaryFile {
 public:
  TemporaryFile();
  /// With all that is left of `source`. `open` is called while it has that, and still its name.
  explicit TemporaryFile(Source& source, const std::function<void(const std::string&)>& open = {});
  TemporaryFile(const TemporaryFile&) = delete;
  TemporaryFile& operator=(const TemporaryFile&) = delete;
  ~TemporaryFile();

  void write(std::int64_t offset, std::span<const std::byte> bytes) const;
  void read(std::int64_t offset, std::span<std::byte> bytes) const;

  [[nodiscard]] int descriptor() const { return descriptor_; }

 private:
  struct Named {};
  explicit TemporaryFile(Named);
  void drop_name();

  int descriptor_ = -1;
  std::string name_;
};

/// A name by which an open file is opened again.
inline std::string name_of_descriptor(int descriptor) {
  return "/proc/self/fd/" + std::to_string(descriptor);
}

}  // namespace isokern::io
