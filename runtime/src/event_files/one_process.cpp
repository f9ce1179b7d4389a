#include "one_process.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <isokern/core/detail/math.hpp>

#include "io/error.hpp"

namespace isokern::event_files {
namespace {

/// Weights that were normalised to an integral, as unweighted ones are, do not show its error.
/// Generators integrate to about 0.1% to 1%, and the better the more events they are asked for.
double hidden_error(const Input& input) {
  const unweight::Statistics& weights = input.scan.weights;
  const auto events = static_cast<double>(weights.nonzero);
  const bool unweighted = weights.sum_abs.value() <= 1.005 * events * input.scan.smallest;
  if (!unweighted && input.norm != Norm::unit && input.norm != Norm::sum) return 0;
  return std::max(0.1 / std::sqrt(events), 0.002) * std::abs(input.from_events.value);
}

/// An input's cross section by two accounts, with the errors by which it is compared.
struct Figures {
  std::optional<CrossSection> stated;
  CrossSection found;
};

Figures figures_of(const Input& input, bool signed_weights) {
  Figures figures{std::nullopt, input.from_events};
  // A few events can all have one sign by chance, and then show no spread.
  const auto events = static_cast<double>(input.scan.events());
  if (signed_weights || events == 1) {
    const double one_event = input.scan.weights.largest * input.factor / events;
    figures.found.error = std::max(figures.found.error, one_event);
  }
  if (!input.header.states_cross_section() || input.header.error() == 0) {
    figures.found.error = std::max(figures.found.error, hidden_error(input));
  }
  if (input.header.states_cross_section()) {
    const double error = input.header.error();
    figures.stated = {input.header.cross_section(), error > 0 ? error : figures.found.error};
    figures.found.error = std::hypot(figures.found.error, error);
  }
  return figures;
}

/// A figure with an error above 10% is within ten errors of any smaller one, so the logarithms are
/// compared too, unless a few events may have missed the large weights by chance.
void require_agreement(const Input& a, const CrossSection& of_a, const Input& b,
                       const CrossSection& of_b) {
  constexpr double printing_error = 1e-4;
  constexpr std::int64_t enough_events = 100;
  const bool apart = std::abs(of_a.value - of_b.value) > 10 * std::hypot(of_a.error, of_b.error) +
                                                             printing_error * std::abs(of_a.value);
  const double ratio = of_a.value / of_b.value;
  const bool logarithms_apart =
      std::min(a.scan.events(), b.scan.events()) >= enough_events && ratio > 0 &&
      std::isfinite(ratio) &&
      std::abs(detail::log(ratio)) >
          10 * std::hypot(of_a.error / of_a.value, of_b.error / of_b.value) + printing_error;
  if (!apart && !logarithms_apart) return;
  throw io::InputError(
      b.path,
      fmt::format("its cross section, {:.6g} +- {:.2g} pb, and that of {}, {:.6g} +- {:.2g} "
                  "pb, differ by over ten errors{}; {}",
                  of_b.value, of_b.error, a.path, of_a.value, of_a.error,
                  apart ? "" : " on a logarithmic scale", choose_combination));
}

/// Whether every one of the first events of `a` has one of a few species that `b` never shows.
bool has_own_species(const FirstEvents& a, const FirstEvents& b) {
  // Many, such as the remnants of nuclei, could each be missing from `b` by chance.
  constexpr int few = 4;
  const auto is_own = [&](std::int64_t id) { return !b.species.contains(id); };
  return std::ranges::all_of(
             a.final_states,
             [&](const auto& state) { return std::ranges::any_of(state, is_own); }) &&
         std::ranges::count_if(a.species, is_own) <= few;
}

/// Whether events of one run fall into two given kinds, just as they do into these inputs, with a
/// chance below `limit`.
bool are_telling(const FirstEvents& a, const FirstEvents& b, double limit) {
  double chance = 1;
  for (std::size_t k = 1; k <= a.fingerprints.size() && chance >= limit; ++k) {
    chance *= static_cast<double>(k) / static_cast<double>(k + b.fingerprints.size());
  }
  return chance < limit;
}

void require_overlap(const Input& a, const Input& b, std::size_t inputs) {
  const auto refuse = [&](std::string_view what) {
    throw io::InputError(b.path, fmt::format("its {} are all other than those of {}; {}", what,
                                             a.path, choose_combination));
  };
  const auto listed_by_a = [&](const io::lhe::Process& process) {
    return a.header.find(process.id) != nullptr;
  };
  if (!a.header.processes.empty() && !b.header.processes.empty() &&
      std::ranges::none_of(b.header.processes, listed_by_a)) {
    refuse("processes");
  }
  const FirstEvents& of_a = a.first_events;
  const FirstEvents& of_b = b.first_events;
  if (!are_telling(of_a, of_b, 1e-6 / static_cast<double>(inputs * inputs))) return;
  if (of_a.most_outgoing < of_b.fewest_outgoing || of_b.most_outgoing < of_a.fewest_outgoing) {
    refuse("events' numbers of outgoing particles");
  }
  if (has_own_species(of_a, of_b) || has_own_species(of_b, of_a)) refuse("events' final states");
}

}  // namespace

void require_one_process(std::span<const Input> inputs) {
  if (inputs.size() == 1) return;
  const bool signed_weights = std::ranges::any_of(
      inputs, [](const Input& input) { return input.scan.weights.negative > 0; });
  std::vector<Figures> earlier;
  for (const Input& input : inputs) {
    if (!input.header.has_init) {
      throw io::InputError(input.path, fmt::format("bare events do not show what the inputs are to "
                                                   "each other; {}",
                                                   choose_combination));
    }
    const Figures own = figures_of(input, signed_weights);
    for (std::size_t k = 0; k < earlier.size(); ++k) {
      const Figures& other = earlier[k];
      if (own.stated && other.stated)
        require_agreement(inputs[k], *other.stated, input, *own.stated);
      require_agreement(inputs[k], other.found, input, own.found);
      require_overlap(inputs[k], input, inputs.size());
    }
    earlier.push_back(own);
  }
}

}  // namespace isokern::event_files
