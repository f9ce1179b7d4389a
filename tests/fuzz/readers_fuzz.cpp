// A libFuzzer target for the reader that $READER names. Any input must be read, or refused with
// InvalidArgument.

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <isokern/core/error.hpp>

#include "io/lhe/event.hpp"
#include "io/lhe/header.hpp"
#include "io/npy/arrays.hpp"
#include "io/pixel/events.hpp"
#include "io/table/catalogue.hpp"
#include "io/table/readings.hpp"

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

void table(const std::string& path) {
  may_refuse([&] { read_catalogue(path, {}); });
  may_refuse([&] { read_catalogue(path, {AngleUnit::arcmin, "1", "2", "3", "4"}); });
  may_refuse([&] { read_readings(path, {}); });
  may_refuse([&] { read_geometry(path); });
  PixelEvents events(path, path, nullptr);
  while (events.next(10)) continue;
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
  if (reader == "table") return table(path);
  if (reader == "lhe") return les_houches(path);
  reader == "npy" ? read_npy(path) : read_mats(path);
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
