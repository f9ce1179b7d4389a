#pragma once

// The first pass over the text: each input's header and weights.

#include <cstdint>
#include <isokern/distributed/shares.hpp>
#include <span>
#include <string>
#include <vector>

#include "input.hpp"
#include "io/spool.hpp"

namespace isokern::event_files {

struct WeightRecord {
  double weight;
  std::int64_t process;
};

/// Every rank knows all inputs, and holds the records of its own.
struct Survey {
  std::vector<Input> inputs;
  std::uint64_t seed = 0;
  bool added = false;    ///< The inputs' cross sections are added, not averaged.
  std::string prologue;  ///< Of the first input.
  std::string epilogue;
  io::lhe::Factors factors;
  io::Spool<WeightRecord> records;
  io::Spool<char> shortlists;
  std::int64_t events = 0;
  double attempts = 0;
  distributed::ItemRange own;    ///< Of the inputs.
  std::int64_t first_event = 0;  ///< Of those.

  [[nodiscard]] std::span<const Input> own_inputs() const {
    return std::span(inputs).subspan(own.begin, own.size());
  }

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
    for (const Input& input : own_inputs()) {
      const double scale = factor_of(input) / factor();
      for (std::int64_t k = 0; k < input.scan.events(); ++k) {
        const auto [weight, process] = *cursor.next();
        const auto& scales = input.process_scales;
        visit(weight * scale * (scales.empty() ? 1 : scales.at(process)), process);
      }
    }
  }
};

/// Throws InvalidArgument for a bad file, or for inputs that cannot be combined as `request` says.
Survey survey(const Request& request);

}  // namespace isokern::event_files
