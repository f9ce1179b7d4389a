#include "unweight/files_bench.hpp"

#include <unistd.h>

#include <cstdio>
#include <isokern/runtime/event_files.hpp>
#include <memory>

#include "io/lhe/event.hpp"
#include "io/output.hpp"
#include "support/harness.hpp"
#include "validation/generators/unweight.hpp"
#include "validation/reference/hepmc3.hpp"
#include "validation/reference/unweight.hpp"

namespace isokern::bench {
namespace {

namespace fs = std::filesystem;
using benchmark::State;

/// 40,000 events laid out as MadGraph's, in a temporary file. About 1% are kept.
struct EventFile {
  std::vector<double> weights = generators::event_weights(40'000, {.sigma = 1.2}, 1);
  std::string path;
  std::size_t bytes = 0;  ///< Unpacked.

  explicit EventFile(const std::string& ending)
      : path(fs::temp_directory_path() / ("isokern-bench-" + std::to_string(getpid()) + ending)) {
    const std::string text = generators::les_houches_text(weights);
    bytes = text.size();
    io::Output output(path);
    output.write(text);
    output.commit();
  }
  EventFile(const EventFile&) = delete;
  EventFile& operator=(const EventFile&) = delete;
  ~EventFile() { std::remove(path.c_str()); }
};

void read_weights(State& state, const EventFile& file) {
  std::vector<double> weights;
  for ([[maybe_unused]] auto _ : state) {
    weights.clear();
    io::lhe::Reader reader(file.path, false);
    for (io::lhe::Event event; reader.next(event);) {
      weights.push_back(io::lhe::read_head(event).weight);
    }
  }
  check(state, weights == file.weights);
}

void read_by_hepmc3(State& state, const EventFile& file) {
  reference::HepMC3File read;
  for ([[maybe_unused]] auto _ : state) read = reference::read_with_hepmc3(file.path);
  check(state, read.weights == file.weights);
}

/// All that `isokern unweight` does, on one thread.
void unweight_file(State& state, const EventFile& file) {
  const std::string path = file.path + ".out";
  event_files::Request request;
  request.inputs = {file.path};
  request.threads = 1;
  event_files::Report report;
  for ([[maybe_unused]] auto _ : state) report = event_files::unweight_files(request, path);
  const auto written = std::ssize(reference::read_with_hepmc3(path).weights);
  std::remove(path.c_str());
  const double largest = reference::largest_magnitude(file.weights);
  check(state,
        written == std::ssize(reference::unweight_at(file.weights, report.seed, largest).index));
  state.counters["kept"] = static_cast<double>(written) / static_cast<double>(report.events_read);
}

void add_file_jobs(const std::string& format, const std::string& ending) {
  // Made by the first job that runs.
  const auto file = std::make_shared<std::unique_ptr<EventFile>>();
  const auto add_job = [&](const std::string& name, void (*job)(State&, const EventFile&)) {
    add("unweight/" + format + "/" + name + "/Serial", [=](State& state) {
      if (!*file) *file = std::make_unique<EventFile>(ending);
      job(state, **file);
      state.SetBytesProcessed(state.iterations() * (*file)->bytes);
    })->Unit(benchmark::kMillisecond);
  };
  add_job("isokern", unweight_file);
  add_job("isokern_reader", read_weights);
  add_job("hepmc3_reader", read_by_hepmc3);
}

}  // namespace

void add_file_benchmarks() {
  add_file_jobs("plain_file", ".lhe");
  add_file_jobs("gzip_file", ".lhe.gz");
}

}  // namespace isokern::bench
