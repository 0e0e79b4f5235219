// Sorts a few int32 without a branch on their values. It ends every quicksort.
#ifndef PP_SORT_NETWORK_H
#define PP_SORT_NETWORK_H

#include "cpu/kernel.h"

#ifdef __AVX2__
enum { PP_NETWORK_BITS = 8 };
#else
enum { PP_NETWORK_BITS = 6 };
#endif
enum { PP_NETWORK_KEYS = 1 << PP_NETWORK_BITS };

// `count` is at most PP_NETWORK_KEYS, and `to` may be `from`. Kernels call their own instruction
// set's directly.
#define pp_network_sort PP_KERNEL_OF(network_sort, PP_ISA, any)
void pp_network_sort(const int32_t *from, int32_t *to, int64_t count);

#endif
