// Stores that go around the cache. A result too large to stay there need not be read in first.
#ifndef PP_CPU_SIMD_STREAM_H
#define PP_CPU_SIMD_STREAM_H

#include "cpu/simd/simd.h"

// Copies one vector. If `streams`, which pp_can_stream_to must allow, end with pp_finish_streaming.
PP_INLINE void pp_store_vector(void *out, const void *from, bool streams) {
  typedef long long unaligned PP_VECTOR;
  pp_aligned_vector value = *(const unaligned *)from;
  if (!streams) {
    *(unaligned *)out = value;
    pp_prefetch_ahead(out, PP_VECTOR_BYTES);
    return;
  }
  pp_stream(out, value);
}

PP_INLINE void pp_finish_streaming(bool streams) {
  if (streams)
    pp_stream_fence();
}

#endif
