#pragma once

// Finds a run that is given twice: as a copy, in part, in another order or print, or with other
// weights.

#include <cstdint>
#include <span>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "input.hpp"

namespace isokern::event_files {

/// Of a number to six digits, and of particles' ids and momenta. No output depends on their values.
std::uint64_t fingerprint(double value);
std::uint64_t fingerprint(std::span<const io::lhe::Particle> particles);

/// Looks for the first events of each input among the events of all.
class RepeatFinder {
 public:
  explicit RepeatFinder(std::span<const Input> inputs);

  /// Takes note of an event of input number `input`, and adds it to the fingerprint of `scan`.
  void add(std::int64_t input, std::string_view particles, const io::lhe::EventHead& head,
           Scan& scan);

  /// Once all ranks have added their events and the inputs are normalised: throws InputError if
  /// two share more events than chance explains. Inputs that are added may share their points, with
  /// other weights.
  void refuse_repeats(const Request& request, std::span<const Input> inputs) const;

  /// How often the particles of some input's first events occur in one input.
  struct Sighting {
    std::int64_t input = 0;
    std::uint64_t particles = 0;
    std::int64_t count = 0;
    double weight = 0;
  };
  /// By the fingerprint of the particles. The sightings of each are in order of input.
  using Sightings = std::unordered_map<std::uint64_t, std::vector<Sighting>>;

 private:
  std::unordered_set<std::uint64_t> last_pzs_;  ///< Spares most events a full reading.
  Sightings sightings_;
  bool several_inputs_;
};

}  // namespace isokern::event_files
