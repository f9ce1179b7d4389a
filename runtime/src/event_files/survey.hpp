#pragma once

// The first pass over the inputs: each input's header and weights.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "input.hpp"
#include "io/spool.hpp"
#include "pieces.hpp"

namespace isokern::event_files {

struct WeightRecord {
  double weight;
  double trials;
  std::int64_t process;
};

/// Every rank knows all inputs, and holds the records of its own pieces.
struct Survey {
  std::vector<Input> inputs;
  std::uint64_t seed = 0;
  std::uint64_t content = 0;  ///< A digest of the inputs' headers and first events.
  bool added = false;         ///< The inputs' cross sections are added, not averaged.
  bool has_banner = false;
  std::string prologue;    ///< Of the banner, or else of the first input.
  io::lhe::Header header;  ///< What that states.
  std::string epilogue;    ///< Of the first input.
  io::lhe::Factors factors;
  io::Spool<WeightRecord> records;
  io::Spool<char> shortlists;
  std::int64_t events = 0;
  double attempts = 0;
  /// For LHEH5, by process: the most rows of particles that an event needs.
  std::map<std::int64_t, std::int64_t> particle_rows;
  std::vector<Piece> pieces;     ///< Of this rank.
  std::int64_t first_event = 0;  ///< Of those.

  /// From the weights of `input` to those whose mean over all inputs is the whole cross section.
  [[nodiscard]] double factor_of(const Input& input) const {
    const double share_of_events =
        static_cast<double>(input.scan.events()) / static_cast<double>(events);
    return input.factor * (input.share / share_of_events);
  }
  /// The same from the weights of `for_each_weight`.
  [[nodiscard]] double factor() const { return factor_of(inputs.front()); }

  /// Calls `visit(weight, process)` for every event of this rank. The weights of all inputs are on
  /// the scale of the first, whose own therefore stay as they are.
  template <class Visit>
  void for_each_weight(const Visit& visit) const {
    io::Spool<WeightRecord>::Cursor cursor(records);
    for (const Piece& piece : pieces) {
      const Input& input = inputs[piece.input];
      const double scale = factor_of(input) / factor();
      for (std::int64_t k = 0; k < piece.events; ++k) {
        const auto [weight, trials, process] = *cursor.next();
        const auto& scales = input.process_scales;
        visit(weight * scale * (scales.empty() ? 1 : scales.at(process)), process);
      }
    }
  }

  /// Calls `visit(trials)` likewise. They are 1 unless they count in the input's cross section.
  template <class Visit>
  void for_each_trials(const Visit& visit) const {
    io::Spool<WeightRecord>::Cursor cursor(records);
    for (const Piece& piece : pieces) {
      const bool counted = inputs[piece.input].norm == Norm::trials;
      for (std::int64_t k = 0; k < piece.events; ++k) {
        const double trials = cursor.next()->trials;
        visit(counted ? trials : 1);
      }
    }
  }
};

/// Throws InvalidArgument for a bad file, or for inputs that cannot be combined as `job` says.
Survey survey(const Job& job);

}  // namespace isokern::event_files
