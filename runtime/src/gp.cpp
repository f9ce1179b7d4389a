#include <algorithm>
#include <cmath>
#include <isokern/core/error.hpp>
#include <isokern/distributed/shares.hpp>
#include <isokern/runtime/bank.hpp>
#include <isokern/runtime/gp.hpp>

#include "gp_series.hpp"

namespace isokern::runtime {
namespace {

using detail::require;

/// The inputs at which sensors predict.
struct Queries {
  std::span<const double> at;
  std::span<const std::int64_t> starts;
  int dimensions;

  /// How many the sensors before `s` answer.
  [[nodiscard]] std::int64_t before(std::int64_t s) const {
    return starts.empty() ? s * (std::ssize(at) / dimensions) : starts[s];
  }
  [[nodiscard]] std::span<const double> of(std::int64_t s) const {
    if (starts.empty()) return at;
    return at.subspan(starts[s] * dimensions, (starts[s + 1] - starts[s]) * dimensions);
  }
};

std::vector<std::int64_t> owners_of(std::span<const std::int64_t> starts) {
  std::vector<std::int64_t> owners;
  owners.reserve(starts.back() - starts.front());
  for (std::int64_t s = 0; s + 1 < std::ssize(starts); ++s)
    owners.insert(owners.end(), starts[s + 1] - starts[s], s);
  return owners;
}

/// Runs banks on a series, a group of sensors at a time.
class Job {
 public:
  Job(Backend backend, const SensorSeries& series, const GpOptions& options)
      : backend_(backend), series_(series), options_(options) {
    check_series(series, options);
    models_ = models_for(series, options);
    layout_ = {.dimensions = series.dimensions(),
               .window = std::min(options.window, gp::max_filtered_readings),
               .own_noise = !series.noise.empty(),
               .method = options.method};
    for (std::int64_t s = 0; s < series.size(); ++s) {
      present_.push_back(std::count_if(series.values.begin() + series.starts[s],
                                       series.values.begin() + series.starts[s + 1],
                                       [](double value) { return !std::isnan(value); }));
    }
    if (options.resume != nullptr) check_resumed(*options.resume);
    for (const gp::Expression& kernel : models_.kernels)
      states_.push_back(gp::filter_states(kernel, layout_));
    for (std::int64_t s = 0; s < series.size(); ++s) {
      require(states(s) != 0 || held(s) <= gp::max_readings, "sensor ", s, " has ", all(s),
              " readings; use a window of at most ", gp::max_readings);
    }
  }

  /// Unless it is null, `after` gets `state()`.
  [[nodiscard]] std::vector<gp::Prediction> one_step(gp::BankState* after = nullptr) const {
    const gp::Options layout = layout_without_idle_window();
    // These are then the very banks that `state()` would run again.
    const bool keeps_banks = after != nullptr && layout.window > 0 && options_.ranks->size() == 1;
    if (keeps_banks) *after = {models_, layout};
    auto predictions = answer_all({{}, series_.starts, 1}, true,
                                  [&](Range group, std::span<gp::Prediction> results) {
                                    const auto bank = bank_with(group, layout, results);
                                    if (keeps_banks)
                                      after->add_sensors(bank->state(), 0, group.size());
                                  });
    if (after != nullptr && !keeps_banks) *after = state();
    return predictions;
  }

  [[nodiscard]] std::vector<gp::Prediction> at(const Queries& queries, bool means_alone) const {
    return answer_all(queries, false, [&](Range group, std::span<gp::Prediction> results) {
      const auto bank = bank_of_last_readings(group);
      std::vector<std::int64_t> starts{0};
      std::vector<double> inputs;
      for (std::int64_t s = group.begin; s < group.end; ++s) {
        starts.push_back(queries.before(s + 1) - queries.before(group.begin));
        std::ranges::copy(queries.of(s), std::back_inserter(inputs));
      }
      const std::vector<std::int64_t> owners = owners_of(starts);
      if (!means_alone) return bank->predict(owners, inputs, results);
      std::vector<double> means(results.size());
      std::vector<gp::Fit> fits(group.size());
      bank->predict_means(owners, inputs, means);
      bank->summarize(fits);
      for (std::size_t k = 0; k < means.size(); ++k) {
        gp::Fit fit = fits[owners[k]];
        if (fit.status == gp::Status::ok && std::isnan(means[k]))
          fit = {NAN, fit.readings, gp::Status::not_finite};
        results[k] = {means[k], NAN, fit};
      }
    });
  }

  [[nodiscard]] gp::BankState state() const {
    gp::BankState state{models_, layout_};
    if (layout_.window == 0) {
      // The readings alone restore such a bank.
      CopiedReadings held = last_readings({0, series_.size()});
      return {models_,
              layout_,
              std::move(held.starts),
              std::move(held.inputs),
              std::move(held.values),
              std::move(held.noise),
              std::vector<std::int64_t>(series_.size())};
    }
    for_each_group({0, series_.size()}, {{}, {}, 1}, true, [&](Range group) {
      state.add_sensors(bank_with(group, layout_, {})->state(), 0, group.size());
    });
    return state;
  }

 private:
  using Range = distributed::ItemRange;

  void check_resumed(const gp::BankState& saved) {
    saved.validate();
    detail::require_size("the resumed bank", saved.models.size(), series_.size());
    layout_.own_noise |= series_.values.empty() && saved.options.own_noise;
    require(
        saved.options.dimensions == layout_.dimensions && saved.options.window == layout_.window &&
            saved.options.own_noise == layout_.own_noise && saved.options.method == layout_.method,
        "the resumed bank has other dimensions, another window or method, or other noise");
  }

  [[nodiscard]] int states(std::int64_t s) const {
    return states_[models_.kernel_of.empty() ? 0 : models_.kernel_of[s]];
  }
  [[nodiscard]] std::int64_t all(std::int64_t s) const {
    return present_[s] + (options_.resume != nullptr ? options_.resume->readings(s) : 0);
  }
  [[nodiscard]] std::int64_t held(std::int64_t s) const {
    return layout_.window > 0 ? std::min(all(s), layout_.window) : all(s);
  }

  /// The dense form refuses a window that is longer than any series of its can be.
  [[nodiscard]] gp::Options layout_without_idle_window() const {
    gp::Options layout = layout_;
    bool is_idle = layout.window > gp::max_readings;
    for (std::int64_t s = 0; s < series_.size() && is_idle; ++s) is_idle = all(s) <= layout.window;
    if (is_idle) layout.window = 0;
    return layout;
  }

  [[nodiscard]] gp::Models models_of(Range group) const { return models_.of(listed(group)); }

  /// One that has seen every reading of `group`. `forecasts` may be empty.
  std::unique_ptr<SensorBank> bank_with(Range group, const gp::Options& layout,
                                        std::span<gp::Prediction> forecasts) const {
    gp::BankState before{models_of(group), layout};
    if (options_.resume != nullptr) before.add_sensors(*options_.resume, group.begin, group.end);
    auto bank = options_.resume != nullptr ? sensor_bank(backend_, before)
                                           : sensor_bank(backend_, before.models, layout);
    const std::int64_t first = series_.starts[group.begin];
    const std::int64_t count = series_.starts[group.end] - first;
    bank->append(owners_of(series_.starts.subspan(group.begin, group.size() + 1)),
                 series_.inputs().subspan(first * layout.dimensions, count * layout.dimensions),
                 series_.values.subspan(first, count),
                 series_.noise.empty() ? series_.noise : series_.noise.subspan(first, count),
                 forecasts, {});
    return bank;
  }

  /// Those that the window would keep.
  [[nodiscard]] CopiedReadings last_readings(Range group) const {
    CopiedReadings last;
    for (std::int64_t s = group.begin; s < group.end; ++s) {
      std::vector<std::int64_t> present;
      for (std::int64_t k = series_.starts[s]; k < series_.starts[s + 1]; ++k) {
        if (!std::isnan(series_.values[k])) present.push_back(k);
      }
      const std::int64_t fresh = std::min(held(s), std::ssize(present));
      if (const gp::BankState* saved = options_.resume) {
        const std::int64_t end = saved->starts[s + 1];
        last.add(saved->inputs, saved->values, saved->noise, layout_.dimensions,
                 end - std::min(held(s) - fresh, saved->readings(s)), end);
      }
      for (const std::int64_t k : std::span(present).last(fresh)) last.add(series_, k, k + 1);
      last.end_sensor();
    }
    return last;
  }

  [[nodiscard]] std::unique_ptr<SensorBank> bank_of_last_readings(Range group) const {
    gp::Options layout = layout_;
    layout.window = 0;  // No reading leaves this bank.
    auto bank = sensor_bank(backend_, models_of(group), layout);
    const CopiedReadings last = last_readings(group);
    bank->append(owners_of(last.starts), last.inputs, last.values, last.noise, {}, {});
    return bank;
  }

  /// With `sees_all`, a sensor is given the readings that its window drops too.
  void for_each_group(Range sensors, const Queries& queries, bool sees_all,
                      const std::function<void(Range)>& visit) const {
    constexpr std::int64_t item_bytes = 64;
    constexpr std::int64_t sensor_overhead = 1024;
    for (Range group{sensors.begin, sensors.begin}; group.end < sensors.end;
         group.begin = group.end) {
      for (std::int64_t bytes = 0; group.end < sensors.end; ++group.end) {
        const std::int64_t s = group.end;
        const std::int64_t stored =
            states(s) != 0 ? gp::filter_bytes(held(s) + 1, states(s), layout_)
                           : gp::sensor_bytes(held(s) + 1, layout_.stored_dimensions());
        const std::int64_t items =
            (sees_all ? all(s) : held(s)) + queries.before(s + 1) - queries.before(s);
        bytes += 2 * stored + item_bytes * items + sensor_overhead;
        if (bytes > options_.memory_for(backend_) && group.size() > 0) break;
      }
      visit(group);
    }
  }

  [[nodiscard]] Range own_sensors(const Queries& queries, bool sees_all) const {
    std::vector<double> costs;
    for (std::int64_t s = 0; s < series_.size(); ++s) {
      const auto size = static_cast<double>(held(s) + 1);
      const auto slides = static_cast<double>(sees_all ? all(s) - held(s) : 0);
      const auto asked =
          static_cast<double>(sees_all ? 0 : queries.before(s + 1) - queries.before(s));
      costs.push_back(states(s) != 0 ? size * (1 + slides) + gp::filter_block * asked
                                     : size * size * (size / 3 + slides + asked));
    }
    return distributed::share_by_cost(*options_.ranks, costs);
  }

  std::vector<gp::Prediction> answer_all(
      const Queries& queries, bool sees_all,
      const std::function<void(Range, std::span<gp::Prediction>)>& answer) const {
    const Range own = own_sensors(queries, sees_all);
    const std::int64_t first = queries.before(own.begin);
    std::vector<gp::Prediction> results(queries.before(own.end) - first);
    for_each_group(own, queries, sees_all, [&](Range group) {
      const std::int64_t begin = queries.before(group.begin);
      answer(group, std::span(results).subspan(begin - first, queries.before(group.end) - begin));
      if (options_.progress) options_.progress(double(group.end - own.begin) / double(own.size()));
    });
    return joined(options_, std::move(results));
  }

  Backend backend_;
  const SensorSeries& series_;
  const GpOptions& options_;
  gp::Models models_;
  gp::Options layout_;
  std::vector<int> states_;            ///< For each kernel.
  std::vector<std::int64_t> present_;  ///< Each sensor's readings that are not missing.
};

std::vector<gp::Prediction> predict(Backend backend, const SensorSeries& series,
                                    const Queries& queries, const GpOptions& options,
                                    bool means_alone) {
  const Job job(backend, series, options);
  const auto& [at, starts, dimensions] = queries;
  require(at.size() % dimensions == 0, "at has an x without its y");
  require(starts.empty() ||
              (starts.size() == series.starts.size() && starts.front() == 0 &&
               starts.back() * dimensions == std::ssize(at) && std::ranges::is_sorted(starts)),
          "the queries' starts must rise from 0 to their number, with one for each sensor");
  return job.at(queries, means_alone);
}

/// Readings at one time must not see each other. So each time's come first as missing ones, which
/// get a forecast and change nothing, and then as they are.
std::vector<gp::Prediction> one_step_at_places(Backend backend, const SensorSeries& series,
                                               const GpOptions& options) {
  const int dimensions = series.dimensions();
  std::vector<std::int64_t> starts{0};
  std::vector<double> times, values, noise, places;
  std::vector<std::size_t> asked;
  for (std::size_t s = 0; s + 1 < series.starts.size(); ++s) {
    for (std::int64_t begin = series.starts[s], end = begin; begin < series.starts[s + 1];
         begin = end) {
      while (end < series.starts[s + 1] && series.times[end] == series.times[begin]) ++end;
      for (const bool asks : {true, false}) {
        for (std::int64_t k = begin; k < end; ++k) {
          if (asks) asked.push_back(times.size());
          times.push_back(series.times[k]);
          values.push_back(asks ? NAN : series.values[k]);
          if (!series.noise.empty()) noise.push_back(series.noise[k]);
          std::ranges::copy(series.places.subspan(k * dimensions, dimensions),
                            std::back_inserter(places));
        }
      }
    }
    starts.push_back(std::ssize(times));
  }
  const SensorSeries doubled{starts, times, values, noise, places, true, dimensions};
  const auto all = Job(backend, doubled, options).one_step();
  std::vector<gp::Prediction> predictions;
  predictions.reserve(asked.size());
  for (const std::size_t k : asked) predictions.push_back(all[k]);
  return predictions;
}

}  // namespace

void check_series(const SensorSeries& series, const GpOptions& options) {
  require(options.window >= 0, "window is ", options.window, ", expected 0 (none) or more");
  gp::validate_options({.dimensions = series.dimensions(), .method = options.method});
  detail::require_size("values", series.values.size(), series.times.size());
  if (!series.noise.empty())
    detail::require_size("noise", series.noise.size(), series.times.size());
  detail::require_size("places", series.places.size(),
                       series.has_places ? series.dimensions() * series.times.size() : 0);
  require(!series.starts.empty() && series.starts.front() == 0 &&
              series.starts.back() == std::ssize(series.times) &&
              std::ranges::is_sorted(series.starts),
          "starts must rise from 0 to the number of readings, ", series.times.size());
  for (std::int64_t s = 0; s < series.size(); ++s) {
    const auto times =
        series.times.subspan(series.starts[s], series.starts[s + 1] - series.starts[s]);
    require(std::ranges::is_sorted(times), "the times of sensor ", s, " are not in order");
  }
}

gp::Models models_for(const SensorSeries& series, const GpOptions& options) {
  if (options.models == nullptr) {
    gp::validate(options.model);
    return gp::Models(std::vector(series.size(), options.model));
  }
  options.models->validate(series.dimensions());
  detail::require_size("models", options.models->size(), series.size());
  return *options.models;
}

std::vector<gp::Prediction> predict_at(Backend backend, const SensorSeries& series,
                                       std::span<const double> at, const GpOptions& options,
                                       std::span<const std::int64_t> starts) {
  return predict(backend, series, {at, starts, series.dimensions()}, options, false);
}

std::vector<gp::Prediction> predict_means_at(Backend backend, const SensorSeries& series,
                                             std::span<const double> at, const GpOptions& options,
                                             std::span<const std::int64_t> starts) {
  return predict(backend, series, {at, starts, series.dimensions()}, options, true);
}

gp::BankState bank_after(Backend backend, const SensorSeries& series, const GpOptions& options) {
  return Job(backend, series, options).state();
}

std::vector<gp::Prediction> predict_one_step(Backend backend, const SensorSeries& series,
                                             const GpOptions& options, gp::BankState* after) {
  const Job job(backend, series, options);
  if (series.has_places) {
    auto predictions = one_step_at_places(backend, series, options);
    if (after != nullptr) *after = job.state();
    return predictions;
  }
  auto predictions = job.one_step(after);
  // Readings at one time must not see each other, so they share the first one's prediction.
  for (std::size_t s = 0; s + 1 < series.starts.size(); ++s) {
    for (std::int64_t k = series.starts[s] + 1; k < series.starts[s + 1]; ++k) {
      if (series.times[k] == series.times[k - 1]) predictions[k] = predictions[k - 1];
    }
  }
  return predictions;
}

double z_score(const gp::Prediction& prediction, double value, double noise) {
  return (value - prediction.mean) / std::sqrt(prediction.variance + noise);
}

}  // namespace isokern::runtime
