// A segment is folded in chunks counted from its own start, and their partial results are combined
// in order. So its result depends on nothing but its elements.
#ifndef PP_REDUCE_CPU_H
#define PP_REDUCE_CPU_H

#include "cpu/prefetch.h"
#include "expression/totals.h"
#include "reduce/reduce.h"

// Chunks whose partial results wait on the stack at one time.
enum { PP_CHUNKS_A_ROUND = 512 };

// An expression is folded piece by piece. Sums and products of floats go by the same pieces in an
// array, so that they round alike.
static inline int64_t pp_piece_length(pp_dtype dtype) {
  return PP_PIECE_BYTES / pp_width(dtype == PP_FLOAT16 ? PP_FLOAT32 : dtype);
}

// pp_prefetch_ahead for loops that only read, which are so fast that they must ask further ahead.
PP_ALWAYS_INLINE void pp_prefetch_far_ahead(const void *data, size_t bytes) {
  pp_prefetch_lines(data, 8192, bytes);
}

// From 1 to PP_CHUNK elements.
typedef pp_partial (*pp_fold_kernel)(const void *data, int64_t count);

// Segments `first` to before `end`, and where their results go.
typedef struct {
  pp_bounds bounds;
  int64_t first, end;
  const void *elements; // from that of index `begin` on
  int64_t begin;
  void *out;
  int base; // of positions, which are int64
} pp_reduced_run;

typedef struct {
  // Stores results, with the bits that the segments would get one by one. Gives the end, or the
  // first segment that it leaves to the driver: any that is too long, and perhaps others.
  int64_t (*run)(const pp_reduced_run *segments); // may be null
  int64_t longest;
} pp_segments_kernel;

// One operator's kernels, for one dtype.
typedef struct {
  pp_fold_kernel fold;
  pp_segments_kernel values, positions;
} pp_reducer;

// [1] skips NaNs, and is only for floats. Its extreme is NaN only if all the elements are.
typedef struct {
  pp_reducer of[2][PP_FOLD_COUNT];    // blank for products, and for bit operations on floats
  double (*sum_row)(const void *row); // of a piece's lanes; only for float32 and float64
  // The index of the first element that equals `value`, or is NaN as it is. There must be one.
  int64_t (*find)(const void *data, int64_t count, pp_partial value);
} pp_reduce_kernels;

typedef struct {
  pp_reducer of[2];
} pp_multiply_kernels;

const pp_reducer *pp_reducer_of(pp_fold op, pp_dtype dtype, bool skips_nans);

#endif
