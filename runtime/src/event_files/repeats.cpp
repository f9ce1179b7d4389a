#include "repeats.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <isokern/core/detail/hash.hpp>
#include <map>
#include <set>

#include "io/error.hpp"

namespace isokern::event_files {
namespace {

namespace lhe = io::lhe;
using detail::hashed;
using Sighting = RepeatFinder::Sighting;
using Sightings = RepeatFinder::Sightings;

[[noreturn]] void refuse(const Input& later, const Input& earlier) {
  throw io::InputError(
      later.path, fmt::format("it repeats events of {}, as a copy, an earlier output or a run with "
                              "the same seed does; leave one of the two out",
                              earlier.path));
}

/// They come in the order of the events.
void add_sighting(const Sighting& sighting, Sightings& all) {
  std::vector<Sighting>& earlier = all[sighting.particles];
  if (earlier.empty() || earlier.back().input != sighting.input) return earlier.push_back(sighting);
  earlier.back().count += sighting.count;
}

bool nearly_equal(double a, double b) { return std::abs(a - b) <= 0.01 * std::abs(a); }

void refuse_copies(std::span<const Input> inputs) {
  std::map<std::uint64_t, const Input*> by_content;
  for (const Input& input : inputs) {
    std::uint64_t content = input.scan.fingerprint;
    for (const Fingerprint& event : input.first_events.fingerprints) {
      content = hashed(content, event.all_particles);
    }
    const auto [earlier, is_new] = by_content.emplace(content, &input);
    if (!is_new) refuse(input, *earlier->second);
  }
}

/// The pairs of one of the first events of `a` and any event of `b`.
double pairs_of(const Input& a, const Input& b) {
  return static_cast<double>(a.first_events.fingerprints.size()) *
         static_cast<double>(b.scan.weights.nonzero);
}

/// How often events are alike by chance, as those of a 2 -> 1 process or of a grid are. It shows
/// in the first events that recur within their own input.
struct Recurrence {
  double events = 0;
  double pairs = 0;

  Recurrence operator+(const Recurrence& other) const {
    return {events + other.events, pairs + other.pairs};
  }
  /// The chance that a pair is alike, with a margin, had `unseen` more events recurred.
  [[nodiscard]] double chance(double unseen) const { return 4 * (events + unseen) / pairs; }
};

/// Whether a Poisson count of this mean reaches `count` with a chance below `limit`.
bool beyond_chance(std::int64_t count, double mean, double limit) {
  if (static_cast<double>(count) <= 2 * mean) return false;
  double bound = 1;
  for (std::int64_t k = 1; k <= count; ++k) bound *= mean / static_cast<double>(k);
  return bound < limit;
}

/// The first events of an input that it holds once, and how the others recur.
struct Witnesses {
  std::vector<Sighting> single;
  Recurrence recurrence;
};

Witnesses witnesses_of(std::span<const Input> inputs, std::int64_t index, const Sightings& all) {
  const Input& input = inputs[index];
  Witnesses witnesses{{}, {0, pairs_of(input, input)}};
  std::set<std::uint64_t> distinct;
  for (const Fingerprint& event : input.first_events.fingerprints) {
    const auto seen = all.find(event.all_particles);
    if (seen == all.end() || !distinct.insert(event.all_particles).second) continue;
    const auto own = std::ranges::lower_bound(seen->second, index, {}, &Sighting::input);
    if (own == seen->second.end()) continue;
    if (own->count == 1) {
      witnesses.single.push_back(*own);
    } else {
      witnesses.recurrence.events += 1;
    }
  }
  return witnesses;
}

struct Shared {
  std::int64_t events = 0;
  std::int64_t with_weight = 0;  ///< Those whose weight is the same too.
};

/// By input, the `witnesses` that it too holds once.
std::map<std::int64_t, Shared> find_shared(std::span<const Input> inputs,
                                           const Witnesses& witnesses, const Sightings& all) {
  std::map<std::int64_t, Shared> shared;
  for (const Sighting& own : witnesses.single) {
    for (const Sighting& other : all.at(own.particles)) {
      if (other.input == own.input || other.count > 1) continue;
      Shared& with_other = shared[other.input];
      ++with_other.events;
      if (nearly_equal(own.weight, other.weight) ||
          nearly_equal(own.weight * inputs[own.input].factor,
                       other.weight * inputs[other.input].factor)) {
        ++with_other.with_weight;
      }
    }
  }
  return shared;
}

}  // namespace

/// The sign, the exponent and 20 more bits.
std::uint64_t fingerprint(double value) {
  constexpr int dropped = 32;
  if (value == 0) return 0;
  return (std::bit_cast<std::uint64_t>(value) + (std::uint64_t{1} << (dropped - 1))) >> dropped;
}

std::uint64_t fingerprint(std::span<const lhe::Particle> particles) {
  std::uint64_t state = 0;
  for (const lhe::Particle& particle : particles) {
    state = hashed(state, static_cast<std::uint64_t>(particle.id));
    for (const double component : particle.momentum) state = hashed(state, fingerprint(component));
  }
  return state;
}

RepeatFinder::RepeatFinder(std::span<const Input> inputs) : several_inputs_(inputs.size() > 1) {
  for (const Input& input : inputs) {
    for (const Fingerprint& event : input.first_events.fingerprints) {
      last_pzs_.insert(event.last_pz);
      sightings_.try_emplace(event.all_particles);
    }
  }
}

void RepeatFinder::look_at(double weight, std::int64_t process, double last_pz,
                           const std::function<std::vector<lhe::Particle>()>& particles, Scan& scan,
                           Seen& seen) const {
  const std::uint64_t of_last = fingerprint(last_pz);
  scan.fingerprint += hashed(hashed(0, of_last + process), fingerprint(weight));
  if (weight == 0 || !last_pzs_.contains(of_last)) return;
  const std::uint64_t of_all = fingerprint(particles());
  if (sightings_.contains(of_all))
    ++seen.try_emplace(of_all, Sighting{0, of_all, 0, weight}).first->second.count;
}

void RepeatFinder::add(std::int64_t input, const Seen& seen) {
  for (auto [particles, sighting] : seen) {
    sighting.input = input;
    add_sighting(sighting, sightings_);
  }
}

void RepeatFinder::refuse_repeats(const Request& request, std::span<const Input> inputs) const {
  if (!several_inputs_) return;
  refuse_copies(inputs);
  std::vector<Sighting> own;
  for (const auto& [particles, seen] : sightings_) own.insert(own.end(), seen.begin(), seen.end());
  Sightings all;
  for (const Sighting& seen : request.ranks->join(own)) add_sighting(seen, all);
  std::vector<Witnesses> witnesses;
  Recurrence overall;
  for (std::int64_t k = 0; k < std::ssize(inputs); ++k) {
    overall = overall + witnesses.emplace_back(witnesses_of(inputs, k, all)).recurrence;
  }

  const auto count = static_cast<double>(inputs.size());
  const double limit = 1e-6 / (count * count);
  for (std::int64_t k = 0; k < std::ssize(inputs); ++k) {
    const Input& a = inputs[k];
    for (const auto& [other, shared] : find_shared(inputs, witnesses[k], all)) {
      const Input& b = inputs[other];
      // Chance may be likelier than it has shown itself. That is allowed for unless most of an
      // input is shared, so that even one of a few events is recognised.
      const bool mostly_shared = (shared.events > 1 || inputs.size() == 2) &&
                                 2 * shared.events >= std::ssize(witnesses[k].single);
      const double unseen = mostly_shared ? 0 : 1;
      const Recurrence of_both = witnesses[k].recurrence + witnesses[other].recurrence;
      const double chance = std::max(of_both.chance(unseen), overall.chance(unseen));
      if (!beyond_chance(shared.events, chance * pairs_of(a, b), limit)) continue;
      // An earlier sum of the inputs has other weights too, but not the same number of events.
      if (request.combine != Combine::add || a.scan.events() != b.scan.events() ||
          2 * shared.with_weight > shared.events ||
          nearly_equal(a.from_events.value, b.from_events.value)) {
        refuse(inputs[std::max(k, other)], inputs[std::min(k, other)]);
      }
    }
  }
}

}  // namespace isokern::event_files
