#ifndef ISOKERN_C_LINALG_H
#define ISOKERN_C_LINALG_H

/* Batched linear algebra. The headers in <isokern/linalg/> state the
 * contracts in full. Matrices are packed one after another, and so are their vectors. */

#include <isokern/c/core.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using, readability-identifier-naming) */

enum { ISOKERN_COLUMN_MAJOR = 0, ISOKERN_ROW_MAJOR = 1 };

/* Add one of these to a layout if that triangle alone holds each positive definite input. Otherwise
 * both are read, and must agree. */
enum { ISOKERN_LOWER_TRIANGLE = 16, ISOKERN_UPPER_TRIANGLE = 32 };

enum { ISOKERN_AUTO = 0, ISOKERN_KOKKOS_KERNELS = 1 };

/* The number, sizes and storage of the matrices of one call. */
typedef struct isokern_batch {
  int64_t count;
  int32_t size;      /* Of every matrix, unless there are `sizes`. */
  int32_t precision; /* Of every array of numbers: ISOKERN_FLOAT64 or ISOKERN_FLOAT32. */
  int32_t layout;
  const int32_t* sizes; /* NULL, or one for each matrix, on the host. */
  int32_t method;       /* Whose elimination inverts. */
} isokern_batch;

enum { ISOKERN_GENERAL = 0, ISOKERN_POSITIVE_DEFINITE = 1 };

enum {
  ISOKERN_MATRIX_OK = 0,
  ISOKERN_MATRIX_NEARLY_SINGULAR = 1, /* A warning. After the next four, results are NaN. */
  ISOKERN_MATRIX_SINGULAR = 2,
  ISOKERN_MATRIX_NOT_POSITIVE_DEFINITE = 3,
  ISOKERN_MATRIX_NOT_FINITE = 4,
  ISOKERN_MATRIX_NOT_SYMMETRIC = 5,
  ISOKERN_MATRIX_UNSTABLE = 6 /* A warning. */
};

/* An array of these must start at a multiple of 8 bytes if it is on a GPU. */
typedef struct isokern_matrix_status {
  int32_t outcome;
  int32_t step; /* At which a failure was met, from 0. */
} isokern_matrix_status;

/* NOLINTEND(modernize-use-using, readability-identifier-naming) */

/* Inverts each matrix of a batch. `inverses` may be `matrices`, and `condition` may be NULL. A
 * matrix that fails is no failure of the call: look at `status`. */
isokern_status isokern_invert(const char* backend, const isokern_batch* batch, int structure,
                              const void* matrices, void* inverses, isokern_matrix_status* status,
                              void* condition);

/* Solves A X = B for each matrix of a batch. Each matrix has `columns` right sides, which lie as a
 * matrix of that width in the batch's layout. `solutions` may be `right_sides`. */
isokern_status isokern_solve(const char* backend, const isokern_batch* batch, int structure,
                             const void* matrices, int64_t columns, const void* right_sides,
                             void* solutions, isokern_matrix_status* status);

/* Finds the Cholesky factors of a batch. Each matrix is `lower` times its transpose. `lower` may be
 * `matrices`. */
isokern_status isokern_cholesky(const char* backend, const isokern_batch* batch,
                                const void* matrices, void* lower, isokern_matrix_status* status);

/* The logarithm of each |determinant|, and its sign, which may be NULL. */
isokern_status isokern_log_determinant(const char* backend, const isokern_batch* batch,
                                       int structure, const void* matrices, void* log_magnitude,
                                       void* sign, isokern_matrix_status* status);

/* mean = a' (b + diag c)^-1 d and variance = e - a' (b + diag c)^-1 a. Any of c, d and e may be
 * NULL, for zeros, and either result may be. */
isokern_status isokern_gaussian_forms(const char* backend, const isokern_batch* batch,
                                      const void* a, const void* b, const void* c, const void* d,
                                      const void* e, void* mean, void* variance,
                                      isokern_matrix_status* status);

#ifdef __cplusplus
}
#endif

#endif
