// Sorts a few int32 without a branch on their values. It ends every quicksort.
#ifndef PP_SORT_NETWORK_H
#define PP_SORT_NETWORK_H

#include "cpu/simd/simd.h"

// 32 rows of eight lanes, or 16 rows of four.
enum { PP_NETWORK_BITS = PP_LANES(int32_t) >= 8 ? 8 : 6 };
enum { PP_NETWORK_KEYS = 1 << PP_NETWORK_BITS };

// `count` is at most PP_NETWORK_KEYS, and `to` may be `from`. Kernels call their own instruction
// set's directly.
#define pp_network_sort PP_KERNEL_OF(network_sort, PP_ISA, any)
void pp_network_sort(const int32_t *from, int32_t *to, int64_t count);

#endif
