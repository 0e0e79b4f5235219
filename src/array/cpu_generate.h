#ifndef PP_ARRAY_CPU_GENERATE_H
#define PP_ARRAY_CPU_GENERATE_H

#include "array/array.h"
#include "array/cpu_convert.h"

// The first draws of elements from `first`, which is even; `count` is rounded up to even.
void pp_draw(uint64_t seed, int64_t first, int64_t count, pp_batch *draws);

typedef struct {
  void (*draw)(uint64_t seed, int64_t first, int64_t count, pp_batch *draws);
  // These write up to a batch of doubles, or of 64-bit integers.
  void (*range)(const pp_range *range, bool reals, int64_t first, int64_t count, void *to);
  void (*random)(const pp_random *random, bool reals, int64_t first, int64_t count,
                 const pp_batch *draws, void *to);
  // Repeats 8 bytes over `bytes`, which are whole elements.
  void (*fill)(uint64_t pattern, void *to, size_t bytes);
} pp_generate_kernels;

#endif
