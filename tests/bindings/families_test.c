#include <isokern/isokern.h>
#include <math.h>

#include "expect.h"

static void correlates(void) {
  const double ra[] = {0, 1, 2, 3};
  const double dec[] = {0, 0, 0, 0};
  const double weight[] = {2, 3, 1, 1};
  const double edges[] = {0.5, 1.5, 3.5};
  const isokern_points data = {2, ra, dec, weight, NULL};
  const isokern_points randoms = {4, ra, dec, NULL, NULL};
  const isokern_correlate_options natural = {.estimator = ISOKERN_NATURAL};
  int64_t dr[2];
  double dd_w[2];
  double omega[2];
  double errors[2];
  isokern_correlation out = {.dr = dr, .dd_w = dd_w, .omega = omega};
  EXPECT_OK(isokern_correlate(NULL, &data, &randoms, 2, edges, &natural, &out));
  EXPECT(dr[0] == 3 && dr[1] == 3 && dd_w[0] == 6 && omega[0] == 1 && omega[1] == -1);

  EXPECT_REFUSED(isokern_correlate(NULL, &data, NULL, 2, edges, NULL, &out), "without randoms");
  EXPECT_REFUSED(isokern_correlate(NULL, &data, &randoms, 0, edges, NULL, &out), "0 bins");
  out.omega_err = errors;
  EXPECT_REFUSED(isokern_correlate(NULL, &data, &randoms, 2, edges, NULL, &out), "patches");
  const isokern_correlate_options halves = {.jackknife = 2};
  EXPECT_OK(isokern_correlate(NULL, &randoms, &randoms, 1, edges, &halves, &out));
  EXPECT(errors[0] == 0);

  const isokern_points last = {1, ra + 3, dec, NULL, NULL};
  int64_t dd[2];
  int64_t rd[2];
  const isokern_correlation crossed = {.dd = dd, .rd = rd};
  EXPECT_OK(isokern_cross_correlate(NULL, &data, &randoms, &last, NULL, 2, edges, NULL, &crossed));
  EXPECT(dd[0] == 0 && dd[1] == 2 && rd[0] == 1 && rd[1] == 2);
}

static void inverts_and_forms(void) {
  const int32_t sizes[] = {1, 2};
  const isokern_batch batch = {.count = 2, .precision = ISOKERN_FLOAT32, .sizes = sizes};
  const float matrices[] = {0, 2, 0, 0, 4};
  const float ones[] = {1, 1, 1};
  float out[5];
  isokern_matrix_status status[2];
  EXPECT_OK(isokern_invert(NULL, &batch, ISOKERN_GENERAL, matrices, out, status, NULL));
  EXPECT(status[0].outcome == ISOKERN_MATRIX_SINGULAR && isnan(out[0]));
  EXPECT(status[1].outcome == ISOKERN_MATRIX_OK && out[1] == 0.5F && out[4] == 0.25F);
  EXPECT_OK(
      isokern_gaussian_forms(NULL, &batch, ones, matrices, NULL, ones, NULL, out, NULL, status));
  EXPECT(status[0].outcome == ISOKERN_MATRIX_NOT_POSITIVE_DEFINITE && out[1] == 0.75F);
  EXPECT_REFUSED(isokern_invert(NULL, &batch, 7, matrices, out, status, NULL), "structure 7");
  EXPECT_REFUSED(isokern_invert(NULL, &batch, 0, NULL, out, status, NULL), "matrices is a null");

  const double upper[] = {1, 1, 0, 2};
  double inverse[4];
  isokern_batch one = {.count = 1, .size = 2, .layout = ISOKERN_ROW_MAJOR};
  EXPECT_OK(isokern_invert(NULL, &one, ISOKERN_POSITIVE_DEFINITE, upper, inverse, status, NULL));
  EXPECT(status[0].outcome == ISOKERN_MATRIX_NOT_SYMMETRIC && isnan(inverse[0]));
  one.layout += ISOKERN_UPPER_TRIANGLE;
  EXPECT_OK(isokern_invert(NULL, &one, ISOKERN_POSITIVE_DEFINITE, upper, inverse, status, NULL));
  EXPECT(status[0].outcome == ISOKERN_MATRIX_OK && inverse[0] == 2 && inverse[2] == -1);
}

static void solves_and_factors(void) {
  const isokern_batch one = {.count = 1, .size = 2, .method = ISOKERN_KOKKOS_KERNELS};
  const double matrix[] = {4, 6, 6, 25};
  double sides[] = {4, 6, 10, 31};
  double out[4];
  /* As a struct may place it. */
  struct {
    int64_t before;
    int32_t gap;
    isokern_matrix_status status;
  } odd = {0, 0, {-1, -1}};
  EXPECT_OK(isokern_solve("plain", &one, ISOKERN_GENERAL, matrix, 2, sides, sides, &odd.status));
  EXPECT(odd.status.outcome == ISOKERN_MATRIX_OK);
  EXPECT(fabs(sides[0] - 1) + fabs(sides[1]) + fabs(sides[2] - 1) + fabs(sides[3] - 1) < 1e-14);
  EXPECT_OK(isokern_release_memory());
  EXPECT_OK(isokern_cholesky(NULL, &one, matrix, out, &odd.status));
  EXPECT(out[0] == 2 && out[1] == 3 && out[2] == 0 && out[3] == 4);
  EXPECT_OK(
      isokern_log_determinant(NULL, &one, ISOKERN_GENERAL, matrix, out, out + 1, &odd.status));
  EXPECT(fabs(out[0] - 4.1588830833596715) < 1e-14 && out[1] == 1);
  EXPECT_OK(isokern_invert(NULL, &one, ISOKERN_GENERAL, matrix, out, &odd.status, NULL));
  EXPECT(fabs(out[0] - 25.0 / 64) < 1e-15);
  EXPECT_REFUSED(isokern_solve(NULL, &one, 0, matrix, -1, sides, sides, &odd.status), "-1 right");
}

static void predicts(void) {
  const isokern_model models[] = {{ISOKERN_RBF, 1, 1, 0, 0}, {ISOKERN_MATERN52, 3, 2, 1, 18}};
  const int64_t sensor = 1;
  const double input[] = {5, 6};
  const double value = 22;
  const double missing = NAN;
  isokern_bank* bank = NULL;
  isokern_prediction found;
  EXPECT_REFUSED(isokern_bank_create(NULL, 2, models, 9, 0, &bank), "9");
  EXPECT_OK(isokern_bank_create(NULL, 2, models, 2, 0, &bank));
  EXPECT_OK(isokern_bank_append(bank, 1, &sensor, input, &missing, NULL));
  EXPECT_OK(isokern_bank_append(bank, 1, &sensor, input, &value, &found));
  EXPECT(found.mean == 18 && found.variance == 3 && found.readings == 0);
  EXPECT_OK(isokern_bank_predict(bank, 1, &sensor, input, &found));
  EXPECT(found.mean == 21 && found.variance == 0.75 && found.readings == 1);
  isokern_fit fits[2];
  EXPECT_OK(isokern_bank_fits(bank, fits));
  EXPECT(fits[0].readings == 0 && fits[1].readings == 1 && fits[1].log_likelihood < 0);
  EXPECT_OK(isokern_bank_clear(bank, 1, &sensor));
  EXPECT_OK(isokern_bank_predict(bank, 1, &sensor, input, &found));
  EXPECT(found.mean == 18 && found.readings == 0);
  EXPECT_OK(isokern_bank_destroy(bank));
}

static void chains(void) {
  const isokern_axis axis = {.pixels = 5, .pitch = 1, .origin = -2.5};
  const isokern_module modules[] = {
      {0, axis, axis, 0, {10, 0, 0}, {0, 1, 0}, {0, 0, 1}, {1, 0, 0}},
      {1, axis, axis, 0, {20, 0, 0}, {0, 1, 0}, {0, 0, 1}, {1, 0, 0}}};
  const isokern_layer_pair pair = {0, 1, 100, -5, 5, 15};
  const isokern_pixel_setup setup = {
      .module_count = 2, .modules = modules, .pair_count = 1, .pairs = &pair, .max_z0 = 1};
  const int64_t offsets[] = {0, 0, 3};
  const uint32_t module_of[] = {0, 1, 1};
  const uint16_t rows[] = {2, 2, 9};
  const uint16_t cols[] = {3, 4, 0};
  const uint32_t charges[] = {70, 80, 90};
  const uint64_t particles[] = {5, 1ULL << 60, 7};
  const isokern_digis digis = {offsets, module_of, rows, cols, charges};
  const isokern_links links = {offsets, module_of, rows, cols, particles};
  isokern_pixel_chain* chain = NULL;
  isokern_pixel_results found;
  isokern_pixel_setup no_cut = setup;
  no_cut.max_z0 = 0;
  EXPECT_REFUSED(isokern_pixel_chain_create(NULL, &no_cut, &chain), "max_z0 is 0");
  EXPECT_OK(isokern_pixel_chain_create(NULL, &setup, &chain));
  EXPECT_OK(isokern_pixel_chain_run(chain, 2, &digis, &links, &found));
  EXPECT(found.faulty_digi == 2 && found.of_digi[2] == -1 && found.clusters == 2);
  EXPECT(found.event_offsets[1] == 0 && found.event_offsets[2] == 2 && found.charge[1] == 80);
  EXPECT(found.leaders[1].particle1 == 1ULL << 60 && found.x[1] == 20 && found.z[1] == 2);
  EXPECT(found.doublets == 1 && found.doublet_hits[0] == 0 && found.doublet_hits[1] == 1);
  EXPECT(found.box[6] == 4 && found.local_y[1] == 2 && found.pair_offsets[2] == 1);
  EXPECT(found.share_count == 2 && found.shares[1].particle == 1ULL << 60);
  EXPECT_REFUSED(isokern_pixel_chain_run(chain, -1, &digis, NULL, &found), "-1");
  EXPECT_OK(isokern_pixel_chain_destroy(chain));

  const isokern_pixel_setup in_place = {.keep_on_device = 1};
  EXPECT_OK(isokern_pixel_chain_create("serial", &in_place, &chain));
  EXPECT_OK(isokern_pixel_chain_run(chain, 2, &digis, NULL, &found));
  EXPECT(found.event_offsets == NULL && found.module_offsets[2 * found.modules] == 3);
  EXPECT_OK(isokern_pixel_chain_destroy(chain));
}

int main(void) {
  EXPECT_OK(isokern_initialize(2));
  correlates();
  inverts_and_forms();
  solves_and_factors();
  predicts();
  chains();
  EXPECT_OK(isokern_finalize());
  return failures == 0 ? 0 : 1;
}
