#include <algorithm>
#include <isokern/core/detail/launch.hpp>
#include <isokern/core/detail/packing.hpp>
#include <isokern/gp/fit.hpp>
#include <numeric>

#include "gather.hpp"
#include "round.hpp"
#include "searches.hpp"
#include "settings.hpp"

namespace isokern::gp {
namespace {

using namespace detail;
using core::require;

template <class Argument>
void check_rows(const char* name, const Argument& rows, std::int64_t count, std::int64_t width) {
  require(rows.rank == 1 || rows.extents[1] == width, name, ".extent(1) is ", rows.extents[1],
          ", expected ", width);
  core::require_size(name, rows.size(), count * width);
}

std::vector<std::int32_t> counted_up(std::int64_t count) {
  std::vector<std::int32_t> all(count);
  std::iota(all.begin(), all.end(), 0);
  return all;
}

/// The readings of one call, ready for any number of evaluations. It lives in `scope`.
template <class Exec>
class Likelihood {
 public:
  Likelihood(const Expression& kernel, const Series<Exec>& series, Method method,
             core::WorkspaceScope<Exec>& scope)
      : exec_(scope.exec()), parameters_(kernel.size()) {
    const Options options{.dimensions = series.dimensions, .method = method};
    validate_options(options);
    Models(kernel, {}).validate(series.dimensions);
    kind_ = filter_kind(kernel, options);
    states_ = filter_states(kernel, options);
    check(series);
    gather(series, scope);
    const std::vector form{form_of(kernel, series.dimensions)};
    readings_.form = scope.take_copy(form).data();
    for (std::size_t s = 0; s < stretches_.size() && states_ == 0; ++s) {
      require(stretches_[s].count <= max_readings, "sensor ", s, " has ", stretches_[s].count,
              " readings, and the limit of the dense form is ", max_readings);
    }
  }

  [[nodiscard]] std::int64_t sensors() const { return std::ssize(stretches_); }

  [[nodiscard]] int usual_starts() const { return kind_ == FilterKind::sum ? max_starts : 3; }

  /// With `each` rows of `parameters` a sensor.
  [[nodiscard]] Problems problems(int each, const double* parameters, Score* scores,
                                  double* gradients, bool leaves_out) const {
    const Problems& own = readings_;
    return {own.stretches, own.inputs, own.values, own.noise, own.form,
            each,          parameters, scores,     gradients, leaves_out};
  }

  void evaluate(const Problems& problems, std::span<const std::int32_t> chosen,
                Workspace<Exec>& workspace) const {
    const Round round{problems, chosen, stretches_, parameters_};
    if (states_ == 0) return evaluate_densely(exec_, round, workspace);
    evaluate_by_filter(exec_, round, kind_, states_, workspace);
  }

 private:
  static void check(const Series<Exec>& series) {
    const auto& starts = series.starts;
    const auto readings = static_cast<std::int64_t>(series.values.size());
    require(!starts.empty() && starts.front() == 0 && starts.back() == readings &&
                std::ranges::is_sorted(starts),
            "starts must rise from 0 to the number of readings, ", readings);
    require(std::ssize(starts) * max_starts <= max_filtered_readings, starts.size() - 1,
            " sensors are too many for one call");
    for (std::size_t s = 0; s + 1 < starts.size(); ++s) {
      require(starts[s + 1] - starts[s] <= max_filtered_readings, "sensor ", s, " has more than ",
              max_filtered_readings, " readings");
    }
    check_rows("inputs", series.inputs, readings, series.dimensions);
    if (series.noise.size() != 0) core::require_size("noise", series.noise.size(), readings);
  }

  void gather(const Series<Exec>& series, core::WorkspaceScope<Exec>& scope) {
    const std::size_t readings = series.values.size();
    const bool has_noise = series.noise.size() != 0;
    const auto stretches = scope.template take<Stretch>(series.starts.size() - 1);
    const Gather job{scope.take_copy(series.starts).data(),
                     core::packed<double>(series.inputs, scope).data(),
                     core::packed(series.values, scope).data(),
                     has_noise ? core::packed(series.noise, scope).data() : nullptr,
                     series.dimensions,
                     states_ != 0,
                     stretches.data(),
                     scope.template take<double>(readings * series.dimensions).data(),
                     scope.template take<double>(readings).data(),
                     has_noise ? scope.template take<double>(readings).data() : nullptr};
    core::for_each("isokern::gp::likelihood::gather", exec_, stretches.size(), job);
    stretches_ = to_host(exec_, stretches);
    readings_.stretches = job.stretches;
    readings_.inputs = job.gathered_inputs;
    readings_.values = job.gathered_values;
    readings_.noise = job.gathered_noise;
  }

  Exec exec_;
  int parameters_;
  FilterKind kind_;
  int states_;
  Problems readings_{};
  std::vector<Stretch> stretches_;
};

/// Evaluates the trials of the searches that are not done, in rounds, until all are.
template <class Exec>
void run_searches(const Exec& exec, const Likelihood<Exec>& likelihood, const Searches& searches,
                  const FitOptions& options, Workspace<Exec>& workspace,
                  const std::function<void(double)>& progress) {
  std::vector<std::int32_t> running = counted_up(likelihood.sensors() * searches.problems.each);
  const auto all = static_cast<double>(running.size());
  while (!running.empty()) {
    likelihood.evaluate(searches.problems, running, workspace);
    core::WorkspaceScope<Exec> scope(exec, workspace);
    const auto goes_on = scope.template take<std::uint8_t>(running.size());
    core::for_each("isokern::gp::fit::advance", exec, std::ssize(running),
                   AdvanceSearches{searches, scope.take_copy(running).data(),
                                   options.most_evaluations, goes_on.data()});
    const std::vector<std::uint8_t> kept = to_host(exec, goes_on);
    std::size_t count = 0;
    for (std::size_t k = 0; k < running.size(); ++k) {
      if (kept[k] != 0) running[count++] = running[k];
    }
    running.resize(count);
    if (progress) progress(1 - static_cast<double>(count) / all);
  }
}

}  // namespace

template <class Exec>
void log_likelihood(const Exec& exec, const Expression& kernel, const Series<Exec>& series,
                    const Rows<const double, Exec>& parameters,
                    const StridedArray<Score, Exec>& scores, const Rows<double, Exec>& gradient,
                    Workspace<Exec>& workspace, Method method) {
  const core::Region region("isokern::gp::log_likelihood");
  core::WorkspaceScope<Exec> scope(exec, workspace);
  const Likelihood<Exec> likelihood(kernel, series, method, scope);
  const std::int64_t sensors = likelihood.sensors();
  check_rows("parameters", parameters, sensors, kernel.size());
  core::require_size("scores", scores.size(), sensors);
  if (gradient.size() != 0) check_rows("gradient", gradient, sensors, kernel.size());
  const core::PackedOutput<Score, Exec> scores_out(scores, scope);
  const core::PackedOutput<double, Exec> gradient_out(gradient, scope);
  double* gradients = gradient.size() != 0
                          ? gradient_out.data()
                          : scope.template take<double>(sensors * kernel.size()).data();
  const Problems problems = likelihood.problems(1, core::packed<double>(parameters, scope).data(),
                                                scores_out.data(), gradients, true);
  likelihood.evaluate(problems, counted_up(sensors), workspace);
  scores_out.copy_back();
  gradient_out.copy_back();
}

template <class Exec>
void fit(const Exec& exec, const Expression& kernel, const Series<Exec>& series,
         const FitOptions& options, const Rows<double, Exec>& parameters,
         const StridedArray<FitReport, Exec>& reports, Workspace<Exec>& workspace,
         const std::function<void(double)>& progress) {
  const core::Region region("isokern::gp::fit");
  core::WorkspaceScope<Exec> scope(exec, workspace);
  const Likelihood<Exec> likelihood(kernel, series, options.method, scope);
  const std::int64_t sensors = likelihood.sensors();
  const int n = kernel.size();
  check_rows("parameters", parameters, sensors, n);
  core::require_size("reports", reports.size(), sensors);
  const FitSettings settings = settings_of(kernel, options, sensors);

  const int starts = options.starts != 0 ? options.starts : likelihood.usual_starts();
  const std::int64_t count = sensors * starts;
  double* trials = scope.template take<double>(count * n).data();
  Score* scores = scope.template take<Score>(count).data();
  double* gradients = scope.template take<double>(count * n).data();
  const Searches searches{likelihood.problems(starts, trials, scores, gradients, false), trials,
                          scope.template take<SearchState>(count).data(),
                          scope.template take<double>(count * Search::size(n)).data(),
                          scope.template take<Range>(sensors * n).data()};
  core::for_each("isokern::gp::fit::start", exec, sensors,
                 StartSearches{searches, scope.take_copy(settings.settings).data(),
                               scope.take_copy(settings.start).data(),
                               std::ssize(settings.start) == n ? 0 : n});
  run_searches(exec, likelihood, searches, options, workspace, progress);

  const core::PackedOutput<double, Exec> best(parameters, scope);
  const core::PackedOutput<FitReport, Exec> reports_out(reports, scope);
  core::for_each("isokern::gp::fit::choose", exec, sensors,
                 ChooseBest{searches, best.data(), reports_out.data()});
  likelihood.evaluate(likelihood.problems(1, best.data(), scores, gradients, true),
                      counted_up(sensors), workspace);
  core::for_each("isokern::gp::fit::score", exec, sensors, AddScores{scores, reports_out.data()});
  best.copy_back();
  reports_out.copy_back();
}

#define ISOKERN_INSTANTIATE(Exec)                                                                 \
  template void log_likelihood(const Exec&, const Expression&, const Series<Exec>&,               \
                               const Rows<const double, Exec>&, const StridedArray<Score, Exec>&, \
                               const Rows<double, Exec>&, Workspace<Exec>&, Method);              \
  template void fit(const Exec&, const Expression&, const Series<Exec>&, const FitOptions&,       \
                    const Rows<double, Exec>&, const StridedArray<FitReport, Exec>&,              \
                    Workspace<Exec>&, const std::function<void(double)>&);
ISOKERN_FOR_EACH_BACKEND(ISOKERN_INSTANTIATE)

}  // namespace isokern::gp
