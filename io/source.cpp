#include "io/source.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstring>
#include <new>
#include <utility>

#include "io/error.hpp"

namespace isokern::io {
namespace {

constexpr std::string_view gzip_signature = "\x1f\x8b";

void end_inflation(z_stream* stream) {
  inflateEnd(stream);
  delete stream;
}

}  // namespace

// zlib's gzread would be shorter, but it drops whatever follows a gzip member without saying so.
Source::Source(std::string path)
    : path_(std::move(path)),
      file_(std::fopen(path_.c_str(), "rbe"), std::fclose),
      inflation_(nullptr, end_inflation),
      buffer_(buffer_bytes(1U << 16)) {
  if (!file_) throw InputError(path_, std::strerror(errno));
  refill();
  if (!unread_.starts_with(gzip_signature)) return;
  inflation_.reset(new z_stream{});
  constexpr int gzip_only = 16;
  if (inflateInit2(inflation_.get(), MAX_WBITS + gzip_only) != Z_OK) throw std::bad_alloc();
}

std::size_t Source::read(std::span<char> buffer) {
  if (packed()) return unpack(buffer);
  const std::size_t buffered = unread_.copy(buffer.data(), buffer.size());
  unread_.remove_prefix(buffered);
  return buffered + fetch(buffer.subspan(buffered));
}

std::size_t Source::fetch(std::span<char> buffer) {
  if (buffer.empty()) return 0;
  const std::size_t count = std::fread(buffer.data(), 1, buffer.size(), file_.get());
  if (std::ferror(file_.get()) != 0) throw InputError(path_, std::strerror(errno));
  fetched_ += static_cast<std::int64_t>(count);
  return count;
}

bool Source::refill() {
  if (unread_.empty()) unread_ = {buffer_.data(), fetch(buffer_)};
  return !unread_.empty();
}

bool Source::start_member() {
  // Tapes and block devices pad with zeros.
  while (refill() && unread_.front() == '\0') unread_.remove_prefix(1);
  if (unread_.empty()) return false;
  if (!gzip_signature.starts_with(unread_.substr(0, gzip_signature.size()))) {
    throw InputError(path_, "data that are not gzip follow the gzip stream, after byte " +
                                std::to_string(bytes_taken()) +
                                "; `zcat -f` unpacks the file with what was appended");
  }
  inflateReset(inflation_.get());
  in_member_ = true;
  return true;
}

std::size_t Source::unpack(std::span<char> buffer) {
  z_stream& stream = *inflation_;
  std::size_t count = 0;
  while (count < buffer.size() && (in_member_ || start_member())) {
    refill();
    stream.next_in = reinterpret_cast<const Bytef*>(unread_.data());
    stream.avail_in = unread_.size();
    stream.next_out = reinterpret_cast<Bytef*>(buffer.data() + count);
    stream.avail_out = std::min<std::size_t>(buffer.size() - count, UINT_MAX);
    const int status = inflate(&stream, Z_NO_FLUSH);
    unread_.remove_prefix(unread_.size() - stream.avail_in);
    count = reinterpret_cast<char*>(stream.next_out) - buffer.data();
    if (status == Z_BUF_ERROR) {
      if (count > 0) break;
      throw TruncatedInput(path_, "the gzip stream is cut off; copy or download the file again");
    }
    if (status == Z_MEM_ERROR) throw std::bad_alloc();
    if (status != Z_OK && status != Z_STREAM_END) {
      throw InputError(path_, "the gzip stream is damaged; copy or download the file again");
    }
    in_member_ = status == Z_OK;
  }
  return count;
}

}  // namespace isokern::io
