/* The C interface from C, in a program that leaves Kokkos to it from start to end. */

#include <isokern/c/unweight.h>
#include <math.h>

#include "expect.h"

static const isokern_unweight_options at_one = {
    .rule = ISOKERN_FIXED_THRESHOLD, .value = 1, .seed = 1};

static void unweights_and_merges(void) {
  const float elements[] = {1, 0, -2, 10};
  double jacobians[] = {2, 2, NAN, 2};
  const isokern_factor factors[] = {{elements, ISOKERN_FLOAT32, ISOKERN_HOST},
                                    {jacobians, ISOKERN_FLOAT64, ISOKERN_HOST}};
  isokern_unweighter* first = NULL;
  isokern_unweighter* second = NULL;
  isokern_survivors survivors;
  isokern_sample sample;
  isokern_weight_statistics statistics;
  EXPECT_OK(isokern_unweighter_create(NULL, &at_one, &first));
  EXPECT_OK(isokern_unweighter_create("", &at_one, &second));
  EXPECT_OK(isokern_unweighter_skip_to(second, 100));

  EXPECT(isokern_unweighter_push(second, 4, factors, 2, 0.5, &survivors) == ISOKERN_INVALID_WEIGHT);
  EXPECT(survivors.invalid_index == 102 && survivors.count == 0);
  jacobians[2] = 2;
  EXPECT_OK(isokern_unweighter_push(second, 4, factors, 2, 0.5, &survivors));
  EXPECT(survivors.first_index == 100 && survivors.invalid_index == -1 && survivors.largest == 10);
  EXPECT(survivors.count == 3 && survivors.index[1] == 102 && survivors.weight[1] == -2);

  EXPECT_OK(isokern_unweighter_push(first, 1, factors, 1, 1, &survivors));
  EXPECT_OK(isokern_unweighter_merge(first, second));
  EXPECT_OK(isokern_unweighter_finish(first, &sample));
  EXPECT(sample.count == 4 && sample.index[0] == 0 && sample.index[3] == 103);
  EXPECT(sample.overweights == 2 && sample.excess == 10 && sample.threshold == 1);
  EXPECT_OK(isokern_unweighter_statistics(first, &statistics));
  EXPECT(statistics.trials == 5 && statistics.nonzero == 4 && statistics.negative == 1);
  EXPECT(statistics.cross_section == 2 && statistics.sum_squares == 106);

  EXPECT_REFUSED(isokern_unweighter_merge(first, second), "in both");
  EXPECT_REFUSED(isokern_unweighter_push(first, -1, factors, 2, 1, &survivors), "-1");
  EXPECT_REFUSED(isokern_unweighter_push(first, 4, NULL, 2, 1, &survivors), "null");
  EXPECT_REFUSED(isokern_unweighter_push(first, 4, factors, 0, 1, &survivors), "one factor");
  EXPECT_REFUSED(isokern_unweighter_finish(first, NULL), "null");
  EXPECT_REFUSED(isokern_unweighter_finish(NULL, &sample), "not been created");
  EXPECT_REFUSED(isokern_finalize(), "there are 2");
  EXPECT_OK(isokern_unweighter_destroy(first));
  EXPECT_OK(isokern_unweighter_destroy(second));
}

static void takes_a_seed_and_returns_the_weight_to_write(void) {
  const double weights[] = {-7.999999, 8, 7.999999};
  const isokern_factor factor = {weights, ISOKERN_FLOAT64, ISOKERN_HOST};
  isokern_unweight_options options = {0};
  isokern_unweighter* unweighter = NULL;
  isokern_survivors survivors;
  EXPECT_REFUSED(isokern_unweighter_create(NULL, &options, &unweighter), "no default seed");
  options.allow_zero_seed = 1;
  EXPECT_OK(isokern_unweighter_create(NULL, &options, &unweighter));
  EXPECT_OK(isokern_unweighter_push(unweighter, 3, &factor, 1, 1, &survivors));
  EXPECT(survivors.count == 3 && survivors.weight[0] == -8 && survivors.weight[2] == 8);
  EXPECT(survivors.own_weight[0] == weights[0] && survivors.own_weight[2] == weights[2]);
  EXPECT_OK(isokern_unweighter_destroy(unweighter));
}

static void allows_a_fraction_above_the_threshold(void) {
  const double weights[] = {1, 1, -4, 10};
  const isokern_factor factor = {weights, ISOKERN_FLOAT64, ISOKERN_HOST};
  isokern_unweight_options options = {.rule = ISOKERN_OVERWEIGHT_FRACTION, .value = 1, .seed = 1};
  isokern_unweighter* unweighter = NULL;
  isokern_survivors survivors;
  isokern_sample sample;
  EXPECT_REFUSED(isokern_unweighter_create(NULL, &options, &unweighter), "fraction is 1");
  options.value = 0.5;
  EXPECT_OK(isokern_unweighter_create(NULL, &options, &unweighter));
  EXPECT_OK(isokern_unweighter_push(unweighter, 4, &factor, 1, 1, &survivors));
  EXPECT_OK(isokern_unweighter_finish(unweighter, &sample));
  EXPECT(sample.threshold > 3 - 1e-15 && sample.threshold <= 3 && sample.overweights == 2);
  EXPECT_OK(isokern_unweighter_destroy(unweighter));
}

int main(void) {
  const isokern_unweight_options unknown = {.rule = 9};
  isokern_unweighter* unweighter = NULL;
  EXPECT_REFUSED(isokern_unweighter_create(NULL, &at_one, &unweighter), "isokern_initialize");
  EXPECT_REFUSED(isokern_initialize(-1), "threads is -1");
  EXPECT_OK(isokern_initialize(2));
  EXPECT_OK(isokern_initialize(0));
  EXPECT_REFUSED(isokern_unweighter_create("abacus", &at_one, &unweighter), "no backend 'abacus'");
  EXPECT_REFUSED(isokern_unweighter_create(NULL, &unknown, &unweighter), "no rule 9");
  EXPECT(unweighter == NULL);
  unweights_and_merges();
  takes_a_seed_and_returns_the_weight_to_write();
  allows_a_fraction_above_the_threshold();
  EXPECT_OK(isokern_finalize());
  EXPECT_REFUSED(isokern_initialize(0), "cannot start again");
  EXPECT_OK(isokern_unweighter_destroy(NULL));
  return failures == 0 ? 0 : 1;
}
