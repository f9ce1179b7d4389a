#pragma once

namespace isokern::bench {

/// The rows that start from raw words.
void register_track_benchmarks();

}  // namespace isokern::bench
