#pragma once

// Finds a run that is given twice: as a copy, in part, in another order or print, or with other
// weights.

#include <cstdint>
#include <functional>
#include <span>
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

  /// How often the particles of some input's first events occur in one input.
  struct Sighting {
    std::int64_t input = 0;
    std::uint64_t particles = 0;
    std::int64_t count = 0;
    double weight = 0;  ///< Of the first.
  };
  /// Both are by the fingerprint of the particles. The sightings of each are in order of input.
  using Seen = std::unordered_map<std::uint64_t, Sighting>;
  using Sightings = std::unordered_map<std::uint64_t, std::vector<Sighting>>;

  [[nodiscard]] bool has_several_inputs() const { return several_inputs_; }

  /// On any thread: adds an event to the fingerprint of `scan`, and to `seen` if it is looked for.
  /// `particles()` gives its particles, the last of which has `last_pz`.
  void look_at(double weight, std::int64_t process, double last_pz,
               const std::function<std::vector<io::lhe::Particle>()>& particles, Scan& scan,
               Seen& seen) const;
  /// Takes what was seen in the next piece, of input number `input`.
  void add(std::int64_t input, const Seen& seen);

  /// Once all ranks have added their events and the inputs are normalised: throws InputError if
  /// two share more events than chance explains. Inputs that are added may have the very same
  /// points, with other weights.
  void refuse_repeats(const Request& request, std::span<const Input> inputs) const;

 private:
  std::unordered_set<std::uint64_t> last_pzs_;  ///< Spares most events a full reading.
  Sightings sightings_;
  bool several_inputs_;
};

}  // namespace isokern::event_files
