// A segment is folded in chunks counted from its own start, and their partial results are combined
// in order. So its result depends on nothing but its elements.
#ifndef PP_REDUCE_CPU_H
#define PP_REDUCE_CPU_H

#include "expression/totals.h"
#include "reduce/reduce.h"

// Chunks whose partial results wait on the stack at one time.
enum { PP_CHUNKS_A_ROUND = 512 };

// An expression is folded piece by piece. Sums and products of floats go by the same pieces in an
// array, so that they round alike.
static inline int64_t pp_piece_length(pp_dtype dtype) {
  return PP_PIECE_BYTES / pp_width(dtype == PP_FLOAT16 ? PP_FLOAT32 : dtype);
}

// From 1 to PP_CHUNK elements.
typedef pp_partial (*pp_fold_kernel)(const void *data, int64_t count);

typedef struct pp_reduce_kernels {
  pp_fold_kernel fold[PP_FOLD_COUNT]; // the bitwise ones are null for floats
  // Stores the sums of the segments from `first` to before `last`, or to one that is longer than a
  // piece, and gives where it stopped. `data` starts at the element `origin`. Null for float16.
  int64_t (*sum_segments)(const void *data, int64_t origin, pp_bounds bounds, int64_t first,
                          int64_t last, void *out);
  double (*sum_row)(const void *row); // of a piece's lanes; only for float32 and float64
  // The index of the first element that equals `value`, or is NaN as it is. There must be one.
  int64_t (*find)(const void *data, int64_t count, pp_partial value);
  // Only for floats. Their extreme is NaN only if all the elements are.
  const struct pp_reduce_kernels *skipping_nans;
} pp_reduce_kernels;

const pp_reduce_kernels *pp_reduce_kernels_for(pp_dtype dtype);

#endif
