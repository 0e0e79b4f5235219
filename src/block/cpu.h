#ifndef PP_BLOCK_CPU_H
#define PP_BLOCK_CPU_H

#include "core/common.h"

typedef struct {
  // Copies `count` runs of `bytes` each, stepping by a stride on either side.
  void (*copy_runs)(char *to, int64_t to_stride, const char *from, int64_t from_stride,
                    int64_t bytes, int64_t count);
  // Exchanges two runs that do not overlap.
  void (*swap)(char *a, char *b, int64_t bytes);
} pp_block_kernels;

#endif
