#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "io/workers.hpp"

namespace isokern::io {

/// Makes one gzip member. Blocks of a fixed length are compressed side by side, each with the text
/// before it as its dictionary. So the bytes depend neither on the number of threads nor on how
/// the text is cut into calls.
class GzipPacker {
 public:
  explicit GzipPacker(int threads) : workers_(threads) {}

  /// Both append to `packed` what is ready.
  void add(std::string_view text, std::string& packed);
  void finish(std::string& packed);

 private:
  void pack_waiting(std::string& packed);

  Workers workers_;
  std::string text_;         ///< The end of what is packed, then what waits.
  std::size_t history_ = 0;  ///< The length of the first.
  std::uint64_t length_ = 0;
  std::uint32_t checksum_ = 0;
};

}  // namespace isokern::io
