#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/lhe_reader.hpp"

namespace isokern::io::lhe {

/// What the first line of an event says about its weight.
struct EventHead {
  std::int64_t process = 0;      ///< IDPRUP.
  double weight = 0;             ///< XWGTUP.
  std::string_view weight_text;  ///< Its place in the event.
  std::optional<double> trials;  ///< Sherpa's count of attempts since the previous event.
};

/// Throws InputError, as append_reweighted does, if a number that it needs is malformed.
EventHead read_head(const Event& event);

/// Whether `<weights>` is empty or starts with XWGTUP, to the five digits that POWHEG writes there.
bool lists_absolute_weights(const Event& event, const EventHead& head);

/// The ids of its `<wgt>`, sorted.
std::vector<std::string> variation_ids(const Event& event);

/// Appends the event to `out` with `weight` as its XWGTUP. Each `<wgt>` changes in proportion, and
/// so does `<weights>` if `absolute`; every other byte is copied.
void append_reweighted(const Event& event, const EventHead& head, double weight, bool absolute,
                       std::string& out);

}  // namespace isokern::io::lhe
