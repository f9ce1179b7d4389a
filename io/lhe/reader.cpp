#include "io/lhe/reader.hpp"

#include <algorithm>
#include <cstring>
#include <utility>

#include "io/error.hpp"
#include "io/lhe/text.hpp"

namespace isokern::io::lhe {
namespace {

/// Small enough that the text is still in the cache when it is scanned.
constexpr std::size_t usual_buffer = buffer_bytes(1U << 18);

constexpr const char* second_file =
    "a second Les Houches file begins here; name the parts as separate inputs";

/// Where the line of `at` starts, if only indentation precedes it there; else `at`.
std::size_t with_indentation(std::string_view text, std::size_t at) {
  const std::size_t start = text.substr(0, at).find_last_not_of(" \t") + 1;
  return start == 0 || text[start - 1] == '\n' ? start : at;
}

bool is_variation_tag(std::string_view text, std::size_t at) {
  return is_tag(text, at, "wgt") || is_tag(text, at, "weights") || is_tag(text, at, "weight");
}

}  // namespace

std::vector<std::size_t> variation_tags_in(std::string_view text) {
  std::vector<std::size_t> tags;
  for (std::size_t at = 0; (at = next_tag(text, at)) != none; ++at) {
    if (is_variation_tag(text, at)) tags.push_back(at);
  }
  return tags;
}

void fail_at(const std::string& path, std::int64_t offset, const std::string& message) {
  Source source(path);
  std::vector<char> buffer(usual_buffer);
  std::int64_t line = 1;
  for (std::size_t count = 1; offset > 0 && count > 0; offset -= static_cast<std::int64_t>(count)) {
    count = source.read(std::span(buffer).first(std::min<std::size_t>(offset, buffer.size())));
    line += std::count(buffer.data(), buffer.data() + count, '\n');
  }
  throw InputError(path, line, message);
}

std::optional<std::int64_t> find_event_boundary(Source& source, std::int64_t begin,
                                                std::int64_t end) {
  constexpr std::string_view tag = "</event>";
  constexpr std::int64_t with_line_end = tag.size() + 2;
  constexpr std::int64_t step = 1 << 12;
  std::string text;
  for (; begin < end; begin += step) {
    const std::int64_t first = std::max<std::int64_t>(begin - with_line_end, 0);
    text.resize(std::min(begin + step, end) - 1 - first);
    source.seek(first);
    text.resize(source.read(text));
    for (std::size_t at = 0; (at = text.find(tag, at)) != none;) {
      at += tag.size();
      if (text[at] == '\r') ++at;
      const auto after = first + static_cast<std::int64_t>(at) + 1;
      if (text[at] == '\n' && after >= begin) return after;
    }
  }
  return std::nullopt;
}

Reader::Reader(Source source, bool allow_truncated, std::int64_t begin)
    : source_(std::move(source)),
      allow_truncated_(allow_truncated),
      buffer_(usual_buffer),
      unread_(buffer_.data(), buffer_.data()),
      buffer_offset_(begin) {
  begin == 0 ? read_prologue() : source_.seek(begin);
}

std::int64_t Reader::offset_of(std::string_view where) const {
  return buffer_offset_ + (where.data() - buffer_.data());
}

void Reader::fail(std::string_view where, const std::string& message) const {
  fail_at(source_.path(), offset_of(where), message);
}

/// Moves the unread text to the front and reads more. Returns false if that was tried before and
/// the file had ended.
bool Reader::refill() {
  if (exhausted_) return false;
  const std::size_t kept = unread_.size();
  if (kept >= longest_piece) {
    fail(unread_, "no event begins or ends in the next 64 MiB; is this a Les Houches file?");
  }
  buffer_offset_ += unread_.data() - buffer_.data();
  std::memmove(buffer_.data(), unread_.data(), kept);
  if (2 * kept > buffer_.size()) buffer_.resize(std::min(2 * buffer_.size(), longest_piece));
  std::size_t count = 0;
  try {
    count = source_.read(std::span(buffer_).subspan(kept));
  } catch (const TruncatedInput&) {
    broken_off_ = true;
  }
  unread_ = {buffer_.data(), kept + count};
  exhausted_ = count == 0;
  if (broken_off_ && !allow_truncated_) {
    fail(unread_.substr(kept),
         "the gzip stream is cut off; copy the file again, or keep its whole events with "
         "--allow-truncated");
  }
  return true;
}

/// A crash can leave a stretch of NUL bytes where text should be.
void Reader::break_off_at(std::size_t hole) {
  if (!allow_truncated_) {
    fail(unread_.substr(hole),
         "NUL bytes stand here in place of text; keep the whole events before them with "
         "--allow-truncated");
  }
  unread_ = unread_.substr(0, hole);
  broken_off_ = exhausted_ = true;
}

void Reader::read_prologue() {
  refill();
  drop_byte_order_mark(unread_);
  if (unread_.substr(0, 16).find('\0') != none) {
    throw InputError(source_.path(), "this is not UTF-8 or ASCII text, plain or gzip; convert it");
  }
  do {
    for (std::size_t at = 0; (at = next_tag_outside_header(unread_, at)) != none; ++at) {
      if (is_tag(unread_, at, "event") || is_tag(unread_, at, "eventgroup") ||
          is_tag(unread_, at, "/LesHouchesEvents")) {
        return end_prologue_at(with_indentation(unread_, at));
      }
    }
  } while (refill());
  if (unread_.find("<event") != none) {
    throw InputError(source_.path(), "every <event> lies in a header or comment; close that");
  }
  if (unread_.find("<init") == none && unread_.find("<LesHouchesEvents") == none) {
    throw InputError(source_.path(), "there is no <event>; is this a Les Houches file?");
  }
  end_prologue_at(unread_.size());
}

void Reader::end_prologue_at(std::size_t at) {
  prologue_ = unread_.substr(0, at);
  unread_.remove_prefix(at);
}

bool Reader::next(Event& event) {
  do {
    if (scan(event)) return true;
  } while (!closing_seen_ && refill());
  if (closing_seen_) {
    read_epilogue();
  } else {
    end_unclosed();
  }
  return false;
}

/// Takes the next event if all of it is in the buffer.
bool Reader::scan(Event& event) {
  for (std::size_t at = 0; (at = next_tag(unread_, at)) != none; ++at) {
    if (is_tag(unread_, at, "event")) return scan_event(at, event);
    if (is_tag(unread_, at, "/LesHouchesEvents")) {
      closing_seen_ = true;
      return false;
    }
    const std::string_view here = unread_.substr(at);
    if (is_tag(unread_, at, "eventgroup")) {
      fail(here, "<eventgroup> is not supported: correlated events cannot be unweighted singly");
    }
    if (is_tag(unread_, at, "/event")) fail(here, "</event> closes no event; restore its <event>");
    if (is_tag(unread_, at, "LesHouchesEvents") || is_tag(unread_, at, "init")) {
      fail(here, second_file);
    }
  }
  return false;
}

bool Reader::scan_event(std::size_t open, Event& event) {
  const std::size_t start = with_indentation(unread_, open);
  event.variation_tags.clear();
  std::size_t at = open;
  const std::string_view text = unread_;
  // Most of the time goes here, so a tag's first letter decides what it is compared with.
  while ((at = next_tag(text, at + 1)) != none) {
    const char initial = at + 1 < text.size() ? text[at + 1] : '\0';
    if (initial == '/') {
      if (is_tag(text, at, "/event")) break;
    } else if (initial == 'w') {
      if (is_variation_tag(text, at)) event.variation_tags.push_back(at - start);
    } else if (initial == 'e' && is_tag(text, at, "event")) {
      fail(text.substr(open), "this event has no </event> before the next begins; remove it");
    }
  }
  const std::size_t close = at == none ? none : unread_.find('>', at);
  if (close == none) return false;
  const std::size_t after = unread_.find_first_not_of(" \t\r", close + 1);
  if (after == none && !exhausted_) return false;
  const std::size_t end = after != none && unread_[after] == '\n' ? after + 1 : close + 1;
  if (const std::size_t hole = unread_.substr(0, end).find('\0'); hole != none) {
    break_off_at(hole);
    return false;
  }
  event.before = unread_.substr(0, start);
  event.text = unread_.substr(start, end - start);
  event.path = source_.path();
  event.offset = offset_of(event.text);
  unread_.remove_prefix(end);
  return true;
}

void Reader::read_epilogue() {
  do {
    for (std::size_t at = 0; (at = next_tag(unread_, at)) != none; ++at) {
      if (is_tag(unread_, at, "LesHouchesEvents") || is_tag(unread_, at, "event")) {
        fail(unread_.substr(at), second_file);
      }
    }
  } while (refill());
  epilogue_ = unread_;
}

void Reader::end_unclosed() {
  // This also finds an event that is cut inside its first tag, or hidden by an unclosed comment.
  const std::size_t open =
      unread_.find("<e", std::min(next_tag(unread_, 0), unread_.rfind("-->") + 1));
  if (open != none && !allow_truncated_) {
    fail(unread_.substr(open),
         "the file is cut off inside this event; keep the whole ones with --allow-truncated");
  }
  ending_ = open != none || broken_off_ ? Ending::cut : Ending::unclosed;
  if (ending_ == Ending::unclosed) epilogue_ = unread_.substr(0, unread_.rfind('\n') + 1);
  epilogue_.append(closing_tag).append("\n");
}

}  // namespace isokern::io::lhe
