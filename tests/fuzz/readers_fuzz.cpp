// A libFuzzer target for the reader that $READER names. Any input must be read, or refused with
// InvalidArgument.

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <isokern/core/error.hpp>

#include "io/catalogue/catalogue.hpp"
#include "io/formats.hpp"
#include "io/lhe/event.hpp"
#include "io/lhe/header.hpp"
#include "io/npy/arrays.hpp"
#include "io/pixel/conditions.hpp"
#include "io/pixel/events.hpp"
#include "io/pixel/hit_events.hpp"
#include "io/pixel/particles.hpp"
#include "io/pixel/raw.hpp"
#include "io/readings/parameters.hpp"
#include "io/readings/queries.hpp"

namespace isokern::io {
namespace {

template <class Read>
void may_refuse(const Read& read) {
  try {
    read();
  } catch (const InvalidArgument&) {
    return;
  }
}

void pixels(const std::string& path) {
  const PixelFiles::Beside beside{path, path, path};
  PixelEvents events({{path}, {path}, {{path, beside}}}, nullptr);
  PixelBatch batch;
  while (events.done() < 1) events.load(events.next(10), true, batch);
}

void hits(const std::string& path) {
  HitEvents events({{path}}, nullptr);
  static_cast<void>(events.layer_extents());
  PixelBatch batch;
  while (events.done() < 1) events.load(events.next(10), true, batch);
}

/// The blocks must be as `pixel::unpack` trusts them to be.
void raw_events(const std::string& path) {
  RawReader reader({path});
  for (pixel::RawTable batch; reader.read(batch, 100);) {
    std::uint32_t end = 0;
    for (const pixel::FedBlock& block : batch.blocks) {
      if (block.begin != end || block.end <= end || block.end % 2 != 0 ||
          block.event >= batch.events() || block.begin < batch.event_offsets[block.event] ||
          block.end > batch.event_offsets[block.event + 1]) {
        std::abort();
      }
      end = block.end;
    }
    if (end != batch.size()) std::abort();
  }
}

/// Two of the binary files are mostly empty, and too long for a fuzzer. So the input is also cut
/// into pieces, which are laid where those files have their content.
std::string spread(std::string_view input, std::size_t size,
                   std::initializer_list<std::pair<std::size_t, std::size_t>> places) {
  std::string bytes(size, 0);
  for (const auto& [offset, length] : places)
    input.remove_prefix(input.copy(bytes.data() + offset, length));
  return bytes.append(input);
}

void conditions(const std::string& path) {
  Geometry geometry;
  geometry.ids = {0, 1};
  geometry.modules.resize(2);
  geometry.layers = 1;
  const std::string input(Source(path).peek(1 << 16));
  const auto as_file = [&](const std::string& bytes) {
    return OpenFile(path, Source(path, bytes));
  };
  // A cabling takes long, so only an input that just fills its pieces becomes one.
  const std::string cabling = input.size() != 58 ? ""
                                                 : spread(input, 1440132,
                                                          {{4, 8},
                                                           {230404, 8},
                                                           {460804, 8},
                                                           {691204, 8},
                                                           {921604, 8},
                                                           {1152004, 8},
                                                           {1382401, 2},
                                                           {1440000, 4},
                                                           {1440128, 4}});
  for (const Geometry* each : std::array<const Geometry*, 2>{&geometry, nullptr}) {
    may_refuse([&] { read_cabling(path, each); });
    may_refuse([&] { read_cabling(as_file(cabling), each); });
    may_refuse([&] { read_gains(path, each); });
    may_refuse([&] { read_gains(as_file(spread(input, 24052, {{8, 24}, {24008, 44}})), each); });
  }
  may_refuse([&] { read_hit_errors(path, geometry); });
  may_refuse([&] { read_geometry(path); });
  may_refuse([&] { read_beam_spot(path); });
  may_refuse([&] { ParticleFiles(std::array{InputFile(path)}, {}); });
  may_refuse([&] { HitEvents({{path}}, &geometry); });
  hits(path);
}

void readings(const InputFile& file) {
  const Readings found = read_readings({&file, 1}, {});
  read_queries(file, {}, found);
}

void table(const std::string& path) {
  TableOptions stated{.separator = ';',
                      .decimal = ',',
                      .header = HeaderRow::first,
                      .skip_missing = true,
                      .date_format = "%d/%m/%y %H:%M",
                      .encoding = "CP1252"};
  stated.missing.add("-1");
  may_refuse([&] { read_catalogue(path, {}); });
  may_refuse([&] { read_catalogue({path, stated}, {AngleUnit::arcmin, "1", "2", "3", "4"}); });
  CatalogueChoices in_space;
  in_space.coordinates = Coordinates::xyz;
  in_space.is_in_box = true;
  may_refuse([&] { read_catalogue(path, in_space); });
  CatalogueChoices by_cz{{}, "1", "2", "4*4", "5", Coordinates::cz, {"3"}};
  by_cz.selections = {{"5", 0}};
  may_refuse([&] { read_catalogue(path, by_cz); });
  may_refuse([&] { readings(path); });
  may_refuse([&] { readings({path, stated}); });
  may_refuse([&] {
    read_parameters(path, [](const auto&) { return std::vector<std::string>{"length", "noise"}; });
  });
  may_refuse([&] { read_geometry(path); });
  pixels(path);
}

void arrays(const std::string& path) {
  may_refuse([&] { read_array(path); });
  may_refuse([&] { read_catalogue(path, {{}, "1", "2", "", "3"}); });
}

void les_houches(const std::string& path) {
  lhe::Reader reader(path, true);
  lhe::Description description;
  description.processes = lhe::parse_header(path, reader.prologue()).processes;
  description.processes.push_back({});
  std::string text = lhe::restate(reader.prologue(), description).prologue;
  for (lhe::Event event; reader.next(event);) {
    const lhe::EventHead head = lhe::read_head(event);
    lhe::variation_ids(event);
    if (!lhe::VariationLayout(event).fits(event)) std::abort();
    lhe::variations(event);
    lhe::append_reweighted(event, head, 2.5, {}, text);
    lhe::list_length(event);
    lhe::read_particles(lhe::particle_lines(event, head), head);
    lhe::read_last_pz(lhe::particle_lines(event, head), head);
  }
}

void read(const std::string& reader, const std::string& path) {
  // Other libraries read these.
  const Format format = recognise(path, Source(path).peek(signature_bytes));
  if (format == Format::fits || format == Format::hdf5) return;
  if (reader == "table") return table(path);
  if (reader == "raw") return raw_events(path);
  if (reader == "conditions") return conditions(path);
  if (reader == "lhe") return les_houches(path);
  reader == "npy" ? arrays(path) : static_cast<void>(read_array(path));
}

}  // namespace
}  // namespace isokern::io

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const char* const reader = std::getenv("READER");
  static const int file = memfd_create("input", 0);
  if (reader == nullptr || ftruncate(file, 0) != 0 || pwrite(file, data, size, 0) < 0) std::abort();
  using namespace isokern::io;
  may_refuse([] { read(reader, "/proc/self/fd/" + std::to_string(file)); });
  return 0;
}
