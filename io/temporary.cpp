#include "io/temporary.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <utility>
#include <vector>

#include "io/source.hpp"

namespace isokern::io {
namespace {

void check(bool done) {
  if (done) return;
  throw std::system_error(errno, std::generic_category(),
                          "cannot use a temporary file; set TMPDIR to a folder with room");
}

template <class Byte, class Call>
void transfer(Call call, int descriptor, std::int64_t offset, std::span<Byte> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = call(descriptor, bytes.data(), bytes.size(), offset);
    check(count > 0);
    bytes = bytes.subspan(count);
    offset += count;
  }
}

}  // namespace

TemporaryFile::TemporaryFile(Named) {
  std::error_code no_folder;
  name_ = std::filesystem::temp_directory_path(no_folder) / "isokern-XXXXXX";
  check(!no_folder);
  descriptor_ = mkostemp(name_.data(), O_CLOEXEC);
  check(descriptor_ >= 0);
}

void TemporaryFile::drop_name() {
  if (!name_.empty()) unlink(std::exchange(name_, {}).c_str());
}

TemporaryFile::TemporaryFile() : TemporaryFile(Named{}) { drop_name(); }

TemporaryFile::TemporaryFile(Source& source, const std::function<void(const std::string&)>& open)
    : TemporaryFile(Named{}) {
  if (!open) drop_name();
  std::vector<char> block(std::size_t{1} << 20);
  std::int64_t offset = 0;
  while (const std::size_t count = source.read(block)) {
    write(offset, std::as_bytes(std::span(block).first(count)));
    offset += static_cast<std::int64_t>(count);
  }
  if (open) open(name_);
  drop_name();
}

TemporaryFile::~TemporaryFile() {
  drop_name();
  close(descriptor_);
}

void TemporaryFile::write(std::int64_t offset, std::span<const std::byte> bytes) const {
  transfer(pwrite, descriptor_, offset, bytes);
}

void TemporaryFile::read(std::int64_t offset, std::span<std::byte> bytes) const {
  transfer(pread, descriptor_, offset, bytes);
}

}  // namespace isokern::io
