#include "event_files/survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <set>

#include "event_files/convention.hpp"
#include "io/error.hpp"
#include "io/lhe_event.hpp"

namespace isokern::event_files {
namespace {

namespace fs = std::filesystem;
namespace lhe = io::lhe;

std::vector<std::int64_t> process_ids(const lhe::Header& header) {
  std::vector<std::int64_t> ids;
  for (const lhe::Process& process : header.processes) ids.push_back(process.id);
  std::ranges::sort(ids);
  return ids;
}

void require_same_run(const Input& first, const Input& other) {
  const auto refuse = [&](std::string_view what, const auto& theirs, const auto& ours) {
    throw io::InputError(
        other.path,
        fmt::format("its {} ({:.200}) differ from those of {} ({:.200}); only runs of one process "
                    "can be merged",
                    what, fmt::to_string(fmt::join(theirs, " ")), first.path,
                    fmt::to_string(fmt::join(ours, " "))));
  };
  const lhe::Header& a = first.header;
  const lhe::Header& b = other.header;
  for (std::size_t k = 0; k < a.beams.size(); ++k) {
    const double printing_error = k < 2 ? 0 : 1e-5 * std::abs(a.beams[k]);
    if (std::abs(a.beams[k] - b.beams[k]) > printing_error) refuse("beams", b.beams, a.beams);
  }
  if (process_ids(a) != process_ids(b)) refuse("processes", process_ids(b), process_ids(a));
  if (a.weight_ids != b.weight_ids) refuse("weight ids", b.weight_ids, a.weight_ids);
  if (first.variation_ids != other.variation_ids) {
    refuse("weight ids", other.variation_ids, first.variation_ids);
  }
}

void add_event(const lhe::Event& event, const lhe::EventHead& head, Input& input) {
  if (input.weights.trials == 0) input.variation_ids = lhe::variation_ids(event);
  input.weights += head.weight;
  input.trials =
      input.trials && head.trials ? std::optional(*input.trials + *head.trials) : std::nullopt;
  if (head.weight == 0) return;
  input.smallest = std::min(input.smallest, std::abs(head.weight));
  input.absolute_lists = input.absolute_lists && lhe::lists_absolute_weights(event, head);
}

void add_input(const Request& request, const std::string& path, Survey& all) {
  if (std::error_code unknown; fs::is_other(path, unknown)) {
    throw io::InputError(path, "a pipe or device cannot be read twice; save it as a file");
  }
  lhe::Reader reader(path, request.allow_truncated);
  Input& input = all.inputs.emplace_back();
  input.path = path;
  input.header = lhe::parse_header(path, reader.prologue());
  ShortlistWriter shortlist(request, path, reader.source().packed(), all.shortlists);
  const auto file_size = static_cast<double>(fs::file_size(path));
  for (lhe::Event event; reader.next(event);) {
    const lhe::EventHead head = lhe::read_head(event);
    shortlist.offer(all.events + input.weights.trials, head.weight, event);
    add_event(event, head, input);
    all.records.push_back({head.weight, head.process});
    if (input.weights.trials % 1024 != 1) continue;
    const double share = static_cast<double>(reader.source().bytes_taken()) / file_size;
    request.progress(0.5 * (static_cast<double>(all.inputs.size() - 1) + share) /
                     static_cast<double>(request.inputs.size()));
  }
  input.shortlist = shortlist.finish();
  if (input.weights.trials == 0) throw io::InputError(path, "there is no whole event");
  all.events += input.weights.trials;
  require_same_run(all.inputs.front(), input);

  input.cut = reader.ending() == lhe::Ending::cut;
  if (input.cut) {
    request.warn(
        fmt::format("{} is cut off; its {} whole events are used", path, input.weights.trials));
  } else if (reader.ending() == lhe::Ending::unclosed && input.header.has_init) {
    request.warn(fmt::format("{} has no closing tag {}; events may be missing after its {}", path,
                             lhe::closing_tag, input.weights.trials));
  }
  if (all.inputs.size() == 1) {
    all.prologue = reader.prologue();
    all.epilogue = reader.epilogue();
  }
}

}  // namespace

Survey survey(const Request& request) {
  Survey all;
  std::set<fs::path> seen;
  for (const std::string& path : request.inputs) {
    add_input(request, path, all);
    normalise(request, all.inputs.back());
    if (!seen.insert(fs::canonical(path)).second) {
      request.warn(path + " is given more than once, so events may be repeated in the output");
    }
  }
  return all;
}

}  // namespace isokern::event_files
