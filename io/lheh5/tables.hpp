#pragma once

// LHEH5, version 2: Les Houches events as HDF5 tables of doubles.

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace isokern::io::lheh5 {

inline constexpr auto init_columns =
    std::to_array<const char*>({"beamA", "beamB", "energyA", "energyB", "PDFgroupA", "PDFgroupB",
                                "PDFsetA", "PDFsetB", "weightingStrategy", "numProcesses"});
inline constexpr auto process_columns =
    std::to_array<const char*>({"procId", "npLO", "npNLO", "xSection", "error", "unitWeight"});
/// The variations follow these.
inline constexpr auto event_columns =
    std::to_array<const char*>({"pid", "nparticles", "start", "trials", "scale", "fscale", "rscale",
                                "aqed", "aqcd", "NOMINAL"});
inline constexpr auto particle_columns =
    std::to_array<const char*>({"id", "status", "mother1", "mother2", "color1", "color2", "px",
                                "py", "pz", "e", "m", "lifetime", "spin"});
inline constexpr auto counter_event_columns =
    std::to_array<const char*>({"ijt", "kt", "i", "j", "k", "z1", "z2", "bbpsw", "tlpsw"});
inline constexpr auto counter_particle_columns =
    std::to_array<const char*>({"px", "py", "pz", "e"});

/// Places in a row of `events`.
namespace event_column {
enum : std::size_t {
  pid,
  nparticles,
  start,
  trials,
  scale,
  fscale,
  rscale,
  aqed,
  aqcd,
  nominal,
  variations
};
}
/// Places in a row of `particles`. Those before `px` hold whole numbers.
namespace particle_column {
enum : std::size_t { id, status, mother1, mother2, color1, color2, px, py, pz };
}

/// A dataset that other programs pass over: all that precedes the events in Les Houches text.
inline constexpr const char* prologue_dataset = "lhefPrologue";

inline constexpr std::int64_t most_particles = 10'000;

using Version = std::array<int, 3>;

/// What `unitWeight` is multiplied by to give picobarns.
inline double picobarns_of_unit_weight(const Version& version) {
  return version == Version{2, 0, 0} ? 3.89379656e8 : 1;
}

/// The particles in the events of a process, the incoming ones too; -1 stands for none.
struct Multiplicity {
  std::int64_t leading_order = -1;  ///< npLO.
  std::int64_t next_order = -1;     ///< npNLO; a real emission has one more.

  [[nodiscard]] std::int64_t rows() const {
    return leading_order > next_order ? leading_order : next_order + 1;
  }
  bool operator==(const Multiplicity&) const = default;
};

/// What a file says beyond a Les Houches prologue.
struct Contents {
  Version version{2, 0, 1};
  std::int64_t events = 0;
  std::vector<Multiplicity> multiplicities;  ///< For each row of `procInfo`.
  /// The names of the weights after the first, written as XML writes an attribute's value.
  std::vector<std::string> variations;
  bool has_counter_terms = false;
};

/// An event's rows in each table.
struct Event {
  /// `pid` counts the rows of `procInfo` from 1. `trials` and the scales are NaN if unknown.
  std::vector<double> row;
  std::vector<double> particles;
  std::vector<double> counter_event;  ///< Empty if the file has no such table.
  std::vector<double> counter_particles;

  [[nodiscard]] double weight() const { return row[event_column::nominal]; }
  [[nodiscard]] std::span<const double> variations() const {
    return std::span(row).subspan(event_column::variations);
  }
  [[nodiscard]] bool has_counter_term() const {
    return !counter_event.empty() && counter_event[0] >= 0 && counter_event[1] >= 0;
  }
  [[nodiscard]] std::int64_t particle_count() const {
    return static_cast<std::int64_t>(row[event_column::nparticles]);
  }
  /// A counter-term has one more than the event has particles.
  [[nodiscard]] std::int64_t rows_needed() const {
    return particle_count() + (has_counter_term() ? 1 : 0);
  }

  /// Gives it `to` for a weight; the variations keep their ratios to that.
  void reweigh(double to) {
    const double from = weight();
    if (from == to) return;
    for (double& value : std::span(row).subspan(event_column::nominal)) {
      if (std::isfinite(value) && value != 0) value = value / from * to;
    }
  }
};

}  // namespace isokern::io::lheh5
