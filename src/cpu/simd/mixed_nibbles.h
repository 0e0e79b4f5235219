// 4-bit codes as floats, with the lanes in whichever order costs least. A sum of many such vectors
// is put in order once, at its end.
#ifndef PP_CPU_SIMD_MIXED_NIBBLES_H
#define PP_CPU_SIMD_MIXED_NIBBLES_H

#include "cpu/simd/simd.h"

#if PP_VECTOR_BYTES == 64

// Codes 0, 8, 1, 9 and so on. The permutation reads only each lane's low four bits.
PP_INLINE pp_floats pp_load_mixed_nibbles(const uint8_t *run, int v, int vectors) {
  const pp_floats values = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  const pp_uint64s shifts = {0, 4, 8, 12, 16, 20, 24, 28};
  int64_t packed;
  memcpy(&packed, run + (ptrdiff_t)v * 8, sizeof packed);
  return _mm512_permutexvar_ps(_mm512_srlv_epi64(_mm512_set1_epi64(packed), (__m512i)shifts),
                               values);
}

PP_INLINE pp_floats pp_mix_lanes(pp_floats lanes) {
  const pp_int32s sources = {0, 8, 1, 9, 2, 10, 3, 11, 4, 12, 5, 13, 6, 14, 7, 15};
  return _mm512_permutexvar_ps((__m512i)sources, lanes);
}

PP_INLINE pp_floats pp_unmix_lanes(pp_floats lanes) {
  const pp_int32s sources = {0, 2, 4, 6, 8, 10, 12, 14, 1, 3, 5, 7, 9, 11, 13, 15};
  return _mm512_permutexvar_ps((__m512i)sources, lanes);
}

#else

// As pp_load_nibbles, but for the order.
PP_INLINE pp_floats pp_load_mixed_nibbles(const uint8_t *run, int v, int vectors) {
  return pp_load_nibbles(run, v, vectors);
}

// Into that order, and back.
PP_INLINE pp_floats pp_mix_lanes(pp_floats lanes) {
  return lanes;
}

PP_INLINE pp_floats pp_unmix_lanes(pp_floats lanes) {
  return lanes;
}

#endif
#endif
