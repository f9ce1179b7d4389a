#include "merging.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <isokern/core/detail/math.hpp>

#include "io/error.hpp"
#include "weight_descriptions.hpp"

namespace isokern::event_files {
namespace {

constexpr const char* choose_combination =
    "give --combine average if they are runs of one process after all, or --combine add if they "
    "are channels or different processes, whose cross sections add up";

bool names_beams(const io::lhe::Header& header) { return header.beams != decltype(header.beams){}; }

void require_same_header(const Input& first, const Input& other) {
  if (names_beams(first.header) != names_beams(other.header)) {
    const bool first_names = names_beams(first.header);
    throw io::InputError(
        (first_names ? other : first).path,
        fmt::format(
            "it names no beams, and {} does; if they are the same, give that file as --banner",
            (first_names ? first : other).path));
  }
  const auto refuse = [&](std::string_view what, const auto& theirs, const auto& ours) {
    throw io::InputError(
        other.path,
        fmt::format("its {} ({:.200}) differ from those of {} ({:.200}), and one file cannot hold "
                    "both; unweight them apart",
                    what, fmt::to_string(fmt::join(theirs, " ")), first.path,
                    fmt::to_string(fmt::join(ours, " "))));
  };
  const io::lhe::Header& a = first.header;
  const io::lhe::Header& b = other.header;
  for (std::size_t k = 0; k < a.beams.size(); ++k) {
    const double printing_error = k < 2 ? 0 : 1e-5 * std::abs(a.beams[k]);
    if (std::abs(a.beams[k] - b.beams[k]) > printing_error) refuse("beams", b.beams, a.beams);
  }
  if (a.weight_ids != b.weight_ids) refuse("weight ids", b.weight_ids, a.weight_ids);
  if (first.variation_ids != other.variation_ids) {
    refuse("weight ids", other.variation_ids, first.variation_ids);
  }
}

/// Channels may well have different PDFs; runs of one process do not.
void compare_pdfs(const Request& request, std::span<const Input> inputs) {
  for (std::size_t k = 0; k < inputs.front().header.pdfs.size(); ++k) {
    const auto pdf = [&](const Input& input) { return input.header.pdfs[k]; };
    const auto a = std::ranges::find_if(inputs, [&](const Input& own) { return pdf(own) > 0; });
    const auto b = std::ranges::find_if(
        a, inputs.end(), [&](const Input& own) { return pdf(own) > 0 && pdf(own) != pdf(*a); });
    if (b == inputs.end()) continue;
    const std::string difference =
        fmt::format("its PDFs ({}) differ from those of {} ({})", fmt::join(b->header.pdfs, " "),
                    a->path, fmt::join(a->header.pdfs, " "));
    if (!request.combine) throw io::InputError(b->path, difference + "; " + choose_combination);
    return request.warn(
        fmt::format("{}: {}; the output names only the first input's", b->path, difference));
  }
}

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

void adopt_banner(const Request& request, const std::string& path, const io::lhe::Header& banner,
                  std::span<Input> inputs) {
  if (!names_beams(banner))
    throw io::InputError(path, "its <init> names no beams; write them there");
  if (!banner.weight_ids.empty() && inputs.front().columns.names(banner).empty()) {
    request.warn(fmt::format("{} declares {} weights, which the events do not have", path,
                             banner.weight_ids.size()));
  }
  for (Input& input : inputs) {
    io::lhe::Header& own = input.header;
    if (!names_beams(own)) {
      constexpr double spread_of_beams = 1.1;
      const double energy = std::max(banner.beams[2], banner.beams[3]);
      if (input.first_events.most_incoming > spread_of_beams * energy) {
        throw io::InputError(path,
                             fmt::format("its beams have at most {:.6g} GeV, but a particle comes "
                                         "in with {:.6g} GeV in {}; correct <init>",
                                         energy, input.first_events.most_incoming, input.path));
      }
      own.beams = banner.beams;
      own.pdfs = banner.pdfs;
    }
    if (own.weight_ids.empty()) {
      own.weight_ids = banner.weight_ids;
      own.weight_descriptions = banner.weight_descriptions;
    }
  }
  std::array<Input, 2> pair{inputs.front(), inputs.front()};
  pair[0].path = path;
  pair[0].header = banner;
  require_same_header(pair[0], pair[1]);
  require_same_descriptions(pair);
}

void separate_multiplicities(const Request& request, std::span<Input> inputs) {
  using Kind = std::array<std::int64_t, 3>;
  std::int64_t unused = 1;
  for (const Input& input : inputs) {
    for (const io::lhe::Process& process : input.header.processes)
      unused = std::max(unused, process.id + 1);
  }
  std::map<Kind, std::int64_t> ids;
  std::set<std::int64_t> taken;
  for (Input& input : inputs) {
    for (std::size_t k = 0; k < input.multiplicities().size(); ++k) {
      const io::lheh5::Multiplicity& stated = input.multiplicities()[k];
      if (stated == io::lheh5::Multiplicity{}) continue;
      std::int64_t& id = input.header.processes[k].id;
      const auto [known, is_new] =
          ids.try_emplace({id, stated.leading_order, stated.next_order}, id);
      if (is_new && !taken.insert(id).second) {
        known->second = unused++;
        request.warn(
            fmt::format("{}: its process {} has other npLO or npNLO than in an earlier input, and "
                        "becomes process {}",
                        input.path, id, known->second));
      }
      id = known->second;
    }
  }
}

void align_weight_ids(std::span<Input> inputs) {
  const std::vector<std::string> order = inputs.front().header.weight_ids;
  for (Input& input : inputs) {
    std::vector<std::string>& ids = input.header.weight_ids;
    std::vector<std::string>& descriptions = input.header.weight_descriptions;
    if (!(input.tables || inputs.front().tables) || !std::ranges::is_permutation(ids, order))
      continue;
    for (std::size_t k = 0; k < ids.size(); ++k) {
      const auto found = std::find(ids.begin() + k, ids.end(), order[k]) - ids.begin();
      std::swap(ids[k], ids[found]);
      std::swap(descriptions[k], descriptions[found]);
    }
  }
}

void require_addable(std::span<const Input> inputs) {
  std::map<std::string_view, const Input*> splits;
  for (const Input& input : inputs) {
    if (input.header.origin.split.empty()) continue;
    const auto [earlier, is_new] = splits.emplace(input.header.origin.split, &input);
    if (is_new) continue;
    throw io::InputError(
        input.path,
        fmt::format("it and {} are files of one --split, and each has the whole cross section; "
                    "join them with --combine average before they are added to others",
                    earlier->second->path));
  }
}

void require_one_header(const Request& request, std::span<const Input> inputs) {
  for (const Input& input : inputs) require_same_header(inputs.front(), input);
  require_same_descriptions(inputs);
  compare_pdfs(request, inputs);
}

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
