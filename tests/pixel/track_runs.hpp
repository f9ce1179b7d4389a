#pragma once

// What the tests of the track stages share.

#include <gmock/gmock.h>

#include <algorithm>
#include <functional>

#include "support/knobs.hpp"
#include "validation/cases/pixel_audit.hpp"
#include "validation/cases/tracks.hpp"

namespace isokern::test {

using PixelJob = std::function<runtime::PixelResults(const runtime::PixelChain&)>;

inline runtime::PixelResults on_serial(const runtime::PixelSetup& setup, const PixelJob& job) {
  return job(*runtime::pixel_chain(runtime::Backend{runtime::Space::serial}, setup));
}

/// The one result that all backends give, with either schedule, and by teams with tiny scratch.
inline runtime::PixelResults everywhere(const runtime::PixelSetup& setup, const PixelJob& job) {
  const runtime::PixelResults first = on_serial(setup, job);
  for (const runtime::Backend tuned : runtime::backends()) {
    for (const auto& [backend, knobs] :
         {std::pair{tuned, detail::TestKnobs{}}, {tuned.plain(), {}}, {tuned.plain(), {2, 1024}}}) {
      const Knobs turned(knobs);
      EXPECT_TRUE(job(*runtime::pixel_chain(backend, setup)) == first)
          << runtime::name(backend) << ", scratch " << knobs.scratch_bytes;
    }
  }
  return first;
}

/// `events` must outlive the job.
inline PixelJob job_of(const generators::HelixEvents& events) {
  return [&](const runtime::PixelChain& chain) { return cases::run_hits(chain, events); };
}

/// The results on every backend, which must be those of the references.
inline runtime::PixelResults audited(const runtime::PixelSetup& setup,
                                     const generators::HelixEvents& events) {
  const runtime::PixelResults results = everywhere(setup, job_of(events));
  EXPECT_EQ(cases::audit_from_hits(setup, results), "");
  return results;
}

inline runtime::PixelResults audited(const runtime::PixelSetup& setup,
                                     const pixel::DigiTable& digis) {
  const runtime::PixelResults results = everywhere(
      setup, [&](const runtime::PixelChain& chain) { return chain.run(digis, nullptr); });
  EXPECT_EQ(cases::audit(setup, digis, nullptr, results), "");
  return results;
}

/// Each hit of a track, as its row in the table that it came from.
inline std::vector<std::uint32_t> rows_of(const runtime::PixelResults& results, std::size_t track) {
  std::vector<std::uint32_t> rows(results.tracks.length[track]);
  for (std::size_t k = 0; k < rows.size(); ++k) {
    rows[k] = results.hits.cluster[results.tracks.hits[track * results.tracks.width + k]];
  }
  return rows;
}

inline std::int64_t count(const runtime::PixelResults& results, pixel::Fate fate) {
  return std::ranges::count(results.tracks.fate, fate);
}

inline generators::HelixHit hit_at(int layer, float x, float y, float z, std::uint32_t module = 0) {
  return {static_cast<std::uint16_t>(layer), module, x, y, z, 0, -1};
}

inline generators::HelixEvents batch_of(
    const std::vector<std::vector<generators::HelixHit>>& events) {
  generators::HelixEvents batch;
  for (const auto& hits : events) {
    batch.hits.insert(batch.hits.end(), hits.begin(), hits.end());
    batch.event_offsets.push_back(std::ssize(batch.hits));
  }
  return batch;
}

/// For so many cylinders, with tracks that start in the first.
inline runtime::PixelSetup cylinder_setup(int layers) {
  runtime::PixelSetup setup =
      cases::setup_for(generators::HelixGun{.surfaces = generators::cylinders(layers)});
  cases::track_options(setup).ntuplets.start_layers = {0};
  return setup;
}

}  // namespace isokern::test
