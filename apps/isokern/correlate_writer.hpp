#pragma once

#include <isokern/runtime/sky.hpp>
#include <span>
#include <vector>

#include "correlate_inputs.hpp"
#include "io/output.hpp"

namespace isokern::cli {

/// A row a bin. `omega` and `errors` may be empty; only a `cross`-correlation shows RD.
void write_correlation(io::Output& output, const sky::Bins& bins,
                       const runtime::Correlation& totals, bool cross,
                       std::span<const double> omega, std::span<const double> errors);

void write_covariance(io::Output& output, std::size_t bins, std::span<const double> matrix);

void write_patch_labels(io::Output& output, std::span<const CatalogueFile> files);

}  // namespace isokern::cli
