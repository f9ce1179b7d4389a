#pragma once

namespace isokern::bench {

/// The example generator beside plain Fortran, if it has been built.
void add_generator_benchmarks();

}  // namespace isokern::bench
