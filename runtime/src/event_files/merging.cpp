#include "merging.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "io/error.hpp"
#include "one_process.hpp"
#include "weight_descriptions.hpp"

namespace isokern::event_files {
namespace {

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

}  // namespace isokern::event_files
