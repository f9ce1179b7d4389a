#include "survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <iterator>

#include "convention.hpp"
#include "merging.hpp"
#include "opening.hpp"
#include "repeats.hpp"
#include "variations.hpp"

namespace isokern::event_files {
namespace {

namespace fs = std::filesystem;
namespace lhe = io::lhe;

void add_event(const lhe::EventHead& head, Scan& scan) {
  scan.weights += head.weight;
  if (head.trials) scan.trials += *head.trials;
  scan.states_trials = scan.states_trials || head.trials.has_value();
  if (head.weight != 0) scan.smallest = std::min(scan.smallest, std::abs(head.weight));
}

/// Under IDWTUP 1 and 2 the shower picks the process, so a file may mix them in any proportion.
bool processes_stand_apart(const lhe::Header& header) {
  const int strategy = std::abs(header.strategy);
  return (strategy == 1 || strategy == 2) && header.processes.size() > 1;
}

void read_events(const Request& request, std::int64_t index, Survey& all, RepeatFinder& repeats) {
  Input& input = all.inputs[index];
  Scan& scan = input.scan;
  lhe::Reader reader(input.path, request.allow_truncated);
  const bool apart = processes_stand_apart(input.header);
  // A later rank does not yet know how many events come before its own, nor so their draws. And
  // the weights of processes that stand apart cannot yet be compared.
  ShortlistWriter shortlist(request, all.seed, input.path,
                            reader.source().packed() && all.own.begin == 0 && !apart,
                            all.shortlists);
  VariationScan variations(input);
  const auto file_size = static_cast<double>(fs::file_size(input.path));
  for (lhe::Event event; reader.next(event);) {
    const lhe::EventHead head = lhe::read_head(event);
    const std::string_view particles = lhe::particle_lines(event, head);
    repeats.add(index, particles, head, scan);
    variations.add(event, head);
    shortlist.offer(static_cast<std::int64_t>(all.records.size()), head.weight, event);
    add_event(head, scan);
    if (apart) {
      if (!input.processes.contains(head.process) && input.header.find(head.process) == nullptr) {
        lhe::fail_at(
            input.path, event.offset,
            fmt::format("IDPRUP is {}, which <init> does not list; add it there", head.process));
      }
      input.processes[head.process] += head.weight;
    }
    all.records.push_back({head.weight, head.process});
    if (scan.events() % 1024 != 1) continue;
    const double part = static_cast<double>(reader.source().bytes_taken()) / file_size;
    request.progress(0.5 * (static_cast<double>(index - all.own.begin) + part) /
                     static_cast<double>(all.own.size()));
  }
  while (scan.states_trials && scan.trials.trials < scan.events()) scan.trials += 1;
  scan.ending = reader.ending();
  input.meanings = variations.finish(request);
  scan.list_length = variations.list_length();
  input.shortlist = shortlist.finish();
  if (index == 0) all.epilogue = reader.epilogue();
}

/// Gives every rank what the others have read.
void exchange(const distributed::Communicator& ranks, Survey& all) {
  struct ProcessWeights {
    std::int64_t input = 0;
    std::int64_t id = 0;
    unweight::Statistics weights;
  };
  std::vector<Scan> scans;
  std::vector<ProcessWeights> processes;
  std::vector<Meaning> meanings;
  for (auto k = all.own.begin; k < all.own.end; ++k) {
    scans.push_back(all.inputs[k].scan);
    std::ranges::copy(all.inputs[k].meanings, std::back_inserter(meanings));
    for (const auto& [id, weights] : all.inputs[k].processes) processes.push_back({k, id, weights});
  }
  scans = ranks.join(scans);
  meanings = ranks.join(meanings);
  const std::size_t columns = meanings.size() / scans.size();
  for (std::size_t k = 0; k < scans.size(); ++k) {
    all.inputs[k].scan = scans[k];
    const auto own = std::span(meanings).subspan(k * columns, columns);
    all.inputs[k].meanings.assign(own.begin(), own.end());
  }
  for (const ProcessWeights& process : ranks.join(processes)) {
    all.inputs[process.input].processes[process.id] = process.weights;
  }
  const std::vector<char> epilogue = ranks.join(all.epilogue);
  all.epilogue.assign(epilogue.begin(), epilogue.end());
}

void warn_of_ending(const Request& request, const Input& input) {
  if (input.scan.ending == lhe::Ending::cut) {
    request.warn(fmt::format("{} is cut off; its {} whole events are used", input.path,
                             input.scan.events()));
  } else if (input.scan.ending == lhe::Ending::unclosed && input.header.has_init) {
    request.warn(fmt::format("{} has no closing tag {}; events may be missing after its {}",
                             input.path, lhe::closing_tag, input.scan.events()));
  }
}

}  // namespace

Survey survey(const Request& request) {
  const distributed::Communicator& ranks = *request.ranks;
  Survey all = read_openings(request);
  require_one_header(request, all.inputs);
  std::vector<double> sizes;
  sizes.reserve(all.inputs.size());
  for (const Input& input : all.inputs)
    sizes.push_back(static_cast<double>(fs::file_size(input.path)));
  all.own = distributed::share_by_cost(ranks, sizes);
  RepeatFinder repeats(all.inputs);
  for (auto k = all.own.begin; k < all.own.end; ++k) read_events(request, k, all, repeats);
  exchange(ranks, all);
  all.factors = common_factors(all.inputs);

  for (std::int64_t k = 0; k < std::ssize(all.inputs); ++k) {
    Input& input = all.inputs[k];
    warn_of_ending(request, input);
    normalise(request, input);
    if (k < all.own.begin) all.first_event += input.scan.events();
    all.events += input.scan.events();
    all.attempts += input.attempts;
  }
  repeats.refuse_repeats(request, all.inputs);
  if (!request.combine) require_one_process(all.inputs);
  all.added = request.combine == Combine::add;
  for (Input& input : all.inputs) input.share = all.added ? 1 : input.attempts / all.attempts;
  return all;
}

}  // namespace isokern::event_files
