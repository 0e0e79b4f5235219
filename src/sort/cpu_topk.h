#ifndef PP_SORT_CPU_TOPK_H
#define PP_SORT_CPU_TOPK_H

#include "sort/cpu_ordering.h"

enum { PP_PICK_INDEX_BITS = 9, PP_MOST_PICKED_FROM = 1 << PP_PICK_INDEX_BITS };

typedef struct {
  int64_t most_picks, longest; // beyond which other ways are faster
  // Writes the indices of the `k` lowest ordinals, in stable order. It compares only their top
  // bits, and is false where those were too few.
  bool (*pick_lowest)(const int64_t *ordinals, int64_t count, pp_extent extent, int64_t k,
                      int64_t *picks);
} pp_topk_kernels;

#endif
