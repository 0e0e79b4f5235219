// Asks early for memory that a loop will come to. It may lie beyond the array, which does no harm.
#ifndef PP_CPU_PREFETCH_H
#define PP_CPU_PREFETCH_H

#include "core/common.h"
#include "core/memory.h"

// The cache line at `offset` bytes from `data`.
PP_ALWAYS_INLINE void pp_prefetch_line(const void *data, int64_t offset) {
  __builtin_prefetch((const void *)((uintptr_t)data + (uintptr_t)offset)); // NOLINT(*-int-to-ptr)
}

// Those of `bytes` from there on.
PP_ALWAYS_INLINE void pp_prefetch_lines(const void *data, int64_t offset, size_t bytes) {
#pragma GCC unroll 8
  for (size_t line = 0; line < bytes; line += PP_CACHE_LINE)
    pp_prefetch_line(data, offset + (int64_t)line);
}

#endif
