#include "io/gzip.hpp"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <memory>
#include <new>
#include <vector>

namespace isokern::io {
namespace {

using namespace std::string_view_literals;

constexpr std::size_t block_length = std::size_t{1} << 17;
constexpr std::size_t window = std::size_t{1} << MAX_WBITS;
/// Of RFC 1952: deflate, with no name and no time, from Unix.
constexpr std::string_view member_header = "\x1f\x8b\x08\0\0\0\0\0\0\x03"sv;
constexpr std::string_view empty_last_block = "\x03\0"sv;

const Bytef* bytes_of(std::string_view text) { return reinterpret_cast<const Bytef*>(text.data()); }

/// It ends on a whole byte, so that the next can follow it.
std::string deflated(std::string_view before, std::string_view block) {
  constexpr int usual_memory_level = 8;
  constexpr std::size_t room_for_flush = 16;
  z_stream stream{};
  if (deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -MAX_WBITS, usual_memory_level,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  const std::unique_ptr<z_stream, int (*)(z_stream*)> ending(&stream, deflateEnd);
  deflateSetDictionary(&stream, bytes_of(before), before.size());
  std::string packed(deflateBound(&stream, block.size()) + room_for_flush, '\0');
  stream.next_in = bytes_of(block);
  stream.avail_in = block.size();
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = packed.size();
  deflate(&stream, Z_SYNC_FLUSH);
  packed.resize(stream.total_out);
  return packed;
}

void append_little_endian(std::uint32_t word, std::string& bytes) {
  for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(word >> shift);
}

}  // namespace

void GzipPacker::add(std::string_view text, std::string& packed) {
  const std::size_t round = workers_.round() * block_length;
  while (!text.empty()) {
    const std::string_view part = text.substr(0, history_ + round - text_.size());
    text_ += part;
    text.remove_prefix(part.size());
    if (text_.size() == history_ + round) pack_waiting(packed);
  }
}

void GzipPacker::pack_waiting(std::string& packed) {
  struct Block {
    std::string packed;
    std::size_t length = 0;
    std::uint32_t checksum = 0;
  };
  const std::string_view text = text_;
  std::vector<Block> blocks((text.size() - history_ + block_length - 1) / block_length);
  workers_.for_each(blocks.size(), [&](std::size_t k) {
    const std::size_t begin = history_ + k * block_length;
    const std::size_t before = std::min(begin, window);
    const std::string_view own = text.substr(begin, block_length);
    blocks[k] = {deflated(text.substr(begin - before, before), own), own.size(),
                 static_cast<std::uint32_t>(crc32_z(0, bytes_of(own), own.size()))};
  });
  if (length_ == 0) packed += member_header;
  for (const Block& block : blocks) {
    packed += block.packed;
    checksum_ = crc32_combine(checksum_, block.checksum, static_cast<z_off_t>(block.length));
    length_ += block.length;
  }
  history_ = std::min(text_.size(), window);
  text_.erase(0, text_.size() - history_);
}

void GzipPacker::finish(std::string& packed) {
  pack_waiting(packed);
  packed += empty_last_block;
  append_little_endian(checksum_, packed);
  append_little_endian(static_cast<std::uint32_t>(length_), packed);
}

}  // namespace isokern::io
