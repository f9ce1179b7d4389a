#pragma once

// The headers and trailers of a FED block. Each is 64 bits: a low word and then a high one.

#include <isokern/pixel/raw_types.hpp>

#include "indexing.hpp"

namespace isokern::pixel::detail {

/// Headers are read from the front and trailers from the back, for as long as each is marked as one
/// and announces another. The first and the last 64 bits are frame whatever they hold.
class FedFrame {
 public:
  /// Reads no word outside `block`, which may have any length.
  ISOKERN_INLINE FedFrame(const std::uint32_t* words, Range block, std::uint32_t fed)
      : words_(words), block_(block), fed_(fed), payload_{block.end, block.end} {
    if (block.size() < 4) return;
    const std::uint32_t last_low = words[block.end - 2];
    payload_ = {block.begin + 2, block.end - 2};
    while (announces_more(payload_.begin - 2, header_mark) && payload_.size() >= 2) {
      payload_.begin += 2;
    }
    while (announces_more(payload_.end, trailer_mark) && payload_.size() >= 2) payload_.end -= 2;
    bad_crc_ = (last_low & bad_crc_bit) != 0;
  }

  /// The words to decode.
  [[nodiscard]] ISOKERN_INLINE Range usable() const {
    return {payload_.begin, bad_crc_ ? payload_.begin : payload_.end};
  }

  /// For a word that is not `usable`; it may lie outside the block.
  [[nodiscard]] ISOKERN_INLINE WordKind kind_of(int word) const {
    if (word < block_.begin || word >= block_.end) return WordKind::in_bad_block;
    if (block_.size() < 4) return WordKind::bad_header;
    if (word < payload_.begin) return kind_in_header(word);
    return word < payload_.end ? WordKind::in_bad_block : kind_in_trailer(word);
  }

 private:
  static constexpr std::uint32_t header_mark = 0x5;
  static constexpr std::uint32_t trailer_mark = 0xA;
  static constexpr std::uint32_t more_bit = 1U << 3;
  static constexpr std::uint32_t bad_crc_bit = 1U << 2;

  [[nodiscard]] ISOKERN_INLINE bool has_mark(int low, std::uint32_t mark) const {
    return words_[low + 1] >> 28 == mark;
  }

  [[nodiscard]] ISOKERN_INLINE bool announces_more(int low, std::uint32_t mark) const {
    return (words_[low] & more_bit) != 0 && has_mark(low, mark);
  }

  [[nodiscard]] ISOKERN_INLINE WordKind kind_in_header(int word) const {
    const int low = word - (word - block_.begin) % 2;
    if (!has_mark(low, header_mark)) return word == low ? WordKind::frame : WordKind::bad_header;
    if (word != low) return WordKind::frame;
    if (low + 2 == payload_.begin && announces_more(low, header_mark)) return WordKind::bad_header;
    return (words_[low] >> 8 & 0xfff) == fed_ ? WordKind::frame : WordKind::wrong_fed;
  }

  [[nodiscard]] ISOKERN_INLINE WordKind kind_in_trailer(int word) const {
    const int low = word - (word - payload_.end) % 2;
    if (word == low) {
      if (bad_crc_ && low + 2 == block_.end) return WordKind::bad_crc;
      const bool never_ends = low == payload_.end && announces_more(low, trailer_mark);
      return never_ends ? WordKind::bad_trailer : WordKind::frame;
    }
    if (!has_mark(low, trailer_mark)) return WordKind::bad_trailer;
    const auto stated_length = static_cast<int>(words_[word] & 0xffffff);
    return 2 * stated_length == block_.size() ? WordKind::frame : WordKind::wrong_length;
  }

  const std::uint32_t* words_;
  Range block_;
  std::uint32_t fed_;
  Range payload_;
  bool bad_crc_ = false;
};

}  // namespace isokern::pixel::detail
