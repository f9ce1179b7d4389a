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

/* A Gaussian process for each of many sensors, in the memory of one backend. */
typedef struct isokern_bank isokern_bank;

enum { ISOKERN_RBF = 0, ISOKERN_MATERN12 = 1, ISOKERN_MATERN32 = 2, ISOKERN_MATERN52 = 3 };

/* One sensor's prior: a single kernel, the variance of a reading's error, and a constant mean. */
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

/* The value that a sensor is expected to have at one input. */
typedef struct isokern_prediction {
  double mean;
  double variance;       /* Without the noise. */
  double log_likelihood; /* Of the readings that it was made from. */
  int32_t readings;
  int32_t status;
} isokern_prediction;

/* How well a sensor's model explains its readings. */
typedef struct isokern_fit {
  double log_likelihood; /* Of the readings held. */
  int32_t readings;
  int32_t status;
} isokern_fit;

enum {
  ISOKERN_FIT_OK = 0,
  ISOKERN_FIT_AT_BOUND = 1, /* An optimum too, and no failure. */
  ISOKERN_FIT_NOT_CONVERGED = 2,
  ISOKERN_FIT_TOO_FEW_READINGS = 3,
  ISOKERN_FIT_NO_VARIATION = 4,
  ISOKERN_FIT_FAILED = 5
};

/* What became of one sensor's fit. */
typedef struct isokern_fit_report {
  isokern_fit fit;
  double left_out_rmse; /* These two are with each reading left out in turn. */
  double left_out_log_density;
  int32_t status;
  int32_t evaluations;
  uint32_t at_lower; /* A bit for each parameter that ended on that bound. */
  uint32_t at_upper;
} isokern_fit_report;

/* NOLINTEND(modernize-use-using, readability-identifier-naming) */

/* An input has `dimensions` coordinates. A `window` of 0 keeps all readings.
 * On failure `*bank` is NULL. */
isokern_status isokern_bank_create(const char* backend, int64_t sensors,
                                   const isokern_model* models, int dimensions, int64_t window,
                                   isokern_bank** bank);

/* The parameters of a kernel expression such as "matern32 + rbf * periodic": its kernels' in order
 * (of each the variance, the length, and the period, alpha or origin), and then the noise and the
 * mean. <isokern/gp/expression.hpp> says which a kernel has. */
isokern_status isokern_kernel_parameters(const char* kernel, int* count);

/* As isokern_bank_create, with a row of `parameters`, on the host, for each sensor. */
isokern_status isokern_bank_create_with_kernel(const char* backend, int64_t sensors,
                                               const char* kernel, const double* parameters,
                                               int dimensions, int64_t window, isokern_bank** bank);

/* Fits the readings [starts[s], starts[s + 1]) of each sensor s. Its row of `parameters` is the
 * start, and gets the result; a NaN there comes from the kernel's text, or else from the data.
 * `fixed` has a bit for each parameter that keeps its start. `starts` and `parameters` are on the
 * host. */
isokern_status isokern_gp_fit(const char* backend, const char* kernel, int64_t sensors,
                              const int64_t* starts, int dimensions, const double* inputs,
                              const double* values, uint32_t fixed, double* parameters,
                              isokern_fit_report* reports);

/* NULL is allowed. */
isokern_status isokern_bank_destroy(isokern_bank* bank);

/* Adds `count` readings. Unless it is NULL, `forecasts` gets each one's prediction from those
 * before it. A value of NaN is a missing reading, which is not added. */
isokern_status isokern_bank_append(isokern_bank* bank, int64_t count, const int64_t* sensors,
                                   const double* inputs, const double* values,
                                   isokern_prediction* forecasts);

/* Query k asks sensor `sensors[k]` for its value at input k. The bank does not change. */
isokern_status isokern_bank_predict(isokern_bank* bank, int64_t count, const int64_t* sensors,
                                    const double* inputs, isokern_prediction* predictions);

/* Writes how well each sensor's model explains its readings. `fits` has an entry for each
 * sensor. */
isokern_status isokern_bank_fits(isokern_bank* bank, isokern_fit* fits);

/* Forgets all readings of `count` sensors, and with them any failure. */
isokern_status isokern_bank_clear(isokern_bank* bank, int64_t count, const int64_t* sensors);

#ifdef __cplusplus
}
#endif

#endif
