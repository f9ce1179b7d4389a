#include "opening.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <isokern/core/detail/hash.hpp>
#include <isokern/core/error.hpp>

#include "io/error.hpp"
#include "io/lhe/text.hpp"
#include "repeats.hpp"

namespace isokern::event_files {
namespace {

namespace lhe = io::lhe;

/// Texts folded into a seed, in the same way on every machine.
class ContentSeed {
 public:
  /// Returns the number of bytes that counted: all but carriage returns.
  std::size_t add(std::string_view text) {
    std::string bytes(text);
    if (text.find('\r') != lhe::none) std::erase(bytes, '\r');
    const std::size_t size = bytes.size();
    bytes.resize((size + 7) / 8 * 8);
    for (std::size_t at = 0; at < size; at += 8) {
      std::uint64_t word = 0;
      for (int k = 0; k < 8; ++k) word = (word << 8) | static_cast<unsigned char>(bytes[at + k]);
      state_ = detail::hashed(state_, word);
    }
    state_ = detail::hashed(state_, size);
    return size;
  }

  /// It has 53 bits, so that any reader of the summary's JSON holds it exactly.
  [[nodiscard]] std::uint64_t value() const { return state_ >> 11; }

 private:
  std::uint64_t state_ = 0;
};

void add_first_event(const lhe::Event& event, const lhe::EventHead& head, FirstEvents& first) {
  const std::string_view lines = lhe::particle_lines(event, head);
  const std::vector<lhe::Particle> particles = lhe::read_particles(lines, head);
  first.fingerprints.push_back(
      {fingerprint(lhe::read_last_pz(lines, head)), fingerprint(particles)});
  std::vector<std::int64_t> ids;
  for (const lhe::Particle& particle : particles) {
    if (particle.outgoing) ids.push_back(particle.id);
  }
  std::ranges::sort(ids);
  first.fewest_outgoing = std::min(first.fewest_outgoing, ids.size());
  first.most_outgoing = std::max(first.most_outgoing, ids.size());
  first.species.insert(ids.begin(), ids.end());
  first.final_states.insert(std::move(ids));
}

/// Gives the seed `length` bytes of events, and the input its first `count` that have a weight.
void read_opening(lhe::Reader& reader, std::size_t length, std::size_t count, Input& input,
                  ContentSeed& seed) {
  seed.add(reader.prologue());
  const std::vector<Fingerprint>& found = input.first_events.fingerprints;
  std::size_t read = 0;
  for (lhe::Event event; (read < length || found.size() < count) && reader.next(event);) {
    if (read < length || found.empty()) read += seed.add(event.text);
    if (found.size() == count) continue;
    const lhe::EventHead head = lhe::read_head(event);
    if (found.empty()) input.variation_ids = lhe::variation_ids(event);
    if (head.weight != 0) add_first_event(event, head, input.first_events);
  }
  if (read == 0) throw io::InputError(input.path, "there is no whole event");
}

bool is_empty(const std::string& path) {
  std::array<char, 64> start{};
  const std::size_t size = io::Source(path).read(start);
  return size < start.size() && lhe::is_blank({start.data(), size});
}

std::vector<std::string> paths_with_content(const Request& request) {
  std::vector<std::string> paths;
  for (const std::string& path : request.inputs) {
    if (std::error_code unknown; std::filesystem::is_other(path, unknown)) {
      throw io::InputError(path,
                           "a pipe or device cannot be read twice; save it as a file, or give the "
                           "program - for standard input");
    }
    if (!is_empty(path)) {
      paths.push_back(path);
    } else if (request.combine == Combine::add) {
      request.warn(path + " is empty, and counts as a channel of cross section 0");
    } else {
      throw io::InputError(path,
                           "the file is empty; leave it out, or give --combine add if the inputs "
                           "are channels, and it then counts 0");
    }
  }
  detail::require(!paths.empty(), "every input is empty; check the run that wrote them");
  return paths;
}

}  // namespace

Survey read_openings(const Request& request) {
  constexpr std::size_t seed_bytes = std::size_t{1} << 20;
  constexpr std::size_t first_events_in_all = std::size_t{1} << 18;
  const std::vector<std::string> paths = paths_with_content(request);
  const std::size_t first_events =
      paths.size() == 1 ? 1 : std::clamp<std::size_t>(first_events_in_all / paths.size(), 64, 512);
  Survey all;
  ContentSeed seed;
  for (const std::string& path : paths) {
    lhe::Reader reader(path, request.allow_truncated);
    Input& input = all.inputs.emplace_back();
    input.path = path;
    input.header = lhe::parse_header(path, reader.prologue());
    if (all.inputs.size() == 1) all.prologue = reader.prologue();
    read_opening(reader, request.seed ? 0 : seed_bytes / paths.size(), first_events, input, seed);
  }
  all.seed = request.seed.value_or(seed.value());
  return all;
}

}  // namespace isokern::event_files
