#pragma once

namespace isokern::bench {

/// Event files beside HepMC3's reader.
void add_file_benchmarks();

}  // namespace isokern::bench
