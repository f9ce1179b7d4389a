#pragma once

namespace isokern::bench {

/// Event files beside HepMC3's reader, and the example generator beside plain Fortran.
void add_file_benchmarks();

}  // namespace isokern::bench
