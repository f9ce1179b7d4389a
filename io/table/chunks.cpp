#include "io/table/chunks.hpp"

#include <algorithm>
#include <mutex>

#include "io/error.hpp"
#include "io/table/cells.hpp"

namespace isokern::io {
namespace {

constexpr std::size_t block_bytes = buffer_bytes(1U << 18);

struct Block {
  std::size_t size = 0;
  std::string text;  ///< Kept only if it cannot be read again.
  std::exception_ptr unreadable;
  /// If it has been parsed: its text up to the first line end, and that which is left after
  /// `inner`.
  bool is_parsed = false;
  std::string head;
  std::string tail;
  Part seam;
  Part inner;
};

/// Calls `visit` with each member of a parsed block that other ranks need.
void each_member(Block& block, const auto& visit) {
  visit(block.head);
  visit(block.tail);
  visit(block.inner.bytes);
  visit(block.inner.skipped);
}

template <class T>
void put(std::string& message, const T& value) {
  message.append(reinterpret_cast<const char*>(&value), sizeof(T));
}

template <class Range>
void put_range(std::string& message, const Range& values) {
  put(message, values.size());
  if (values.empty()) return;
  message.append(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(values[0]));
}

template <class T>
T get(std::string_view& message) {
  T value;
  message.remove_prefix(message.copy(reinterpret_cast<char*>(&value), sizeof(T)));
  return value;
}

template <class Range>
void get_range(std::string_view& message, Range& values) {
  values.resize(get<std::size_t>(message));
  message.remove_prefix(
      message.copy(reinterpret_cast<char*>(values.data()), values.size() * sizeof(values[0])));
}

void pack(Block& block, std::string& message) {
  put(message, block.inner.tally);
  each_member(block, [&](const auto& member) { put_range(message, member); });
  for (const Labels& labels : block.inner.labels) {
    put(message, labels.size());
    for (std::uint32_t k = 0; k < labels.size(); ++k) put_range(message, labels[k]);
  }
}

void unpack(std::string_view& message, Block& block) {
  block.is_parsed = true;
  block.inner.tally = get<Tally>(message);
  each_member(block, [&](auto& member) { get_range(message, member); });
  std::string text;
  for (Labels& labels : block.inner.labels) {
    labels.clear();
    for (auto left = get<std::uint32_t>(message); left > 0; --left) {
      get_range(message, text);
      labels.number(text);
    }
  }
}

class ChunkReader {
 public:
  ChunkReader(Source& source, Workers& workers, const Tally& tally, const Parser& parser)
      : source_(source),
        extent_(source.extent()),
        workers_(workers),
        parser_(parser),
        tally_(tally) {}

  Tally run() {
    for (bool more = true; more; first_block_ += count_) {
      count_ = blocks_in_round();
      if (blocks_.size() < count_) blocks_.resize(count_);
      next_ = 0;
      workers_.for_each(count_, [this](std::size_t) { guess_next(); });
      if (is_shared()) exchange();
      more = settle_round();
    }
    return tally_;
  }

 private:
  /// The same on every rank. A short stream never starts the other threads.
  [[nodiscard]] std::size_t blocks_in_round() const {
    const std::size_t ranks = workers_.ranks().count;
    const std::size_t usual =
        ranks == 1 ? workers_.round() : std::min<std::size_t>(16 * ranks, 256);
    if (!extent_) return first_block_ < 2 ? 1 : usual;
    return std::min(usual, extent_->size / block_bytes + 1 - first_block_);
  }

  [[nodiscard]] bool is_shared() const {
    return workers_.ranks().count > 1 && count_ > 1 && !parser_.in_order;
  }

  /// The text of block `k` of this round, valid until this thread asks for another.
  std::string_view text_of(std::size_t k) const {
    if (!extent_) return std::string_view(blocks_[k].text).substr(0, blocks_[k].size);
    thread_local std::string text(block_bytes, '\0');
    const auto room = std::span(text).first(blocks_[k].size);
    read_at(source_.path(), *extent_, (first_block_ + k) * block_bytes, room);
    return {room.data(), room.size()};
  }

  /// Returns the block's number in this round.
  std::size_t claim_block() {
    const std::scoped_lock lock(mutex_);
    Block& block = blocks_[next_];
    block.is_parsed = false;
    block.size = 0;
    if (extent_) {
      block.size = std::min(block_bytes, extent_->size - (first_block_ + next_) * block_bytes);
    } else if (!has_ended_) {
      try {
        block.text.resize(block_bytes);
        block.size = source_.read(block.text);
      } catch (const InputError&) {
        block.unreadable = std::current_exception();
      }
      has_ended_ = block.size == 0;
    }
    return next_++;
  }

  void guess_next() {
    const std::size_t k = claim_block();
    const Ranks& ranks = workers_.ranks();
    if (parser_.in_order || (is_shared() && static_cast<int>(k) % ranks.count != ranks.rank))
      return;
    Block& block = blocks_[k];
    const std::string_view text = text_of(k);
    // A CR at the very end may be the half of a CRLF.
    const std::size_t last =
        text.substr(0, text.size() - (text.ends_with('\r') ? 1 : 0)).find_last_of("\r\n");
    if (last == std::string_view::npos) return;
    const std::size_t first = first_line(text).whole;
    block.head = text.substr(0, first);
    block.inner.start_after(tally_);
    try {
      block.tail =
          parser_.parse(text.substr(first, last + 1 - first), Stop::at_line_end, block.inner);
      block.tail += text.substr(last + 1);
      block.is_parsed = true;
    } catch (const InvalidArgument&) {
      return;
    }
  }

  void exchange() {
    std::string own;
    for (std::size_t k = 0; k < count_; ++k) {
      if (!blocks_[k].is_parsed) continue;
      put(own, k);
      pack(blocks_[k], own);
    }
    const std::vector<char> all = workers_.ranks().join(own);
    for (std::string_view message(all.data(), all.size()); !message.empty();) {
      unpack(message, blocks_[get<std::size_t>(message)]);
    }
  }

  void accept(Part& part) {
    part.before = tally_;
    tally_.append(part.tally);
    if (part.tally.rows != 0) settled_.push_back(&part);
  }

  /// Parses `text` in the knowledge of all before it.
  void parse_next(std::string_view text, Stop stop, Part& part) {
    part.start_after(tally_);
    carried_ = std::string(parser_.parse(carried_.append(text), stop, part));
    accept(part);
  }

  [[nodiscard]] bool guessed_right(const Tally& guess) const {
    const bool may_contradict =
        (tally_.signs & ~guess.signs) != 0 && (guess.signs & ~tally_.signs) != 0;
    return carried_.empty() && !may_contradict && guess.rows <= parser_.most_rows - tally_.rows;
  }

  /// Returns whether more may follow.
  bool settle(std::size_t k) {
    Block& block = blocks_[k];
    if (block.unreadable) std::rethrow_exception(block.unreadable);
    const bool ends = extent_ ? block.size < block_bytes : block.size == 0;
    if (!block.is_parsed) {
      parse_next(text_of(k), Stop::anywhere, block.inner);
    } else {
      parse_next(block.head, Stop::at_line_end, block.seam);
      if (guessed_right(block.inner.tally)) {
        accept(block.inner);
        carried_ = block.tail;
      } else {
        parse_next(text_of(k).substr(block.head.size()), Stop::anywhere, block.inner);
      }
    }
    if (ends) parse_next({}, Stop::at_file_end, last_);
    return !ends;
  }

  bool settle_round() {
    settled_.clear();
    bool more = true;
    try {
      for (std::size_t k = 0; more && k < count_; ++k) more = settle(k);
    } catch (const InvalidArgument&) {
      parser_.take(settled_);  // It may fail on what came earlier, as it would in a shorter round.
      throw;
    }
    parser_.take(settled_);
    return more;
  }

  Source& source_;
  std::optional<Source::Extent> extent_;
  Workers& workers_;
  const Parser& parser_;
  Tally tally_;
  std::string carried_;
  std::vector<Block> blocks_;
  std::vector<Part*> settled_;
  Part last_;
  std::size_t first_block_ = 0;
  std::size_t count_ = 0;
  std::mutex mutex_;
  std::size_t next_ = 0;
  bool has_ended_ = false;
};

}  // namespace

Tally parse_in_chunks(Source& source, Workers& workers, const Tally& tally, const Parser& parser) {
  return ChunkReader(source, workers, tally, parser).run();
}

}  // namespace isokern::io
