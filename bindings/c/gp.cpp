#include <isokern/c/gp.h>

#include <cmath>
#include <cstddef>
#include <isokern/runtime/gp_fit.hpp>
#include <vector>

#include "bank.hpp"

using namespace isokern;
using c::array;

namespace {

static_assert(c::names_all<gp::Kernel>({{ISOKERN_RBF, gp::Kernel::rbf},
                                        {ISOKERN_MATERN12, gp::Kernel::matern12},
                                        {ISOKERN_MATERN32, gp::Kernel::matern32},
                                        {ISOKERN_MATERN52, gp::Kernel::matern52}}));

gp::Prediction* as_predictions(isokern_prediction* predictions) {
  static_assert(sizeof(isokern_prediction) == sizeof(gp::Prediction) &&
                offsetof(isokern_prediction, status) ==
                    offsetof(gp::Prediction, fit) + offsetof(gp::Fit, status));
  return reinterpret_cast<gp::Prediction*>(predictions);
}

gp::Expression expression(const char* kernel) {
  return gp::Expression(&c::non_null(kernel, "kernel"));
}

}  // namespace

isokern_status isokern_bank_create(const char* backend, int64_t sensors,
                                   const isokern_model* models, int dimensions, int64_t window,
                                   isokern_bank** bank) {
  return c::create(bank, [&](isokern_bank& made) {
    std::vector<gp::Model> converted;
    for (const isokern_model& model : array(models, sensors, "models")) {
      converted.push_back({c::choice<gp::Kernel>(model.kernel, "kernel"), model.variance,
                           model.length, model.noise, model.mean});
    }
    made.sensors = runtime::sensor_bank(c::backend_named(backend), converted, {dimensions, window});
    made.size = sensors;
    made.dimensions = dimensions;
  });
}

isokern_status isokern_bank_create_with_kernel(const char* backend, int64_t sensors,
                                               const char* kernel, const double* parameters,
                                               int dimensions, int64_t window,
                                               isokern_bank** bank) {
  return c::create(bank, [&](isokern_bank& made) {
    const gp::Expression form = expression(kernel);
    const auto rows = array(parameters, sensors * form.size(), "parameters");
    made.sensors =
        runtime::sensor_bank(c::backend_named(backend),
                             gp::Models(form, {rows.begin(), rows.end()}), {dimensions, window});
    made.size = sensors;
    made.dimensions = dimensions;
  });
}

isokern_status isokern_kernel_parameters(const char* kernel, int* count) {
  return c::guarded([&] { c::non_null(count, "count") = expression(kernel).size(); });
}

isokern_status isokern_gp_fit(const char* backend, const char* kernel, int64_t sensors,
                              const int64_t* starts, int dimensions, const double* inputs,
                              const double* values, uint32_t fixed, double* parameters,
                              isokern_fit_report* reports) {
  static_assert(sizeof(isokern_fit_report) == sizeof(gp::FitReport) &&
                offsetof(isokern_fit_report, status) == offsetof(gp::FitReport, status) &&
                ISOKERN_FIT_FAILED == static_cast<int>(gp::FitStatus::failed));
  return c::guarded([&] {
    const gp::Expression form = expression(kernel);
    const auto rows = array(parameters, sensors * form.size(), "parameters");
    gp::FitOptions options{.start = {rows.begin(), rows.end()}};
    const std::vector<double> stated = form.stated();
    for (std::size_t k = 0; k < rows.size(); ++k) {
      if (std::isnan(rows[k])) options.start[k] = stated[k % stated.size()];
    }
    for (int k = 0; k < form.size(); ++k) {
      if ((fixed >> k & 1) != 0) options.fixed.push_back(form.parameters()[k].name);
    }
    const auto first = array(starts, sensors + 1, "starts");
    const runtime::ReadingArrays readings{first,
                                          array(inputs, first.back() * dimensions, "inputs"),
                                          array(values, first.back(), "values"),
                                          {},
                                          dimensions};
    runtime::fit(c::backend_named(backend), form, readings, options, rows,
                 array(reinterpret_cast<gp::FitReport*>(reports), sensors, "reports"));
  });
}

isokern_status isokern_bank_destroy(isokern_bank* bank) { return c::destroy(bank); }

isokern_status isokern_bank_append(isokern_bank* bank, int64_t count, const int64_t* sensors,
                                   const double* inputs, const double* values,
                                   isokern_prediction* forecasts) {
  return c::guarded([&] {
    const isokern_bank& own = c::created(bank, "bank");
    own.sensors->append(array(sensors, count, "sensors"),
                        array(inputs, count * own.dimensions, "inputs"),
                        array(values, count, "values"), {},
                        c::optional_array(as_predictions(forecasts), count), {});
  });
}

isokern_status isokern_bank_predict(isokern_bank* bank, int64_t count, const int64_t* sensors,
                                    const double* inputs, isokern_prediction* predictions) {
  return c::guarded([&] {
    const isokern_bank& own = c::created(bank, "bank");
    own.sensors->predict(array(sensors, count, "sensors"),
                         array(inputs, count * own.dimensions, "inputs"),
                         array(as_predictions(predictions), count, "predictions"));
  });
}

isokern_status isokern_bank_fits(isokern_bank* bank, isokern_fit* fits) {
  static_assert(sizeof(isokern_fit) == sizeof(gp::Fit) &&
                offsetof(isokern_fit, status) == offsetof(gp::Fit, status));
  return c::guarded([&] {
    const isokern_bank& own = c::created(bank, "bank");
    own.sensors->summarize(array(reinterpret_cast<gp::Fit*>(fits), own.size, "fits"));
  });
}

isokern_status isokern_bank_clear(isokern_bank* bank, int64_t count, const int64_t* sensors) {
  return c::guarded(
      [&] { c::created(bank, "bank").sensors->clear(array(sensors, count, "sensors"), {}); });
}
