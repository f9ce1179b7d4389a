#include "opening.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <isokern/core/detail/floating_point.hpp>
#include <isokern/core/detail/hash.hpp>
#include <isokern/core/error.hpp>

#include "io/error.hpp"
#include "io/formats.hpp"
#include "io/lhe/text.hpp"
#include "io/lheh5/reader.hpp"
#include "merging.hpp"
#include "repeats.hpp"
#include "variations.hpp"

namespace isokern::event_files {
namespace {

namespace lhe = io::lhe;
namespace lheh5 = io::lheh5;

constexpr std::size_t all_seed_bytes = std::size_t{1} << 20;

/// Texts folded into a seed, in the same way on every machine.
class ContentSeed {
 public:
  void add(std::string bytes) {
    const std::size_t size = bytes.size();
    bytes.resize((size + 7) / 8 * 8);
    for (std::size_t at = 0; at < size; at += 8) {
      std::uint64_t word = 0;
      for (int k = 0; k < 8; ++k) word = (word << 8) | static_cast<unsigned char>(bytes[at + k]);
      state_ = detail::hashed(state_, word);
    }
    state_ = detail::hashed(state_, size);
  }

  /// It has 53 bits, so that any reader of the summary's JSON holds it exactly.
  [[nodiscard]] std::uint64_t value() const { return state_ >> 11; }

 private:
  std::uint64_t state_ = 0;
};

/// One input as its opening shows it.
struct Opening {
  Input input;
  std::string prologue;
  std::vector<std::string> seed_texts;
  bool has_events = false;
  std::set<std::string> losses;  ///< What LHEH5 cannot hold of its first event.
};

/// How much is read of each input.
struct Extent {
  std::size_t seed_bytes;
  std::size_t first_events;  ///< That have a weight.
};

std::size_t add_seed_text(std::string_view text, Opening& opening) {
  std::string& bytes = opening.seed_texts.emplace_back(text);
  std::erase(bytes, '\r');
  return bytes.size();
}

void add_first_event(std::span<const lhe::Particle> particles, double last_pz, FirstEvents& first) {
  first.fingerprints.push_back({fingerprint(last_pz), fingerprint(particles)});
  std::vector<std::int64_t> ids;
  for (const lhe::Particle& particle : particles) {
    if (particle.outgoing) ids.push_back(particle.id);
  }
  for (const lhe::Particle& particle :
       particles.first(std::min<std::size_t>(particles.size(), 2))) {
    if (!particle.outgoing)
      first.most_incoming = std::max(first.most_incoming, std::abs(particle.momentum[2]));
  }
  std::ranges::sort(ids);
  first.fewest_outgoing = std::min(first.fewest_outgoing, ids.size());
  first.most_outgoing = std::max(first.most_outgoing, ids.size());
  first.species.insert(ids.begin(), ids.end());
  first.final_states.insert(std::move(ids));
}

void set_prologue(std::string prologue, Opening& opening) {
  opening.prologue = std::move(prologue);
  opening.input.header = lhe::parse_header(opening.input.path, opening.prologue);
  add_seed_text(opening.prologue, opening);
}

void read_text(const Job& job, io::Source source, Extent extent, Opening& opening) {
  Input& input = opening.input;
  lhe::Reader reader(std::move(source), job.allow_truncated);
  set_prologue(reader.prologue(), opening);
  const std::vector<Fingerprint>& found = input.first_events.fingerprints;
  std::optional<VariationScan> variations;
  std::size_t read = 0;
  bool list_varies = false;
  const auto wants_more = [&] {
    return read < extent.seed_bytes || found.size() < extent.first_events || !variations ||
           variations->wants_more();
  };
  for (lhe::Event event; wants_more() && reader.next(event);) {
    opening.has_events = true;
    // A long run of events without a weight adds no more than its first mebibyte.
    if (read < extent.seed_bytes || (found.empty() && read < all_seed_bytes))
      read += add_seed_text(event.text, opening);
    const lhe::EventHead head = lhe::read_head(event);
    if (found.empty()) input.variation_ids = lhe::variation_ids(event);
    if (head.weight == 0) continue;
    if (!variations) {
      variations.emplace(input);
      input.columns = lheh5::VariationColumns(event);
      lheh5::add_losses(event, opening.losses);
    }
    if (variations->wants_more()) variations->add(event, head);
    list_varies = list_varies || lhe::list_length(event) != input.columns.list_length;
    if (found.size() == extent.first_events) continue;
    const std::string_view lines = lhe::particle_lines(event, head);
    add_first_event(lhe::read_particles(lines, head), lhe::read_last_pz(lines, head),
                    input.first_events);
  }
  if (!opening.has_events && reader.ending() == lhe::Ending::cut && !job.combine) {
    throw io::InputError(input.path, "there is no whole event");
  }
  input.meanings = (variations ? *variations : VariationScan(input)).meanings();
  // Only a list of factors may vary in length, and then it makes no columns.
  if (list_varies && input.meanings.back() == Meaning::factors) {
    input.columns.list_length = 0;
    opening.losses.insert("<weights>");
  }
}

void read_tables(Extent extent, Opening& opening) {
  Input& input = opening.input;
  if (input.packed)
    throw io::InputError(input.path, "LHEH5 is not read through gzip; unpack it with `gzip -d`");
  if (input.path == "/dev/stdin")
    throw io::InputError(input.path, "LHEH5 is not read from standard input; name its file");
  lheh5::Reader reader(input.path);
  const lheh5::Contents& contents = input.tables.emplace(reader.contents());
  set_prologue(reader.prologue(), opening);
  opening.has_events = contents.events > 0;
  input.variation_ids = input.columns.named = contents.variations;
  std::ranges::sort(input.variation_ids);
  input.meanings.assign(input.variation_ids.size(), Meaning::weights);
  input.meanings.push_back(Meaning::unclear);

  const std::vector<Fingerprint>& found = input.first_events.fingerprints;
  lheh5::Event event;
  std::size_t read = 0;
  for (std::int64_t row = 0;
       row < contents.events && (read < extent.seed_bytes || found.size() < extent.first_events);
       ++row) {
    reader.read_row(row, event);
    if (event.weight() == 0) continue;
    reader.read_particles(row, event);
    if (read < extent.seed_bytes || found.empty()) {
      std::string text;
      lheh5::append_text(event, input.process_of(event), contents.variations, text);
      read += add_seed_text(text, opening);
    }
    if (found.size() == extent.first_events) continue;
    const std::vector<lhe::Particle> particles = lheh5::particles_of(event);
    add_first_event(particles, particles.empty() ? 0 : particles.back().momentum[2],
                    input.first_events);
  }
}

/// A file, with as many of its first bytes, unpacked, as tell what it holds.
class PeekedFile {
 public:
  explicit PeekedFile(const std::string& path) : path_(path), start_(telling_bytes, '\0') {
    start_.resize(io::Source(path).read(start_));
  }

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] bool is_empty() const {
    return start_.size() < telling_bytes && lhe::is_blank(start_);
  }
  [[nodiscard]] bool holds_tables() const {
    return io::recognise(path_, start_) == io::Format::hdf5;
  }

 private:
  static constexpr std::size_t telling_bytes = 64;

  std::string path_;
  std::string start_;
};

std::string read_banner(const std::string& path) {
  detail::require(
      path != "-" && (std::filesystem::is_regular_file(path) || !std::filesystem::exists(path)),
      "--banner is ", path, ", expected a file");
  std::string prologue = PeekedFile(path).holds_tables() ? lheh5::Reader(path).prologue()
                                                         : lhe::Reader(path, true).prologue();
  if (!lhe::parse_header(path, prologue).has_init ||
      lhe::find_outside_header(prologue, "/init") == lhe::none) {
    throw io::InputError(
        path,
        "a banner needs the beams in <init>, after any </header>; for protons of 6500 GeV, "
        "add the three lines `<init>`, `2212 2212 6500 6500 0 0 0 0 -4 0` and `</init>`");
  }
  if (!prologue.ends_with('\n')) prologue += '\n';
  return prologue;
}

Opening read_opening(const Job& job, const PeekedFile& file, Extent extent) {
  const detail::DefaultFloatingPoint mode;
  const std::string& path = file.path();
  Opening opening;
  io::Source source(path);
  opening.input.path = path;
  opening.input.size = static_cast<std::int64_t>(std::filesystem::file_size(path));
  opening.input.packed = source.packed();
  file.holds_tables() ? read_tables(extent, opening)
                      : read_text(job, std::move(source), extent, opening);
  return opening;
}

/// Throws InputError unless a file without events may be left out.
void require_dispensable(const Job& job, const std::string& path, const char* fault) {
  if (job.combine) return;
  throw io::InputError(
      path, fmt::format("{}; leave it out, or give --combine add if the inputs are channels, and "
                        "it then counts 0, or --combine average if they are runs of one process",
                        fault));
}

std::vector<PeekedFile> files_with_content(const Job& job, std::vector<std::string>& empty) {
  std::vector<PeekedFile> files;
  for (const std::string& path : job.inputs) {
    if (std::error_code unknown; std::filesystem::is_other(path, unknown)) {
      throw io::InputError(path,
                           "a pipe or device cannot be read twice; save it as a file, or give the "
                           "program - for standard input");
    }
    if (PeekedFile file(path); file.is_empty()) {
      require_dispensable(job, path, "the file is empty");
      empty.push_back(path);
    } else {
      files.push_back(std::move(file));
    }
  }
  return files;
}

void leave_out(const Job& job, const Input& input, std::vector<std::string>& empty) {
  require_dispensable(job, input.path, input.tables ? "it has no events" : "there is no <event>");
  if (job.combine == Combine::add && input.header.states_cross_section()) {
    throw io::InputError(
        input.path,
        fmt::format("it states a cross section of {:.6g} pb, but has no event to stand for that; "
                    "run it again, or leave it out",
                    input.header.cross_section()));
  }
  empty.push_back(input.path);
}

void warn_of_empty(const Job& job, std::span<const std::string> empty) {
  constexpr std::size_t most_named = 3;
  if (empty.empty()) return;
  const std::string more =
      empty.size() > most_named ? fmt::format(" and {} more", empty.size() - most_named) : "";
  job.warn(fmt::format(
      "empty, and {}: {}{}",
      job.combine == Combine::add ? "counted as a channel of cross section 0" : "left out",
      fmt::join(empty.first(std::min(empty.size(), most_named)), ", "), more));
}

}  // namespace

Survey read_openings(const Job& job) {
  constexpr std::size_t first_events_in_all = std::size_t{1} << 18;
  Survey all;
  all.has_banner = job.banner.has_value();
  if (job.banner) all.prologue = read_banner(*job.banner);
  std::vector<std::string> empty;
  const std::vector<PeekedFile> files = files_with_content(job, empty);
  const std::size_t count = std::max<std::size_t>(files.size(), 1);
  const Extent extent{
      job.seed ? 0 : all_seed_bytes / count,
      count == 1 ? 1 : std::clamp<std::size_t>(first_events_in_all / count, 64, 512)};
  ContentSeed seed;
  std::set<std::string> losses;
  for (std::span<const PeekedFile> left = files; !left.empty();) {
    std::vector<Opening> round(std::min(job.round(), left.size()));
    job.workers->for_each(round.size(),
                          [&](std::size_t k) { round[k] = read_opening(job, left[k], extent); });
    left = left.subspan(round.size());
    job.progress(0);
    for (Opening& opening : round) {
      if (!opening.has_events) {
        leave_out(job, opening.input, empty);
        continue;
      }
      for (const std::string& text : opening.seed_texts) seed.add(text);
      losses.merge(opening.losses);
      if (all.inputs.empty() && !job.banner) all.prologue = std::move(opening.prologue);
      all.inputs.push_back(std::move(opening.input));
    }
  }
  detail::require(!all.inputs.empty(), "every input is empty; check the run that wrote them");
  warn_of_empty(job, empty);
  if (job.writes_tables && !losses.empty()) {
    job.warn(fmt::format("LHEH5 has no place for these parts of the events, which are left out: {}",
                         fmt::join(losses, ", ")));
  }
  all.content = seed.value();
  all.seed = job.seed.value_or(all.content);
  all.header =
      job.banner ? lhe::parse_header(*job.banner, all.prologue) : all.inputs.front().header;
  if (job.banner) adopt_banner(job, *job.banner, all.header, all.inputs);
  separate_multiplicities(job, all.inputs);
  align_weight_ids(all.inputs);
  return all;
}

}  // namespace isokern::event_files
