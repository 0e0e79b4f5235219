// Stream compaction: packs the elements that a mask of bits keeps, in their order.
#ifndef PP_CPU_SIMD_COMPRESS_H
#define PP_CPU_SIMD_COMPRESS_H

#include "cpu/simd/simd.h"

#ifdef PP_HAS_COMPRESS_SIXTEEN
enum { PP_COMPRESSED_AT_ONCE = 16 };
#define pp_compress_some pp_compress_sixteen
#define pp_compress_some_indices pp_compress_sixteen_indices
#else
enum { PP_COMPRESSED_AT_ONCE = 8 };
#define pp_compress_some pp_compress_eight
#define pp_compress_some_indices pp_compress_eight_indices
#endif

// Of the 32 elements at `in`, each of `width` bytes, writes those whose bit is set, and returns how
// many. It may spoil all 32 at `out`, which may be `in` or lie before it.
PP_INLINE int pp_compress(void *out, const void *in, uint32_t bits, int64_t width) {
  int kept = 0;
  for (int first = 0; first < 32; first += PP_COMPRESSED_AT_ONCE) {
    uint32_t some = bits >> first & ((1U << PP_COMPRESSED_AT_ONCE) - 1);
    pp_compress_some((char *)out + kept * width, (const char *)in + first * width, some, width);
    kept += pp_count_bits(some);
  }
  return kept;
}

// As if the elements, of 4 or 8 bytes, were the 32 numbers from `first` on.
PP_INLINE int pp_compress_indices(void *out, uint64_t first, uint32_t bits, int64_t width) {
  int kept = 0;
  for (unsigned index = 0; index < 32; index += PP_COMPRESSED_AT_ONCE) {
    uint32_t some = bits >> index & ((1U << PP_COMPRESSED_AT_ONCE) - 1);
    pp_compress_some_indices((char *)out + kept * width, first, (int)index, some, width);
    kept += pp_count_bits(some);
  }
  return kept;
}

// Like pp_compress but slower, for an array's end: it reads and writes only the elements that are
// kept.
PP_INLINE int pp_compress_exactly(void *out, const void *in, uint32_t bits, int64_t width) {
  int kept = 0;
  for (; bits; bits &= bits - 1)
    memmove((char *)out + kept++ * width, (const char *)in + __builtin_ctz(bits) * width,
            (size_t)width);
  return kept;
}

#endif
