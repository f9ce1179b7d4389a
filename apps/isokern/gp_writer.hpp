#pragma once

#include <isokern/gp/model.hpp>
#include <span>

#include "invocation.hpp"
#include "io/readings/queries.hpp"

namespace isokern::cli {

/// Writes a row for each of `queries`, or without them for each reading. Returns how many failed.
std::int64_t write_predictions(Invocation& invocation, const gp::Model& model,
                               const io::Readings& readings, const io::Queries* queries,
                               std::span<const gp::Prediction> predictions);

}  // namespace isokern::cli
