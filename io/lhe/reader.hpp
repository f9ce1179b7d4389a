#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/source.hpp"

namespace isokern::io::lhe {

inline constexpr std::string_view closing_tag = "</LesHouchesEvents>";

/// Throws InputError for the line that holds byte `offset` of the unpacked file. The file is read
/// again to find it, which spares the good case from counting lines.
[[noreturn]] void fail_at(const std::string& path, std::int64_t offset, const std::string& message);

/// An `<event>` block. The views last until the next is read.
struct Event {
  std::string_view path;
  std::int64_t offset = 0;  ///< Of `text` in the unpacked file.
  std::string_view before;  ///< What stands between the previous event and this one.
  std::string_view text;    ///< With its indentation and its line end.
  /// Where in `text` each `<wgt>`, `<weight>` and `<weights>` begins.
  std::vector<std::size_t> variation_tags;
};

/// For an event that no Reader gave.
std::vector<std::size_t> variation_tags_in(std::string_view text);

/// The first place from `begin` to below `end` in a plain file that follows a line ending in
/// `</event>`. It is between two events unless that line is in a comment, a header or a trailer.
std::optional<std::int64_t> find_event_boundary(Source& source, std::int64_t begin,
                                                std::int64_t end);

enum class Ending {
  closed,
  unclosed,  ///< The closing tag is missing after a whole event.
  cut        ///< Inside an event, or inside the gzip stream.
};

/// Cuts a Les Houches file, plain or gzip, into its prologue, its events and its epilogue.
/// Failures throw InputError.
class Reader {
 public:
  /// No piece may be longer; memory does not otherwise depend on the file.
  static constexpr std::size_t longest_piece = std::size_t{64} << 20;

  Reader(const std::string& path, bool allow_truncated) : Reader(Source(path), allow_truncated) {}
  /// A `begin` other than 0 is a place between two events of a plain file. It then starts there,
  /// and has no prologue.
  Reader(Source source, bool allow_truncated, std::int64_t begin = 0);

  /// All that precedes the first event, or else the closing tag; empty in a file of bare events.
  [[nodiscard]] const std::string& prologue() const { return prologue_; }

  /// Returns false when no whole event is left.
  bool next(Event& event);

  /// Once `next` has returned false: the text after the last event, always with a closing tag.
  [[nodiscard]] const std::string& epilogue() const { return epilogue_; }
  [[nodiscard]] Ending ending() const { return ending_; }

  [[nodiscard]] const Source& source() const { return source_; }

 private:
  [[nodiscard]] std::int64_t offset_of(std::string_view where) const;
  [[noreturn]] void fail(std::string_view where, const std::string& message) const;
  bool refill();
  void break_off_at(std::size_t hole);
  void read_prologue();
  void end_prologue_at(std::size_t at);
  bool scan(Event& event);
  bool scan_event(std::size_t open, Event& event);
  void read_epilogue();
  void end_unclosed();

  Source source_;
  bool allow_truncated_;
  std::vector<char> buffer_;
  std::string_view unread_;
  std::int64_t buffer_offset_ = 0;  ///< In the file.
  bool exhausted_ = false;
  bool broken_off_ = false;
  bool closing_seen_ = false;
  std::string prologue_;
  std::string epilogue_;
  Ending ending_ = Ending::closed;
};

}  // namespace isokern::io::lhe
