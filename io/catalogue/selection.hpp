#pragma once

// Which rows of a catalogue are wanted.

#include <cmath>
#include <string>

namespace isokern::io {

/// The rows whose value in a column is at least `low`, and below `high` unless that is infinite.
struct Selection {
  std::string column;  ///< A name, or a number from 1.
  double low = -INFINITY;
  double high = INFINITY;

  /// From COL:LO:HI, where one end may be empty. Throws InvalidArgument, which names `option`.
  static Selection parse(const std::string& option, const std::string& text);

  [[nodiscard]] bool holds(double value) const {
    return value >= low && (value < high || std::isinf(high));
  }
  /// Such as "0.4 <= Z < 0.6".
  [[nodiscard]] std::string describe() const;

  bool operator==(const Selection&) const = default;
};

}  // namespace isokern::io
