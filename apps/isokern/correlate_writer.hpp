#pragma once

#include <isokern/sky/counts.hpp>
#include <span>
#include <string>
#include <vector>

#include "correlate_catalogue.hpp"
#include "io/output.hpp"

namespace isokern::cli {

/// A statistic, and the names of the runs of equal length that its values fall into.
struct NamedStatistic {
  sky::Statistic statistic = {};
  std::vector<std::string> names = {};
};

/// A row a bin. `xi` has no values without randoms.
void write_bins(io::Output& output, const sky::Counts& counts, const sky::Statistic& xi);

/// A row for each bin of the first axis, and a column for each name.
void write_projection(io::Output& output, const sky::Counts& counts,
                      const NamedStatistic& projection);

/// The columns are NAME_bin0, NAME_bin1 and so on, or without names bin0 and so on.
void write_covariance(io::Output& output, const NamedStatistic& of);

void write_patch_labels(io::Output& output, std::span<const CatalogueFile> files);

}  // namespace isokern::cli
