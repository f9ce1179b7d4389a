#pragma once

// Sensor banks in HDF5 files, as docs/saved-banks.md lays them out. Link isokern::bank_files.

#include <isokern/gp/state.hpp>
#include <isokern/runtime/options.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace isokern::bank_files {

/// The attributes `format` and `version` of the files that are written.
inline constexpr const char* format = "isokern sensor bank";
/// A file of a later version than this is refused.
inline constexpr int version = 1;

/// What the times of a bank's readings were before they became numbers. Dates count in days from
/// 1970-01-01 UTC, and durations in days.
enum class TimeKind { unknown, numbers, numbers_from_1970, durations, local_dates, zoned_dates };

/// A bank, and what its numbers stand for.
struct SavedBank {
  gp::BankState state;
  std::vector<std::string> names = {};  ///< Of the sensors, all different; empty if they have none.
  TimeKind time_kind = TimeKind::unknown;
  double time_unit = 0;  ///< The seconds in one unit of times and lengths; 0 if that is not known.
  /// Of each reading, where the inputs are places and times only order them; otherwise empty.
  std::vector<double> times = {};
  /// The sensors whose fit failed, in rising order. Their parameters only stand in for fitted ones.
  std::vector<std::int64_t> unfitted = {};
};

/// The bytes of the file. They depend on `bank` and the release of HDF5 alone.
std::string image(const SavedBank& bank);

/// The file appears whole or not at all. Throws InvalidArgument if it cannot be created, and
/// std::system_error if it cannot be written.
void save(const SavedBank& bank, const std::string& path);

/// Reads a saved bank. These throw InvalidArgument, with the cause, for a file of another kind or a
/// later version, and for a damaged one.
SavedBank load(const std::string& path);
/// As `load`, from the bytes of a file.
SavedBank from_image(std::string_view bytes);

}  // namespace isokern::bank_files

namespace isokern::runtime {

template <>
inline constexpr auto words_for<bank_files::TimeKind> = std::to_array<Word<bank_files::TimeKind>>(
    {{"unknown", bank_files::TimeKind::unknown},
     {"numbers", bank_files::TimeKind::numbers},
     {"numbers from 1970", bank_files::TimeKind::numbers_from_1970},
     {"durations", bank_files::TimeKind::durations},
     {"dates without a zone", bank_files::TimeKind::local_dates},
     {"dates with a zone", bank_files::TimeKind::zoned_dates}});

}  // namespace isokern::runtime
