#include "convention.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "io/error.hpp"

namespace isokern::event_files {
namespace {

using io::lhe::Ending;

/// The attempts that the events took, as they or else the header state; 0 if neither does.
double trials_of(const Input& input) {
  if (input.scan.states_trials) return input.scan.trials.sum.value();
  const bool of_these_events = input.header.events == static_cast<double>(input.scan.events());
  return of_these_events && input.header.trials >= input.header.events ? input.header.trials : 0;
}

/// What the sum of the weights is divided by to give the cross section.
double divisor(const Input& input, Norm norm) {
  switch (norm) {
    case Norm::average:
    case Norm::process_average: return static_cast<double>(input.scan.events());
    case Norm::sum: return 1;
    case Norm::trials: return trials_of(input);
    case Norm::unit: break;
  }
  return input.scan.weights.sum.value() / input.header.cross_section();
}

bool lacks_events(const Input& input) {
  return input.scan.ending == Ending::cut ||
         (input.scan.ending == Ending::unclosed && input.header.has_init);
}

/// What the file claims. Generators often claim one thing and write another.
std::optional<Norm> claimed(const Input& input) {
  const int strategy = std::abs(input.header.strategy);
  if (trials_of(input) > static_cast<double>(input.scan.events())) return Norm::trials;
  if (input.header.event_norm == "sum") return Norm::sum;
  if (strategy == 1 && !input.processes.empty()) return Norm::process_average;
  if (input.header.event_norm == "average" || strategy == 4 || strategy == 1) return Norm::average;
  return std::nullopt;
}

/// The one convention under which the weights give XSECUP, within `relative` of it plus
/// `deviations` times the scatter that a sum of such weights has.
std::optional<Norm> only_match(const Input& input, double relative, double deviations) {
  const double stated = input.header.cross_section();
  const double scatter = std::sqrt(input.scan.weights.sum_squares.value());
  std::optional<Norm> match;
  for (const Norm norm : {Norm::average, Norm::sum, Norm::trials}) {
    const double by = divisor(input, norm);
    if (by == 0 || (match && by == divisor(input, *match))) continue;
    const double gap = std::abs(input.scan.weights.sum.value() / by - stated);
    if (gap > relative * std::abs(stated) + deviations * scatter / by) continue;
    if (match) return std::nullopt;
    match = norm;
  }
  return match;
}

std::optional<Norm> close_match(const Input& input) { return only_match(input, 1e-3, 0); }
std::optional<Norm> rough_match(const Input& input) { return only_match(input, 0.1, 5); }

/// Whether the sum of the processes' mean weights lies as near XSECUP as the figure of `rival`.
bool process_means_beat(const Input& input, Norm rival) {
  double sum = 0;
  for (const auto& [id, weights] : input.processes) sum += weights.cross_section();
  const double stated = input.header.cross_section();
  return std::abs(sum - stated) <=
         std::abs(input.scan.weights.sum.value() / divisor(input, rival) - stated);
}

/// For a file that states XSECUP.
std::optional<Norm> detect_by_cross_section(const Input& input) {
  const Scan& scan = input.scan;
  const int strategy = std::abs(input.header.strategy);
  const bool one_magnitude = scan.smallest == scan.weights.largest;
  if (one_magnitude && scan.smallest == 1) return Norm::unit;
  const std::optional<Norm> close = close_match(input);
  // A mean that is right as a whole does not show that the processes are mixed in proportion.
  if (close == Norm::average && strategy == 2 && !input.processes.empty()) return Norm::unit;
  if (close) return close;
  const std::optional<Norm> rough = rough_match(input);
  const std::optional<Norm> claim = claimed(input);
  if (claim == Norm::trials) return rough.value_or(Norm::trials);
  if (claim == Norm::process_average && (!rough || process_means_beat(input, *rough))) return claim;
  // Under these strategies a shower takes XSECUP, whatever the weights are.
  if (strategy == 2 || (strategy == 3 && one_magnitude && (scan.weights.negative == 0 || !rough))) {
    return Norm::unit;
  }
  // Weights that should sum to XSECUP and fall short are those of a part of the run.
  const bool sum_is_exact = scan.weights.negative == 0 && (one_magnitude || strategy == 3);
  if (rough == Norm::sum && (sum_is_exact || lacks_events(input))) return Norm::unit;
  if (!rough && claim == Norm::sum) return Norm::unit;
  return rough ? rough : claim;
}

std::optional<Norm> detect(const Input& input) {
  if (input.tables && input.scan.states_trials) return Norm::trials;
  if (input.header.states_cross_section()) return detect_by_cross_section(input);
  const std::optional<Norm> claim = claimed(input);
  return !claim && trials_of(input) > 0 ? Norm::trials : claim;
}

Norm choose(const Request& request, const Input& input) {
  const unweight::Statistics& weights = input.scan.weights;
  const auto refuse_if = [&](bool wrong, const std::string& message) {
    if (wrong) throw io::InputError(input.path, message);
  };
  const std::optional<Norm> norm = request.input_norm ? request.input_norm : detect(input);
  if (!norm) {
    throw io::InputError(
        input.path,
        fmt::format("the file does not show how its weights give the cross section (their mean is "
                    "{:.6g}, their sum {:.6g}); choose with --input-norm average|sum|unit",
                    weights.cross_section(), weights.sum.value()));
  }
  refuse_if(norm == Norm::unit && !input.header.states_cross_section(),
            "--input-norm unit needs a cross section in XSECUP, and the file states none; write it "
            "there, or choose average or sum");
  refuse_if(norm == Norm::trials && !(trials_of(input) > 0),
            "--input-norm trials needs the attribute trials or ntries on the events");
  refuse_if(norm == Norm::process_average && input.processes.empty() &&
                input.header.processes.size() != 1,
            "--input-norm process-average needs IDWTUP 1 or 2, and the processes in <init>");
  refuse_if(
      norm == Norm::sum && input.scan.ending == Ending::cut && close_match(input) != Norm::sum,
      "the weights sum to the cross section, so the file lacks the lost events' share of it; "
      "--input-norm unit takes the whole from XSECUP");
  if (!request.input_norm && norm == Norm::unit && input.scan.smallest != 1 &&
      std::abs(input.header.strategy) != 2 && !rough_match(input)) {
    request.warn(fmt::format(
        "{}: the weights do not give XSECUP, so the cross section is taken from there; if it is "
        "their sum, {:.6g}, give --input-norm sum",
        input.path, weights.sum.value()));
  }
  return *norm;
}

/// Scales each process to its own XSECUP. One that has no events leaves its share to the rest.
void scale_processes_to_header(const Request& request, Input& input) {
  double covered = 0;
  for (const auto& [id, weights] : input.processes) {
    if (weights.nonzero > 0) covered += input.header.find(id)->cross_section;
  }
  const double total = input.header.cross_section();
  const auto events = static_cast<double>(input.scan.events());
  for (const auto& [id, weights] : input.processes) {
    const double own = input.header.find(id)->cross_section * (total / covered);
    input.process_scales[id] = weights.nonzero > 0 ? own * events / weights.sum.value() : 0;
  }
  if (std::abs(covered - total) > 0.01 * std::abs(total)) {
    request.warn(
        fmt::format("{}: the processes that have events hold {:.6g} of its {:.6g} pb, and "
                    "stand for all of it",
                    input.path, covered, total));
  }
}

/// Whether one factor brings every process to its XSECUP, within the scatter of its weights.
bool mixed_in_proportion(const Input& input) {
  const double by = divisor(input, Norm::unit);
  return by > 0 && std::ranges::all_of(input.processes, [&](const auto& process) {
           const auto& [id, weights] = process;
           return std::abs(weights.sum.value() - by * input.header.find(id)->cross_section) <=
                  3 * std::sqrt(weights.sum_squares.value());
         });
}

/// False if the weights of a process cancel, or outweigh the sign of its XSECUP, as a few can by
/// chance. Throws InputError unless one factor will then do for all.
bool scales_each_process(const Input& input) {
  for (const auto& [id, weights] : input.processes) {
    const double stated = input.header.find(id)->cross_section;
    const double sum = weights.sum.value();
    if (weights.nonzero == 0 || (sum != 0 && stated / sum >= 0)) continue;
    if (mixed_in_proportion(input)) return false;
    throw io::InputError(
        input.path,
        fmt::format(
            "the weights of process {} sum to {:.6g}, and cannot be scaled to its XSECUP of "
            "{:.6g}; if all weights are on one scale, choose --input-norm average or sum",
            id, sum, stated));
  }
  return !input.processes.empty();
}

void set_factors(const Request& request, Input& input) {
  const auto events = static_cast<double>(input.scan.events());
  if (input.norm == Norm::unit && scales_each_process(input)) {
    scale_processes_to_header(request, input);
  } else {
    input.factor = events / divisor(input, input.norm);
  }
  if (input.norm == Norm::process_average) {
    for (const auto& [id, weights] : input.processes) {
      input.process_scales[id] = events / static_cast<double>(weights.trials);
    }
  }
  if (input.norm == Norm::trials && input.scan.states_trials) {
    input.factor_error = input.scan.trials.error() / input.scan.trials.cross_section();
  }
  const auto usable = [](const auto& scale) {
    return scale.second >= 0 && std::isfinite(scale.second);
  };
  if (input.factor > 0 && std::isfinite(input.factor) &&
      std::ranges::all_of(input.process_scales, usable))
    return;
  throw io::InputError(input.path,
                       fmt::format("weights that sum to {} cannot be scaled to the XSECUP of {}; "
                                   "choose --input-norm average or sum",
                                   input.scan.weights.sum.value(), input.header.cross_section()));
}

CrossSection cross_section_of(const Input& input) {
  if (input.process_scales.empty()) {
    const double value = input.scan.weights.cross_section() * input.factor;
    const double by_weights = input.scan.weights.error() * input.factor;
    const double by_trials = input.factor_error * value;
    return {value, std::sqrt(by_weights * by_weights + by_trials * by_trials)};
  }
  double value = 0;
  double variance = 0;
  for (const auto& [id, weights] : input.processes) {
    const double scale = input.process_scales.at(id) * static_cast<double>(weights.trials) /
                         static_cast<double>(input.scan.events());
    value += scale * weights.cross_section();
    variance += (scale * weights.error()) * (scale * weights.error());
  }
  return {value, std::sqrt(variance)};
}

double attempts_of(const Input& input) {
  const io::lhe::Origin& origin = input.header.origin;
  const auto events = static_cast<double>(input.scan.events());
  if (origin.kept > 0) return origin.attempts * (events / origin.kept);
  return input.norm == Norm::trials ? trials_of(input) : events;
}

}  // namespace

void normalise(const Request& request, Input& input) {
  input.norm = choose(request, input);
  set_factors(request, input);
  input.from_events = cross_section_of(input);
  input.attempts = attempts_of(input);
}

}  // namespace isokern::event_files
