#include "io/source.hpp"

#include <iconv.h>
#include <sys/stat.h>
#include <unistd.h>

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <cstring>
#include <new>
#include <utility>

#include "io/error.hpp"
#include "io/formats.hpp"

namespace isokern::io {
namespace {

constexpr std::string_view gzip_signature = "\x1f\x8b";

void end_inflation(z_stream* stream) {
  inflateEnd(stream);
  delete stream;
}

std::shared_ptr<void> to_utf8_from(const std::string& encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  detail::require(reinterpret_cast<std::intptr_t>(converter) != -1, "--encoding is '", encoding,
                  "', expected one that `iconv -l` lists, such as UTF-16 or CP1252");
  return {converter, iconv_close};
}

/// Moves what it can from `from` to the end of `to`. False at bytes that are no character.
bool convert(iconv_t converter, std::string& from, std::string& to) {
  char* in = from.data();
  std::size_t left = from.size();
  std::size_t room = 4 * left;
  to.resize(to.size() + room);
  char* out = to.data() + to.size() - room;
  const bool valid = iconv(converter, &in, &left, &out, &room) != SIZE_MAX || errno != EILSEQ;
  to.resize(to.size() - room);
  from.erase(0, from.size() - left);
  return valid;
}

}  // namespace

// zlib's gzread would be shorter, but it drops whatever follows a gzip member without saying so.
Source::Source(const std::string& path)
    : path_(path == "-" ? "standard input" : path),
      file_(path == "-" ? fdopen(dup(STDIN_FILENO), "rb") : std::fopen(path.c_str(), "rbe"),
            std::fclose),
      inflation_(nullptr, end_inflation),
      buffer_(buffer_bytes(1U << 16)) {
  if (!file_) throw InputError(path_, std::strerror(errno));
  refill();
  recognise(path_, unread_);
  if (!unread_.starts_with(gzip_signature)) return;
  inflation_.reset(new z_stream{});
  constexpr int gzip_only = 16;
  if (inflateInit2(inflation_.get(), MAX_WBITS + gzip_only) != Z_OK) throw std::bad_alloc();
}

Source::Source(std::string name, std::string bytes)
    : path_(std::move(name)),
      file_(nullptr, std::fclose),
      inflation_(nullptr, end_inflation),
      peeked_(std::move(bytes)) {}

void Source::decode_from(const std::string& encoding) {
  if (encoding.empty()) return;
  converter_ = to_utf8_from(encoding);
  encoding_ = encoding;
  undecoded_ = std::exchange(peeked_, {}).substr(std::exchange(passed_, 0));
}

std::string_view Source::peek(std::size_t count) {
  if (peeked_.size() - passed_ < count) peeked_.erase(0, std::exchange(passed_, 0));
  for (bool more = true; more && peeked_.size() - passed_ < count;) {
    std::string& bytes = converter_ ? undecoded_ : peeked_;
    const std::size_t held = bytes.size();
    bytes.resize(held + count - peeked_.size());
    bytes.resize(held + read_unpacked(std::span(bytes).subspan(held)));
    more = bytes.size() > held;
    if (converter_ &&
        !(convert(converter_.get(), undecoded_, peeked_) && (more || undecoded_.empty()))) {
      throw InputError(path_, "it is not valid " + encoding_ + "; correct --encoding");
    }
  }
  return std::string_view(peeked_).substr(passed_, count);
}

std::optional<Source::Extent> Source::extent() const {
  struct stat file{};
  if (!file_ || packed() || converter_ || fstat(fileno(file_.get()), &file) != 0 ||
      !S_ISREG(file.st_mode)) {
    return std::nullopt;
  }
  const std::int64_t offset =
      ftello(file_.get()) - static_cast<std::int64_t>(unread_.size() + peeked_.size() - passed_);
  if (file.st_size <= offset) return std::nullopt;
  return Extent{fileno(file_.get()), offset, file.st_size - offset};
}

void Source::seek(std::int64_t offset) {
  if (fseeko(file_.get(), offset, SEEK_SET) != 0) throw InputError(path_, std::strerror(errno));
  fetched_ = offset;
  unread_ = {};
  passed_ = peeked_.size();
}

std::size_t Source::read(std::span<char> buffer) {
  if (converter_) peek(buffer.size());
  const std::size_t count = peeked_.copy(buffer.data(), buffer.size(), passed_);
  skip(count);
  return converter_ ? count : count + read_unpacked(buffer.subspan(count));
}

std::size_t Source::read_unpacked(std::span<char> buffer) {
  if (packed()) return unpack(buffer);
  const std::size_t buffered = unread_.copy(buffer.data(), buffer.size());
  unread_.remove_prefix(buffered);
  return buffered + fetch(buffer.subspan(buffered));
}

std::size_t Source::fetch(std::span<char> buffer) {
  if (buffer.empty() || !file_) return 0;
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

void read_at(const std::string& path, const Source::Extent& extent, std::int64_t offset,
             std::span<char> buffer) {
  while (!buffer.empty()) {
    const ssize_t count =
        pread(extent.descriptor, buffer.data(), buffer.size(), extent.offset + offset);
    if (count <= 0)
      throw InputError(path,
                       count < 0 ? std::strerror(errno) : "the file shrank while it was read");
    buffer = buffer.subspan(count);
    offset += count;
  }
}

std::string_view encoding_advice(std::string_view text) {
  std::string left(text);
  std::string converted;
  convert(to_utf8_from("UTF-8").get(), left, converted);
  return left.empty() ? "" : "; the file is not UTF-8, so give its --encoding, such as CP1252";
}

}  // namespace isokern::io
