#include <isokern/gp/fit.hpp>
#include <isokern/runtime/gp_fit.hpp>

#include "call.hpp"
#include "dispatch.hpp"

namespace isokern::runtime {
namespace {

template <class Exec>
gp::Series<Exec> series_on(Call<Exec>& call, const ReadingArrays& readings) {
  return {readings.starts, call.input(readings.inputs), call.input(readings.values),
          call.input(readings.noise), readings.dimensions};
}

}  // namespace

void log_likelihood(Backend backend, const gp::Expression& kernel, const ReadingArrays& readings,
                    std::span<const double> parameters, std::span<gp::Score> scores,
                    std::span<double> gradient, gp::Method method) {
  on_backend(backend, [&]<class Exec>(const Exec& exec) {
    Call call(exec, backend.schedule);
    const gp::Series<Exec> series = series_on(call, readings);
    const auto rows = call.input(parameters);
    const auto scores_out = call.output(scores);
    gp::log_likelihood<Exec>(exec, kernel, series, rows, scores_out, call.output(gradient),
                             call.workspace(), method);
    call.finish();
  });
}

void fit(Backend backend, const gp::Expression& kernel, const ReadingArrays& readings,
         const gp::FitOptions& options, std::span<double> parameters,
         std::span<gp::FitReport> reports, const std::function<void(double)>& progress) {
  on_backend(backend, [&]<class Exec>(const Exec& exec) {
    Call call(exec, backend.schedule);
    const gp::Series<Exec> series = series_on(call, readings);
    const auto rows = call.output(parameters);
    gp::fit<Exec>(exec, kernel, series, options, rows, call.output(reports), call.workspace(),
                  progress);
    call.finish();
  });
}

}  // namespace isokern::runtime
