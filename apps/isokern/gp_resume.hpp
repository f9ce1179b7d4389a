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
  /// Readings of the files that were passed over: saved ones, and those from before a full window.
  std::int64_t already_saved = 0;
  std::int64_t before_window = 0;
  /// New readings at the input of a saved one, and those that a full window has later ones than.
  std::int64_t beside_saved = 0;
  std::int64_t late_in_window = 0;

  [[nodiscard]] runtime::SensorSeries series() const {
    return {readings.starts, readings.times,  readings.values,
            readings.noise,  readings.places, readings.has_places};
  }
};

/// `selection` applies to the saved readings too. Throws InvalidArgument if the two do not belong
/// together, or if it leaves out a reading of a full window, or any of a bank that
/// `is_saved_again`.
AllReadings join(const bank_files::SavedBank& saved, io::Readings fresh,
                 const io::ReadingsOptions& selection, bool is_saved_again);

bank_files::TimeKind kind_of(const io::TimeScale& scale);

/// `state` is that of the bank that has been given `all`.
bank_files::SavedBank bank_to_save(const AllReadings& all, gp::BankState state);

}  // namespace isokern::cli
