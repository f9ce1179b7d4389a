#ifndef ISOKERN_C_CORE_H
#define ISOKERN_C_CORE_H

/* What all of the C interface shares. Each family has a header of its own beside this one.
 * Any thread may call, also inside an OpenMP region. Calls on one handle take turns; destroy it
 * only when no other thread uses it. No exception leaves a call.
 *
 * A `backend` is "serial", "openmp", "threads" or "cuda"; NULL or "" is the fastest that is built.
 * With ":plain" after the name, it runs the kernels in plain Kokkos. An array that is not said to
 * be on the host may be in the GPU's memory, where the CUDA backend uses it in place; whatever
 * writes it there must have finished. Results are complete when a call returns, unless the thread
 * has named its stream. */

#ifdef __cplusplus
extern "C" {
#endif

/* NOLINTBEGIN(modernize-use-using, readability-identifier-naming) */

/* What every call returns. `isokern_message` gives the reason for a failure. */
typedef enum isokern_status {
  ISOKERN_OK = 0,
  ISOKERN_FAILED = 1,           /* The cause is none of those below. */
  ISOKERN_INVALID_ARGUMENT = 2, /* Also a call out of order. Nothing has changed. */
  ISOKERN_INVALID_WEIGHT = 3,   /* NaN, infinite or beyond 1e140. Nothing has changed. */
  ISOKERN_OUT_OF_MEMORY = 4
} isokern_status;

enum { ISOKERN_FLOAT64 = 0, ISOKERN_FLOAT32 = 1 };

/* NOLINTEND(modernize-use-using, readability-identifier-naming) */

/* Why this thread's latest failed call failed. The next failure overwrites the text. */
const char* isokern_message(void);

/* Starts Kokkos, unless the caller has. It takes as many of `threads` as can be had, and 0 leaves
 * the count to OpenMP.
 * A second call does nothing. */
isokern_status isokern_initialize(int threads);

/* Puts this thread's later calls in order with `stream`, a cudaStream_t: they follow what it holds,
 * and precede what it gets next. A call of linear algebra or of a bank whose arrays are all on the
 * GPU then returns without waiting. NULL ends this; for the default stream give cudaStreamLegacy.
 */
isokern_status isokern_use_stream(void* stream);

/* Calls keep their temporary memory, so that a repeated one allocates none. This frees it. */
isokern_status isokern_release_memory(void);

/* Stops Kokkos if isokern_initialize started it. Destroy every handle first. Kokkos cannot be
 * started twice, so this is final. */
isokern_status isokern_finalize(void);

#ifdef __cplusplus
}
#endif

#endif
