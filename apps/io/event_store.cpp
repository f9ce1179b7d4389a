#include "io/event_store.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>

namespace isokern::io {
namespace {

void require_success(bool succeeded) {
  if (succeeded) return;
  throw std::system_error(
      errno, std::generic_category(),
      "cannot keep events in a temporary file; set TMPDIR to a folder with room");
}

}  // namespace

void SpillFile::append(std::span<const std::byte> bytes) {
  if (!file_) {
    std::string path = std::filesystem::temp_directory_path() / "isokern-XXXXXX";
    const int descriptor = mkstemp(path.data());
    require_success(descriptor >= 0 && unlink(path.c_str()) == 0);
    file_.reset(fdopen(descriptor, "w+b"));
  }
  require_success(file_ && std::fseek(file_.get(), 0, SEEK_END) == 0 &&
                  std::fwrite(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size());
}

void SpillFile::read(std::int64_t offset, std::span<std::byte> bytes) const {
  require_success(std::fseek(file_.get(), offset, SEEK_SET) == 0 &&
                  std::fread(bytes.data(), 1, bytes.size(), file_.get()) == bytes.size());
}

}  // namespace isokern::io
