// The size of a vector, for kernels that need no intrinsics: their headers are slow to compile.
#ifndef PP_CPU_SIMD_VECTOR_H
#define PP_CPU_SIMD_VECTOR_H

#include "cpu/kernel.h"

#ifdef __AVX2__
#define PP_VECTOR_BYTES 32
#else
#define PP_VECTOR_BYTES 16
#endif

// 32-bit Arm's NEON lacks much of what the kernels use.
#if defined(__aarch64__) && defined(__ARM_NEON)
#define PP_NEON
#endif

// Goes before a loop over a few vectors, which then stay in registers.
#define PP_UNROLLED _Pragma("GCC unroll 8")

// Asks early for what a loop that streams through `bytes` at `data` will come to. The hardware's
// own prefetcher starts late, and stops at each page. Beyond the array this does no harm.
PP_INLINE void pp_prefetch_ahead(const void *data, size_t bytes) {
  enum { DISTANCE = 1024, CACHE_LINE = 64 };
  PP_UNROLLED
  for (size_t line = 0; line < bytes; line += CACHE_LINE)
    __builtin_prefetch((const void *)((uintptr_t)data + DISTANCE + line)); // NOLINT(*-int-to-ptr)
}

// Declares a vector type that may be read and written at any address.
#define PP_VECTOR __attribute__((vector_size(PP_VECTOR_BYTES), aligned(1), may_alias))

#endif
