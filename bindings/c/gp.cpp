#include <isokern/c/gp.h>

#include <cstddef>
#include <isokern/runtime/bank.hpp>
#include <isokern/runtime/gp.hpp>
#include <vector>

#include "boundary.hpp"

using namespace isokern;
using c::array;

struct isokern_bank : c::Handle {  // NOLINT(readability-identifier-naming)
  std::unique_ptr<runtime::SensorBank> sensors;
  std::int64_t size = 0;
  int dimensions = 1;
};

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
