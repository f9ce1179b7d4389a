#pragma once

// The first pass over the text: each input's header and weights.

#include <cstdint>
#include <isokern/unweight/statistics.hpp>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "event_files/request.hpp"
#include "event_files/shortlist.hpp"
#include "event_files/spool.hpp"
#include "io/lhe_header.hpp"

namespace isokern::event_files {

struct Input {
  std::string path;
  io::lhe::Header header;
  std::vector<std::string> variation_ids;                     ///< Of the first event.
  unweight::Statistics weights;                               ///< As they are written.
  double smallest = std::numeric_limits<double>::infinity();  ///< Of the non-zero |XWGTUP|.
  std::optional<double> trials = 0;                           ///< If every event states its own.
  bool absolute_lists = true;  ///< Every `<weights>` starts with its event's XWGTUP.
  bool cut = false;
  std::optional<Shortlist> shortlist;

  Norm norm = Norm::average;
  /// The mean of the weights, times this, is the cross section.
  double factor = 1;
};

struct WeightRecord {
  double weight;
  std::int64_t process;
};

struct Survey {
  std::vector<Input> inputs;
  std::string prologue;  ///< Of the first input.
  std::string epilogue;
  Spool<WeightRecord> records;
  Spool<char> shortlists;
  std::int64_t events = 0;

  /// Calls `visit(weight, process)` for every event. The weights of all inputs are on the scale of
  /// the first, whose own therefore stay as they are.
  template <class Visit>
  void for_each_weight(const Visit& visit) const {
    Spool<WeightRecord>::Cursor cursor(records);
    for (const Input& input : inputs) {
      const double scale = input.factor / inputs.front().factor;
      for (std::int64_t k = 0; k < input.weights.trials; ++k) {
        const WeightRecord& record = *cursor.next();
        visit(record.weight * scale, record.process);
      }
    }
  }
};

/// Throws InvalidArgument for a bad file, or for inputs that are not runs of one process.
Survey survey(const Request& request);

}  // namespace isokern::event_files
