#include <isokern/isokern.h>
#include <math.h>

#include "expect.h"

/* Matrix 2 gets three rows, between which matrix 0 gets a negative one. */
static void mixed_sizes_have_the_bits_of_the_fused_form(void) {
  const int64_t order[] = {2, 0, 2, 2};
  const double rows[] = {4, -1, 0.3, 5, 0.7, -0.1, 3};
  const double c[] = {0.1, 0, 0.2, 0.3};
  isokern_growing* growing = NULL;
  EXPECT_OK(isokern_growing_create(NULL, ISOKERN_FLOAT64, 3, 0, &growing));
  EXPECT_REFUSED(isokern_growing_append(growing, 4, order, 6, rows, c), "call for 7");
  EXPECT_REFUSED(isokern_growing_append(growing, 4, order, 7, NULL, c), "rows is a null pointer");
  EXPECT_OK(isokern_growing_append(growing, 4, order, 7, rows, c));
  int32_t sizes[3];
  EXPECT_OK(isokern_growing_sizes(growing, sizes));
  EXPECT(sizes[0] == 1 && sizes[1] == 0 && sizes[2] == 3);

  const double a[] = {0.5, -2, 0.9, 1};
  const double d[] = {3, 0.1, -0.4, 1};
  const double e[] = {7, 8};
  double mean[3];
  double variance[3];
  isokern_matrix_status status[3];
  EXPECT_OK(isokern_growing_gaussian_forms(growing, 2, order, 4, a, d, e, mean, variance, status));
  EXPECT(status[0].outcome == ISOKERN_MATRIX_OK);
  EXPECT(status[1].outcome == ISOKERN_MATRIX_NOT_POSITIVE_DEFINITE && isnan(mean[1]));

  const double b[] = {4, 0.3, 0.7, 0.3, 5, -0.1, 0.7, -0.1, 3};
  const double diagonal[] = {0.1, 0.2, 0.3};
  const isokern_batch batch = {.count = 1, .size = 3};
  EXPECT_OK(isokern_gaussian_forms(NULL, &batch, a, b, diagonal, d, e, mean + 2, variance + 2,
                                   status + 2));
  EXPECT(mean[0] == mean[2] && variance[0] == variance[2]);

  const int64_t absent = 3;
  EXPECT_REFUSED(isokern_growing_clear(growing, 1, &absent), "no matrix 3");
  EXPECT_OK(isokern_growing_clear(growing, 1, order + 1));
  EXPECT_OK(isokern_growing_sizes(growing, sizes));
  EXPECT(sizes[0] == 0 && sizes[2] == 3);
  EXPECT_OK(isokern_growing_destroy(growing));
}

static void float32_with_arrays_left_out(void) {
  const int64_t only = 0;
  const float two = 2;
  float variance = 0;
  isokern_matrix_status status;
  isokern_growing* growing = NULL;
  EXPECT_REFUSED(isokern_growing_create(NULL, 5, 1, 0, &growing), "no precision 5");
  EXPECT_REFUSED(isokern_growing_clear(growing, 1, &only), "has not been created");
  EXPECT_OK(isokern_growing_create(NULL, ISOKERN_FLOAT32, 1, 8, &growing));
  EXPECT_OK(isokern_growing_append(growing, 1, &only, 1, &two, NULL));
  EXPECT_OK(isokern_growing_gaussian_forms(growing, 1, &only, 1, &two, NULL, NULL, NULL, &variance,
                                           &status));
  EXPECT(variance == -2);
  EXPECT_OK(isokern_growing_destroy(growing));
}

int main(void) {
  EXPECT_OK(isokern_initialize(2));
  mixed_sizes_have_the_bits_of_the_fused_form();
  float32_with_arrays_left_out();
  EXPECT_OK(isokern_finalize());
  return failures;
}
