/* Inverts two matrices in place. */
#include <isokern/isokern.h>
#include <stdio.h>

int main(void) {
  double matrices[] = {2, 0, 0, 4, 0, 2, -8, 0};
  const isokern_batch batch = {.count = 2, .size = 2, .layout = ISOKERN_ROW_MAJOR};
  isokern_matrix_status status[2];
  if (isokern_initialize(0) ||
      isokern_invert(NULL, &batch, ISOKERN_GENERAL, matrices, matrices, status, NULL)) {
    fprintf(stderr, "%s\n", isokern_message());
    return 1;
  }
  for (int k = 0; k < 8; ++k) printf("%g ", matrices[k]);
  printf("\n"); /* Prints: 0.5 0 0 0.25 0 -0.125 0.5 0 */
  return isokern_finalize();
}
