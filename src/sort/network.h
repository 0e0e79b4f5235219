// Sorts a few keys without a branch on their values. It ends every quicksort.
#ifndef PP_SORT_NETWORK_H
#define PP_SORT_NETWORK_H

#include "cpu/simd/simd.h"

#if WIDTH == 8
typedef int64_t key;
#else
typedef int32_t key;
#endif

#define PP_HIGHEST_KEY ((key)((word)-1 >> 1))
#define PP_LOWEST_KEY (-PP_HIGHEST_KEY - 1)

// Without a minimum of 64 bits, keys of 8 bytes are sorted by proxies of 4.
#if WIDTH == 8 && !defined(PP_HAS_INT64_LANES)
#define PP_NETWORK_WIDTH 4
#else
#define PP_NETWORK_WIDTH WIDTH
#endif

// 32 rows, or 16 of the shortest vectors.
enum { PP_NETWORK_KEYS = (PP_VECTOR_BYTES > 16 ? 32 : 16) * PP_VECTOR_BYTES / PP_NETWORK_WIDTH };

// `count` is at most PP_NETWORK_KEYS, and `to` may be `from`. Kernels call their own instruction
// set's directly.
#define pp_network_sort PP_KERNEL_OF(network_sort, PP_ISA, PP_NETWORK_WIDTH)
#if PP_NETWORK_WIDTH == 8
void pp_network_sort(const int64_t *from, int64_t *to, int64_t count);
#else
void pp_network_sort(const int32_t *from, int32_t *to, int64_t count);
#endif

#endif
