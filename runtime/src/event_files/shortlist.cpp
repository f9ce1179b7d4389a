#include "shortlist.hpp"

#include <algorithm>
#include <cmath>
#include <isokern/unweight/options.hpp>

#include "io/lhe/text.hpp"

namespace isokern::event_files {
namespace {

constexpr std::size_t largest_store = std::size_t{256} << 20;

/// Precedes the bytes of `before` and `text` in the store.
struct Entry {
  std::int64_t index;
  std::int64_t offset;
  std::size_t before;
  std::size_t text;
};

}  // namespace

ShortlistWriter::ShortlistWriter(const Request& request, std::uint64_t seed, std::int64_t file_size,
                                 io::Spool<char>& store)
    : request_(request),
      seed_(seed),
      store_(store),
      begin_(store.size()),
      limit_(std::min<std::size_t>(begin_ + file_size, largest_store)),
      complete_(request.max_overweight.value_or(0) == 0) {}

/// The threshold of all inputs is at least that of this one's events so far.
bool ShortlistWriter::may_be_kept(std::int64_t index, double weight) {
  constexpr double rescaling_slack = 1 + 1e-9;
  const double key = std::abs(weight) / unweight::draw(seed_, index);
  if (!request_.events) {
    bound_ = std::max(bound_, std::abs(weight));
  } else if (key > bound_) {
    largest_keys_.push(key);
    if (std::ssize(largest_keys_) > *request_.events) {
      bound_ = largest_keys_.top();
      largest_keys_.pop();
    }
  }
  return key * rescaling_slack > bound_;
}

void ShortlistWriter::offer(std::int64_t index, double weight, const io::lhe::Event& event) {
  if (!complete_) return;
  const std::string_view text = may_be_kept(index, weight) ? event.text : "";
  if (text.empty() && io::lhe::is_blank(event.before)) return;
  const Entry entry{index, event.offset, event.before.size(), text.size()};
  complete_ = store_.size() + sizeof(entry) + entry.before + entry.text <= limit_;
  if (!complete_) return;
  store_.append({reinterpret_cast<const char*>(&entry), sizeof(entry)});
  store_.append(event.before);
  store_.append(text);
}

std::optional<Shortlist> ShortlistWriter::finish() const {
  return complete_ ? std::optional(Shortlist{begin_, store_.size()}) : std::nullopt;
}

void replay(const io::Spool<char>& store, const Shortlist& list, const std::string& path,
            const std::function<void(std::int64_t, const io::lhe::Event&)>& visit) {
  std::string bytes;
  for (std::size_t place = list.begin; place < list.end; place += sizeof(Entry) + bytes.size()) {
    Entry entry{};
    store.read(place, {reinterpret_cast<char*>(&entry), sizeof(entry)});
    bytes.resize(entry.before + entry.text);
    store.read(place + sizeof(entry), bytes);
    const std::string_view both = bytes;
    const std::string_view text = both.substr(entry.before);
    visit(entry.index, {path, entry.offset, both.substr(0, entry.before), text,
                        io::lhe::variation_tags_in(text)});
  }
}

}  // namespace isokern::event_files
