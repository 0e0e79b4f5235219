// What every layer needs. The headers of core/, and each FAMILY/FAMILY.h, also compile as CUDA C++.
#ifndef PP_CORE_COMMON_H
#define PP_CORE_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#if SIZE_MAX < UINT64_MAX
#error "parprim needs a 64-bit platform"
#endif

#define PP_VERSION "0.1.0"

// Marks arithmetic that the CPU and the GPU share, so that both give the same bits.
#ifdef __CUDACC__
#define PP_SHARED static inline __host__ __device__
#else
#define PP_SHARED static inline
#endif

#define PP_PRINTF(format_at, values_at) __attribute__((format(printf, format_at, values_at)))

// For a check that is to vanish into its caller, and for the rare path that such a check calls.
#define PP_ALWAYS_INLINE static inline __attribute__((always_inline))
#define PP_COLD __attribute__((cold, noinline))

#define PP_COUNT_OF(list) (sizeof(list) / sizeof((list)[0]))

__extension__ typedef __int128 pp_int128;
__extension__ typedef unsigned __int128 pp_uint128;

typedef struct {
  const char *bytes;
  size_t length;
} pp_byte_string;

PP_SHARED int64_t pp_min(int64_t a, int64_t b) {
  return a < b ? a : b;
}

PP_SHARED int64_t pp_max(int64_t a, int64_t b) {
  return a > b ? a : b;
}

PP_SHARED int64_t pp_divide_up(int64_t count, int64_t divisor) {
  return count / divisor + (count % divisor != 0);
}

PP_SHARED uint64_t pp_multiply_high(uint64_t a, uint64_t b) {
  return (uint64_t)((pp_uint128)a * b >> 64);
}

#endif
