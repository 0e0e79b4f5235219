// Float arithmetic whose roundings differ between instruction sets, so that each is at its fastest.
// It is for bounds that only decide what is looked at, and never for a result.
#ifndef PP_CPU_SIMD_ESTIMATES_H
#define PP_CPU_SIMD_ESTIMATES_H

#include "cpu/simd/simd.h"

// a * b + c, rounded once or twice.
PP_INLINE pp_floats pp_estimate_multiply_add(pp_floats a, pp_floats b, pp_floats c) {
#if defined(__FMA__) || defined(__aarch64__)
  return pp_multiply_add(a, b, c);
#else
  return a * b + c;
#endif
}

// Every other lane of `v`, from `first` on.
#define PP_ALTERNATE_16(v, first) (v)[first], (v)[(first) + 2]
#define PP_ALTERNATE_32(v, first) PP_ALTERNATE_16(v, first), PP_ALTERNATE_16(v, (first) + 4)
#define PP_ALTERNATE_64(v, first) PP_ALTERNATE_32(v, first), PP_ALTERNATE_32(v, (first) + 8)
#define PP_ALTERNATE PP_JOIN(PP_ALTERNATE_, PP_VECTOR_BYTES)

// Lane l is the sum of all lanes of vectors[l]. The vectors are spoilt.
PP_INLINE pp_floats pp_estimate_totals(pp_floats *vectors) {
  PP_UNROLLED
  for (int64_t count = PP_LANES(float) / 2; count > 0; count /= 2) {
    PP_UNROLLED
    for (int64_t v = 0; v < count; v++) {
      const pp_floats a = vectors[2 * v], b = vectors[2 * v + 1];
      vectors[v] = (pp_floats){PP_ALTERNATE(a, 0), PP_ALTERNATE(b, 0)} +
                   (pp_floats){PP_ALTERNATE(a, 1), PP_ALTERNATE(b, 1)};
    }
  }
  return vectors[0];
}

#endif
