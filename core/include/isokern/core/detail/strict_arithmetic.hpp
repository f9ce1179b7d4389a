#pragma once

// For the headers whose arithmetic is compiled by their user. Contraction cannot change it, but a
// compiler that may reorder sums, invert divisors or assume that nothing is NaN could.
#if defined(__FAST_MATH__) || defined(__ASSOCIATIVE_MATH__) || defined(__RECIPROCAL_MATH__) || \
    defined(__NO_SIGNED_ZEROS__) || (defined(__FINITE_MATH_ONLY__) && __FINITE_MATH_ONLY__)
#error \
    "isokern: this header gives the same bits everywhere only without -ffast-math, -Ofast and their parts; add -fno-fast-math for this source"
#endif
