#ifndef ISOKERN_C_GP_H
#define ISOKERN_C_GP_H

/* A bank of Gaussian processes, one a sensor. <isokern/gp/bank.hpp> and model.hpp state the
 * contracts in full. Sensors count from 0, and lists of them are on the host. */

#include <isokern/c/core.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using, readability-identifier-naming) */

typedef struct isokern_bank isokern_bank;

enum { ISOKERN_RBF = 0, ISOKERN_MATERN12 = 1, ISOKERN_MATERN32 = 2, ISOKERN_MATERN52 = 3 };

typedef struct isokern_model {
  int32_t kernel;
  double variance;
  double length;
  double noise;
  double mean;
} isokern_model;

enum {
  ISOKERN_SENSOR_OK = 0,
  ISOKERN_SENSOR_NOT_POSITIVE_DEFINITE = 1,
  ISOKERN_SENSOR_NOT_FINITE = 2
};

typedef struct isokern_prediction {
  double mean;
  double variance;       /* Without the noise. */
  double log_likelihood; /* Of the readings that it was made from. */
  int32_t readings;
  int32_t status;
} isokern_prediction;

typedef struct isokern_fit {
  double log_likelihood; /* Of the readings held. */
  int32_t readings;
  int32_t status;
} isokern_fit;

/* NOLINTEND(modernize-use-using, readability-identifier-naming) */

/* An input has `dimensions` coordinates. A `window` of 0 keeps all readings.
 * On failure `*bank` is NULL. */
isokern_status isokern_bank_create(const char* backend, int64_t sensors,
                                   const isokern_model* models, int dimensions, int64_t window,
                                   isokern_bank** bank);

/* NULL is allowed. */
isokern_status isokern_bank_destroy(isokern_bank* bank);

/* Adds `count` readings. Unless it is NULL, `forecasts` gets each one's prediction from those
 * before it. A value of NaN is a missing reading, which is not added. */
isokern_status isokern_bank_append(isokern_bank* bank, int64_t count, const int64_t* sensors,
                                   const double* inputs, const double* values,
                                   isokern_prediction* forecasts);

isokern_status isokern_bank_predict(isokern_bank* bank, int64_t count, const int64_t* sensors,
                                    const double* inputs, isokern_prediction* predictions);

/* `fits` has an entry for each sensor. */
isokern_status isokern_bank_fits(isokern_bank* bank, isokern_fit* fits);

/* Forgets all readings of `count` sensors, and with them any failure. */
isokern_status isokern_bank_clear(isokern_bank* bank, int64_t count, const int64_t* sensors);

#ifdef __cplusplus
}
#endif

#endif
