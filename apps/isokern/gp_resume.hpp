#pragma once

// Joins new readings to a saved bank, so that a run goes on as if it had never stopped.

#include <isokern/runtime/bank_files.hpp>
#include <isokern/runtime/gp.hpp>
#include <optional>

#include "io/readings/readings.hpp"

namespace isokern::cli {

/// A saved bank whose sensors have names, in the order of their bytes. Those without get numbers.
bank_files::SavedBank load_bank(const std::string& path);

/// What a run works on. A sensor that has dropped no reading is simply run again on its saved and
/// its new ones, which may then be late. Only a full window goes on from its saved state.
struct AllReadings {
  io::Readings readings;  ///< For all sensors, saved or new; without those in `windows`.
  /// Those of them that were not saved; empty without a saved bank, when all are new.
  std::optional<std::vector<std::int64_t>> new_rows = {};
  std::optional<gp::BankState> windows = {};  ///< If any is full.
  std::vector<double> window_times = {};      ///< Of the readings in those.
  std::int64_t already_saved = 0;             ///< Readings of the files that were passed over.

  [[nodiscard]] runtime::SensorSeries series() const {
    return {readings.starts, readings.times,  readings.values,
            readings.noise,  readings.places, readings.has_places};
  }
};

/// Throws InvalidArgument if the two do not belong together.
AllReadings join(const bank_files::SavedBank& saved, io::Readings fresh);

/// `state` is that of the bank that has been given `all`.
bank_files::SavedBank bank_to_save(const AllReadings& all, gp::BankState state);

}  // namespace isokern::cli
