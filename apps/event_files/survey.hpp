#pragma once

// The first pass over the text: each input's header and weights.

#include <cstdint>
#include <isokern/distributed/shares.hpp>
#include <isokern/unweight/statistics.hpp>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "event_files/request.hpp"
#include "event_files/shortlist.hpp"
#include "io/lhe_header.hpp"
#include "io/spool.hpp"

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
  double factor_error = 0;  ///< Relative; that of a mean of `trials`.
};

struct WeightRecord {
  double weight;
  std::int64_t process;
};

/// Every rank knows all inputs, and holds the records of its own.
struct Survey {
  std::vector<Input> inputs;
  std::string prologue;  ///< Of the first input.
  std::string epilogue;
  io::Spool<WeightRecord> records;
  io::Spool<char> shortlists;
  std::int64_t events = 0;
  distributed::Share own;        ///< Of the inputs.
  std::int64_t first_event = 0;  ///< Of those.

  [[nodiscard]] std::span<const Input> own_inputs() const {
    return std::span(inputs).subspan(own.begin, own.size());
  }

  /// The error of a `cross_section` from the events, whose weights alone give `weights_error`.
  [[nodiscard]] double whole_error(double cross_section, double weights_error) const;

  /// Calls `visit(weight, process)` for every event of this rank. The weights of all inputs are on
  /// the scale of the first, whose own therefore stay as they are.
  template <class Visit>
  void for_each_weight(const Visit& visit) const {
    io::Spool<WeightRecord>::Cursor cursor(records);
    for (const Input& input : own_inputs()) {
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
