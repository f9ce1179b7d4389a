#include <isokern/c/unweight.h>

#include <isokern/runtime/unweight.hpp>
#include <memory>
#include <vector>

#include "boundary.hpp"

using namespace isokern;
using c::guarded;
using c::non_null;
using detail::require;

struct isokern_unweighter : c::Handle {  // NOLINT(readability-identifier-naming)
  std::unique_ptr<runtime::UnweightStream> stream;
  std::vector<unweight::Factor> factors;
  struct Survivors {
    std::vector<std::int64_t> index;
    std::vector<double> weight;
    std::vector<double> own_weight;
  };
  c::ForEachThread<Survivors> survivors;
  c::ForEachThread<unweight::Sample> sample;
};

namespace {

unweight::Rule to_rule(const isokern_unweight_options& options) {
  switch (options.rule) {
    case ISOKERN_LARGEST_WEIGHT: return unweight::LargestWeight{};
    case ISOKERN_EXACT_COUNT: return unweight::ExactCount{options.events};
    case ISOKERN_OVERWEIGHT_BUDGET: return unweight::OverweightBudget{options.value};
    case ISOKERN_FIXED_THRESHOLD: return unweight::FixedThreshold{options.value};
    case ISOKERN_EARLY_CUT: return unweight::EarlyCut{options.value};
    case ISOKERN_OVERWEIGHT_FRACTION: return unweight::OverweightFraction{options.value};
    default: throw InvalidArgument("there is no rule " + std::to_string(options.rule));
  }
}

unweight::Factor to_factor(const isokern_factor& factor, std::int64_t events) {
  const bool is_float32 = c::is_float32(factor.precision);
  require(factor.memory == ISOKERN_HOST || factor.memory == ISOKERN_DEVICE, "there is no memory ",
          factor.memory);
  using unweight::Memory;
  using unweight::Precision;
  return {factor.data, static_cast<std::size_t>(events),
          is_float32 ? Precision::float32 : Precision::float64,
          factor.memory == ISOKERN_DEVICE ? Memory::device : Memory::host};
}

/// Copies `found` to `kept`, which outlasts another thread's push, and points `survivors` there.
void lend(const unweight::Survivors& found, isokern_unweighter::Survivors& kept,
          isokern_survivors& survivors) {
  const std::size_t count = found.index.size();
  if (kept.index.size() < count) {
    kept = {std::vector<std::int64_t>(count), std::vector<double>(count),
            std::vector<double>(count)};
  }
  for (std::size_t k = 0; k < count; ++k) {
    kept.index[k] = found.index[k];
    kept.weight[k] = found.weight_to_write(k);
    kept.own_weight[k] = found.weight[k];
  }
  survivors.count = std::ssize(found.index);
  survivors.index = kept.index.data();
  survivors.weight = kept.weight.data();
  survivors.own_weight = kept.own_weight.data();
}

runtime::UnweightStream& stream_of(isokern_unweighter* unweighter) {
  return *c::created(unweighter, "unweighter").stream;
}

}  // namespace

isokern_status isokern_unweighter_create(const char* backend,
                                         const isokern_unweight_options* options,
                                         isokern_unweighter** unweighter) {
  return c::create(unweighter, [&](isokern_unweighter& made) {
    const isokern_unweight_options& given = non_null(options, "options");
    const runtime::Backend chosen = c::backend_named(backend);
    const unweight::Options stream{to_rule(given), given.seed, given.discard_sample == 0};
    require(given.seed != 0 || given.allow_zero_seed != 0,
            "a stream has no default seed; set `seed`, to another value for each independent "
            "stream (if 0 is meant, set `allow_zero_seed`)");
    made.stream = runtime::unweight_stream(chosen, stream);
  });
}

isokern_status isokern_unweighter_destroy(isokern_unweighter* unweighter) {
  return c::destroy(unweighter);
}

isokern_status isokern_unweighter_push(isokern_unweighter* unweighter, int64_t events,
                                       const isokern_factor* factors, int factor_count,
                                       double constant, isokern_survivors* survivors) {
  return guarded([&] {
    non_null(survivors, "survivors") = {0, nullptr, nullptr, 0, -1, 0, 0, nullptr};
    runtime::UnweightStream& stream = stream_of(unweighter);
    require(events >= 0, "the number of events is ", events);
    unweighter->factors.clear();
    for (int f = 0; f < factor_count; ++f) {
      unweighter->factors.push_back(to_factor((&non_null(factors, "factors"))[f], events));
    }
    survivors->first_index = stream.next_index();
    try {
      const unweight::Survivors found = stream.push({unweighter->factors, constant});
      if (!found.index.empty()) lend(found, unweighter->survivors.own(), *survivors);
      survivors->largest = found.largest;
      survivors->threshold = found.threshold;
    } catch (const unweight::InvalidWeight& error) {
      survivors->invalid_index = error.index();
      throw;
    }
  });
}

isokern_status isokern_unweighter_skip_to(isokern_unweighter* unweighter, int64_t index) {
  return guarded([&] { stream_of(unweighter).skip_to(index); });
}

isokern_status isokern_unweighter_merge(isokern_unweighter* unweighter, isokern_unweighter* other) {
  return guarded([&] { stream_of(unweighter).merge(stream_of(other).partial()); });
}

isokern_status isokern_unweighter_statistics(isokern_unweighter* unweighter,
                                             isokern_weight_statistics* statistics) {
  return guarded([&] {
    non_null(statistics, "statistics") = {};
    const unweight::Statistics all = stream_of(unweighter).statistics();
    *statistics = {.trials = all.trials,
                   .nonzero = all.nonzero,
                   .negative = all.negative,
                   .largest = all.largest,
                   .sum = all.sum.value(),
                   .sum_abs = all.sum_abs.value(),
                   .sum_squares = all.sum_squares.value(),
                   .cross_section = all.cross_section(),
                   .error = all.error(),
                   .efficiency = all.efficiency(),
                   .effective_size = all.effective_size()};
  });
}

isokern_status isokern_unweighter_finish(isokern_unweighter* unweighter, isokern_sample* sample) {
  return guarded([&] {
    non_null(sample, "sample") = {};
    runtime::UnweightStream& stream = stream_of(unweighter);
    const unweight::Sample& kept = unweighter->sample.own() = stream.finish();
    *sample = {.count = std::ssize(kept.index),
               .index = kept.index.data(),
               .weight = kept.weight.data(),
               .threshold = kept.threshold,
               .overweights = kept.overweights,
               .excess = kept.excess};
  });
}
