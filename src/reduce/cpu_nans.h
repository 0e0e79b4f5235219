// The kernels that replace the NaNs in a piece of float32 or float64, or take them out, for means
// and variances.
#ifndef PP_REDUCE_CPU_NANS_H
#define PP_REDUCE_CPU_NANS_H

#include "core/segments.h"
#include "expression/totals.h"

// For each 32 elements of a piece, and one more: which are numbers, and how many are before them.
typedef struct {
  uint32_t bits, before;
} pp_numbers_map[PP_PIECE_BYTES / 4 / 32 + 1];

typedef struct {
  // These two give the count of the numbers. `to` has room for all the elements, and may be `from`.
  int64_t (*replace_nans)(const void *from, int64_t count, double filler, void *to);
  int64_t (*keep_numbers)(const void *from, int64_t count, void *to, pp_numbers_map map);
  // The offsets among those numbers of `count` segments from `first` on, where the piece began at
  // element `begin`.
  void (*map_offsets)(const pp_numbers_map map, int64_t begin, pp_bounds bounds, int64_t first,
                      int64_t count, int64_t *offsets);
} pp_nans_kernels;

#endif
