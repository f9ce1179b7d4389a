#pragma once

#include <algorithm>
#include <cstdint>
#include <isokern/runtime/event_files.hpp>
#include <isokern/unweight/statistics.hpp>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "io/lhe/event.hpp"
#include "io/lhe/header.hpp"
#include "io/lheh5/conversion.hpp"

namespace isokern::event_files {

/// What reading events of an input shows. It passes between ranks.
struct Scan {
  unweight::Statistics weights;                               ///< As they are written.
  double smallest = std::numeric_limits<double>::infinity();  ///< Of the non-zero |XWGTUP|.
  unweight::Statistics trials;  ///< Of each event; one that does not say took 1.
  bool states_trials = false;
  std::uint64_t fingerprint = 0;  ///< Of all events in any order, if there are several inputs.
  io::lhe::Ending ending = io::lhe::Ending::closed;

  [[nodiscard]] std::int64_t events() const { return weights.trials; }

  Scan& operator+=(const Scan& other) {
    weights += other.weights;
    smallest = std::min(smallest, other.smallest);
    trials += other.trials;
    states_trials = states_trials || other.states_trials;
    fingerprint += other.fingerprint;
    if (other.ending != io::lhe::Ending::closed) ending = other.ending;
    return *this;
  }
};

/// What tells one event from another, however its numbers are printed.
struct Fingerprint {
  std::uint64_t last_pz = 0;  ///< It is quick to find.
  std::uint64_t all_particles = 0;
};

/// The first events that have a weight, by which several inputs are compared.
struct FirstEvents {
  std::vector<Fingerprint> fingerprints;
  std::set<std::vector<std::int64_t>> final_states;  ///< Each has its particles' ids, sorted.
  std::set<std::int64_t> species;                    ///< All of those ids.
  std::size_t fewest_outgoing = std::numeric_limits<std::size_t>::max();
  std::size_t most_outgoing = 0;
  double most_incoming = 0;  ///< The largest |pz| of an incoming particle.
};

/// What the values of a variation are, as far as an input shows.
enum class Meaning : std::uint8_t { unclear, weights, factors };

/// One of the files to be unweighted.
struct Input {
  std::string path;
  std::int64_t size = 0;                      ///< In bytes, as it is stored.
  bool packed = false;                        ///< With gzip.
  std::optional<io::lheh5::Contents> tables;  ///< If it is LHEH5.
  io::lhe::Header header;
  /// Both are of the first event with a weight. The ids are sorted.
  std::vector<std::string> variation_ids;
  io::lheh5::VariationColumns columns;
  FirstEvents first_events;
  Scan scan;
  /// The weights by IDPRUP, if IDWTUP lets each process have a scale of its own.
  std::map<std::int64_t, unweight::Statistics> processes;

  /// For each of `variation_ids`, and lastly for `<weights>`.
  std::vector<Meaning> meanings;

  Norm norm = Norm::average;
  /// The mean of the weights, each times this and any scale of its process, is the cross section.
  double factor = 1;
  std::map<std::int64_t, double> process_scales;
  double factor_error = 0;  ///< Relative; that of a mean of `trials`.
  CrossSection from_events;
  /// The attempts that its events stand for. Runs are averaged by these, since the number of events
  /// that survive hit-or-miss falls where a run meets a large weight.
  double attempts = 0;
  /// What its cross section counts for in the whole: its share of the attempts, or 1 if it is
  /// added.
  double share = 1;

  /// For each of its processes, if it is LHEH5.
  [[nodiscard]] std::span<const io::lheh5::Multiplicity> multiplicities() const {
    if (!tables) return {};
    return tables->multiplicities;
  }
  /// The id of the process of one of its events, if it is LHEH5.
  [[nodiscard]] std::int64_t process_of(const io::lheh5::Event& event) const {
    return header.processes[static_cast<std::size_t>(event.row[io::lheh5::event_column::pid]) - 1]
        .id;
  }
};

}  // namespace isokern::event_files
