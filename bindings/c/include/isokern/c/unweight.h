#ifndef ISOKERN_C_UNWEIGHT_H
#define ISOKERN_C_UNWEIGHT_H

/* Streaming unweighting. <isokern/unweight/unweighter.hpp> and the headers that it includes state
 * the contracts in full. Indices count from 0. */

#include <isokern/c/core.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using, readability-identifier-naming) */

/* A stream of weighted events, of which it keeps those that can end in the unweighted sample. */
typedef struct isokern_unweighter isokern_unweighter;

/* What sets the threshold. */
enum {
  ISOKERN_LARGEST_WEIGHT = 0,
  ISOKERN_EXACT_COUNT = 1,        /* `events` are kept. */
  ISOKERN_OVERWEIGHT_BUDGET = 2,  /* `value` is the excess allowed, in events. */
  ISOKERN_FIXED_THRESHOLD = 3,    /* `value` is the threshold. */
  ISOKERN_EARLY_CUT = 4,          /* `value` is the fudge factor. */
  ISOKERN_OVERWEIGHT_FRACTION = 5 /* `value` is the fraction of all |w| allowed above it. */
};

/* The seed must be given: streams whose samples are added or averaged need different seeds, or else
 * different indices. For the rest, zero means the largest weight and a sample that is kept. */
typedef struct isokern_unweight_options {
  int32_t rule;
  int32_t discard_sample; /* Non-zero holds no events between batches. */
  int64_t events;
  double value;
  uint64_t seed;
  int32_t allow_zero_seed; /* Non-zero says that a seed of 0 is meant, and was not left out. */
} isokern_unweight_options;

/* The device is the memory of the unweighter's backend, which on a host backend is the host's.
 * Whatever writes a factor there must have finished before the factor is pushed. */
enum { ISOKERN_HOST = 0, ISOKERN_DEVICE = 1 };

/* One factor of a batch's weights: an array with an entry for each event. */
typedef struct isokern_factor {
  const void* data;
  int32_t precision;
  int32_t memory;
} isokern_factor;

/* The arrays here and in isokern_sample are on the host and belong to the unweighter. They are
 * valid until this thread next uses it, and may be NULL where `count` is 0. */
typedef struct isokern_survivors {
  int64_t count;
  const int64_t* index;     /* In the stream, rising. */
  const double* weight;     /* To be written with each event: sign(w) max(|w|, threshold). */
  int64_t first_index;      /* Of the batch's first event. */
  int64_t invalid_index;    /* With ISOKERN_INVALID_WEIGHT, of the first such event; else -1. */
  double largest;           /* The batch's largest |w|. */
  double threshold;         /* The final threshold is no lower. */
  const double* own_weight; /* As they were pushed; under ISOKERN_EARLY_CUT, as `weight`. */
} isokern_survivors;

/* The events that are kept, and their new weights. */
typedef struct isokern_sample {
  int64_t count;
  const int64_t* index;
  const double* weight; /* Their sum over `trials` estimates the cross section. */
  double threshold;
  int64_t overweights;
  double excess;
} isokern_sample;

/* Sums over all weights that were pushed, and the estimates that follow from them. */
typedef struct isokern_weight_statistics {
  int64_t trials;
  int64_t nonzero;
  int64_t negative;
  double largest;
  double sum;
  double sum_abs;
  double sum_squares;
  double cross_section;
  double error;
  double efficiency;
  double effective_size;
} isokern_weight_statistics;

/* NOLINTEND(modernize-use-using, readability-identifier-naming) */

/* Makes an empty stream. On failure `*unweighter` is NULL. */
isokern_status isokern_unweighter_create(const char* backend,
                                         const isokern_unweight_options* options,
                                         isokern_unweighter** unweighter);

/* NULL is allowed. */
isokern_status isokern_unweighter_destroy(isokern_unweighter* unweighter);

/* Adds a batch of `events`, whose weights are the products of the factors and `constant`. */
isokern_status isokern_unweighter_push(isokern_unweighter* unweighter, int64_t events,
                                       const isokern_factor* factors, int factor_count,
                                       double constant, isokern_survivors* survivors);

/* Leaves the indices below `index` to other unweighters. */
isokern_status isokern_unweighter_skip_to(isokern_unweighter* unweighter, int64_t index);

/* Adds the events of `other`, which has the same options and other indices. */
isokern_status isokern_unweighter_merge(isokern_unweighter* unweighter, isokern_unweighter* other);

/* The statistics of all weights pushed so far. */
isokern_status isokern_unweighter_statistics(isokern_unweighter* unweighter,
                                             isokern_weight_statistics* statistics);

/* The sample of all events so far; more may be pushed afterwards. */
isokern_status isokern_unweighter_finish(isokern_unweighter* unweighter, isokern_sample* sample);

#ifdef __cplusplus
}
#endif

#endif
