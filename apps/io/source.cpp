#include "io/source.hpp"

#include <zlib.h>

#include <cerrno>
#include <cstring>
#include <utility>

#include "io/error.hpp"

namespace isokern::io {

Source::Source(std::string path)
    : path_(std::move(path)), file_(gzopen(path_.c_str(), "rb"), gzclose) {
  if (!file_) throw InputError(path_, std::strerror(errno));
  gzbuffer(file_.get(), buffer_bytes(1U << 16));
}

std::size_t Source::read(std::span<char> buffer) {
  const std::size_t count = gzfread(buffer.data(), 1, buffer.size(), file_.get());
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_OK || (status == Z_BUF_ERROR && count > 0)) return count;
  if (status == Z_ERRNO) throw InputError(path_, std::strerror(errno));
  if (status == Z_BUF_ERROR) {
    throw TruncatedInput(path_, "the gzip stream is cut off; copy or download the file again");
  }
  throw InputError(path_, "the gzip stream is damaged; copy or download the file again");
}

bool Source::packed() const { return gzdirect(file_.get()) == 0; }

std::int64_t Source::bytes_taken() const { return gzoffset(file_.get()); }

}  // namespace isokern::io
