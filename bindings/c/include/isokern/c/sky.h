#ifndef ISOKERN_C_SKY_H
#define ISOKERN_C_SKY_H

/* Pair counts on the sphere. <isokern/sky/pair_counts.hpp> states the contracts in full. */

#include <isokern/c/core.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using, readability-identifier-naming) */

/* A catalogue of positions on the sky. */
typedef struct isokern_points {
  int64_t count;
  const double* ra; /* Degrees. */
  const double* dec;
  const double* weight; /* NULL for weights of 1. */
  const int32_t* patch; /* NULL, or each row's jackknife patch, of any number. */
} isokern_points;

enum {
  ISOKERN_LANDY_SZALAY = 0,
  ISOKERN_NATURAL = 1,
  ISOKERN_DAVIS_PEEBLES = 2,
  ISOKERN_HAMILTON = 3
};

/* What a pair that crosses into the patch left out still weighs; the names are TreeCorr's. */
enum {
  ISOKERN_CROSS_PATCH_MATCH = 0,  /* So much that the errors match the scatter of mocks. */
  ISOKERN_CROSS_PATCH_SIMPLE = 1, /* Nothing. */
  ISOKERN_CROSS_PATCH_MEAN = 2    /* A half. */
};

/* How a correlation is estimated. A field of 0 takes its default. */
typedef struct isokern_correlate_options {
  int32_t estimator;
  int32_t self_pairs; /* Non-zero counts ordered pairs, and each row with itself. */
  int64_t jackknife;  /* If not 0, the randoms are cut into this many patches. */
  int32_t cross_patch_weight;
} isokern_correlate_options;

/* The caller's arrays, on the host, with an entry a bin. Those that are NULL are left out. */
typedef struct isokern_correlation {
  int64_t* dd;
  int64_t* dr; /* All but dd and dd_w need randoms. */
  int64_t* rr;
  double* dd_w; /* Sums of products of weights. */
  double* dr_w;
  double* rr_w;
  double* omega;
  double* omega_err;  /* These two need patches. */
  double* covariance; /* bins x bins. */
  int64_t* rd; /* Of a cross-correlation: the first sample's randoms with the second's data. */
  double* rd_w;
  int32_t* patch; /* With `jackknife`: an entry for each row of the data, and of the randoms. */
  int32_t* random_patch;
} isokern_correlation;

/* NOLINTEND(modernize-use-using, readability-identifier-naming) */

/* Counts the pairs of `data`, and with `randoms` estimates their correlation. `edges`, on the host,
 * holds bins + 1 separations in degrees. `randoms` and `options` may be NULL. Data and randoms that
 * do not overlap, or whose patches are not the same regions, are refused. */
isokern_status isokern_correlate(const char* backend, const isokern_points* data,
                                 const isokern_points* randoms, int64_t bins, const double* edges,
                                 const isokern_correlate_options* options,
                                 const isokern_correlation* results);

/* The same between two samples. Without `cross_randoms`, both use `randoms`. */
isokern_status isokern_cross_correlate(const char* backend, const isokern_points* data,
                                       const isokern_points* randoms, const isokern_points* cross,
                                       const isokern_points* cross_randoms, int64_t bins,
                                       const double* edges,
                                       const isokern_correlate_options* options,
                                       const isokern_correlation* results);

/* What was doubtful about the catalogues of this thread's latest correlation, such as data
 * outside the randoms' footprint: a line each, or "". The next call overwrites the text. */
const char* isokern_correlate_warnings(void);

#ifdef __cplusplus
}
#endif

#endif
