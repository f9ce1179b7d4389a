// Three float64 factors an event, of which about 1% are kept.

#include <isokern/c/unweight.h>

#include <algorithm>
#include <array>
#include <isokern/core/detail/launch.hpp>
#include <isokern/unweight/unweighter.hpp>
#include <map>
#include <memory>

#include "support/harness.hpp"
#include "unweight/files_bench.hpp"
#include "unweight/generator_bench.hpp"
#include "unweight/src/key.hpp"
#include "validation/generators/unweight.hpp"
#include "validation/reference/unweight.hpp"

#ifdef KOKKOS_ENABLE_CUDA
#include "baselines/cub_unweight.hpp"
#endif

namespace isokern::bench {
namespace {

using benchmark::State;
using namespace unweight;

constexpr int tiny = 32;
constexpr int small = 1 << 14;

/// The matrix element is log-normal, with a ceiling so that the share kept does not depend on the
/// number of events. A `tail_share` of the events lie up to 80 decades lower, where exact sums cost
/// most.
struct FillFactors {
  double* values;
  std::int64_t size;
  double tail_share;

  KOKKOS_FUNCTION void operator()(std::int64_t i) const {
    const double normal = detail::sqrt(-2 * detail::log(detail::uniform(1, 0, i))) *
                          detail::sincos_degrees(360 * detail::uniform(1, 1, i)).cos;
    const double tail = detail::uniform(1, 2, i);
    values[i] = detail::min(detail::exp(1.5 * normal), 280.0);
    values[size + i] = 1 - 0.1 * detail::uniform(1, 3, i);
    values[2 * size + i] = tail < tail_share ? detail::exp(-18400 * tail) : 1 - 0.1 * tail;
  }
};

/// The events of all jobs on one backend, and the reference's samples of them.
template <class Exec>
struct Events {
  static constexpr int size = detail::is_gpu<Exec> ? 1 << 26 : 1 << 22;
  static constexpr int wanted = size / 100;
  static constexpr int cycle = 256 * small;  ///< The events that small batches go through.

  Array<double, Exec> values = allocate<double>(Exec(), "factors", std::size_t{3} * size);
  std::vector<double> first_weights;  ///< Of the cycle.
  reference::Unweighted at_largest;
  reference::Unweighted to_count;  ///< Only without a tail.

  explicit Events(double tail_share) {
    const Exec exec;
    detail::for_each("fill", exec, size, FillFactors{values.data(), size, tail_share});
    const auto product = allocate<double>(exec, "weights", size);
    Workspace<Exec> workspace;
    weigh(exec, {factors(0, size)}, product, workspace);
    const std::vector<double> weights = to_host(exec, product);
    first_weights.assign(weights.begin(), weights.begin() + cycle);
    at_largest = reference::unweight_at(weights, 0, reference::largest_magnitude(weights));
    if (tail_share == 0) to_count = reference::unweight_to_count(weights, 0, wanted);
  }

  [[nodiscard]] const double* column(int f, int first = 0) const {
    return values.data() + std::int64_t{f} * size + first;
  }
  [[nodiscard]] std::array<Factor, 3> factors(int first, std::size_t count) const {
    return {on_device(std::span(column(0, first), count)),
            on_device(std::span(column(1, first), count)),
            on_device(std::span(column(2, first), count))};
  }
};

/// Times `push(first, first_index)` over batches of `Size`. Then it checks the indices that some
/// more keep, which `answer` gives with the threshold that they had to pass.
template <int Size, class Exec, class Push, class Answer>
void time_batches(State& state, const Events<Exec>& events, Push push, Answer answer) {
  std::int64_t index = 0;
  const auto first = [&] { return static_cast<int>(index % events.cycle); };
  push(0, 0);
  for ([[maybe_unused]] auto _ : state) {
    index += Size;
    push(first(), index);
  }
  std::size_t checked = 0;
  for (int more = 0; more < small / Size; ++more) {
    index += Size;
    push(first(), index);
    const auto batch = std::span(events.first_weights).subspan(first(), Size);
    const auto [kept, threshold] = answer(reference::largest_magnitude(batch));
    check(state, kept == reference::unweight_at(batch, 0, threshold, index).index);
    checked += kept.size();
  }
  check(state, checked > 0);
  state.SetItemsProcessed(state.iterations() * Size);
}

template <class Exec, int Size, Schedule Chosen = Schedule::tuned>
void batches(State& state, const Events<Exec>& events) {
  Unweighter<Exec> stream(Exec(), {.seed = 0}, Chosen);
  Survivors last;
  time_batches<Size>(
      state, events,
      [&](int first, std::int64_t) { last = stream.push({events.factors(first, Size)}); },
      [&](double) {
        return std::pair(std::vector(last.index.begin(), last.index.end()), last.threshold);
      });
}

template <class Exec, int Size>
void batches_from_c(State& state, const Events<Exec>& events) {
  std::string backend = Exec::name();
  for (char& letter : backend) letter = static_cast<char>(std::tolower(letter));
  isokern_unweight_options options{};
  options.allow_zero_seed = 1;
  isokern_unweighter* stream = nullptr;
  if (isokern_initialize(0) != ISOKERN_OK ||
      isokern_unweighter_create(backend.c_str(), &options, &stream) != ISOKERN_OK) {
    return check(state, false, isokern_message());
  }
  isokern_survivors last{};
  const auto push = [&](int first, std::int64_t) {
    const isokern_factor factors[] = {{events.column(0, first), ISOKERN_FLOAT64, ISOKERN_DEVICE},
                                      {events.column(1, first), ISOKERN_FLOAT64, ISOKERN_DEVICE},
                                      {events.column(2, first), ISOKERN_FLOAT64, ISOKERN_DEVICE}};
    isokern_unweighter_push(stream, Size, factors, 3, 1, &last);
  };
  time_batches<Size>(state, events, push, [&](double) {
    return std::pair(std::vector(last.index, last.index + last.count), last.threshold);
  });
  isokern_unweighter_destroy(stream);
}

/// Products and the largest so far, then hit or miss with the library's random numbers, on one
/// core. It sums nothing. Factors on a device are fetched first.
template <class Exec, int Size>
void batches_by_host_loop(State& state, const Events<Exec>& events) {
  std::vector<double> copies(std::size_t{3} * Size);
  std::vector<double> weights(Size);
  std::vector<std::int64_t> kept;
  double threshold = 0;
  const auto push = [&](int first, std::int64_t index) {
    std::array<const double*, 3> f{};
    for (int k = 0; k < 3; ++k) {
      f[k] = events.column(k, first);
      if (!detail::is_gpu<Exec>) continue;
      detail::download(Exec(), Array<const double, Exec>(f[k], Size), &copies[k * Size]);
      f[k] = &copies[k * Size];
    }
    double largest = threshold;
    for (int i = 0; i < Size; ++i) {
      weights[i] = f[0][i] * f[1][i] * f[2][i];
      largest = std::max(largest, std::abs(weights[i]));
    }
    threshold = largest;
    kept.clear();
    for (int i = 0; i < Size; ++i) {
      if (std::abs(weights[i]) > largest * detail::event_draw(0, index + i)) {
        kept.push_back(index + i);
      }
    }
  };
  time_batches<Size>(state, events, push, [&](double) { return std::pair(kept, threshold); });
}

/// A new stream takes all events in one batch; under ExactCount it is also finished.
template <class Exec, bool ToCount, Schedule Chosen = Schedule::tuned>
void large_batch(State& state, const Events<Exec>& events) {
  const Options options{ToCount ? Rule{ExactCount{events.wanted}} : Rule{}, 0};
  Unweighter<Exec> stream(Exec(), options, Chosen);
  const auto run = [&] {
    stream.reset(options);
    const auto survivors = stream.push_on_device({events.factors(0, events.size)});
    return ToCount ? stream.finish_on_device() : survivors;
  };
  for (int warm_up = 0; warm_up < 3; ++warm_up) run();
  DeviceEvents<Exec> kept;
  for ([[maybe_unused]] auto _ : state) kept = run();
  const reference::Unweighted& expected = ToCount ? events.to_count : events.at_largest;
  check(state,
        to_host(Exec(), kept.index) == expected.index && kept.threshold == expected.threshold);
  state.SetBytesProcessed(state.iterations() * events.size * 3 * sizeof(double));
  state.counters["kept"] = static_cast<double>(kept.index.size()) / events.size;
}

/// How many survivors a generator must write for each event of the final sample.
void survivors_sent(State& state) {
  const auto weights = generators::event_weights(1 << 24, {1.5}, 0);
  Unweighter<Kokkos::DefaultExecutionSpace> stream({}, {.seed = 0});
  std::size_t sent = 0;
  for ([[maybe_unused]] auto _ : state) {
    for (std::size_t first = 0; first < weights.size(); first += small) {
      const std::array factors = {on_host(std::span(weights).subspan(first, small))};
      sent += stream.push({factors}).index.size();
    }
  }
  const Sample sample = stream.finish();
  check(state, sample.index ==
                   reference::unweight_at(weights, 0, reference::largest_magnitude(weights)).index);
  state.counters["sent_per_final_event"] = static_cast<double>(sent) / sample.index.size();
}

#ifdef KOKKOS_ENABLE_CUDA
using GpuEvents = Events<Kokkos::Cuda>;

baseline::ThreeFactors three(const GpuEvents& events, int first, int size) {
  return {events.column(0, first), events.column(1, first), events.column(2, first), size};
}

std::vector<std::int64_t> indices(std::span<const baseline::KeptEvent> kept) {
  std::vector<std::int64_t> index;
  for (const baseline::KeptEvent& event : kept) index.push_back(event.index);
  return index;
}

void small_batch_by_cub(State& state, const GpuEvents& events) {
  baseline::CubUnweighter cub(small);
  std::span<const baseline::KeptEvent> last;
  time_batches<small>(
      state, events,
      [&](int first, std::int64_t index) {
        last = cub.select_to_host(three(events, first, small), index);
      },
      [&](double largest) { return std::pair(indices(last), largest); });
}

void large_batch_by_cub(State& state, const GpuEvents& events) {
  baseline::CubUnweighter cub(events.size);
  int count = cub.select(three(events, 0, events.size), 0);
  for (auto _ : state) count = cub.select(three(events, 0, events.size), 0);
  check(state, indices(cub.download(count)) == events.at_largest.index);
}

void read_once(State& state, const GpuEvents& events) {
  baseline::CubUnweighter cub(1);
  double largest = cub.read(three(events, 0, events.size));
  for (auto _ : state) largest = cub.read(three(events, 0, events.size));
  check(state, largest == events.at_largest.threshold);
  state.SetBytesProcessed(state.iterations() * events.size * 3 * sizeof(double));
}

void count_by_sorting(State& state, const GpuEvents& events) {
  baseline::CubUnweighter cub(events.size);
  cub.sort(three(events, 0, events.size));
  for (auto _ : state) cub.sort(three(events, 0, events.size));
  std::vector<int> kept = cub.first_in_order(events.wanted);
  std::sort(kept.begin(), kept.end());
  check(state, std::ranges::equal(kept, events.to_count.index));
}
#endif

template <class Exec>
void add_jobs() {
  // Made by the first job that runs, and freed with the jobs, before Kokkos is finalised.
  const auto events = std::make_shared<std::map<double, Events<Exec>>>();
  const auto add_job = [&](const std::string& name, void (*job)(State&, const Events<Exec>&),
                           double tail_share = 0) {
    add("unweight/" + name + "/" + Exec::name(), [events, job, tail_share](State& state) {
      job(state, events->try_emplace(tail_share, tail_share).first->second);
    })->Unit(benchmark::kMicrosecond);
  };
  add_job("small_batch/isokern", batches<Exec, small>);
  add_job("small_batch/host_loop", batches_by_host_loop<Exec, small>);
  add_job("large_batch/isokern", large_batch<Exec, false>);
  add_job("deep_tail/isokern", large_batch<Exec, false>, 0.01);
  add_job("exact_count/isokern", large_batch<Exec, true>);
  add_job("small_batch/plain", batches<Exec, small, Schedule::plain>);
  add_job("large_batch/plain", large_batch<Exec, false, Schedule::plain>);
  add_job("exact_count/plain", large_batch<Exec, true, Schedule::plain>);
  if constexpr (!detail::is_gpu<Exec>) {
    add_job("tiny_batch/isokern", batches<Exec, tiny>);
    add_job("tiny_batch/from_c", batches_from_c<Exec, tiny>);
    add_job("tiny_batch/host_loop", batches_by_host_loop<Exec, tiny>);
  }
#ifdef KOKKOS_ENABLE_CUDA
  if constexpr (detail::is_gpu<Exec>) {
    add_job("small_batch/cub", small_batch_by_cub);
    add_job("large_batch/cub", large_batch_by_cub);
    add_job("large_batch/read_once", read_once);
    add_job("exact_count/cub_sort", count_by_sorting);
  }
#endif
}

}  // namespace

void register_benchmarks() {
#define ISOKERN_ADD_JOBS(Exec) add_jobs<Exec>();
  ISOKERN_FOR_EACH_BACKEND(ISOKERN_ADD_JOBS)
  add(std::string("unweight/survivors_sent/isokern/") + Kokkos::DefaultExecutionSpace::name(),
      survivors_sent)
      ->Iterations(1);
  add_file_benchmarks();
  add_generator_benchmarks();
}

}  // namespace isokern::bench
