#ifndef ISOKERN_C_GROWING_H
#define ISOKERN_C_GROWING_H

/* Positive definite matrices B + diag c that grow by rows. <isokern/linalg/growing.hpp> states the
 * contracts in full. Matrices count from 0. Item k of a call belongs to `matrices[k]`; that list is
 * on the host, and may repeat a matrix. The items' vectors are packed one after another. */

#include <isokern/c/core.h>
#include <isokern/c/linalg.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Positive definite matrices that gain rows, in the memory of one backend. */
/* NOLINTNEXTLINE(modernize-use-using, readability-identifier-naming) */
typedef struct isokern_growing isokern_growing;

/* Makes `count` matrices with no rows, and room for `reserve` rows each. `precision` is that of
 * every array of numbers: ISOKERN_FLOAT64 or ISOKERN_FLOAT32. On failure `*growing` is NULL. */
isokern_status isokern_growing_create(const char* backend, int precision, int64_t count,
                                      int reserve, isokern_growing** growing);

/* NULL is allowed. */
isokern_status isokern_growing_destroy(isokern_growing* growing);

/* Each item gives its matrix, which has n rows so far, a row of B: n + 1 entries, the last on the
 * diagonal. `rows` has `length` entries in all. `c` has one for each item, or is NULL for zeros. */
isokern_status isokern_growing_append(isokern_growing* growing, int64_t items,
                                      const int64_t* matrices, int64_t length, const void* rows,
                                      const void* c);

/* As isokern_gaussian_forms on the lower triangles, and with its bits. `a` and `d` have `length`
 * entries each: the sum of the items' sizes. Any of d, e, mean and variance may be NULL. */
isokern_status isokern_growing_gaussian_forms(isokern_growing* growing, int64_t items,
                                              const int64_t* matrices, int64_t length,
                                              const void* a, const void* d, const void* e,
                                              void* mean, void* variance,
                                              isokern_matrix_status* status);

/* `sizes`, on the host, gets the rows of each matrix. */
isokern_status isokern_growing_sizes(isokern_growing* growing, int32_t* sizes);

/* Forgets all rows of the items' matrices, and with them any failure. */
isokern_status isokern_growing_clear(isokern_growing* growing, int64_t items,
                                     const int64_t* matrices);

#ifdef __cplusplus
}
#endif

#endif
