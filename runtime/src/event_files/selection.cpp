#include "selection.hpp"

#include <algorithm>
#include <cmath>
#include <isokern/distributed/totals.hpp>
#include <isokern/runtime/unweight.hpp>
#include <limits>

namespace isokern::event_files {
namespace {

using detail::require;
using distributed::Communicator;

constexpr std::size_t most_processes = 10'000;

struct Process {
  std::int64_t id;
  ProcessTotals totals;
};

/// The processes of every rank; an id may occur once for each.
std::vector<Process> join(const Communicator& ranks,
                          const std::map<std::int64_t, ProcessTotals>& own) {
  std::vector<Process> list;
  list.reserve(own.size());
  for (const auto& [id, totals] : own) list.push_back({id, totals});
  return ranks.join(list);
}

/// Returns the smallest non-zero magnitude.
double add_up(const Communicator& ranks, const Survey& survey, Selection& selection) {
  const auto require_few = [](const auto& processes) {
    require(processes.size() <= most_processes, "the events have more than ", most_processes,
            " different IDPRUP");
  };
  std::array smallest{std::numeric_limits<double>::infinity()};
  std::map<std::int64_t, ProcessTotals> own;
  survey.for_each_weight([&](double weight, std::int64_t process) {
    require(std::abs(weight) <= unweight::max_weight, "a normalised weight is ", weight,
            "; check the inputs' XSECUP");
    own[process].input += weight;
    require_few(own);
    if (weight != 0) smallest[0] = std::min(smallest[0], std::abs(weight));
  });
  for (const auto& [id, totals] : join(ranks, own)) selection.processes[id].input += totals.input;
  require_few(selection.processes);
  for (auto& [id, process] : selection.processes) {
    selection.input += process.input;
    process.input.trials = survey.events;
  }
  return std::ranges::min(ranks.join(smallest));
}

struct Excess {
  double weight;
  std::int64_t events;
};

Excess excess_over(const Communicator& ranks, const Survey& survey, double threshold) {
  ExactSum sum;
  std::int64_t events = 0;
  survey.for_each_weight([&](double weight, std::int64_t /*process*/) {
    if (std::abs(weight) <= threshold) return;
    sum += std::abs(weight) - threshold;
    ++events;
  });
  ranks.sum({&events, 1});
  return {distributed::sum_exactly(ranks, sum).value(), events};
}

/// The excess is convex and piecewise linear in the threshold, so Newton's steps reach the least
/// threshold from below in a few passes, and need no memory.
double threshold_within(const Communicator& ranks, const Survey& survey,
                        const unweight::Statistics& input, double fraction) {
  const double total = input.sum_abs.value();
  for (double threshold = 0;;) {
    const Excess excess = excess_over(ranks, survey, threshold);
    if (excess.weight / total <= fraction) return threshold;
    const double step = (excess.weight - fraction * total) / static_cast<double>(excess.events);
    threshold =
        std::clamp(threshold + step, std::nextafter(threshold, input.largest), input.largest);
  }
}

/// Pushes all weights, and passes each batch's survivors to `take`.
template <class Take>
void push_all(const Request& request, const Survey& survey, runtime::UnweightStream& stream,
              const Take& take) {
  stream.skip_to(survey.first_event);
  std::vector<double> batch;
  const auto push = [&] {
    take(stream.push_weights(batch));
    batch.clear();
  };
  survey.for_each_weight([&](double weight, std::int64_t /*process*/) {
    batch.push_back(weight);
    if (std::ssize(batch) == request.batch) push();
  });
  push();
}

void keep_count(const Request& request, const Survey& survey, std::int64_t count,
                Selection& selection) {
  require(count <= selection.input.nonzero, "--events is ", count, ", but only ",
          selection.input.nonzero, " events have a non-zero weight");
  const auto stream =
      runtime::unweight_stream(request.backend, {unweight::ExactCount{count}, survey.seed});
  push_all(request, survey, *stream, [](const unweight::Survivors&) {});
  const std::int64_t end = stream->next_index();
  distributed::merge(*request.ranks, *stream);
  const unweight::Sample sample = stream->finish();
  selection.threshold = sample.threshold;
  for (std::size_t k = 0; k < sample.index.size(); ++k) {
    if (sample.index[k] < survey.first_event || sample.index[k] >= end) continue;
    selection.records.push_back({sample.index[k], sample.weight[k]});
  }
}

/// The threshold is known by now, so survivors are final and nothing need be held.
void keep_above(const Request& request, const Survey& survey, double threshold,
                Selection& selection) {
  const auto stream = runtime::unweight_stream(
      request.backend, {unweight::FixedThreshold{threshold}, survey.seed, false});
  selection.threshold = threshold;
  push_all(request, survey, *stream, [&](const unweight::Survivors& survivors) {
    for (std::size_t k = 0; k < survivors.index.size(); ++k) {
      selection.records.push_back({survivors.index[k], survivors.weight_to_write(k)});
    }
  });
}

void add_up_kept(const Communicator& ranks, const Survey& survey, Selection& selection) {
  io::Spool<KeptRecord>::Cursor cursor(selection.records);
  const KeptRecord* kept = cursor.next();
  std::int64_t index = survey.first_event;
  survey.for_each_weight([&](double /*weight*/, std::int64_t process) {
    if (kept == nullptr || kept->index != index++) return;
    selection.kept += kept->weight;
    double& largest = selection.processes[process].largest_kept;
    largest = std::max(largest, std::abs(kept->weight));
    kept = cursor.next();
  });
  selection.kept = distributed::sum_exactly(ranks, selection.kept);
  for (const auto& [id, totals] : join(ranks, selection.processes)) {
    double& largest = selection.processes[id].largest_kept;
    largest = std::max(largest, totals.largest_kept);
  }
  const Excess excess = excess_over(ranks, survey, selection.threshold);
  selection.overweights = excess.events;
  selection.excess_fraction = excess.weight / selection.input.sum_abs.value();
}

/// An event below the threshold T adds T with probability |w| / T, and so |w| (T - |w|) to the
/// variance. Rescaling takes back the part of it that goes with the sample's mean sign.
double scatter_of_sum(const Request& request, const Survey& survey, const Selection& selection) {
  const unweight::Statistics& input = selection.input;
  const double mean_sign = request.rescale ? input.sum.value() / input.sum_abs.value() : 0;
  if (std::abs(mean_sign) == 1) return 0;
  const double threshold = selection.threshold;
  ExactSum variance;  // In units of the threshold.
  survey.for_each_weight([&](double weight, std::int64_t /*process*/) {
    const double chance = std::min(std::abs(weight) / threshold, 1.0);
    const double effect = std::copysign(1.0, weight) - mean_sign;
    variance += effect * effect * chance * (1 - chance);
  });
  return threshold * std::sqrt(distributed::sum_exactly(*request.ranks, variance).value());
}

}  // namespace

Selection select(const Request& request, const Survey& survey) {
  Selection selection;
  const Communicator& ranks = *request.ranks;
  const double smallest = add_up(ranks, survey, selection);
  require(selection.input.nonzero > 0, "all ", survey.events, " events have weight 0");
  if (request.events) {
    keep_count(request, survey, *request.events, selection);
  } else {
    const double fraction = request.max_overweight.value_or(0);
    keep_above(request, survey,
               fraction == 0 ? selection.input.largest
                             : threshold_within(ranks, survey, selection.input, fraction),
               selection);
  }
  // Any lower threshold gives the same sample, and would only call equal weights overweights.
  selection.threshold = std::max(selection.threshold, smallest);
  add_up_kept(ranks, survey, selection);
  selection.scatter = scatter_of_sum(request, survey, selection);
  return selection;
}

}  // namespace isokern::event_files
