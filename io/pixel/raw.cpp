#include "io/pixel/raw.hpp"

#include <fmt/format.h>

#include <bitset>
#include <filesystem>

#include "io/error.hpp"

namespace isokern::io {
namespace {

/// An event without FEDs is four zero bytes. So many are a sector that was never written.
constexpr std::int64_t too_many_empty_events = 128;

}  // namespace

bool starts_as_raw(std::string_view start) {
  std::array<std::uint32_t, 5> words{};
  start.copy(reinterpret_cast<char*>(words.data()), sizeof(words));
  const auto [feds, fed, bytes, header_low, header_high] = words;
  return feds <= max_feds && fed < max_feds && bytes % 8 == 0 && header_high >> 28 == 0x5;
}

RawReader::RawReader(std::vector<std::string> paths) : paths_(std::move(paths)) {
  for (const std::string& path : paths_) {
    std::error_code no_size;
    const auto size = std::filesystem::file_size(path, no_size);
    // A misspelt name is refused before the files in front of it have taken their time.
    if (no_size == std::errc::no_such_file_or_directory && path != "-")
      throw InputError(path, no_size.message());
    if (!no_size) bytes_ += static_cast<std::int64_t>(size);
  }
}

bool RawReader::at_end() {
  if (input_ && !input_->at_end()) return false;
  if (files_.size() == paths_.size()) return true;
  if (input_) bytes_of_closed_files_ += input_->source().bytes_taken();
  BinaryInput& input = input_.emplace(Source(paths_[files_.size()]), "in the format of raw.bin");
  files_.push_back({input.path()});
  empty_events_in_a_row_ = 0;
  if (input.at_end()) input.refuse(0, "there is no event");
  return false;
}

double RawReader::done() const {
  const std::int64_t taken = bytes_of_closed_files_ + (input_ ? input_->source().bytes_taken() : 0);
  return bytes_ == 0 ? 0 : std::min(1.0, double(taken) / double(bytes_));
}

bool RawReader::read(pixel::RawTable& batch, std::int64_t words, std::int64_t events) {
  batch.event_offsets.assign(1, 0);
  batch.blocks.clear();
  batch.words.clear();
  words = std::clamp<std::int64_t>(words, 1, pixel::max_batch_size / 2);
  while (batch.size() < words && batch.events() < events && !at_end() && input_) {
    read_event(*input_, batch);
    ++events_;
    ++files_.back().rows;
  }
  return batch.events() > 0;
}

void RawReader::read_event(BinaryInput& input, pixel::RawTable& batch) {
  const std::int64_t start = input.offset();
  const std::string event = fmt::format("event {}", events_);
  const auto feds = input.take<std::uint32_t>(event);
  if (feds > max_feds)
    input.refuse(start, fmt::format("{} has {} FEDs, expected at most {}", event, feds, max_feds));
  empty_events_in_a_row_ = feds == 0 ? empty_events_in_a_row_ + 1 : 0;
  if (empty_events_in_a_row_ == too_many_empty_events)
    input.refuse(input.offset() - 4 * too_many_empty_events, "zeros stand in place of events");

  std::bitset<max_feds> seen;
  for (std::uint32_t k = 0; k < feds; ++k) {
    const std::int64_t at = input.offset();
    const auto [fed, bytes] = input.take<std::array<std::uint32_t, 2>>(event);
    if (fed >= max_feds)
      input.refuse(at, fmt::format("{} has FED {}, expected 0 to {}", event, fed, max_feds - 1));
    if (seen[fed]) input.refuse(at, fmt::format("{} has FED {} twice", event, fed));
    seen.set(fed);
    const std::uint32_t words = bytes / 4;
    const bool fits = batch.size() - batch.event_offsets.back() + words <= max_event_words;
    if (bytes % 8 != 0 || !fits) {
      input.refuse(at + 4, fmt::format("FED {} of {} has {} bytes, {}", fed, event, bytes,
                                       fits ? "which is no multiple of 8"
                                            : "past the limit of 256 MiB for an event"));
    }
    if (words == 0) continue;
    const auto begin = static_cast<std::uint32_t>(batch.size());
    input.append(batch.words, words, event);
    batch.blocks.push_back({fed, static_cast<std::uint32_t>(batch.events()), begin, begin + words});
  }
  batch.end_event();
}

}  // namespace isokern::io
