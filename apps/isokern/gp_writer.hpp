#pragma once

#include <isokern/runtime/gp_fit.hpp>
#include <span>

#include "gp_resume.hpp"
#include "invocation.hpp"
#include "io/readings/queries.hpp"

namespace isokern::cli {

/// Writes a row for each of `queries`, or without them for each new reading. Returns how many
/// failed.
std::int64_t write_predictions(Invocation& invocation, const gp::Models& models,
                               const AllReadings& all, const io::Queries* queries,
                               std::span<const gp::Prediction> predictions, bool means_only);

/// Writes a row for each sensor.
void write_parameters(io::Output& output, const io::Readings& readings,
                      const runtime::ScoredSensors& scored);

}  // namespace isokern::cli
