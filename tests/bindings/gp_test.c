#include <isokern/c/bank_files.h>
#include <isokern/isokern.h>
#include <math.h>
#include <stdlib.h>

#include "expect.h"

enum { readings = 40 };

/* Under a constant kernel of a tiny variance, the most likely noise is the values' mean square. */
static void a_fit_finds_the_closed_form(void) {
  const int64_t starts[] = {0, 4};
  const double times[] = {1, 2, 3, 4};
  const double values[] = {1, 5, 1, 5};
  double parameters[] = {NAN, NAN, NAN};
  int count = 0;
  isokern_fit_report report;
  EXPECT_OK(isokern_kernel_parameters("constant(variance=1e-12)", &count));
  EXPECT(count == 3);
  EXPECT_OK(isokern_gp_fit(NULL, "constant(variance=1e-12)", 1, starts, 1, times, values, 1,
                           parameters, &report));
  EXPECT(report.status == ISOKERN_FIT_OK && report.fit.readings == 4 && parameters[0] == 1e-12);
  EXPECT(fabs(parameters[1] - 4) < 1e-3 && fabs(parameters[2] - 3) < 1e-3);
  EXPECT_REFUSED(isokern_kernel_parameters("rbf +", &count), "at its end");
}

static void a_state_and_a_file_go_on_with_the_same_bits(void) {
  const double parameters[] = {2, 9, 1, 5, 0.1, 0};
  const int64_t sensors[readings] = {0};
  const double wave[] = {0, 1.9, 1.2, -1.2, -1.9};
  double times[readings];
  double values[readings];
  for (int k = 0; k < readings; ++k) {
    times[k] = k;
    values[k] = wave[k % 5];
  }
  isokern_bank* banks[3] = {NULL};
  EXPECT_OK(
      isokern_bank_create_with_kernel("serial", 1, "rbf * periodic", parameters, 1, 12, &banks[0]));
  EXPECT_OK(isokern_bank_append(banks[0], readings - 1, sensors, times, values, NULL));

  void* bytes = NULL;
  size_t size = 0;
  EXPECT_OK(isokern_bank_state(banks[0], &bytes, &size));
  EXPECT_REFUSED(isokern_bank_restore(NULL, bytes, size / 2, &banks[1]), "the saved bank");
  EXPECT_OK(isokern_bank_restore(NULL, bytes, size, &banks[1]));
  free(bytes);
  EXPECT_OK(isokern_bank_save(banks[0], "gp_test.h5"));
  EXPECT_OK(isokern_bank_load(NULL, "gp_test.h5", &banks[2]));
  EXPECT(remove("gp_test.h5") == 0);

  isokern_prediction next[3];
  for (int k = 0; k < 3; ++k) {
    int64_t count = 0;
    int dimensions = 0;
    EXPECT_OK(isokern_bank_shape(banks[k], &count, &dimensions));
    EXPECT(count == 1 && dimensions == 1);
    EXPECT_OK(isokern_bank_append(banks[k], 1, sensors, &times[readings - 1], &values[readings - 1],
                                  &next[k]));
    EXPECT(next[k].mean == next[0].mean && next[k].log_likelihood == next[0].log_likelihood);
    EXPECT(next[k].readings == 12 && fabs(next[k].mean - wave[4]) < 0.5);
    EXPECT_OK(isokern_bank_destroy(banks[k]));
  }
}

int main(void) {
  EXPECT_OK(isokern_initialize(0));
  a_fit_finds_the_closed_form();
  a_state_and_a_file_go_on_with_the_same_bits();
  EXPECT_OK(isokern_finalize());
  return failures != 0;
}
